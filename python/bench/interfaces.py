"""Times each command, route and Python call that runs the `neural` model.

Prints a Markdown row per operation, with its wall and CPU seconds for each size. Needs Linux.
"""

import argparse
import gzip
import json
import os
import random
import socket
import subprocess
import tempfile
import time
import urllib.request
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import editcast

Row = dict[str, Any]
Operations = Iterator[tuple[str, Callable[[], object]]]


@dataclass(frozen=True)
class TextKind:
    """A kind of text: its data set, the rows that qualify, and the row count of a usual job."""

    path: str
    is_selected: Callable[[Row], bool]
    job_row_count: int


TEXT_KINDS = {
    "strings": TextKind("eval/firefox-ui", lambda row: len(row["source"]) < 40, 200),
    "paragraphs": TextKind(
        "train/wmt24-esa", lambda row: row["target_lang"] == "cs" and len(row["source"]) > 400, 20
    ),
    "cjk": TextKind(
        "train/wmt24-esa",
        lambda row: row["target_lang"] in ("ja", "zh") and len(row["source"]) < 200,
        50,
    ),
}


def sample_rows(data_directory: Path, kind: TextKind, row_count: int) -> list[Row]:
    """Samples distinct segments, each with a post-edit that drops the MT's last tenth."""
    with gzip.open(data_directory / f"{kind.path}.jsonl.gz") as lines:
        rows_by_mt = {row["mt"]: row for row in map(json.loads, lines) if kind.is_selected(row)}
    return [
        {field: row[field] for field in ("source", "mt", "source_lang", "target_lang")}
        | {"id": index, "translator": f"t{index % 2}"}
        | {"post_edit": row["mt"][: len(row["mt"]) * (9 + index % 2) // 10]}
        for index, row in enumerate(random.Random(0).sample([*rows_by_mt.values()], row_count))
    ]


def encode_rows(rows: list[Row]) -> bytes:
    return "".join(f"{json.dumps(row)}\n" for row in rows).encode()


def correct_rows(rows: list[Row]) -> list[Row]:
    return [row | {"post_edit": row["mt"][1:]} for row in rows]


def list_commands(program: str, rows: list[Row], directory: Path) -> Operations:
    (directory / "rows.jsonl").write_bytes(encode_rows(rows))
    (directory / "corrected.jsonl").write_bytes(encode_rows(correct_rows(rows)))
    for command in [
        "score rows.jsonl",
        "score rows.jsonl --tolerance 0.3 --max-risk 0.1",
        "report rows.jsonl -o report.html",
        "replay rows.jsonl",
        "evaluate rows.jsonl",
        "learn rows.jsonl",
        "learn corrected.jsonl",
        "workspace rebuild",
        "workspace forget --translator t0",
    ]:
        arguments = [program, *command.split()]
        yield command, partial(subprocess.run, arguments, cwd=directory, capture_output=True)


@contextmanager
def start_server(program: str, directory: Path) -> Iterator[tuple[int, str]]:
    """Yields the process id and the URL of a new server."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    arguments = [program, "serve", "--workspace=server.db", f"--listen=127.0.0.1:{port}"]
    with subprocess.Popen(arguments, cwd=directory, stderr=subprocess.PIPE, text=True) as server:
        assert server.stderr is not None
        next(line for line in server.stderr if f":{port}" in line)
        try:
            yield server.pid, f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


def make_distinct(rows: list[Row], suffix: int) -> list[Row]:
    """Changes each source, so that no earlier call has cached its encoding."""
    return [row | {"source": f"{row['source']} {suffix}"} for row in rows]


def list_requests(url: str, rows: list[Row]) -> Operations:
    def post_body(route: str, body: bytes) -> None:
        with urllib.request.urlopen(url + route, body) as response:
            response.read()

    def encode_segments(segments: list[Row]) -> bytes:
        return json.dumps({"segments": segments}).encode()

    post_body("/v1/estimate", encode_segments(make_distinct(rows[:1], 0)))
    for route, body in [
        ("/v1/estimate", encode_segments(make_distinct(rows, 1))),
        ("/v1/files/estimate?name=rows.jsonl", encode_rows(make_distinct(rows, 2))),
        ("/v1/files/annotate?name=rows.jsonl", encode_rows(make_distinct(rows, 3))),
        ("/v1/feedback", encode_segments(rows)),
        ("/v1/retract", encode_segments(rows)),
    ]:
        yield f"POST {route.partition('?')[0]}", partial(post_body, route, body)


def list_calls(rows: list[Row]) -> Operations:
    with editcast.Estimator("neural") as estimator:
        estimator.score(make_distinct(rows[:1], 0))
        yield "Estimator.score", partial(estimator.score, make_distinct(rows, 1))
        yield "Estimator.learn", partial(estimator.learn, rows)


def read_cpu_seconds(server_id: int) -> float:
    """The CPU time of this process, its finished children and the server."""
    _, _, status = Path(f"/proc/{server_id}/stat").read_text().rpartition(")")
    server_ticks = sum(map(int, status.split()[11:13]))
    return sum(os.times()[:4]) + server_ticks / os.sysconf("SC_CLK_TCK")


def time_operation(operation: Callable[[], object], server_id: int) -> str:
    start_cpu_seconds = read_cpu_seconds(server_id)
    start_time = time.perf_counter()
    result = operation()
    wall_seconds = time.perf_counter() - start_time
    if isinstance(result, subprocess.CompletedProcess) and result.returncode != 0:
        return "refused"
    return f"{wall_seconds:.2f} ({read_cpu_seconds(server_id) - start_cpu_seconds:.2f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_directory", type=Path)
    parser.add_argument("kind", choices=TEXT_KINDS)
    parser.add_argument("job_counts", type=int, nargs="+", help="sizes in jobs; 0 is one segment")
    parser.add_argument("--program", default="editcast")
    options = parser.parse_args()
    kind = TEXT_KINDS[options.kind]
    timings = defaultdict(list)
    for job_count in options.job_counts:
        rows = sample_rows(options.data_directory, kind, max(1, job_count * kind.job_row_count))
        with (
            tempfile.TemporaryDirectory() as directory,
            start_server(options.program, Path(directory)) as (server_id, url),
        ):
            for operations in [
                list_commands(options.program, rows, Path(directory)),
                list_requests(url, rows),
                list_calls(rows),
            ]:
                for name, operation in operations:
                    timings[name].append(time_operation(operation, server_id))
    for name, cells in timings.items():
        print(f"| `{name}` | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
