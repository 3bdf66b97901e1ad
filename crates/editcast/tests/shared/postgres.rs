//! Workspaces and replicas on a real PostgreSQL.

use std::thread;

use editcast_lab::postgres::PostgresCluster;
use serde_json::json;

use crate::support::{
    TestDirectory, assert_contains,
    storage::{self, post_feedback_concurrently, wait_for_consistent_estimates},
};

#[test]
fn postgres_passes_storage_suite() {
    let cluster = PostgresCluster::new().unwrap();
    storage::run_storage_suite(&TestDirectory::new(), |name| {
        format!("{}#{name}", cluster.get_url())
    });
}

#[test]
fn replicas_recover_from_replica_and_database_crashes() {
    let directory = TestDirectory::new();
    let cluster = PostgresCluster::new().unwrap();
    let start_replica =
        || directory.start_server_with_options(&format!("--workspace {}", cluster.get_url()));
    let [first_replica, second_replica, third_replica] = thread::scope(|scope| {
        [(); 3].map(|()| scope.spawn(start_replica)).map(|handle| handle.join().unwrap())
    });
    post_feedback_concurrently(&[&first_replica, &second_replica, &third_replica], "a");
    drop(third_replica);
    post_feedback_concurrently(&[&first_replica, &second_replica], "b");
    let third_replica = start_replica();
    let initial_estimates =
        wait_for_consistent_estimates(&[&first_replica, &second_replica, &third_replica]);

    cluster.stop_immediately().unwrap();
    let response = first_replica
        .create_client()
        .post_segments("feedback", &[json!({"source": "a", "mt": "b", "post_edit": "c"})])
        .unwrap();
    assert_eq!(response.status, 503);
    assert!(response.headers.contains_key("retry-after"));
    assert_contains(&response.to_text(), "database");
    assert_eq!(
        wait_for_consistent_estimates(&[&first_replica, &second_replica, &third_replica]),
        initial_estimates
    );
    cluster.start().unwrap();
    post_feedback_concurrently(&[&first_replica, &third_replica], "c");
    assert_ne!(
        wait_for_consistent_estimates(&[
            &first_replica,
            &second_replica,
            &third_replica,
            &start_replica()
        ]),
        initial_estimates
    );
}

#[test]
fn workspaces_on_one_pool_are_isolated_and_password_is_redacted() {
    let directory = TestDirectory::new();
    let cluster = PostgresCluster::new().unwrap();
    let url = cluster.get_url().replace("editcast@", "editcast:hunter2@");
    let server = directory.start_server_with_options(&format!("--workspace {url}"));
    let keys = ["one", "two"].map(|name| {
        directory.run_command(&format!("key create --scope admin --for {name} --workspace {url}"))
    });
    let clients = keys.map(|key| {
        server.create_client().with_header("Authorization", &format!("Bearer {}", key.trim()))
    });
    for id in 0..20 {
        let row =
            json!({"id": id, "source": format!("client {}", id % 2), "mt": "b", "post_edit": "c"});
        assert_eq!(
            clients[id % 2].post_segments("feedback", &[row]).unwrap().parse_json()["added"],
            1
        );
    }
    let export = directory.run_command(&format!("workspace export --workspace {url}#two"));
    assert_eq!(export.matches("client 1").count(), 10);
    assert!(!export.contains("client 0"));
    let stderr = directory.capture_stderr(&format!("score job.tsv --workspace {url}#two"));
    assert_contains(&stderr, "#two");
    assert!(!stderr.contains("hunter2"), "{stderr}");
}
