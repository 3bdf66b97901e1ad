//! `forget` removes text from PostgreSQL's data files and planner statistics.

use std::{fs, path::PathBuf, thread, time::Duration};

use editcast_lab::postgres::PostgresCluster;
use serde_json::json;

use crate::support::TestDirectory;

const SECRET: &str = "Geheimrezept";

/// A workspace with 20 post-edits in each of the jobs `secret` and `kept`.
struct WipeFixture {
    directory: TestDirectory,
    cluster: PostgresCluster,
    url: String,
}

impl WipeFixture {
    /// `privileges` are those of the role that owns the workspace.
    fn new(privileges: &str) -> Self {
        let cluster = PostgresCluster::new().unwrap();
        let create_role_statement =
            format!("CREATE ROLE app LOGIN {privileges}; GRANT CREATE ON DATABASE postgres TO app");
        cluster.execute_sql(&create_role_statement).unwrap();
        let url = cluster.get_url().replace("editcast@", "app@");
        let directory = TestDirectory::new();
        let mut rows = String::new();
        for id in 0..40 {
            let (job, word) = if id % 2 == 0 { ("secret", SECRET) } else { ("kept", "Deckel") };
            let row = json!({"id": id, "job": job, "source": "Open it.", "mt": "Offen.", "post_edit": format!("{word} {id}")});
            rows += &format!("{row}\n");
        }
        directory.write_file("rows.jsonl", rows);
        directory.run_command(&format!("learn rows.jsonl --workspace {url}"));
        Self { directory, cluster, url }
    }

    fn run_command(&self, arguments: &str) -> String {
        self.directory.run_command(&format!("{arguments} --workspace {}", self.url))
    }

    fn execute_sql(&self, statements: &str) -> String {
        let prefix = "SET ROLE app; SET search_path = editcast_default";
        self.cluster.execute_sql(&format!("{prefix}; {statements}")).unwrap()
    }

    /// Enables and collects statistics on the text column, as in a workspace from a previous release.
    fn collect_text_statistics(&self) {
        self.execute_sql("ALTER TABLE events ALTER feedback SET STATISTICS -1; ANALYZE events");
        assert!(self.has_secret_in_statistics());
    }

    fn has_secret_in_statistics(&self) -> bool {
        let query = "SELECT most_common_vals, histogram_bounds FROM pg_stats WHERE schemaname = 'editcast_default'";
        self.execute_sql(query).contains(SECRET)
    }

    fn find_files_with_secret(&self) -> Vec<PathBuf> {
        self.cluster.execute_sql("CHECKPOINT").unwrap();
        let oid = self.execute_sql("SELECT oid FROM pg_database WHERE datname = 'postgres'");
        let entries = fs::read_dir(self.cluster.get_data_directory().join("base").join(oid));
        let has_secret = |path: &PathBuf| {
            String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).contains(SECRET)
        };
        entries.unwrap().map(|entry| entry.unwrap().path()).filter(has_secret).collect()
    }
}

#[test]
fn forget_wipes_files_despite_older_transaction_which_still_sees_kept_rows() {
    let fixture = WipeFixture::new("NOSUPERUSER");
    fixture.execute_sql("ANALYZE events");
    assert!(!fixture.has_secret_in_statistics());
    assert!(!fixture.find_files_with_secret().is_empty());
    let mut older_transaction = fixture.cluster.begin_transaction("SELECT txid_current()").unwrap();

    fixture.run_command("workspace forget --job secret");
    assert_eq!(fixture.find_files_with_secret(), [] as [PathBuf; 0]);
    assert_eq!(
        older_transaction.query_row("SELECT count(*) FROM editcast_default.events").unwrap(),
        "20"
    );
    assert_eq!(fixture.run_command("workspace export").matches("Deckel").count(), 20);
    fixture.run_command("learn rows.jsonl");
    assert_eq!(fixture.run_command("workspace export").lines().count(), 40);
}

