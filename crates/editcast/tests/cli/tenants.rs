//! API keys, scopes and tenant isolation.

use std::io;

use editcast_lab::service::{HttpClient, ServerProcess};
use serde_json::{Value, json};

use crate::{
    generate_rows, merge_fields,
    support::{TestDirectory, assert_contains},
};

fn create_authorized_client(server: &ServerProcess, key: &str) -> HttpClient {
    server.create_client().with_header("Authorization", &format!("Bearer {}", key.trim()))
}

fn get_status(client: &HttpClient, route: &str) -> u16 {
    client.send_request(route, br#"{"segments": []}"#).unwrap().status
}

#[test]
fn server_without_keys_accepts_only_same_origin_loopback_requests() {
    let directory = TestDirectory::new();
    directory.assert_fails("serve --listen 0.0.0.0:0", "only on loopback");
    let server = directory.start_server();
    assert_eq!(
        get_status(&server.create_client().with_header("Origin", &server.url), "POST /v1/feedback"),
        200
    );
    for (name, value) in [
        ("Origin", "https://example.com"),
        ("Origin", "null"),
        ("Origin", "http://127.0.0.1:1"),
        ("Host", "example.com"),
        ("Sec-Fetch-Site", "cross-site"),
    ] {
        let client = server.create_client().with_header(name, value);
        assert_eq!(get_status(&client, "POST /v1/feedback"), 403, "{name}: {value}");
        assert_eq!(get_status(&client, "/v1/export"), 403, "{name}: {value}");
    }
    assert_eq!(get_status(&server.create_client(), "/v1/keys"), 403);
}

#[test]
fn proxied_requests_need_key() {
    let directory = TestDirectory::new();
    let server = directory.start_server();
    for name in [
        "Forwarded",
        "Via",
        "X-Forwarded-For",
        "X-Forwarded-Proto",
        "X_Forwarded_Host",
        "X-Real-IP",
        "CF-Connecting-IP",
        "True-Client-IP",
        "X-Original-URI",
        "X-Envoy-External-Address",
    ] {
        let client = server.create_client().with_header(name, "");
        for route in ["/v1/export", "POST /v1/forget", "POST /v1/feedback", "POST /v1/estimate"] {
            assert_eq!(get_status(&client, route), 403, "{name}: {route}");
        }
        assert_eq!(get_status(&client, "/healthz"), 200, "{name}");
    }
    let connection = server.send_raw_request("GET /v1/export HTTP/1.0\r\n\r\n").unwrap();
    assert!(io::read_to_string(connection).unwrap().starts_with("HTTP/1.0 403"));
    assert_eq!(
        get_status(&server.create_client().with_header("X-Request-Id", "1"), "/v1/export"),
        200
    );

    let key = directory.run_command("key create --scope admin");
    assert_eq!(
        get_status(
            &create_authorized_client(&server, &key).with_header("Via", "1.1 proxy"),
            "/v1/export"
        ),
        200
    );
}

#[test]
fn key_grants_its_scope_until_revoked() {
    let directory = TestDirectory::new();
    let server = directory.start_server();
    let routes = [
        "POST /v1/estimate",
        "POST /v1/feedback",
        "POST /v1/retract",
        "/v1/export",
        "POST /v1/forget",
        "/v1/keys",
    ];
    for (scope, expected) in [
        ("estimate", [200, 403, 403, 403, 403, 403]),
        ("feedback", [200, 200, 200, 403, 403, 403]),
        ("admin", [200, 200, 200, 200, 422, 403]),
        ("operator", [403, 403, 403, 403, 403, 200]),
    ] {
        let key = directory.run_command(&format!("key create --scope {scope}"));
        assert_eq!(
            routes.map(|route| get_status(&create_authorized_client(&server, &key), route)),
            expected,
            "{scope}"
        );
        let database_bytes =
            ["editcast.db", "editcast.db-wal"].map(|name| directory.read_bytes(name)).concat();
        assert!(!String::from_utf8_lossy(&database_bytes).contains(key.trim()));
        let key_record = directory
            .run_jsonl("key list")
            .into_iter()
            .find(|record| record["scope"] == scope)
            .unwrap();
        directory.run_command(&format!("key revoke {}", key_record["id"].as_str().unwrap()));
        // An unknown key makes the server reload all keys.
        assert_eq!(get_status(&create_authorized_client(&server, "eck_wrong"), routes[0]), 401);
        assert_eq!(get_status(&create_authorized_client(&server, &key), routes[0]), 401);
        assert_eq!(get_status(&server.create_client(), routes[0]), 401);
    }
}

#[test]
fn workspaces_are_isolated() {
    let directory = TestDirectory::new();
    let key = directory.run_command("key create --scope operator");
    let server = directory.start_server();
    let send_as_operator = |route, body: Value| {
        create_authorized_client(&server, &key)
            .send_request(route, body.to_string().as_bytes())
            .unwrap()
    };
    let [first_client, second_client] = ["one", "two"].map(|name| {
        assert_eq!(
            [(); 2].map(|()| send_as_operator("POST /v1/workspaces", json!({"name": name})).status),
            [201, 409]
        );
        create_authorized_client(
            &server,
            send_as_operator("POST /v1/keys", json!({"workspace": name, "scope": "admin"}))
                .parse_json()["key"]
                .as_str()
                .unwrap(),
        )
    });
    assert_eq!(send_as_operator("POST /v1/workspaces", json!({"name": "../one"})).status, 422);
    assert_eq!(
        send_as_operator("POST /v1/workspaces", json!({"name": "three", "model": "job.tsv"}))
            .status,
        422
    );
    assert_eq!(
        send_as_operator("POST /v1/keys", json!({"workspace": "three", "scope": "admin"})).status,
        422
    );

    let rows = Vec::from_iter(generate_rows(0..200));
    let request_estimates =
        |client: &HttpClient| client.post_segments("estimate", &rows).unwrap().to_text();
    let capture_responses = |client: &HttpClient| {
        ["workspace", "accuracy", "relations", "charts", "export"]
            .map(|route| client.send_request(&format!("/v1/{route}"), &[]).unwrap().to_text())
    };
    let initial_estimates = request_estimates(&second_client);
    let initial_responses = capture_responses(&second_client);
    assert!(request_estimates(&first_client) == initial_estimates);
    first_client.post_segments("feedback", &rows).unwrap();
    assert!(request_estimates(&first_client) != initial_estimates);
    assert!(request_estimates(&second_client) == initial_estimates);
    assert_eq!(capture_responses(&second_client), initial_responses);
    assert_eq!(second_client.post_segments("retract", &rows).unwrap().parse_json()["retracted"], 0);
    assert_eq!(
        second_client
            .send_request("POST /v1/forget", br#"{"translator": "strict"}"#)
            .unwrap()
            .parse_json()["forgotten"],
        0
    );
    assert_eq!(
        directory.run_jsonl("workspace info --workspace editcast.db.workspaces/one.db")[0]["post_edits"],
        200
    );

    assert_eq!(directory.count_post_edits(), 0.0);
}

#[test]
fn metrics_contain_no_workspace_or_translator_name() {
    let directory = TestDirectory::new();
    let key = directory.run_command("key create --scope admin --for xylophone");
    let server = directory.start_server();
    let client = create_authorized_client(&server, &key);
    assert_eq!(
        client.send_request("/v1/workspace", &[]).unwrap().parse_json()["name"],
        "xylophone"
    );
    let rows = Vec::from_iter(
        generate_rows(0..3).map(|row| merge_fields(row, json!({"translator": "marimba"}))),
    );
    assert_eq!(client.post_segments("feedback", &rows).unwrap().status, 200);
    assert_eq!(client.post_segments("estimate", &rows).unwrap().status, 200);

    let metrics = server.create_client().send_request("/metrics", &[]).unwrap().to_text();
    assert_contains(&metrics, "editcast_open_workspaces 2\n");
    assert_contains(&metrics, "editcast_post_edits_total 3\n");
    assert_contains(&metrics, "editcast_estimates_total 3\n");
    assert!(!metrics.contains("xylophone"), "{metrics}");
    assert!(!metrics.contains("marimba"), "{metrics}");
}
