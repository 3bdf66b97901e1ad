//! Timeouts and eviction of stalled connections.

use std::{
    io::{ErrorKind, Read, Write},
    net::TcpStream,
    thread,
    time::Duration,
};

use editcast_lab::service::ServerProcess;

use crate::{
    generate_rows,
    support::{TestDirectory, assert_starts_with},
};

const UPLOAD_HEADERS: &str =
    "POST /v1/files/estimate HTTP/1.1\r\nhost: localhost\r\ncontent-length: 67108864\r\n\r\n";

/// Reads until the server closes the connection.
fn read_until_closed(mut connection: TcpStream) -> String {
    let mut response = String::new();
    connection.read_to_string(&mut response).unwrap();
    response
}

fn post_large_request(server: &ServerProcess) -> u16 {
    server
        .create_client()
        .post_segments("estimate", &Vec::from_iter(generate_rows(0..200)))
        .unwrap()
        .status
}

#[test]
fn stalled_headers_and_bodies_time_out_and_idle_connection_stays_open() {
    let directory = TestDirectory::new();
    let server = directory.start_server();
    let mut idle_connection =
        server.send_raw_request("GET /healthz HTTP/1.1\r\nhost: localhost\r\n\r\n").unwrap();
    let silent_connection = server.send_raw_request("").unwrap();
    let mut slow_connection =
        server.send_raw_request("GET /healthz HTTP/1.1\r\nx-padding: ").unwrap();
    let uploads = [(); 8].map(|()| server.send_raw_request(UPLOAD_HEADERS).unwrap());
    assert_eq!(post_large_request(&server), 200);

    let is_closed = (0..600).any(|_| {
        thread::sleep(Duration::from_millis(100));
        slow_connection.write_all(b"x").is_err()
    });
    assert!(is_closed);
    assert_eq!(read_until_closed(silent_connection), "");
    for upload in uploads {
        assert_starts_with(&read_until_closed(upload), "HTTP/1.1 408");
    }
    idle_connection
        .write_all(b"GET /healthz HTTP/1.1\r\nhost: localhost\r\nconnection: close\r\n\r\n")
        .unwrap();
    assert_eq!(read_until_closed(idle_connection).matches("200 OK").count(), 2);
}

#[test]
#[cfg(unix)]
fn new_connection_evicts_stalled_one_at_file_descriptor_limit() {
    let directory = TestDirectory::new();
    let mut command = std::process::Command::new("sh");
    command.args(["-c", "ulimit -n 128 && exec \"$@\"", "sh", env!("CARGO_BIN_EXE_editcast")]);
    command.args(["serve", "--model", "light", "--workspace", "editcast.db"]);
    command.current_dir(directory.get_path(""));
    let server = ServerProcess::start(command).unwrap();
    for request in ["GET /healthz HTTP/1.1\r\n", UPLOAD_HEADERS] {
        let mut stalled_connections =
            Vec::from_iter((0..150).map(|_| server.send_raw_request(request).unwrap()));
        assert_eq!(server.create_client().send_request("/healthz", &[]).unwrap().status, 200);
        assert_eq!(server.create_client().send_request("/v1/export", &[]).unwrap().status, 200);
        // An evicted connection is closed without a response. Which ones are evicted depends on scheduling.
        let is_evicted = |connection: &mut TcpStream| {
            connection.set_nonblocking(true).unwrap();
            match connection.read(&mut [0]) {
                Ok(byte_count) => byte_count == 0,
                Err(error) => error.kind() == ErrorKind::ConnectionReset,
            }
        };
        assert!(stalled_connections.iter_mut().any(is_evicted));
    }
}
