"""`Estimator`: scoring, learning, pickling and closing."""

import multiprocessing
import os
import pickle
import signal
import sqlite3
import threading
from contextlib import closing
from pathlib import Path

import editcast
import pandas as pd
import pytest
from conftest import JOB_ROWS, generate_rows, run_command, to_dicts, write_jsonl
from editcast import Estimator


def generate_similar_rows(row_count):
    return [
        {"id": index, "source": f"Open lid {index}.", "mt": f"Öffnen Sie Deckel {index}."}
        for index in range(row_count)
    ]


def list_receipts(estimator):
    return [estimate.receipt for estimate in estimator.score(JOB_ROWS)]


def count_snapshots(workspace_path):
    with closing(sqlite3.connect(workspace_path)) as connection:
        return connection.execute("SELECT count(*) FROM snapshots").fetchone()[0]


@pytest.mark.parametrize("row_count", [200, 2500])
def test_learn_and_score_match_commands(row_count):
    feedback_rows = generate_rows(row_count)
    write_jsonl("feedback.jsonl", feedback_rows)
    write_jsonl("job.jsonl", JOB_ROWS)
    run_command("learn", "feedback.jsonl", "--label=keystrokes")
    expected = run_command("score", "job.jsonl")
    for estimator in Estimator(), Estimator(workspace="python.db"):
        assert estimator.learn(feedback_rows, labels=["keystrokes"])["added"] == row_count
        assert to_dicts(estimator.score(JOB_ROWS)) == expected
    assert run_command("score", "job.jsonl", "--workspace=python.db") == expected


def test_explain_matches_command():
    write_jsonl("job.jsonl", JOB_ROWS)
    estimates = Estimator().score(JOB_ROWS, explain=True)
    assert to_dicts(estimates) == run_command("score", "job.jsonl", "--explain")
    assert estimates[0].explanation
    assert "explanation" not in Estimator().score(JOB_ROWS)[0]


def test_score_creates_no_workspace_and_sees_feedback_of_other_process():
    estimator = Estimator(workspace="editcast.db")
    initial_estimates = estimator.score(JOB_ROWS)
    assert not Path("editcast.db").exists()
    run_command("learn", "delivered.tsv")
    assert estimator.info()["post_edits"] == 12
    assert estimator.score(JOB_ROWS) != initial_estimates


def test_missing_workspace_is_logged_once(caplog):
    estimator = Estimator(workspace="typo.db")
    estimator.score(JOB_ROWS)
    estimator.score(JOB_ROWS)
    assert caplog.text.count("does not exist") == 1


def test_absent_label_is_rejected_without_creating_workspace():
    with pytest.raises(editcast.Error, match="`typo`"):
        Estimator(workspace="new.db").learn(JOB_ROWS, labels=["typo"])
    assert not Path("new.db").exists()


def test_error_names_index_of_invalid_row():
    estimator = Estimator()
    with pytest.raises(editcast.Error, match=r"row 1: `mt` is null"):
        estimator.score([JOB_ROWS[0], {"source": "a", "mt": float("nan")}])
    with pytest.raises(ValueError, match="row 40: `hter`"):
        estimator.learn([*JOB_ROWS, JOB_ROWS[0] | {"hter": 3}])
    assert estimator.info()["events"] == 0


def test_invalid_arguments_are_rejected():
    with pytest.raises(TypeError, match="langz"):
        Estimator().score(JOB_ROWS, langz="en-de")
    with pytest.raises(TypeError, match="not dict"):
        Estimator().score(JOB_ROWS[0])
    with pytest.raises(editcast.Error, match="cannot load the model"):
        Estimator("absent.model")


def test_job_is_approved_after_its_audit():
    estimator = Estimator(tolerance=0.05, max_risk=0.1)
    rows = generate_similar_rows(500)
    audit_rows = [
        row for row, estimate in zip(rows, estimator.score(rows), strict=True) if estimate.audit
    ]
    estimator.learn([row | {"post_edit": row["mt"]} for row in audit_rows])
    decisions = [estimate.decision for estimate in estimator.score(rows)]
    assert 0 < len(audit_rows) < 100
    assert decisions.count("approve") == len(rows) - len(audit_rows)


