//! Runs `editcast serve` on loopback, and sends HTTP requests to it.

use std::{
    collections::HashSet,
    io::{BufRead, BufReader, Write},
    net::TcpStream,
    process::{Child, Command, Stdio},
    sync::{Mutex, mpsc},
    thread,
    time::Duration,
};

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

const RESPONSE_TIMEOUT: Duration = Duration::from_secs(120);

/// A running server, which is killed when it is dropped.
pub struct ServerProcess {
    /// The server's process.
    pub process: Child,
    /// The base URL, such as `http://127.0.0.1:8471`.
    pub url: String,
    log_lines: Mutex<mpsc::Receiver<String>>,
}

/// One connection to a server.
#[derive(Clone)]
pub struct HttpClient {
    agent: ureq::Agent,
    url: String,
    headers: Vec<(String, String)>,
}

/// An HTTP response.
#[derive(Debug)]
pub struct HttpResponse {
    /// The status code.
    pub status: u16,
    /// The response headers.
    pub headers: ureq::http::HeaderMap,
    /// The response body.
    pub body: Vec<u8>,
}

impl ServerProcess {
    /// Runs `command`, which is `editcast serve` with its options, on a free port.
    pub fn start(mut command: Command) -> Result<Self> {
        let mut process =
            command.args(["--listen", "127.0.0.1:0"]).stderr(Stdio::piped()).spawn()?;
        let log =
            BufReader::new(process.stderr.take().context("the server has no standard error")?);
        let (sender, receiver) = mpsc::channel();
        thread::spawn(move || {
            log.lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        let mut last_line = String::new();
        for line in &receiver {
            if let Some((_, url)) = line.split_once("listening on ") {
                return Ok(Self { process, url: url.into(), log_lines: Mutex::new(receiver) });
            }
            last_line = line;
        }
        let status = process.wait()?;
        bail!("{command:?} ended with {status} without listening: {last_line}")
    }

    /// Waits for the next line of the server's standard error.
    pub fn wait_for_log_line(&self) -> Result<String> {
        let log_lines = self.log_lines.lock().expect("the log receiver's mutex is poisoned");
        Ok(log_lines.recv_timeout(RESPONSE_TIMEOUT)?)
    }

    /// Opens a connection and writes `request`, which need not be complete.
    pub fn send_raw_request(&self, request: &str) -> Result<TcpStream> {
        let mut connection = TcpStream::connect(self.url.trim_start_matches("http://"))?;
        connection.set_read_timeout(Some(RESPONSE_TIMEOUT))?;
        connection.write_all(request.as_bytes())?;
        Ok(connection)
    }

    /// Creates a client with its own connection.
    pub fn create_client(&self) -> HttpClient {
        let config = ureq::Agent::config_builder()
            .http_status_as_error(false)
            .proxy(None)
            .timeout_global(Some(RESPONSE_TIMEOUT));
        HttpClient { agent: config.build().into(), url: self.url.clone(), headers: Vec::new() }
    }
}

impl Drop for ServerProcess {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

impl HttpResponse {
    /// Parses the body as JSON; returns `null` if it is invalid.
    pub fn parse_json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }

    /// Decodes the body as UTF-8, replacing invalid bytes.
    pub fn to_text(&self) -> String {
        String::from_utf8_lossy(&self.body).into()
    }
}

impl HttpClient {
    /// Returns a client that also sends the header `name` with each request.
    pub fn with_header(&self, name: &str, value: &str) -> Self {
        let mut client = self.clone();
        client.headers.push((name.into(), value.into()));
        client
    }

    /// Sends `body` to a `route` such as `POST /v1/estimate`.
    pub fn send_request(&self, route: &str, body: &[u8]) -> Result<HttpResponse> {
        let (method, path) = route.split_once(' ').unwrap_or(("GET", route));
        let request =
            ureq::http::Request::builder().method(method).uri(format!("{}{path}", self.url));
        let request =
            self.headers.iter().fold(request, |request, (name, value)| request.header(name, value));
        let (parts, mut body) = self.agent.run(request.body(body)?)?.into_parts();
        Ok(HttpResponse {
            status: parts.status.as_u16(),
            headers: parts.headers,
            body: body.with_config().limit(u64::MAX).read_to_vec()?,
        })
    }

    /// Posts `segments` to `/v1/{route}`.
    pub fn post_segments(&self, route: &str, segments: &[Value]) -> Result<HttpResponse> {
        self.send_request(
            &format!("POST /v1/{route}"),
            json!({"segments": segments}).to_string().as_bytes(),
        )
    }
}

/// Kills the server `round_count` times, each after a different delay, while four clients send
/// post-edits. Returns the number of acknowledged post-edits, then the number of those that were
/// lost.
pub fn kill_under_load(
    create_command: impl Fn() -> Command,
    round_count: u64,
) -> Result<(usize, usize)> {
    let mut acknowledged_ids = Vec::new();
    for round in 0..round_count {
        let server = ServerProcess::start(create_command())?;
        let run_client = |client_index, client: HttpClient| {
            let post_feedback = |id: &String| {
                let row = json!({"id": id, "source": format!("Open lid {id}."), "mt": "Offen Deckel.", "post_edit": "Öffne den Deckel."});
                client
                    .post_segments("feedback", &[row])
                    .is_ok_and(|response| response.status == 200)
            };
            Vec::from_iter(
                (0..)
                    .map(|request_index| format!("{round}-{client_index}-{request_index}"))
                    .take_while(post_feedback),
            )
        };
        thread::scope(|scope| {
            let client_threads = [0, 1, 2, 3].map(|client_index| {
                let client = server.create_client();
                scope.spawn(move || run_client(client_index, client))
            });
            thread::sleep(Duration::from_millis(40 + round * 37 % 100));
            drop(server);
            acknowledged_ids.extend(
                client_threads.into_iter().flat_map(|client_thread| {
                    client_thread.join().expect("a client thread panicked")
                }),
            );
        });
    }
    let server = ServerProcess::start(create_command())?;
    let export_response = server.create_client().send_request("/v1/export", &[])?;
    ensure!(
        export_response.status == 200,
        "the export failed with status {}",
        export_response.status
    );
    let stored_ids = export_response
        .to_text()
        .lines()
        .map(|line| Ok(serde_json::from_str::<Value>(line)?["id"].take()))
        .collect::<Result<HashSet<Value>>>()?;
    Ok((
        acknowledged_ids.len(),
        acknowledged_ids.into_iter().filter(|id| !stored_ids.contains(&json!(id))).count(),
    ))
}
