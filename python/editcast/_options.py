"""The keyword options that the functions and methods which read files share."""

from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from typing import Any, Literal

from ._native import Error
from ._rows import RowDefaults, RowIterable, Rows, StrPath, to_row_iterable

# A list of names, or a comma-separated string.
NameList = str | Sequence[str]
CorpusSide = Literal["source", "target"]
# Called with the stage's name, its completed steps, and its total steps if they are known.
ProgressCallback = Callable[[str, int, int | None], object]


class InputOptions(RowDefaults, total=False):
    """How to interpret the input rows."""

    # Fields to read from a column of another name: {"mt": "German"} or "mt=German".
    column: Mapping[str, str] | str | Sequence[str]
    # The source-language file of a resource file.
    source_file: StrPath
    # Origins in CAT files that also count as MT.
    mt_origin: NameList


class DeliveryOptions(InputOptions, total=False):
    """How to interpret input rows whose targets are post-edits."""

    # The job before it was post-edited.
    mt_from: StrPath
    # Treat every segment that is not locked as confirmed.
    assume_confirmed: bool
    # Treat the segments that are marked for an audit as confirmed.
    assume_audited: bool


_PATH_KEYWORDS = (
    "test",
    "settings",
    "encoder",
    "checkpoint",
    "model",
    "workspace",
    "source_file",
    "mt_from",
    "source_lm",
    "target_lm",
)


def split_names(names: NameList | None) -> list[str]:
    name_lists = [names] if isinstance(names, str) else [] if names is None else names
    return [name.strip() for name_list in name_lists for name in name_list.split(",")]


def to_path_or_rows(rows: Rows | StrPath) -> StrPath | RowIterable:
    return rows if isinstance(rows, str | PathLike) else to_row_iterable(rows)


def _parse_columns(columns: Mapping[str, str] | str | Sequence[str]) -> list[tuple[str, str]]:
    """Returns `(field, column name)` pairs."""
    if isinstance(columns, Mapping):
        assignments = [f"{field}={column_name}" for field, column_name in columns.items()]
    else:
        assignments = [columns] if isinstance(columns, str) else list(columns)
    pairs = []
    for assignment in assignments:
        field, separator, column_name = assignment.partition("=")
        if not separator:
            raise Error(f"invalid value {assignment!r} for `column`: expected FIELD=NAME")
        pairs.append((field.strip().replace("-", "_"), column_name))
    return pairs


def check_path_arguments(arguments: Mapping[str, Any]) -> None:
    """Raises `TypeError` if a keyword that takes a path or a name has another type."""
    for keyword in _PATH_KEYWORDS:
        value = arguments.get(keyword)
        if not isinstance(value, str | PathLike | None):
            raise TypeError(f"`{keyword}` takes a string or a path, not {type(value).__name__}")


def convert_input_options(
    function_name: str, options: Mapping[str, Any], valid_keywords: frozenset[str]
) -> dict[str, Any]:
    """Converts `options` to native arguments. An option that is `None` has its default value.

    Raises `TypeError` for a keyword that is not in `valid_keywords`.
    """
    arguments: dict[str, Any] = {
        "context": {},
        "source_file": None,
        "column": (),
        "mt_origin": None,
        "mt_from": None,
        "assume_confirmed": False,
        "assume_audited": False,
    }
    for keyword, value in options.items():
        if keyword not in valid_keywords:
            raise TypeError(f"{function_name}() got an unexpected keyword argument {keyword!r}")
        if value is None:
            continue
        if keyword in RowDefaults.__optional_keys__:
            arguments["context"][keyword] = value
        else:
            arguments[keyword] = value
    arguments["column"] = _parse_columns(arguments["column"])
    arguments["mt_origin"] = split_names(arguments["mt_origin"])
    return arguments
