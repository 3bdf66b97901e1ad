"""Python, the CLI and the server give identical estimates, before and after the same feedback."""

import json
import re
import subprocess
import urllib.request
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import editcast
import pytest
from conftest import generate_rows, remove_fields, run_command, to_dicts, write_jsonl
from editcast import Estimator

REQUEST_TIMEOUT_SECONDS = 300
ICU_SOURCE = "{n, plural, one {# file of {user}} other {# files of {user}}}"
ICU_MT = "{n, plural, one {# Datei von {user}} other {# Dateien von {Nutzer}}}"


class JobEstimates(NamedTuple):
    before_feedback: list[dict]
    after_feedback: list[dict]


@contextmanager
def start_server(*options):
    """Runs `editcast serve` on a free loopback port, and yields its URL."""
    arguments = ["editcast", "serve", "--listen=127.0.0.1:0", *options]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as process:
        try:
            log_lines = []
            for line in process.stderr:
                log_lines.append(line)
                if url_match := re.search(r"listening on (http://\S+)", line):
                    break
            else:
                pytest.fail(f"the server did not start: {''.join(log_lines)}")
            yield url_match[1]
        finally:
            process.kill()


def post_segments(url, rows):
    body = json.dumps({"segments": rows}).encode()
    request = urllib.request.Request(url, body, {"Content-Type": "application/json"})
    # The environment's HTTP proxy cannot reach this loopback server.
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(request, timeout=REQUEST_TIMEOUT_SECONDS) as response:
        return json.load(response)


def assert_front_ends_match(model, feedback_rows):
    """Sends `feedback_rows` to each front end, with a separate workspace for each."""
    job_rows = remove_fields(generate_rows(6, seed=1), "post_edit", "da", "keystrokes")
    job_rows.append(job_rows[0] | {"id": "icu", "source": ICU_SOURCE, "mt": ICU_MT})
    write_jsonl("job.jsonl", job_rows)
    write_jsonl("feedback.jsonl", feedback_rows)
    cli_options = [f"--model={model}", "--workspace=cli.db"]
    with (
        Estimator(model, "python.db") as estimator,
        start_server(f"--model={model}", "--workspace=server.db") as server_url,
    ):

        def compare_estimates():
            expected = run_command("score", "job.jsonl", *cli_options)
            assert len(expected) == len(job_rows)
            assert to_dicts(estimator.score(job_rows)) == expected
            assert [estimator.score([row])[0].to_dict() for row in job_rows] == expected
            assert post_segments(f"{server_url}/v1/estimate", job_rows)["estimates"] == expected
            return expected

        initial_estimates = compare_estimates()
        row_count = len(feedback_rows)
        assert run_command("learn", "feedback.jsonl", *cli_options)[0]["added"] == row_count
        assert estimator.learn(feedback_rows)["added"] == row_count
        assert post_segments(f"{server_url}/v1/feedback", feedback_rows)["added"] == row_count
        return JobEstimates(initial_estimates, compare_estimates())


@pytest.mark.parametrize(("model", "row_count"), [("light", 100), ("neural", 6)])
def test_front_ends_match_with_built_in_model(model, row_count):
    estimates = assert_front_ends_match(model, generate_rows(row_count, seed=2))
    assert estimates.after_feedback != estimates.before_feedback


def test_front_ends_match_with_custom_label_model_without_hter():
    training_rows = remove_fields(generate_rows(200), "post_edit")
    editcast.train(training_rows, "my.model", label="keystrokes", settings="fast.toml")
    # The feedback also has `da`, which sorts before `keystrokes` but must not get `low` and `high`.
    feedback_rows = [
        row | {"keystrokes": row["keystrokes"] + 20}
        for row in remove_fields(generate_rows(100, seed=2), "post_edit")
    ]
    estimates = assert_front_ends_match("my.model", feedback_rows)
    for initial_estimate, final_estimate in zip(*estimates, strict=True):
        assert "predicted_hter" not in final_estimate
        assert "predicted_da" in final_estimate
        prediction = final_estimate["predicted_keystrokes"]
        assert final_estimate["low"] <= prediction <= final_estimate["high"]
        assert prediction > initial_estimate["predicted_keystrokes"] + 10


def test_resource_file_gives_the_same_estimates():
    Path("english.json").write_text(json.dumps({"files": ICU_SOURCE}, indent=2))
    Path("german.json").write_text(json.dumps({"files": ICU_MT}, indent=2))
    options = ["--source-file=english.json", "--langs=en-de", "--model=light"]
    expected = run_command("score", "german.json", *options)
    assert "placeholders" in [finding["check"] for finding in expected[0]["findings"]]
    rows = editcast.read("german.json", source_file="english.json", langs="en-de")
    assert to_dicts(Estimator("light").score(rows)) == expected
