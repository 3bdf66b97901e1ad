import json
import random
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

REPOSITORY_ROOT = Path(__file__).parents[2]
# A single ridge candidate, so that training is fast.
FAST_SETTINGS = "[search]\nviews = ['plain']\nregressors = [{ method = 'ridge', penalty = 30 }]\n"


def generate_rows(row_count, seed=0):
    """Returns rows with a learnable pattern: each post-edit replaces the word `falsch`."""
    rng = random.Random(seed)
    vocabulary = [onset + vowel + coda for onset in "bdgkm" for vowel in "aeiou" for coda in "lns"]
    rows = []
    for index in range(row_count):
        source_words = rng.choices(vocabulary, k=8)
        mt_words = ["falsch" if word[0] == "b" else word.title() + "ung" for word in source_words]
        error_count = mt_words.count("falsch")
        rows.append(
            {
                "id": index,
                "source": " ".join(source_words),
                "mt": " ".join(mt_words),
                "post_edit": " ".join(mt_words).replace("falsch", "richtig"),
                "da": rng.gauss(-error_count, 0.3),
                "keystrokes": 7 * error_count,
                "domain": rng.choice(["law", "tech"]),
                "source_lang": "en",
                "target_lang": "de",
            }
        )
    return rows


JOB_ROWS = generate_rows(40, seed=1)


def remove_fields(rows, *field_names):
    return [{name: value for name, value in row.items() if name not in field_names} for row in rows]


def to_dicts(records):
    return [record.to_dict() for record in records]


def write_jsonl(path, rows):
    Path(path).write_text("".join(json.dumps(row) + "\n" for row in rows))


def run_command(*arguments):
    """Runs the installed `editcast` command, and returns its output records."""
    process = subprocess.run(
        ["editcast", *arguments, "--format=jsonl"], stdout=subprocess.PIPE, check=True
    )
    return [json.loads(line) for line in process.stdout.splitlines()]


@pytest.fixture(autouse=True)
def enter_examples_copy(tmp_path, monkeypatch):
    shutil.copytree(REPOSITORY_ROOT / "examples", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("EDITCAST_MODEL", "light")
    monkeypatch.delenv("EDITCAST_WORKSPACE", raising=False)
    Path("fast.toml").write_text(FAST_SETTINGS)


@pytest.fixture
def enable_sigint():
    """A shell starts a background job with SIGINT ignored."""
    previous_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous_handler)