def test_corrections_and_call_order_do_not_change_predictions():
    rows = [
        row | {"post_edit": row["mt"][: 5 + row["id"] % 20]} for row in generate_similar_rows(300)
    ]
    batch_estimator = Estimator()
    batch_estimator.learn(rows)
    incremental_estimator = Estimator()
    incremental_estimator.learn([row | {"post_edit": "Anders."} for row in rows[:30]])
    for row in reversed(rows):
        incremental_estimator.learn([row])
    expected = to_dicts(batch_estimator.score(JOB_ROWS))
    assert [dict(estimate) for estimate in incremental_estimator.score(JOB_ROWS)] == expected


@pytest.mark.usefixtures("enable_sigint")
def test_sigint_from_other_thread_cancels_learn():
    estimator = Estimator()
    input_consumed_event = threading.Event()

    def iterate_rows():
        yield from generate_rows(60_000)
        input_consumed_event.set()

    def send_sigint():
        input_consumed_event.wait()
        signal.raise_signal(signal.SIGINT)

    threading.Thread(target=send_sigint).start()
    with pytest.raises(KeyboardInterrupt):
        estimator.learn(iterate_rows())
    assert estimator.info()["events"] == 0


def test_several_glossaries_are_checked_after_pickling():
    for name, line in ("a.csv", "lid,Deckel"), ("b.csv", "base,Sockel"):
        with open(name, "w") as file:
            file.write(f"en,de\n{line}\n")
    estimator = pickle.loads(pickle.dumps(Estimator(glossary=["a.csv", "b.csv"])))
    row = {"source": "Clean the lid and the base.", "mt": "Haube und Basis reinigen."}
    findings = estimator.score([row], langs="en-de")[0].findings
    assert [finding["check"] for finding in findings] == ["terminology"] * 2


def test_pickle_is_self_contained_and_works_after_fork():
    editcast.train(generate_rows(300), "my.model")
    estimator = Estimator("my.model", "my.db", glossary="glossary.csv", tolerance=0.5, max_risk=0.3)
    estimator.learn(generate_rows(200, seed=2))
    expected = list_receipts(estimator)
    pickle_bytes = pickle.dumps(estimator)
    assert any(estimate.audit for estimate in estimator.score(JOB_ROWS))
    for path in "my.model", "glossary.csv":
        os.remove(path)
    estimator_copy = pickle.loads(pickle_bytes)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply(list_receipts, [estimator_copy]) == expected
    estimator_copy.learn(generate_rows(2500, seed=3))
    assert list_receipts(estimator_copy) != expected
    assert list_receipts(estimator) == expected


def test_pickle_without_feedback_keeps_learner():
    estimator = Estimator(learner="pamtl-vn")
    assert pickle.loads(pickle.dumps(estimator)).info() == estimator.info()


def test_records_round_trip_through_pickle():
    estimates = Estimator().score(JOB_ROWS)
    assert pickle.loads(pickle.dumps(estimates)) == estimates


def test_close_saves_snapshot_and_releases_workspace():
    estimator = Estimator(workspace="my.db")
    estimator.learn(generate_rows(20))
    assert count_snapshots("my.db") == 0
    estimator.close()
    # SQLite deletes the write-ahead log when the last connection closes.
    assert not Path("my.db-wal").exists()
    assert count_snapshots("my.db") > 0
    assert Estimator(workspace="my.db").info()["post_edits"] == 20


def test_close_is_idempotent_and_creates_no_workspace():
    estimator = Estimator(workspace="new.db")
    estimator.close()
    estimator.close()
    assert not Path("new.db").exists()


@pytest.mark.parametrize(
    ("method_name", "arguments"),
    [
        ("score", [JOB_ROWS]),
        ("score_frame", [pd.DataFrame(JOB_ROWS)]),
        ("learn", [JOB_ROWS]),
        ("info", []),
        ("save", ["copy.db"]),
        ("__enter__", []),
        ("__getstate__", []),
    ],
)
def test_method_raises_after_context_manager_exits(method_name, arguments):
    with Estimator() as estimator:
        estimator.score(JOB_ROWS)
    with pytest.raises(editcast.Error, match="closed"):
        getattr(estimator, method_name)(*arguments)


def test_context_manager_closes_and_propagates_exception():
    with pytest.raises(KeyError), Estimator() as estimator:
        raise KeyError
    with pytest.raises(editcast.Error, match="closed"):
        estimator.info()
