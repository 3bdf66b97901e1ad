"""Reads files, and computes HTER."""

from typing import Any, Unpack, overload

from . import _native
from ._native import Record
from ._rows import Context, Rows, StrPath, to_row_iterable


def read(
    path: StrPath, *, source_file: StrPath | None = None, **context: Unpack[Context]
) -> list[dict[str, Any]]:
    """Returns the rows of a CAT file, a package, a resource file, a table or a directory.

    A file's target is the `mt`. `source_file` is the source-language file of a resource file; by
    default it is found by the conventions of the format.
    """
    return _native.read_rows(path, source_file, dict(context))


def strip(path: StrPath, output: StrPath) -> None:
    """Writes the CAT file or package at `path` to `output` without editcast's annotations."""
    _native.strip_file(path, output)


@overload
def hter(
    mt: str, post_edit: str, /, *, tokenized: bool = ..., case_sensitive: bool = ...
) -> float: ...
@overload
def hter(rows: Rows, /, *, tokenized: bool = ..., case_sensitive: bool = ...) -> list[Record]: ...
def hter(
    mt_or_rows: str | Rows,
    post_edit: str | None = None,
    /,
    *,
    tokenized: bool = False,
    case_sensitive: bool = False,
) -> float | list[Record]:
    """Returns the HTER of `mt` against `post_edit`, or `rows` with HTER, edit counts and tags."""
    if isinstance(mt_or_rows, str) and isinstance(post_edit, str):
        rows = to_row_iterable([{"mt": mt_or_rows, "post_edit": post_edit}])
        return _native.compute_hter(rows, tokenized, case_sensitive)[0].hter
    if isinstance(mt_or_rows, str) or post_edit is not None:
        raise TypeError("expected two strings, or rows that have `mt` and `post_edit`")
    return _native.compute_hter(to_row_iterable(mt_or_rows), tokenized, case_sensitive)
