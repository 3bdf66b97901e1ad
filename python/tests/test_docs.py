"""Runs the examples of each page in order, on generated files with the names that it uses."""

import gzip
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from conftest import REPOSITORY_ROOT, generate_rows, run_command, write_jsonl

# These need the network, the public data, a server or a user-specific value.
SKIPPED_LINE_PATTERN = re.compile(
    r"^(cargo|pip|docker|export|npm) |editcast-lab|\$DATA|--encoder|postgres://|0\.0\.0\.0| ID$|^ "
)
DOC_PAGES = list((REPOSITORY_ROOT / "docs").glob("*.md"))
EXAMPLE_PAGES = [
    page for page in [REPOSITORY_ROOT / "README.md", *DOC_PAGES] if "```" in page.read_text()
]


def create_example_files():
    rows = generate_rows(300)
    frame = pd.DataFrame(rows)
    corpus_text = "".join(
        f"{row['source']}\t{row['post_edit']}\n" for row in generate_rows(500, seed=1)
    )
    for name in "delivered", "job", "rows":
        write_jsonl(f"{name}.jsonl", rows)
        frame.to_csv(f"{name}.csv", index=False)
    for name in "corpus", "pool", "pairs", "new":
        Path(f"{name}.tsv").write_text(corpus_text)
        Path(f"{name}.tsv.gz").write_bytes(gzip.compress(corpus_text.encode()))
    for field, file_names in {
        "source": ["job.txt", "dev.src"],
        "mt": ["mt.txt", "dev.mt", "new.de"],
        "post_edit": ["dev.pe", "text.de"],
    }.items():
        for name in file_names:
            Path(name).write_text("".join(row[field] + "\n" for row in rows))
    Path("dev.hter").write_text("".join(f"{row['keystrokes'] / 56}\n" for row in rows))
    unit_template = "<tu><tuv xml:lang='en'><seg>{source}</seg></tuv><tuv xml:lang='de'><seg>{post_edit}</seg></tuv></tu>"  # noqa: E501
    units = "".join(unit_template.format(**row) for row in rows)
    Path("memory.tmx").write_text(f"<tmx><header srclang='en'/><body>{units}</body></tmx>")
    frame[["source", "mt"]].to_parquet("corpus.parquet")
    shutil.copytree("pretranslated", "job")
    shutil.copytree(REPOSITORY_ROOT / "examples", "examples")
    subprocess.run(["editcast", "corpus", "lm", "text.de", "-o", "kenlm.arpa"], check=True)


def to_script_line(line):
    if line.startswith("editcast serve"):
        wait_command = (
            "curl -s --retry 30 --retry-connrefused --retry-delay 1 localhost:8471/readyz"
        )
        return f"{line} &\ntrap 'kill $!' EXIT\n{wait_command}"
    return line.replace("curl ", "curl --fail-with-body ")


@pytest.mark.parametrize("page", EXAMPLE_PAGES, ids=lambda page: page.name)
def test_examples_run_without_error(page):
    create_example_files()
    blocks = re.findall(r"```(\w*)\n(.*?)```", page.read_text(), flags=re.DOTALL)
    lines = [line for language, code in blocks if language == "sh" for line in code.splitlines()]
    script = "\n".join(
        to_script_line(line) for line in lines if not SKIPPED_LINE_PATTERN.search(line)
    )
    subprocess.run(["bash", "-euxo", "pipefail", "-c", script], check=True)
    program = "\n".join(code for language, code in blocks if language == "python")
    spark_environment = {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"}
    subprocess.run([sys.executable, "-c", program], check=True, env=os.environ | spark_environment)
    if "mapInPandas" in program:
        scored_frame = pd.read_parquet("scored.parquet")
        expected = run_command("score", "job.csv")
        assert sorted(zip(scored_frame.source, scored_frame.predicted_hter, strict=True)) == sorted(
            (row["source"], row["predicted_hter"]) for row in expected
        )


@pytest.mark.parametrize(
    "page", [*REPOSITORY_ROOT.glob("*.md"), *DOC_PAGES], ids=lambda page: page.name
)
def test_link_targets_and_anchors_exist(page):
    for path, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        titles = re.findall(r"^#+ (.*)", target.read_text(), flags=re.MULTILINE) if anchor else [""]
        anchors = [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]
        assert anchor in anchors
