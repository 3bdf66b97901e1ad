use std::{
    cell::RefCell,
    collections::VecDeque,
    io::{BufRead, BufReader, Write},
    net::{TcpListener, TcpStream},
    sync::{Arc, Mutex},
};

use tempfile::TempDir;

use super::{retry::MAX_ATTEMPTS, *};

const COMMIT: &str = "0123456789012345678901234567890123456789";
const CONTENT: &str = "hello world\n";
/// From `git hash-object` and `sha256sum`.
const SMALL_HASH: &str = "3b18e512dba79e4c8300dd08aeb37f8e728b8dad";
const LARGE_HASH: &str = "a948904f2f0f479b8f8197694b30184b0d2ed1c1cd2a1ec0fb85d299a192a447";

const RATE_LIMITED_RESPONSE: &str =
    "HTTP/1.1 429 -\r\nconnection: close\r\nretry-after: 1\r\ncontent-length: 0\r\n\r\n";
const UNAVAILABLE_RESPONSE: &str =
    "HTTP/1.1 503 -\r\nconnection: close\r\ncontent-length: 0\r\n\r\n";
const NO_RESPONSE: &str = "";
const NO_BODY: &str = "HTTP/1.1 206 -\r\ncontent-length: 12\r\n\r\n";

/// Replaces the response to the next request that starts with `request_prefix`. The connection
/// then stays open.
#[derive(Clone, Copy)]
struct InjectedResponse {
    request_prefix: &'static str,
    response: &'static str,
}

/// A mock hub on loopback. All its files have the same content, and each response body is cut off
/// after five bytes.
struct MockHub {
    hub: Hub,
    requests: Arc<Mutex<Vec<String>>>,
    cache: TempDir,
}

fn read_request(stream: &TcpStream) -> String {
    let lines = BufReader::new(stream).lines().map_while(std::io::Result::ok);
    Vec::from_iter(lines.take_while(|line| !line.is_empty())).join("\n")
}

fn create_response(request: &str, endpoint: &str, content: &str) -> String {
    let start: usize = request
        .split_once("bytes=")
        .map_or(0, |(_, range)| range.split('-').next().unwrap().parse().unwrap());
    let (status, headers) = match request.split(' ').nth(1).unwrap() {
        path if path.contains("missing") => (404, "content-length: 0".into()),
        path if path.ends_with("safetensors") => (
            302,
            format!(
                "location: {endpoint}/storage\r\nx-linked-etag: \"{LARGE_HASH}\"\r\nx-linked-size: 12\r\ncontent-length: 0"
            ),
        ),
        path if path.contains("resolve") => (307, "location: /small\r\ncontent-length: 0".into()),
        _ => (206, format!("etag: W/\"{SMALL_HASH}\"\r\ncontent-length: {}", 12 - start)),
    };
    let has_body = status == 206 && request.starts_with("GET");
    let body = if has_body { &content[start..12.min(start + 5)] } else { "" };
    format!(
        "HTTP/1.1 {status} -\r\nconnection: close\r\nx-repo-commit: {COMMIT}\r\n{headers}\r\n\r\n{body}"
    )
}

impl MockHub {
    fn start(content: &'static str, injected_responses: &[InjectedResponse]) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let endpoint = format!("http://{}", listener.local_addr().unwrap());
        let cache = tempfile::tempdir().unwrap();
        let hub = Hub {
            endpoint: endpoint.clone(),
            cache_directory: cache.path().into(),
            token: Some("secret".into()),
            is_offline: false,
            timeouts: Timeouts {
                metadata: Duration::from_secs(2),
                download: Duration::from_secs(2),
                initial_retry_delay: Duration::from_millis(1),
            },
        };
        let requests = Arc::new(Mutex::new(Vec::new()));
        let request_log = requests.clone();
        let mut injected_responses = VecDeque::from(injected_responses.to_vec());
        std::thread::spawn(move || {
            let mut open_streams = Vec::new();
            for mut stream in listener.incoming().flatten() {
                let request = read_request(&stream);
                request_log.lock().unwrap().push(request.clone());
                match injected_responses.pop_front_if(|injected_response| {
                    request.starts_with(injected_response.request_prefix)
                }) {
                    Some(injected_response) => {
                        _ = stream.write_all(injected_response.response.as_bytes());
                        open_streams.push(stream);
                    }
                    None => {
                        _ = stream
                            .write_all(create_response(&request, &endpoint, content).as_bytes());
                    }
                }
            }
        });
        Self { hub, requests, cache }
    }

    fn get_requests(&self, prefix: &str) -> Vec<String> {
        let requests = self.requests.lock().unwrap();
        requests.iter().filter(|request| request.starts_with(prefix)).cloned().collect()
    }

    /// Downloads all files, and returns the delay before each retry.
    fn fetch_with_retries(&self) -> Vec<Duration> {
        let delays = RefCell::new(Vec::new());
        let record_delay = |event: DownloadEvent| {
            if let DownloadEvent::Retrying { delay, .. } = event {
                delays.borrow_mut().push(delay);
            }
        };
        assert_complete(&self.hub.fetch_snapshot("a/b", COMMIT, &record_delay).unwrap());
        delays.into_inner()
    }

