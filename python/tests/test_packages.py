"""CAT packages give the same files and counts as on the command line."""

import subprocess
import zipfile
from pathlib import Path

import editcast
import pytest
from conftest import run_command
from editcast import Estimator


def read_entries(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_score_file_matches_command_and_strip_restores_entries():
    subprocess.run(
        ["editcast", "score", "job.sdlppx", "--model", "light", "-o", "expected.sdlppx"], check=True
    )
    counts = Estimator("light").score_file("job.sdlppx", "scored.sdlppx")
    assert counts == {"scored": len(editcast.read("job.sdlppx")), "not_scored": 0}
    assert Path("scored.sdlppx").read_bytes() == Path("expected.sdlppx").read_bytes()
    editcast.strip("scored.sdlppx", "scored.sdlppx")
    assert read_entries("scored.sdlppx") == read_entries("job.sdlppx")


def test_learn_file_matches_command():
    (expected,) = run_command("learn", "job.sdlrpx", "--mt-from", "job.sdlppx")
    counts = Estimator("light").learn_file("job.sdlrpx", mt_from="job.sdlppx")
    assert counts["added"] == 12
    assert counts.items() <= expected.items()


def test_invalid_file_arguments_raise_error():
    estimator = Estimator("light")
    with pytest.raises(editcast.Error, match="same format"):
        estimator.score_file("job.sdlppx", "rows.jsonl")
    with pytest.raises(editcast.Error, match="tolerance"):
        estimator.score_file("job.sdlppx", "scored.sdlppx", confirm_approved=True)
    with pytest.raises(editcast.Error, match="is not overwritten"):
        estimator.score_file("job.sdlxliff", "delivered/manual.sdlxliff")
    with pytest.raises(editcast.Error, match="12 without the MT"):
        estimator.learn_file("job.sdlrpx")
