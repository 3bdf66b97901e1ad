"""Compares editcast's checks with pofilter's and Weblate's on the same rows.

Usage: editcast-lab check-cases DATA | python peer_checks.py

Needs Weblate, which includes translate-toolkit, and DJANGO_SETTINGS_MODULE. No database is used.
"""

import json
import sys
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from types import SimpleNamespace
from typing import Any

import django
from translate.filters.checks import CheckerConfig, StandardChecker, TeeChecker
from translate.filters.decorators import Category
from translate.storage.po import pounit

Row = dict[str, Any]
# The names of the failed checks, by column of the result tables.
Failures = dict[str, set[str]]


@dataclass(frozen=True)
class FormatOptions:
    """What a user would tell each checker about a file format."""

    weblate_flags: str = ""
    # The delimiters of variables, for pofilter.
    variable_markers: tuple[tuple[str, str], ...] = ()


FORMAT_OPTIONS = {
    "android": FormatOptions("java-printf-format"),
    "apple-strings": FormatOptions("objc-format"),
    "xcstrings": FormatOptions("objc-format"),
    "i18next": FormatOptions("i18next-interpolation", (("{{", "}}"),)),
    "arb": FormatOptions("icu-message-format", (("{", "}"),)),
    "chrome": FormatOptions(r'placeholders:r"\$\w+\$"', (("$", "$"),)),
    "properties": FormatOptions("auto-java-messageformat", (("{", "}"),)),
    "rails-yaml": FormatOptions("ruby-format", (("%{", "}"),)),
    "fluent": FormatOptions(r'placeholders:r"\{ ?[$-][\w-]+ ?\}"', (("{ ", " }"),)),
    "qt-ts": FormatOptions("qt-format,qt-plural-format"),
    "resx": FormatOptions("c-sharp-format", (("{", "}"),)),
    "srt": FormatOptions(),
    "text": FormatOptions(),
}
# These need a dictionary, or a syntax that none of the formats has.
POFILTER_EXCLUDED = {"spellcheck": None, "pythonbraceformat": None}
# The other modules need a database or a whole Fluent message.
WEBLATE_MODULES = {
    "chars",
    "duplicate",
    "format",
    "icu",
    "markup",
    "placeholders",
    "qt",
    "ruby",
    "same",
}
# Weblate has no severities, so all but these modules' checks of style count as serious.
WEBLATE_STYLE_MODULES = {"chars"}
WEBLATE_STYLE_CHECKS = {"xml-chars-around-tags"}


@cache
def create_pofilter(format_name: str, target_lang: str) -> Any:
    markers = list(FORMAT_OPTIONS[format_name].variable_markers)
    return TeeChecker(
        checkerconfig=CheckerConfig(varmatches=markers),
        excludefilters=POFILTER_EXCLUDED,
        checkerclasses=[StandardChecker],
        languagecode=target_lang.replace("-", "_"),
    )


def run_pofilter(row: Row) -> Failures:
    unit = pounit(row["source"])
    unit.target = row["mt"]
    checker = create_pofilter(row["format"], row["target_lang"])
    failures = checker.run_filters(unit, categorised=True)
    serious = {
        name for name, failure in failures.items() if failure["category"] >= Category.FUNCTIONAL
    }
    return {"pofilter, serious": serious, "pofilter, all": set(failures)}


def create_weblate_unit(row: Row) -> SimpleNamespace:
    """Returns the attributes of a translated unit that the checks read."""
    from weblate.checks.flags import Flags
    from weblate.lang.models import Language

    source_language = Language(code=row["source_lang"].replace("-", "_"))
    component = SimpleNamespace(
        name="component",
        project=SimpleNamespace(name="project"),
        source_language=source_language,
        file_format="aresource" if row["format"] == "android" else row["format"],
        file_format_cls=SimpleNamespace(strict_format_plurals=False),
        is_glossary=False,
    )
    language = Language(code=row["target_lang"].replace("-", "_"))
    return SimpleNamespace(
        state=20,
        readonly=False,
        is_source=False,
        context="",
        note="",
        check_cache={},
        all_flags=Flags(FORMAT_OPTIONS[row["format"]].weblate_flags),
        source_string=row["source"],
        effective_source=row["source"],
        effective_source_string=row["source"],
        effective_source_language=source_language,
        target=row["mt"],
        translation=SimpleNamespace(
            language=language, component=component, plural=SimpleNamespace(examples=[["1"]])
        ),
        has_multiple_values=lambda *_: False,
        get_effective_source_plurals=lambda: [row["source"]],
        get_target_plurals=lambda: [row["mt"]],
    )


def run_weblate(row: Row) -> Failures:
    from weblate.checks.models import CHECKS

    # Weblate lists an empty target as untranslated, and does not check it.
    if not row["mt"]:
        return {"Weblate, serious": {"untranslated"}, "Weblate, all": {"untranslated"}}
    unit = create_weblate_unit(row)
    failures: Failures = {"Weblate, serious": set(), "Weblate, all": set()}
    for name, check in CHECKS.target.items():
        module = type(check).__module__.rpartition(".")[2]
        # Weblate lets a plural form for one number omit its count.
        is_exempt = row["plural_form"] == "single_number" and module in {"format", "qt", "ruby"}
        if module not in WEBLATE_MODULES or is_exempt:
            continue
        if check.check_target([row["source"]], [row["mt"]], unit):
            failures["Weblate, all"].add(name)
            if module not in WEBLATE_STYLE_MODULES and name not in WEBLATE_STYLE_CHECKS:
                failures["Weblate, serious"].add(name)
    return failures


def run_checkers(row: Row) -> Failures:
    errors = {finding["check"] for finding in row["findings"] if finding["is_error"]}
    all_checks = {finding["check"] for finding in row["findings"]}
    return (
        {"editcast, errors": errors, "editcast, all": all_checks}
        | run_pofilter(row)
        | run_weblate(row)
    )


def print_table(title: str, groups: dict[str, list[Failures]], decimal_count: int) -> None:
    """Prints the percentage of each group's rows that have a failure, by checker."""
    columns = list(next(iter(groups.values()))[0])
    print(f"\n| {title} | Rows | {' | '.join(columns)} |\n|---|{'--:|' * (len(columns) + 1)}")
    for name, rows in groups.items():
        rates = (100 * sum(bool(row[column]) for row in rows) / len(rows) for column in columns)
        cells = " | ".join(f"{rate:.{decimal_count}f}" for rate in rates)
        print(f"| {name} | {len(rows):,} | {cells} |")


def main() -> None:
    django.setup()
    original_failures: dict[int, Failures] = {}
    datasets: dict[str, list[Failures]] = defaultdict(list)
    defects: dict[str, list[Failures]] = defaultdict(list)
    for row in map(json.loads, sys.stdin):
        failures = run_checkers(row)
        if row["defect"] is None:
            original_failures[row["case_index"]] = failures
            datasets[row["dataset"]].append(failures)
        else:
            # A defect is found by any check that the undamaged row passes.
            original = original_failures[row["case_index"]]
            defects[row["defect"]].append({key: failures[key] - original[key] for key in failures})
    defects["All"] = [row for rows in defects.values() for row in rows]
    print_table("Reported, %", datasets, 2)
    print_table("Recall, %", defects, 0)


if __name__ == "__main__":
    main()
