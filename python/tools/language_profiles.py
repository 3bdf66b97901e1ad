"""Writes the language profiles of the `wrong_language` and `untranslated` checks.

Usage: python language_profiles.py DATA/train > crates/checks/src/language/profiles.tsv

A line has a language tag, a feature kind (`words`, `endings` or `letters`) and the features that
the language uses. A feature that is frequent in one language is listed for every language in which
it occurs, so that its absence from a list is evidence against that language.
"""

import gzip
import json
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

HUMAN_DATASETS = ["ntrex-translations", "godot-translations"]
# The languages that share a script with another language in the data.
LANGUAGES = "ar bg ca cs da de en es fa fi fr hu id it nb nl pl pt ro ru sk sv tr uk vi"
WORD_PATTERN = re.compile(r"[^\W\d_]+")
ENDING_LENGTH = 3
MAX_FEATURE_COUNT = 400
MIN_OCCURRENCE_COUNT = 5
# A feature that is this many times rarer than in its main language is a quotation or a name.
MAX_FREQUENCY_RATIO = 40
# Letters of a language's alphabet that are that much rarer than in another language.
RARE_LETTERS = {
    "ca": "ü",
    "da": "é",
    "es": "ü",
    "fr": "çëï",
    "it": "é",
    "nb": "é",
    "nl": "éó",
    "ru": "ъ",
    "sk": "ä",
    "sv": "é",
}


@dataclass
class FeatureCounts:
    """The occurrences of one kind of feature in one language."""

    total: Counter[str] = field(default_factory=Counter)
    # Excludes words that also occur in the parallel text, which are mostly names.
    translated: Counter[str] = field(default_factory=Counter)


def read_texts(train_directory: Path) -> dict[tuple[str, str], str]:
    """Maps each distinct (language, text) to a parallel text."""
    texts = {}
    for dataset in HUMAN_DATASETS:
        with gzip.open(train_directory / f"{dataset}.jsonl.gz") as lines:
            for row in map(json.loads, lines):
                texts[row["source_lang"].split("-")[0], row["source"]] = row["mt"]
                texts[row["target_lang"].split("-")[0], row["mt"]] = row["source"]
    return texts


def extract_features(word: str) -> Iterator[tuple[str, str]]:
    """Yields the kind and the text of each feature of `word`."""
    yield "words", word.lower()
    if word.lower() == word:
        if len(word) > ENDING_LENGTH:
            yield "endings", word[-ENDING_LENGTH:]
        yield from (("letters", letter) for letter in word if not letter.isascii())


def select_features(
    kind: str, counts: dict[str, FeatureCounts], word_counts: Counter[str]
) -> dict[str, str]:
    """Returns the space-separated features of each language."""
    candidates = {
        feature
        for language_counts in counts.values()
        for feature, count in language_counts.translated.most_common(MAX_FEATURE_COUNT)
        if count >= MIN_OCCURRENCE_COUNT
    }
    selected = defaultdict(list)
    for feature in sorted(candidates):
        rates = {tag: counts[tag].total[feature] / word_counts[tag] for tag in counts}
        min_rate = max(rates.values()) / MAX_FREQUENCY_RATIO
        for tag, rate in rates.items():
            if rate >= min_rate or (kind == "letters" and feature in RARE_LETTERS.get(tag, "")):
                selected[tag].append(feature)
    return {tag: " ".join(features) for tag, features in selected.items()}


def main() -> None:
    """Prints the profiles of the directory named on the command line."""
    counts: dict[str, dict[str, FeatureCounts]] = defaultdict(lambda: defaultdict(FeatureCounts))
    word_counts: Counter[str] = Counter()
    for (tag, text), parallel_text in read_texts(Path(sys.argv[1])).items():
        if tag not in LANGUAGES.split():
            continue
        parallel_words = set(WORD_PATTERN.findall(parallel_text.lower()))
        for word in WORD_PATTERN.findall(text):
            word_counts[tag] += 1
            for kind, feature in extract_features(word):
                counts[kind][tag].total[feature] += 1
                counts[kind][tag].translated[feature] += word.lower() not in parallel_words
    for kind in sorted(counts):
        for tag, features in sorted(select_features(kind, counts[kind], word_counts).items()):
            print(tag, kind, features, sep="\t")


if __name__ == "__main__":
    main()
