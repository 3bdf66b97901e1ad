"""Converts a Weblate unit to editcast segments, one per plural form."""

from __future__ import annotations

import hashlib
import json
import re
from collections import Counter
from functools import cache
from gettext import c2py
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from weblate.trans.models import Unit

    from .client import JsonObject

SYNTAX_BY_FLAG = {
    "c-format": "c_printf",
    "c-sharp-format": "dotnet",
    "i18next-interpolation": "i18next",
    "icu-message-format": "icu",
    "java-format": "java_message_format",
    "java-printf-format": "java_printf",
    "objc-format": "apple_printf",
    "python-brace-format": "python_brace",
    "python-format": "python_printf",
    "qt-format": "qt",
    "qt-plural-format": "qt",
    "ruby-format": "ruby",
}
# The file formats whose syntax Weblate does not express as a flag.
SYNTAX_BY_FILE_FORMAT = {
    "arb": "arb",
    "fluent": "fluent",
    "ruby-yaml": "ruby",
    "srt": "plain",
    "ts": "qt",
    "ts1": "qt",
    "webextension": "chrome",
}
SCRIPT_BY_MODIFIER = {"latin": "Latn", "cyrillic": "Cyrl"}
LANGUAGE_CODE_PATTERN = re.compile(
    r"(?P<language>[a-z]{2,3})(?:[_-](?P<script>[A-Z][a-z]{3}))?"
    r"(?:[_-](?P<region>[A-Z]{2}|[0-9]{3}))?(?:@(?P<modifier>.*)|[_-].*)?"
)
PLURAL_SAMPLES = (*range(126), 1_000_000, 2_000_000)


def to_language_tag(code: str) -> str | None:
    """Returns the BCP 47 tag of a Weblate language code, without suffixes such as `@formal`."""
    match = LANGUAGE_CODE_PATTERN.fullmatch(code)
    if match is None:
        return None
    script = match["script"] or SCRIPT_BY_MODIFIER.get(match["modifier"])
    return "-".join(filter(None, [match["language"], script, match["region"]]))


def select_syntax(unit: Unit) -> str | None:
    """Returns `None`, so that the server infers the syntax, if the flags name none or several."""
    component = unit.translation.component
    flags = {flag for flag in SYNTAX_BY_FLAG if unit.all_flags.is_active(flag, unit.source)}
    explicit_flags = flags.difference(component.file_format_cls.check_flags)
    if not explicit_flags and component.file_format in SYNTAX_BY_FILE_FORMAT:
        return SYNTAX_BY_FILE_FORMAT[component.file_format]
    syntaxes = {SYNTAX_BY_FLAG[flag] for flag in explicit_flags or flags}
    return syntaxes.pop() if len(syntaxes) == 1 else None


@cache
def evaluate_plural_formula(formula: str) -> dict[int, int]:
    """Returns the index of the form that each sample number selects."""
    select_form = c2py(formula or "0")
    return {number: select_form(number) for number in PLURAL_SAMPLES}


def pair_plural_form(
    sources: list[str], source_formula: str, target_formula: str, form_index: int
) -> JsonObject:
    """Returns `source` and `plural_form`, as `PluralRules::select_source_text` chooses them.

    Weblate's `PluralMapper` is not used: it pairs French and Russian singulars with the source's
    plural, which the check of meaning would count as a mistranslation.
    """
    source_indices = evaluate_plural_formula(source_formula)
    target_indices = evaluate_plural_formula(target_formula)

    def select_source(numbers: list[int]) -> str:
        vote_counts = Counter(source_indices[number] for number in numbers)
        index = max(vote_counts, key=lambda index: (vote_counts[index], index), default=-1)
        return sources[min(index, len(sources) - 1)]

    numbers = [number for number, index in target_indices.items() if index == form_index]
    is_singular = 1 in numbers and 2 not in numbers
    source = select_source([1] if is_singular else numbers)
    if len(numbers) == 1 or numbers == [0, 1]:
        return {"source": source, "plural_form": "single_number"}
    # Russian `one` (1, 21, 31…) shows the count, so it translates "%d files", not "One file".
    source = max(source, select_source(numbers), key=lambda text: sum(map(text.count, "%{#$")))
    return {"source": source, "plural_form": "several_numbers"}


def build_segments(unit: Unit, sources: list[str], targets: list[str]) -> list[JsonObject]:
    """Returns a segment for each of `targets`, which are plural forms or alternatives."""
    translation = unit.translation
    shared_fields = {
        "source_lang": to_language_tag(unit.effective_source_language.code),
        "target_lang": to_language_tag(translation.language.code),
        "syntax": select_syntax(unit),
    }
    is_plural = len(sources) > 1 and not unit.has_multiple_values(sources, targets)
    segments = []
    for form_index, target in enumerate(targets):
        segment = {"source": sources[0], "mt": target, **shared_fields}
        if is_plural:
            source_formula = unit.effective_source_plural.formula
            target_formula = translation.plural.formula
            segment |= pair_plural_form(sources, source_formula, target_formula, form_index)
        segments.append({name: value for name, value in segment.items() if value is not None})
    return segments


def build_current_segments(unit: Unit) -> list[JsonObject]:
    return build_segments(unit, unit.get_effective_source_plurals(), unit.get_target_plurals())


def compute_fingerprint(segments: list[JsonObject]) -> str:
    return hashlib.sha256(json.dumps(segments, sort_keys=True).encode()).hexdigest()
