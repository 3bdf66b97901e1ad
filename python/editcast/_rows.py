"""Converts lists and data frames to rows, without importing pandas or Polars."""

import json
import math
from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any, NamedTuple, Protocol, TypedDict

from ._native import Record

StrPath = str | PathLike[str]

# pandas builds a frame from a list of records only if they are mappings.
Mapping.register(Record)


class Frame(Protocol):
    """A pandas or Polars data frame."""

    @property
    def columns(self) -> Any: ...
    def __len__(self) -> int: ...


Rows = Iterable[Mapping[str, Any]] | Frame


class RowIterable(NamedTuple):
    """Rows as the native module reads them: dicts, or tuples if there are `column_names`."""

    items: Iterable[Any]
    column_names: list[str] | None


class RowDefaults(TypedDict, total=False):
    """Values for the fields that a row lacks."""

    langs: str
    job: str
    domain: str
    engine: str
    translator: str
    document: str
    tokenized: bool


class Context(RowDefaults, total=False):
    """`RowDefaults` with the client that the rows belong to."""

    client: str


def is_polars_frame(value: Any) -> bool:
    return hasattr(value, "iter_rows")


def is_frame(value: Any) -> bool:
    return is_polars_frame(value) or hasattr(value, "itertuples")


def to_row_iterable(rows: Any) -> RowIterable:
    """Wraps an iterable of dicts, or a data frame, for the native module."""
    if isinstance(rows, str | bytes | PathLike | Mapping):
        raise TypeError(
            f"expected a list of dicts or a data frame, not {type(rows).__name__}; "
            "wrap a single row in a list, and read a file with editcast.read()"
        )
    if not is_frame(rows):
        return RowIterable(rows, None)
    column_names = [str(name) for name in rows.columns]
    if is_polars_frame(rows):
        return RowIterable(rows.iter_rows(), column_names)
    columns = (rows.iloc[:, index].tolist() for index in range(len(column_names)))
    return RowIterable(zip(*columns, strict=True), column_names)


def _create_polars_findings_type() -> Any:
    """Returns the type of the column `findings`, which cannot be inferred if no row has any."""
    # The caller has a Polars frame, so this loads nothing.
    import polars as pl

    span = pl.Struct({"start": pl.Int64, "end": pl.Int64})
    text_fields = dict.fromkeys(("check", "severity", "message"), pl.String)
    return pl.List(pl.Struct({**text_fields, "source_span": span, "mt_span": span}))


def add_columns(frame: Any, columns: dict[str, list[Any]]) -> Any:
    """Returns a copy of `frame` with `columns`, truncated to its length after type inference."""
    if is_polars_frame(frame):
        # Polars builds a list column row by row, which is far slower than splitting strings.
        columns = columns | {"flags": [" ".join(flags) for flags in columns["flags"]]}
        columns["findings"] = list(map(json.dumps, columns["findings"]))
        column_types = {"why_not": str} if "why_not" in columns else {}
        new_columns = type(frame)(columns, schema_overrides=column_types, infer_schema_length=None)
        new_columns = new_columns.with_columns(
            new_columns["flags"].str.extract_all(r"\S+"),
            new_columns["findings"].str.json_decode(_create_polars_findings_type()),
        )
        return frame.with_columns(new_columns.head(len(frame)).get_columns())
    new_columns = type(frame)(columns).head(len(frame))
    return frame.assign(**{name: new_columns[name].array for name in columns})


def _to_json_value(value: Any) -> Any:
    if isinstance(value, float):
        # Infinity becomes text, so that a numeric field rejects it.
        return value if math.isfinite(value) else None if math.isnan(value) else str(value)
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, Mapping):
        return {str(key): _to_json_value(item) for key, item in dict(value).items()}
    if isinstance(value, list | tuple):
        return [_to_json_value(item) for item in value]
    if isinstance(value, bytes | bytearray):
        return {"bytes": value.hex()}
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if hasattr(value, "isoformat"):
        return value.isoformat()
    return _to_json_value(value.tolist()) if hasattr(value, "tolist") else str(value)


def to_json(value: Any) -> str:
    """Serializes a field value for the native module.

    Arrays become lists, timestamps ISO 8601, bytes hexadecimal, and missing values `null`.
    """
    return json.dumps(_to_json_value(value), ensure_ascii=False, separators=(",", ":"))
