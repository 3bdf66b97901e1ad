"""Times the Python functions and their commands. Usage: calls.py ROWS.jsonl, with post-edits."""

import itertools
import json
import statistics
import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import editcast
import pandas as pd
import polars as pl


def measure_milliseconds(function: Callable[[], object]) -> float:
    return 1e3 * statistics.median(timeit.repeat(function, number=1, repeat=5))


def print_timings(
    name: str, python_call: Callable[[], object], cli_call: Callable[[], object]
) -> None:
    python_milliseconds = measure_milliseconds(python_call)
    cli_milliseconds = measure_milliseconds(cli_call)
    print(f"| {name} | {python_milliseconds:.0f} | {cli_milliseconds:.0f} |")


def run_benchmarks(input_path: str, workspace_directory: str) -> None:
    rows = [json.loads(line) for line in Path(input_path).read_bytes().splitlines()]
    estimator = editcast.Estimator("light")
    workspace_paths = (f"{workspace_directory}/{index}.db" for index in itertools.count())

    def run_command(name: str, *options: str) -> None:
        arguments = ["editcast", name, input_path, "--format=jsonl", *options]
        subprocess.run(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)

    run_score_command = partial(run_command, "score", "--model=light")
    print("| | Python | The command |\n|---|--:|--:|")
    print_timings("`score`", partial(estimator.score, rows), run_score_command)
    for library_name, frame in ("pandas", pd.DataFrame(rows)), ("Polars", pl.DataFrame(rows)):
        score_frame = partial(estimator.score_frame, frame)
        print_timings(f"`score_frame`, {library_name}", score_frame, run_score_command)
    print_timings(
        "`learn`",
        lambda: editcast.Estimator("light", next(workspace_paths)).learn(rows),
        lambda: run_command("learn", "--model=light", f"--workspace={next(workspace_paths)}"),
    )
    print_timings("`hter`", partial(editcast.hter, rows), partial(run_command, "hter"))
    print_timings("`features`", partial(editcast.features, rows), partial(run_command, "features"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary_directory:
        run_benchmarks(sys.argv[1], temporary_directory)