#[test]
fn forget_deletes_existing_statistics_even_of_emptied_table() {
    let fixture = WipeFixture::new("NOSUPERUSER");
    fixture.collect_text_statistics();
    fixture.run_command("workspace forget --job kept");
    assert!(!fixture.has_secret_in_statistics());
    fixture.collect_text_statistics();
    fixture.run_command("workspace forget --job secret");
    let query = "SELECT count(*) FROM pg_stats WHERE schemaname = 'editcast_default' AND tablename = 'events'";
    assert_eq!(fixture.execute_sql(query), "0");
}

#[test]
fn forget_wipes_user_created_tables() {
    let fixture = WipeFixture::new("SUPERUSER");
    fixture.execute_sql(&format!(
        r#"CREATE TABLE "Notes" (id int GENERATED ALWAYS AS IDENTITY, topic text, body text COLLATE "C");
        ALTER TABLE "Notes" ALTER body SET STORAGE EXTERNAL;
        CREATE TABLE topics (name text PRIMARY KEY);
        ALTER TABLE "Notes" ADD FOREIGN KEY (topic) REFERENCES topics;
        INSERT INTO topics VALUES ('{SECRET}'), ('kept');
        INSERT INTO "Notes" (topic, body) SELECT name, repeat(name, size) FROM topics, unnest('{{1, 5000}}'::int[]) size;
        CREATE VIEW report AS SELECT * FROM events;
        ANALYZE;
        DELETE FROM "Notes" WHERE topic <> 'kept';
        DELETE FROM topics WHERE name <> 'kept'"#
    ));
    assert!(fixture.has_secret_in_statistics());
    let state_query = r#"SELECT md5(string_agg(notes::text, '' ORDER BY id)) FROM "Notes" notes;
        SELECT attstorage, attcollation FROM pg_attribute WHERE attrelid = '"Notes"'::regclass ORDER BY attnum"#;
    let expected = fixture.execute_sql(state_query);

    fixture.run_command("workspace forget --job secret");
    assert!(!fixture.has_secret_in_statistics());
    assert_eq!(fixture.find_files_with_secret(), [] as [PathBuf; 0]);
    assert_eq!(fixture.execute_sql(state_query), expected);
}

#[test]
fn forget_names_process_that_locks_table_and_succeeds_when_repeated() {
    let fixture = WipeFixture::new("NOSUPERUSER");
    let query = "SELECT count(*) FROM editcast_default.events";
    let mut reader = fixture.cluster.begin_transaction(query).unwrap();
    let process_id = reader.query_row("SELECT pg_backend_pid()").unwrap();
    let arguments = format!("workspace forget --job secret --workspace {}", fixture.url);
    let output = fixture.directory.create_command(&arguments).output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(!output.status.success());
    assert!(message.contains("not yet wiped"), "{message}");
    assert!(message.contains(&process_id), "{message}");

    drop(reader);
    fixture.run_command("workspace forget --job secret");
    assert_eq!(fixture.find_files_with_secret(), [] as [PathBuf; 0]);
}

#[test]
fn forget_cancels_running_autovacuum() {
    let fixture = WipeFixture::new("SUPERUSER");
    fixture.execute_sql(
        "CREATE TABLE large WITH (autovacuum_vacuum_cost_delay = 100, autovacuum_vacuum_cost_limit = 1)
        AS SELECT generate_series(1, 200000)",
    );
    fixture.cluster.execute_sql("ALTER SYSTEM SET autovacuum_naptime = 1").unwrap();
    fixture.cluster.execute_sql("SELECT pg_reload_conf()").unwrap();
    let query = "SELECT count(*) FROM pg_stat_activity WHERE query LIKE 'autovacuum%large%'";
    let is_vacuuming = (0..600).any(|_| {
        thread::sleep(Duration::from_millis(100));
        fixture.execute_sql(query) != "0"
    });
    assert!(is_vacuuming);
    fixture.run_command("workspace forget --job secret");
    assert_eq!(fixture.find_files_with_secret(), [] as [PathBuf; 0]);
}
