"""pandas and Polars frames as input and output."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from conftest import JOB_ROWS
from editcast import Estimator

parametrize_library = pytest.mark.parametrize("library", [pd, pl], ids=["pandas", "polars"])


@pytest.mark.parametrize(
    "frame",
    [pd.DataFrame(JOB_ROWS, index=range(7, 47)).convert_dtypes(), pl.DataFrame(JOB_ROWS)],
    ids=["pandas", "polars"],
)
def test_frame_predictions_match_list_predictions(frame):
    estimator = Estimator()
    expected = [estimate.predicted_hter for estimate in estimator.score(JOB_ROWS)]
    assert [estimate.predicted_hter for estimate in estimator.score(frame)] == expected
    scored_frame = estimator.score_frame(frame)
    assert type(scored_frame) is type(frame)
    assert list(scored_frame["predicted_hter"]) == expected
    assert len(estimator.score_frame(frame[:0])["predicted_hter"]) == 0


def test_pandas_null_values_are_missing_values():
    frame = pd.DataFrame(JOB_ROWS[:3]).assign(
        post_edit=["a", None, np.nan],
        da=pd.NA,
        confirmed_at=[pd.Timestamp("2026-03-01"), pd.NaT, pd.NaT],
        mt_logprobs=[np.array([-0.5, -1.0])] * 3,
    )
    counts = Estimator().learn(frame)
    assert counts["added"] == 1
    assert counts["no_label"] == 2


@parametrize_library
def test_flags_column_contains_lists(library):
    rows = [{"source": "Take <b>5</b>.", "mt": mt} for mt in ("Nimm <b>5</b>.", "Nimm 6.")]
    expected = [estimate.flags for estimate in Estimator().score(rows)]
    assert [len(flags) for flags in expected] == [0, 2]
    assert Estimator().score_frame(library.DataFrame(rows))["flags"].to_list() == expected
    findings = Estimator().score_frame(library.DataFrame(rows))["findings"].to_list()
    assert findings[0] == []
    assert {finding["check"] for finding in findings[1]} >= set(expected[1])


@parametrize_library
def test_explain_adds_explanation_column(library):
    estimator = Estimator()
    frame = library.DataFrame(JOB_ROWS)
    expected = [estimate.explanation for estimate in estimator.score(JOB_ROWS, explain=True)]
    assert list(estimator.score_frame(frame, explain=True)["explanation"]) == expected
    assert "explanation" not in estimator.score_frame(frame).columns


@parametrize_library
def test_output_schema_is_independent_of_rows(library):
    estimator = Estimator(tolerance=0.1, max_risk=0.1)
    text_frame = library.DataFrame({"source": ["Go on."] * 2, "mt": ["Weiter.", "Los."]})
    blank_frame = library.DataFrame({"source": ["Go on."] * 2, "mt": ["", None]})
    scored_frames = [
        estimator.score_frame(frame, langs="en-de")
        for frame in (text_frame, blank_frame, text_frame[:0])
    ]
    schemas = {(tuple(frame.columns), tuple(map(str, frame.dtypes))) for frame in scored_frames}
    assert len(schemas) == 1
    assert [len(frame) for frame in scored_frames] == [2, 2, 0]
    assert list(estimator.score_frame(text_frame, langs="en-fi")["unseen_langs"]) == [True] * 2


@parametrize_library
def test_blank_cell_is_empty_mt_but_missing_post_edit(library):
    estimator = Estimator()
    blank_frame = library.DataFrame({"source": ["Go on."] * 2, "mt": ["", None]})
    scored_frame = estimator.score_frame(blank_frame, langs="en-de")
    assert [list(flags) for flags in scored_frame["flags"]] == [["empty"]] * 2
    feedback_frame = library.DataFrame({"source": ["a", "b"], "mt": ["c", "d"], "PE": ["", "e"]})
    assert estimator.learn(feedback_frame)["no_label"] == 1


def test_colliding_input_columns_are_renamed():
    scored_frame = Estimator().score_frame(pd.DataFrame(JOB_ROWS).assign(low=7, input_low=8))
    assert scored_frame.input_input_low[0] == 7
    assert scored_frame.input_low[0] == 8


def test_records_convert_to_pandas_frame():
    expected = Estimator().score_frame(pd.DataFrame(JOB_ROWS)).receipt
    assert pd.DataFrame(Estimator().score(JOB_ROWS)).receipt.equals(expected)
