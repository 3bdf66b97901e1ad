from collections.abc import Callable, Iterator, Mapping
from typing import Any, Literal, NotRequired, TypedDict, final

import numpy as np
from numpy.typing import NDArray

from ._rows import RowIterable, StrPath

VERSION: str
ESTIMATE_FIELDS: list[str]

class Error(ValueError): ...

class _Word(TypedDict):
    text: str
    start: int
    end: int
    p_edit: float
    doubtful: NotRequired[bool]

class _Span(TypedDict):
    start: int
    end: int

class _Finding(TypedDict):
    check: str
    severity: Literal["error", "warning"]
    message: str
    source_span: NotRequired[_Span]
    mt_span: NotRequired[_Span]

@final
class Record(Mapping[str, Any]):
    predicted_hter: float
    low: float
    high: float
    quality: float
    p_clean: float
    flags: list[str]
    findings: list[_Finding]
    decision: str
    words: list[_Word]
    receipt: str
    hter: float
    def __new__(cls, fields: dict[str, Any]) -> Record: ...
    def __getattr__(self, name: str) -> Any: ...
    def __getitem__(self, name: str) -> Any: ...
    def __iter__(self) -> Iterator[str]: ...
    def __len__(self) -> int: ...
    def to_dict(self) -> dict[str, Any]: ...

@final
class NativeEstimator:
    def __new__(cls, arguments: dict[str, Any]) -> NativeEstimator: ...
    def score_rows(
        self, rows: RowIterable, context: dict[str, Any], should_explain: bool
    ) -> list[Record]: ...
    def score_columns(
        self,
        rows: RowIterable,
        context: dict[str, Any],
        should_explain: bool,
        column_filter: Callable[[str], bool],
    ) -> dict[str, list[Any]]: ...
    def learn_rows(
        self, rows: RowIterable, labels: list[str], context: dict[str, Any]
    ) -> dict[str, int]: ...
    def score_file(
        self, path: StrPath, output_path: StrPath, arguments: dict[str, Any]
    ) -> dict[str, int]: ...
    def learn_file(
        self, path: StrPath, labels: list[str], arguments: dict[str, Any]
    ) -> dict[str, int]: ...
    def get_summary(self) -> dict[str, Any]: ...
    def copy_workspace(self, destination: StrPath) -> None: ...
    def check_open(self) -> None: ...
    def close(self) -> None: ...

class _PredictionColumns(TypedDict):
    values: list[float]
    lower_bounds: list[float]
    upper_bounds: list[float]

@final
class NativeRegressor:
    def __new__(cls, arguments: dict[str, Any], state: bytes | None) -> NativeRegressor: ...
    def learn_rows(
        self, matrix: NDArray[np.float64], labels: list[float], tasks: list[str | None]
    ) -> None: ...
    def predict_rows(
        self, matrix: NDArray[np.float64], tasks: list[str | None]
    ) -> _PredictionColumns: ...
    def serialize_state(self) -> bytes: ...

def run_cli(arguments: list[str]) -> int: ...
def read_rows(
    path: StrPath, source_file: StrPath | None, context: dict[str, Any]
) -> list[dict[str, Any]]: ...
def strip_file(path: StrPath, output_path: StrPath) -> None: ...
def compute_hter(rows: RowIterable, tokenized: bool, case_sensitive: bool) -> list[Record]: ...
def train_model(
    input: StrPath | RowIterable, output_path: StrPath, arguments: dict[str, Any]
) -> list[dict[str, Any]]: ...
def evaluate_model(
    input: StrPath | RowIterable, arguments: dict[str, Any]
) -> list[dict[str, Any]]: ...
def extract_features(
    input: StrPath | RowIterable, arguments: dict[str, Any]
) -> list[dict[str, float]]: ...
def extract_surface_features(rows: RowIterable) -> list[dict[str, float]]: ...
