// Runs the real server in a temporary directory. EDITCAST is the path of the executable.

import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

export const repositoryRoot = resolve(import.meta.dirname, "../../../..");
const executablePath = process.env.EDITCAST ?? join(repositoryRoot, "target/debug/editcast");

export interface JobFile {
  name: string;
  buffer: Buffer;
}

/** The fields that the tests read of a row of `score` or `workspace export`. */
export interface OutputRow {
  source: string;
  mt: string;
  post_edit?: string;
  translator?: string;
  seconds?: number;
  confirmed?: boolean;
}

export interface ServerOptions {
  model?: "light" | "neural";
  /** Further arguments of `editcast serve`. */
  serveArguments?: string[];
}

export class TestServer {
  url = "";
  readonly #directory = mkdtempSync(join(tmpdir(), "editcast-"));
  readonly #environment: NodeJS.ProcessEnv;
  readonly #serveArguments: string[];
  #process: ChildProcess | undefined;

  constructor({ model = "light", serveArguments = [] }: ServerOptions = {}) {
    this.#environment = { ...process.env, EDITCAST_MODEL: model, EDITCAST_WORKSPACE: "" };
    this.#serveArguments = serveArguments;
  }

  /** Listens on a free port, and after a restart on the same one. */
  async start(): Promise<void> {
    const address = this.url ? new URL(this.url).host : "127.0.0.1:0";
    const server = spawn(executablePath, ["serve", "--listen", address, ...this.#serveArguments], {
      cwd: this.#directory,
      env: this.#environment,
      stdio: ["ignore", "ignore", "pipe"],
    });
    this.#process = server;
    this.url = await new Promise((resolveUrl, reject) => {
      let log = "";
      server.stderr.on("data", (chunk) => {
        log += String(chunk);
        const url = /(http:\/\/127\.0\.0\.1:\d+)\D/.exec(log)?.[1];
        if (url) resolveUrl(url);
      });
      server.on("close", (status) => reject(new Error(`the server exited with status ${status}: ${log}`)));
    });
  }

  /** Ends the server as a crash would. */
  async kill(): Promise<void> {
    if (this.#process?.kill("SIGKILL")) await once(this.#process, "exit");
  }

  async dispose(): Promise<void> {
    await this.kill();
    rmSync(this.#directory, { recursive: true });
  }

  runCommand(...commandArguments: string[]): string {
    const options = { cwd: this.#directory, env: this.#environment };
    return execFileSync(executablePath, commandArguments, { ...options, encoding: "utf8", stdio: "pipe" });
  }

  writeFile({ name, buffer }: JobFile): string {
    writeFileSync(join(this.#directory, name), buffer);
    return name;
  }

  readFile(name: string): JobFile {
    return { name, buffer: readFileSync(join(this.#directory, name)) };
  }

  exportPostEdits(): OutputRow[] {
    return parseJsonLines(this.runCommand("workspace", "export"));
  }

  /** Returns the rows that the command line reads from `file`. */
  readRows(file: JobFile): OutputRow[] {
    return parseJsonLines(this.runCommand("score", this.writeFile(file), "--format", "jsonl"));
  }
}

function parseJsonLines(text: string): OutputRow[] {
  const lines = text.split("\n").filter(Boolean);
  return lines.map((line) => JSON.parse(line) as OutputRow);
}
