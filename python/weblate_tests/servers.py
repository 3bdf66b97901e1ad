"""Starts PostgreSQL and `editcast serve` on loopback."""

import json
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

STARTUP_TIMEOUT_SECONDS = 120


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def run_postgres():
    """Yields the port of an empty server."""
    debian_paths = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    binary_directory = Path(shutil.which("initdb") or debian_paths[-1]).resolve().parent
    # PostgreSQL refuses to run as root.
    user = "postgres" if os.geteuid() == 0 else None
    port = find_free_port()
    with tempfile.TemporaryDirectory() as directory:
        if user:
            shutil.chown(directory, user)

        def run_program(name, *arguments):
            command = [binary_directory / name, "-D", f"{directory}/data", *arguments]
            subprocess.run(command, user=user, cwd=directory, check=True, stdout=subprocess.DEVNULL)

        run_program("initdb", "-Upostgres", "-Atrust", "-EUTF8", "--locale=C.UTF-8", "--no-sync")
        options = f"-h 127.0.0.1 -p {port} -k {directory} -c fsync=off -c jit=off"
        run_program("pg_ctl", "start", "-o", options, "-l", f"{directory}/log")
        try:
            yield port
        finally:
            run_program("pg_ctl", "stop", "-m", "immediate")


@dataclass
class EditcastServer:
    process: subprocess.Popen
    url: str
    keys_by_scope: dict[str, str]

    def get_text(self, route):
        headers = {"Authorization": f"Bearer {self.keys_by_scope['admin']}"}
        request = Request(self.url + route, headers=headers)
        with build_opener(ProxyHandler({})).open(request, timeout=60) as response:
            return response.read().decode()

    def export_post_edits(self, job):
        rows = map(json.loads, self.get_text("/v1/export").splitlines())
        return sorted((row for row in rows if row["job"] == job), key=lambda row: row["id"])

    def wait_until_ready(self):
        deadline = time.monotonic() + STARTUP_TIMEOUT_SECONDS
        while True:
            try:
                return self.get_text("/readyz")
            except OSError:
                if self.process.poll() is not None or time.monotonic() > deadline:
                    raise
                time.sleep(0.1)

    @contextmanager
    def suspend_process(self):
        """Meanwhile the kernel accepts connections, and no request gets a response."""
        self.process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)


@contextmanager
def run_editcast(directory):
    program = os.environ.get("EDITCAST_TEST_PROGRAM", "editcast")
    workspace_option = f"--workspace={directory}/editcast.db"
    keys_by_scope = {
        scope: subprocess.check_output(
            [program, "key", "create", f"--scope={scope}", "--model=light", workspace_option],
            text=True,
        ).strip()
        for scope in ("estimate", "feedback", "admin")
    }
    address = f"127.0.0.1:{find_free_port()}"
    command = [program, "serve", "--model=light", f"--listen={address}", workspace_option]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            server = EditcastServer(process, f"http://{address}", keys_by_scope)
            server.wait_until_ready()
            yield server
        finally:
            process.kill()
