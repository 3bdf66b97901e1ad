"""`read`, `hter`, `train`, `evaluate` and `features`."""

import inspect
import os
import re
import signal
import subprocess
import sys
import threading
import time
from functools import partial
from pathlib import Path

import editcast
import numpy as np
import polars as pl
import pytest
from conftest import JOB_ROWS, generate_rows, run_command, to_dicts, write_jsonl
from editcast import Estimator
from editcast._options import DeliveryOptions, InputOptions

train_default_model = partial(editcast.train, output="my.model")
parametrize_function = pytest.mark.parametrize(
    "function",
    [train_default_model, editcast.evaluate, editcast.features],
    ids=["train", "evaluate", "features"],
)
# The `rows` argument and the return value replace these options.
CLI_ONLY_OPTIONS = {
    *("source", "mt", "post_edit", "lines"),
    *("output", "format", "help", "list", "print_settings"),
}


def write_corpus(path):
    rows = generate_rows(200, seed=4)
    Path(path).write_text("".join(f"{row['source']}\t{row['post_edit']}\n" for row in rows))


def run_features_command(*arguments):
    return [row["features"] for row in run_command("features", *arguments)]


def test_hter_matches_command():
    write_jsonl("job.jsonl", JOB_ROWS)
    assert editcast.hter("a b c d", "a b c e") == 0.25
    assert to_dicts(editcast.hter(JOB_ROWS)) == run_command("hter", "job.jsonl")


def test_rows_from_read_score_like_their_file():
    estimates = Estimator().score(editcast.read("job.sdlxliff"))
    assert to_dicts(estimates) == run_command("score", "job.sdlxliff")


@pytest.mark.parametrize(
    ("function", "expected_error"),
    [
        (editcast.read, FileNotFoundError),
        (editcast.evaluate, editcast.Error),
        (editcast.features, editcast.Error),
    ],
)
def test_missing_input_error_names_the_file(function, expected_error):
    with pytest.raises(expected_error, match="absent"):
        function("absent.xlf")


@pytest.mark.parametrize("label", [["da", "hter"], "da,hter"])
def test_train_matches_command(label):
    rows = generate_rows(200)
    write_jsonl("train.jsonl", rows)
    write_jsonl("test.jsonl", JOB_ROWS)
    write_corpus("corpus.tsv")
    options = "--label=da,hter --test=test.jsonl --corpus=corpus.tsv --settings=fast.toml"
    expected = run_command(
        "train", "train.jsonl", "-o", "cli.model", "--no-text", "--seed=3", *options.split()
    )
    leaderboard = editcast.train(
        rows,
        Path("python.model"),
        label=label,
        test="test.jsonl",
        corpus="corpus.tsv",
        settings="fast.toml",
        no_text=True,
        seed=3,
        threads=1,
    )
    assert leaderboard == expected
    assert Path("python.model").read_bytes() == Path("cli.model").read_bytes()


def test_train_logs_notes(caplog):
    unlabeled_row = {"source": "Go on.", "mt": "Weiter."}
    editcast.train([*generate_rows(200), unlabeled_row], "my.model", settings="fast.toml")
    assert {record.name for record in caplog.records} == {"editcast"}
    assert "1 row" in caplog.text
    assert "no_text=True" in caplog.text


def test_train_rejects_too_few_rows():
    with pytest.raises(editcast.Error, match="at least"):
        editcast.train(JOB_ROWS[:2], "my.model")


def test_progress_is_throttled_and_runs_on_calling_thread():
    rows = generate_rows(600)
    thread_ids = []

    def record_progress(stage, completed_steps, total_steps):
        assert stage
        assert total_steps is None or completed_steps <= total_steps
        thread_ids.append(threading.get_ident())

    start_time = time.monotonic()
    editcast.train(rows, "my.model", progress=record_progress)
    assert len(thread_ids) <= (time.monotonic() - start_time) / 0.05
    assert set(thread_ids) == {threading.get_ident()}


