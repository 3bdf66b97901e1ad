//! Benchmarks `serve` on loopback, under load from threads of this process.

use std::{
    fs,
    path::Path,
    process::Command,
    sync::atomic::{AtomicUsize, Ordering},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use editcast_formats::Row;
use editcast_lab::{
    mlqe,
    postgres::PostgresCluster,
    service::{ServerProcess, kill_under_load},
};
use editcast_record::Feedback;

use super::BenchmarkRunner;

/// The route, concurrency and size of a load test.
#[derive(Clone, Copy)]
struct LoadSpec {
    route: &'static str,
    client_count: usize,
    request_count: usize,
    segment_count: usize,
    /// The total request rate. With `None`, each client sends its next request when it has a
    /// response.
    requests_per_second: Option<f64>,
}

const CONVERGENCE_RUN_COUNT: usize = 6;
const ESTIMATE_LOAD: LoadSpec = LoadSpec {
    route: "POST /v1/estimate",
    client_count: 16,
    request_count: 100_000,
    segment_count: 1,
    requests_per_second: None,
};
const FEEDBACK_LOAD: LoadSpec =
    LoadSpec { route: "POST /v1/feedback", request_count: 10_000, ..ESTIMATE_LOAD };

/// Generates request bodies from real rows, with a new id each time.
struct BodyGenerator {
    rows: Vec<String>,
    next_id: AtomicUsize,
}

impl BodyGenerator {
    fn create_body(&self, segment_count: usize) -> String {
        let format_row =
            |id: usize| format!("{{\"id\":{id},{}", &self.rows[id % self.rows.len()][1..]);
        let first_id = self.next_id.fetch_add(segment_count, Ordering::Relaxed);
        format!(
            "{{\"segments\":[{}]}}",
            Vec::from_iter((first_id..first_id + segment_count).map(format_row)).join(",")
        )
    }
}

/// Runs `load` and prints its throughput and latency. At a fixed rate, latency is measured from the
/// scheduled time, to avoid coordinated omission.
fn run_load(
    server: &ServerProcess,
    generator: &BodyGenerator,
    task_name: &str,
    load: LoadSpec,
) -> Result<()> {
    let start_time = Instant::now();
    let run_client = |client_index: usize| {
        let client = server.create_client();
        let time_request = |request_index: usize| {
            let body = generator.create_body(load.segment_count);
            let scheduled_time = load.requests_per_second.map(|requests_per_second| {
                start_time + Duration::from_secs_f64(request_index as f64 / requests_per_second)
            });
            thread::sleep(scheduled_time.map_or(Duration::ZERO, |scheduled_time| {
                scheduled_time.saturating_duration_since(Instant::now())
            }));
            let request_start_time = scheduled_time.unwrap_or_else(Instant::now);
            let response = client.send_request(load.route, body.as_bytes())?;
            ensure!(response.status == 200, "{}", response.to_text());
            Ok(1e3 * request_start_time.elapsed().as_secs_f64())
        };
        (client_index..load.request_count)
            .step_by(load.client_count)
            .map(time_request)
            .collect::<Result<Vec<f64>>>()
    };
    let mut latencies_ms = thread::scope(|scope| {
        let client_threads = Vec::from_iter(
            (0..load.client_count)
                .map(|client_index| scope.spawn(move || run_client(client_index))),
        );
        client_threads
            .into_iter()
            .map(|client_thread| client_thread.join().expect("a client thread panicked"))
            .collect::<Result<Vec<_>>>()
    })?
    .concat();
    let segments_per_second =
        (load.request_count * load.segment_count) as f64 / start_time.elapsed().as_secs_f64();
    latencies_ms.sort_by(f64::total_cmp);
    let status =
        fs::read_to_string(format!("/proc/{}/status", server.process.id())).unwrap_or_default();
    let resident_kilobytes = status.lines().find_map(|line| {
        line.strip_prefix("VmRSS:")?.trim_end_matches("kB").trim().parse::<u64>().ok()
    });
    println!(
        "| {task_name} | {segments_per_second:.0} | {:.2} | {:.2} | {} |",
        latencies_ms[latencies_ms.len() / 2],
        latencies_ms[latencies_ms.len() * 99 / 100],
        resident_kilobytes.unwrap_or(0) / 1000
    );
    Ok(())
}

fn run_concurrent_loads(
    server: &ServerProcess,
    generator: &BodyGenerator,
    [(task_name, load), (other_task_name, other_load)]: [(&str, LoadSpec); 2],
) -> Result<()> {
    thread::scope(|scope| {
        let other_thread = scope.spawn(|| run_load(server, generator, other_task_name, other_load));
        run_load(server, generator, task_name, load)
            .and(other_thread.join().expect("a client thread panicked"))
    })
}

fn create_serve_command(runner: &BenchmarkRunner, workspace: &str, model: &str) -> Command {
    let mut command = Command::new(&runner.editcast_path);
    command
        .args(["serve", "--workspace", workspace, "--model", model])
        .current_dir(&runner.working_directory);
    command
}

/// Measures the time from a post-edit until three replicas have applied it and return the same
/// estimate for its segment.
fn time_replica_convergence(
    create_command: impl Fn() -> Command,
    generator: &BodyGenerator,
) -> Result<()> {
    let replicas =
        (0..3).map(|_| ServerProcess::start(create_command())).collect::<Result<Vec<_>>>()?;
    let clients = Vec::from_iter(replicas.iter().map(ServerProcess::create_client));
    let mut latencies_ms = Vec::new();
    for writer in clients.iter().cycle().take(CONVERGENCE_RUN_COUNT) {
        let body = generator.create_body(1);
        let status = writer.send_request(FEEDBACK_LOAD.route, body.as_bytes())?.status;
        ensure!(status == 200, "the feedback request failed with status {status}");
        let write_time = Instant::now();
        let event_count = writer.send_request("/v1/workspace", &[])?.parse_json()["events"].take();
        let mut estimates = Vec::new();
        for client in &clients {
            loop {
                let workspace_status = client.send_request("/v1/workspace", &[])?.parse_json();
                if workspace_status["events"] == event_count
                    && workspace_status["caught_up"] == true
                {
                    break;
                }
                ensure!(
                    write_time.elapsed().as_secs() < 120,
                    "a replica has not applied the post-edit within 120 seconds"
                );
                thread::sleep(Duration::from_millis(10));
            }
            estimates.push(client.send_request(ESTIMATE_LOAD.route, body.as_bytes())?.parse_json());
        }
        ensure!(
            estimates.iter().all(|estimate| *estimate == estimates[0]),
            "the replicas return different estimates"
        );
        latencies_ms.push(1e3 * write_time.elapsed().as_secs_f64());
    }
    latencies_ms.sort_by(f64::total_cmp);
    println!(
        "| three replicas agree | | {:.0} | {:.0} | |",
        latencies_ms[CONVERGENCE_RUN_COUNT / 2],
        latencies_ms[CONVERGENCE_RUN_COUNT - 1]
    );
    Ok(())
}

pub(super) fn run_suite(runner: &BenchmarkRunner, data_directory: &Path) -> Result<()> {
    let format_json = |entry: mlqe::MlqeEntry| {
        let mut segment = entry.tokenized_feedback.segment;
        segment.id = None;
        segment.mt_logprobs.clear();
        segment.tokenized = false;
        String::from_utf8(
            Row::from_feedback(&Feedback {
                segment,
                post_edit: entry.tokenized_feedback.post_edit,
                ..Feedback::default()
            })
            .to_json(),
        )
    };
    let rows = mlqe::read_all_pairs(&data_directory.join("mlqe-pe"), "train")?
        .into_iter()
        .map(format_json)
        .collect::<Result<Vec<_>, _>>()?;
    // A prime stride interleaves the language pairs.
    let rows = (0..rows.len()).map(|index| rows[index * 7919 % rows.len()].clone()).collect();
    let generator = &BodyGenerator { rows, next_id: 0.into() };
    let cluster = PostgresCluster::new()?;
    println!(
        "| Work | Segments a second | Median ms | p99 ms | Resident MB |\n|---|--:|--:|--:|--:|"
    );
    for (name, workspace) in [("SQLite", "light.db"), ("PostgreSQL", &cluster.get_url())] {
        let start_time = Instant::now();
        let server = &ServerProcess::start(create_serve_command(runner, workspace, "light"))?;
        println!("| {name}: ready | | {:.0} | | |", 1e3 * start_time.elapsed().as_secs_f64());
        run_load(server, generator, "post-edits from 16 clients", FEEDBACK_LOAD)?;
        let create_fixed_rate_load = |load, requests_per_second: usize| LoadSpec {
            client_count: 8,
            request_count: 20 * requests_per_second,
            requests_per_second: Some(requests_per_second as f64),
            ..load
        };
        run_concurrent_loads(
            server,
            generator,
            [
                ("1,000 estimates a second", create_fixed_rate_load(ESTIMATE_LOAD, 1000)),
                ("beside 200 post-edits a second", create_fixed_rate_load(FEEDBACK_LOAD, 200)),
            ],
        )?;
        if name == "SQLite" {
            run_load(server, generator, "estimates from 16 clients", ESTIMATE_LOAD)?;
            for _ in 0..2 {
                run_load(
                    server,
                    generator,
                    "half a million more",
                    LoadSpec { request_count: 500_000, ..ESTIMATE_LOAD },
                )?;
            }
            run_load(
                server,
                generator,
                "batches of 1,000",
                LoadSpec {
                    client_count: 2,
                    request_count: 100,
                    segment_count: 1000,
                    ..ESTIMATE_LOAD
                },
            )?;
        }
    }
    time_replica_convergence(
        || create_serve_command(runner, &cluster.get_url(), "light"),
        generator,
    )?;
    let server = &ServerProcess::start(create_serve_command(runner, "neural.db", "neural"))?;
    let single_client_load = LoadSpec { client_count: 1, request_count: 300, ..ESTIMATE_LOAD };
    run_load(server, generator, "`neural`: one client", single_client_load)?;
    run_load(server, generator, "16 clients", LoadSpec { request_count: 1500, ..ESTIMATE_LOAD })?;
    run_concurrent_loads(
        server,
        generator,
        [
            (
                "one client",
                LoadSpec {
                    requests_per_second: Some(20.0),
                    request_count: 150,
                    ..single_client_load
                },
            ),
            (
                "beside a batch of 1,500",
                LoadSpec { request_count: 1, segment_count: 1500, ..single_client_load },
            ),
        ],
    )
}

pub(super) fn run_kill_suite(runner: &BenchmarkRunner) -> Result<()> {
    let cluster = PostgresCluster::new()?;
    for (name, workspace) in [("SQLite", "killed.db"), ("PostgreSQL", &cluster.get_url())] {
        let (acknowledged_count, lost_count) =
            kill_under_load(|| create_serve_command(runner, workspace, "light"), 100)?;
        println!(
            "{name}: {lost_count} of {acknowledged_count} acknowledged post-edits lost in 100 rounds"
        );
    }
    Ok(())
}