    fn get_fetch_error(&self, name: &str) -> String {
        self.hub.fetch_snapshot(name, COMMIT, &|_| {}).unwrap_err().to_string()
    }
}

fn assert_complete(snapshot: &HubSnapshot) {
    for file_name in ENCODER_FILE_NAMES {
        assert_eq!(fs::read_to_string(snapshot.directory.join(file_name)).unwrap(), CONTENT);
    }
}

#[test]
fn download_resumes_into_standard_cache_layout_and_then_works_offline() {
    let mock = MockHub::start(CONTENT, &[]);
    let repository = mock.cache.path().join("models--a--b");
    let offline_hub = Hub { is_offline: true, ..mock.hub.clone() };
    assert!(
        offline_hub
            .fetch_snapshot("a/b", "main", &|_| {})
            .unwrap_err()
            .to_string()
            .contains("HF_HUB_OFFLINE")
    );
    fs::create_dir_all(repository.join("blobs")).unwrap();
    fs::write(repository.join(format!("blobs/{LARGE_HASH}.incomplete")), "hel").unwrap();

    let snapshot = mock.hub.fetch_snapshot("a/b", "main", &|_| {}).unwrap();
    assert_eq!(snapshot.directory, repository.join("snapshots").join(COMMIT));
    assert_complete(&snapshot);
    let storage_requests = mock.get_requests("GET /storage");
    assert_eq!(storage_requests.len(), 2);
    assert!(storage_requests[0].contains("bytes=3-"));
    assert!(!storage_requests[0].contains("secret"));

    let request_count = mock.get_requests("").len();
    assert_eq!(offline_hub.fetch_snapshot("a/b", "main", &|_| {}).unwrap().commit, COMMIT);
    mock.hub.fetch_snapshot("a/b", COMMIT, &|_| {}).unwrap();
    assert_eq!(mock.get_requests("").len(), request_count);
}

#[test]
fn damaged_download_missing_file_and_path_as_name_are_rejected() {
    let mock = MockHub::start("hello w0rld\n", &[]);
    for (name, expected) in
        [("a/b", "damaged"), ("a/missing", "does not exist"), ("../b", "neither")]
    {
        let message = mock.get_fetch_error(name);
        assert!(message.contains(expected), "{message}");
    }
    assert_eq!(mock.get_requests("HEAD /a/missing").len(), 1);
    assert_eq!(fs::read_dir(mock.cache.path().join("models--a--b/blobs")).unwrap().count(), 0);
}

#[test]
fn retry_waits_for_retry_after_or_backs_off() {
    let injected_responses = [
        InjectedResponse { request_prefix: "HEAD", response: RATE_LIMITED_RESPONSE },
        InjectedResponse { request_prefix: "GET", response: UNAVAILABLE_RESPONSE },
        InjectedResponse { request_prefix: "GET", response: UNAVAILABLE_RESPONSE },
        InjectedResponse { request_prefix: "GET /storage", response: RATE_LIMITED_RESPONSE },
    ];
    let delays = MockHub::start(CONTENT, &injected_responses).fetch_with_retries();
    assert_eq!(delays, [1000, 1, 2, 1000].map(Duration::from_millis));
}

#[test]
fn stalled_responses_time_out_and_are_retried() {
    let injected_responses = [
        InjectedResponse { request_prefix: "HEAD", response: NO_RESPONSE },
        InjectedResponse { request_prefix: "GET", response: NO_RESPONSE },
        InjectedResponse { request_prefix: "GET /storage", response: NO_RESPONSE },
        InjectedResponse { request_prefix: "GET /storage", response: NO_BODY },
    ];
    assert_eq!(
        MockHub::start(CONTENT, &injected_responses).fetch_with_retries().len(),
        injected_responses.len()
    );
}

#[test]
fn persistent_failure_and_long_retry_after_end_download() {
    let injected_response =
        InjectedResponse { request_prefix: "GET", response: UNAVAILABLE_RESPONSE };
    let message =
        MockHub::start(CONTENT, &[injected_response; MAX_ATTEMPTS as usize]).get_fetch_error("a/b");
    assert!(message.contains("status 503, after 5 attempts"), "{message}");

    let response = "HTTP/1.1 429 -\r\nretry-after: 86400\r\ncontent-length: 0\r\n\r\n";
    let mock = MockHub::start(CONTENT, &[InjectedResponse { request_prefix: "GET", response }]);
    assert!(mock.get_fetch_error("a/b").contains("Retry-After of 86400 s"));
}

#[test]
#[cfg(unix)]
fn damaged_blob_is_detected_and_downloaded_again_once_its_link_is_deleted() {
    let mock = MockHub::start(CONTENT, &[]);
    let path = mock
        .hub
        .fetch_snapshot("a/b", COMMIT, &|_| {})
        .unwrap()
        .directory
        .join("model.safetensors");
    assert!(!is_blob_damaged(&path).unwrap());
    fs::write(&path, "hello w0rld\n").unwrap();
    assert!(is_blob_damaged(&path).unwrap());
    fs::remove_file(&path).unwrap();
    assert_complete(&mock.hub.fetch_snapshot("a/b", COMMIT, &|_| {}).unwrap());
}