@pytest.mark.usefixtures("enable_sigint")
def test_sigint_cancels_train_without_writing_files():
    initial_files = set(os.listdir())
    stage_started_event = threading.Event()

    def send_sigint():
        stage_started_event.wait()
        signal.raise_signal(signal.SIGINT)

    threading.Thread(target=send_sigint, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        editcast.train(
            generate_rows(3000), "my.model", progress=lambda *_: stage_started_event.set()
        )
    assert set(os.listdir()) == initial_files


def test_exception_in_progress_cancels_train():
    def raise_error(*_):
        raise RuntimeError("from the callback")

    with pytest.raises(RuntimeError, match="from the callback"):
        editcast.train(generate_rows(3000), "my.model", progress=raise_error)
    assert not Path("my.model").exists()


def test_evaluate_matches_command():
    write_jsonl("job.jsonl", JOB_ROWS)
    assert editcast.evaluate("job.jsonl") == run_command("evaluate", "job.jsonl")
    expected = run_command("evaluate", "job.jsonl", "--by=domain", "--label=da", "--seed=5")
    assert editcast.evaluate(pl.DataFrame(JOB_ROWS), by="domain", label="da", seed=5) == expected


def test_evaluate_maps_columns():
    rows = [{"source": row["source"], "v1": row["mt"], "v2": row["post_edit"]} for row in JOB_ROWS]
    write_jsonl("job.jsonl", rows)
    expected = run_command(
        "evaluate", "job.jsonl", "--column=mt=v1", "--column=post_edit=v2", "--langs=en-de"
    )
    for column in {"mt": "v1", "post_edit": "v2"}, ["mt=v1", "post-edit=v2"]:
        assert editcast.evaluate(rows, column=column, langs="en-de") == expected


def test_evaluate_reads_mt_from_pretranslation():
    expected = run_command("evaluate", "delivered", "--mt-from=pretranslated")
    assert editcast.evaluate("delivered", mt_from="pretranslated") == expected


def test_evaluate_uses_workspace_and_excludes_its_rows(caplog):
    write_jsonl("job.jsonl", JOB_ROWS)
    with Estimator(workspace="my.db") as estimator:
        estimator.learn(JOB_ROWS[:10])
    expected = run_command("evaluate", "job.jsonl", "--workspace=my.db")
    assert editcast.evaluate(JOB_ROWS, workspace="my.db") == expected
    assert "10 rows that the workspace has learned" in caplog.text


def test_surface_features_match_command():
    rows = [*JOB_ROWS, JOB_ROWS[0] | {"mt_logprobs": [-0.1, -2], "features": {"custom": 0.3}}]
    write_jsonl("job.jsonl", rows)
    expected = run_features_command("job.jsonl")
    assert expected[-1]["custom"] == 0.3
    assert editcast.features(rows) == expected
    assert editcast.features(rows, set="surface") == expected
    assert editcast.features("job.jsonl") == expected


@pytest.mark.parametrize("feature_sets", [["quest17", "mtpps"], "quest17,mtpps"])
def test_corpus_features_match_command(feature_sets):
    write_jsonl("job.jsonl", JOB_ROWS)
    write_corpus("corpus.tsv")
    expected = run_features_command("job.jsonl", "--set=quest17,mtpps", "--corpus=corpus.tsv")
    assert editcast.features(JOB_ROWS, set=feature_sets, corpus="corpus.tsv") == expected


@parametrize_function
def test_function_starts_no_process(function, monkeypatch):
    monkeypatch.delattr(subprocess, "Popen")
    monkeypatch.setattr(sys, "executable", None)
    assert function(generate_rows(100), langs="en-de")


@parametrize_function
def test_unknown_keyword_raises_type_error(function):
    with pytest.raises(TypeError, match="langz"):
        function(JOB_ROWS, langz="en-de")


@pytest.mark.parametrize(
    ("function", "shared_options", "unused_options"),
    [
        (editcast.train, DeliveryOptions, set()),
        (editcast.evaluate, DeliveryOptions, set()),
        (editcast.features, InputOptions, {"seed"}),
    ],
)
def test_keywords_match_command_options(function, shared_options, unused_options):
    help_text = subprocess.check_output(["editcast", function.__name__, "-h"], text=True)
    option_names = re.findall(r"^  (?:-\w, | {4})--([\w-]+)", help_text, flags=re.MULTILINE)
    expected = {name.replace("-", "_") for name in option_names} - CLI_ONLY_OPTIONS - unused_options
    keywords = {*inspect.getfullargspec(function).kwonlyargs, *shared_options.__optional_keys__}
    assert keywords == expected | {"progress"}


@pytest.mark.parametrize(
    ("function", "options", "expected_message"),
    [
        (train_default_model, {"search": "wide"}, '"wide" for `search`'),
        (train_default_model, {"frozen": True}, "only with an encoder"),
        (editcast.evaluate, {"by": "color"}, '"color" for `by`'),
        (editcast.evaluate, {"workspace": "absent.db"}, "no workspace"),
        (editcast.evaluate, {"column": "mt"}, "FIELD=NAME"),
        (editcast.features, {"set": "quest18"}, '"quest18" for `set`'),
        (editcast.features, {"corpus_side": "left"}, '"left" for `corpus_side`'),
    ],
)
def test_invalid_option_value_is_rejected(function, options, expected_message):
    with pytest.raises(editcast.Error, match=expected_message):
        function(JOB_ROWS, **options)


@pytest.mark.parametrize(
    ("fields", "expected_cause"),
    [
        ({"mt_logprobs": [-0.1, -np.inf]}, "array of numbers"),
        ({"mt": b"bytes"}, "must be text"),
        ({"mt": "a\ud800"}, "surrogate"),
        ({"mt": None}, "is null"),
    ],
)
def test_invalid_field_value_is_rejected_with_row_index(fields, expected_cause):
    for function in Estimator().score, editcast.features, editcast.evaluate, train_default_model:
        with pytest.raises(editcast.Error, match=f"row 1: .*{expected_cause}"):
            function([JOB_ROWS[0], JOB_ROWS[1] | fields])


def test_rows_in_place_of_path_raise_type_error_that_names_the_keyword():
    with pytest.raises(TypeError, match="`test` takes a string or a path, not list"):
        editcast.train([], "unused.model", test=[])
