"""A model with the online state of a workspace."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self, TypedDict, TypeVar, Unpack

from ._native import ESTIMATE_FIELDS, NativeEstimator, Record
from ._options import (
    DeliveryOptions,
    InputOptions,
    check_path_arguments,
    convert_input_options,
    split_names,
)
from ._rows import Context, Frame, Rows, StrPath, add_columns, is_frame, to_row_iterable

if TYPE_CHECKING:
    from tempfile import TemporaryDirectory

_FrameT = TypeVar("_FrameT", bound=Frame)
_FRAME_COLUMNS = set(ESTIMATE_FIELDS) - {"words", "explanation"}
_INTERVAL_SUFFIXES = ("_low", "_high")
_PLACEHOLDER_ROW = {"source": "a", "mt": "a"}


class _PickleState(TypedDict):
    """Users store pickles, so these keys and their layout are frozen."""

    # model, learner, client
    names: tuple[str, str | None, str | None]
    # tolerance, max_risk, audit
    approval: tuple[float | None, float | None, float | None]
    # The contents of each argument that is a file. Further glossaries are glossary1, glossary2…
    files: dict[str, bytes]


class Estimator:
    """Scores segments, and learns from post-edits. It is thread-safe, and a context manager.

    `model` is "neural", "light" or a model file. The default is the workspace's, or else "neural".
    `workspace` is a file or a postgres:// URL. Without one, feedback is kept until `close`.
    `tolerance` and `max_risk` together enable approval. `glossary` is a file or a list of files.
    """

    # The files of an unpickled estimator.
    _temporary_directory: "TemporaryDirectory[str] | None" = None

    def __init__(
        self,
        model: StrPath | None = None,
        workspace: StrPath | None = None,
        *,
        learner: str | None = None,
        client: str | None = None,
        tolerance: float | None = None,
        max_risk: float | None = None,
        audit: float | None = None,
        glossary: StrPath | Sequence[StrPath] | None = None,
    ) -> None:
        # These paths are used later, when the working directory may have changed.
        if workspace is not None and "://" not in os.fspath(workspace):
            workspace = os.path.abspath(workspace)
        glossaries = [glossary] if isinstance(glossary, str | os.PathLike) else glossary or []
        self._policy_arguments: dict[str, Any] = {
            "tolerance": tolerance,
            "max_risk": max_risk,
            "audit": audit,
            "glossary": [os.path.abspath(path) for path in glossaries],
        }
        arguments = {"model": model, "workspace": workspace, "learner": learner, "client": client}
        self._native = NativeEstimator(arguments | self._policy_arguments)

    def score(
        self, rows: Rows, *, explain: bool = False, **context: Unpack[Context]
    ) -> list[Record]:
        """Returns each of `rows` with its estimate. Their post-edits and labels are ignored.

        `explain` adds the field `explanation`.
        """
        return self._native.score_rows(to_row_iterable(rows), dict(context), explain)

    def score_frame(
        self, frame: _FrameT, *, explain: bool = False, **context: Unpack[Context]
    ) -> _FrameT:
        """Returns a pandas or Polars `frame` with a column for each estimate field except `words`.

        `explain` adds the column `explanation`.
        """
        if not is_frame(frame):
            raise TypeError(
                f"expected a pandas or Polars DataFrame, not {type(frame).__name__}; "
                "score() takes a list"
            )
        input_columns = set(frame.columns)

        def is_output_column(name: str) -> bool:
            if name == "explanation":
                return explain
            if name in _FRAME_COLUMNS or name.startswith("predicted_"):
                return True
            is_derived_name = name.startswith("input_") or name.endswith(_INTERVAL_SUFFIXES)
            return is_derived_name and name not in input_columns

        # For an empty frame, a placeholder row determines the columns and their types.
        rows = to_row_iterable(frame if len(frame) else [_PLACEHOLDER_ROW])
        columns = self._native.score_columns(rows, dict(context), explain, is_output_column)
        null_column = [None] * len(columns["flags"])
        if self._policy_arguments["tolerance"] is not None:
            columns["why_not"] = columns.pop("why_not", null_column)
        columns["unseen_langs"] = list(map(bool, columns.pop("unseen_langs", null_column)))
        scored_frame: _FrameT = add_columns(frame, columns)
        return scored_frame

    def score_file(
        self,
        path: StrPath,
        output: StrPath,
        *,
        match_values: bool = False,
        confirm_approved: bool = False,
        lock_approved: bool = False,
        **input_options: Unpack[InputOptions],
    ) -> dict[str, int]:
        """Writes the CAT file or package at `path` to `output`, annotated with its estimates.

        Returns the counts `scored` and `not_scored`. `editcast score --help` describes the options.
        """
        keywords = InputOptions.__optional_keys__
        arguments = convert_input_options("score_file", input_options, keywords)
        arguments.update(
            match_values=match_values,
            confirm_approved=confirm_approved,
            lock_approved=lock_approved,
        )
        check_path_arguments(arguments)
        return self._native.score_file(path, output, arguments)

    def learn(
        self, rows: Rows, labels: Sequence[str] = (), **context: Unpack[Context]
    ) -> dict[str, int]:
        """Learns all of `rows` or none, and returns the counts of added and skipped rows.

        `labels` names numeric columns to learn besides `hter`, `da`, `seconds` and the model's.
        """
        label_names = [labels] if isinstance(labels, str) else list(labels)
        return self._native.learn_rows(to_row_iterable(rows), label_names, dict(context))

    def learn_file(
        self, path: StrPath, labels: Sequence[str] = (), **input_options: Unpack[DeliveryOptions]
    ) -> dict[str, int]:
        """Learns the post-edits in a delivered file, package or directory, as `learn` does rows.

        `mt_from` is the job before it was post-edited. `editcast learn --help` describes the rest.
        """
        keywords = DeliveryOptions.__optional_keys__
        arguments = convert_input_options("learn_file", input_options, keywords)
        check_path_arguments(arguments)
        return self._native.learn_file(path, split_names(labels), arguments)

    def info(self) -> dict[str, Any]:
        """Returns the workspace's model, learner, client and counts."""
        return self._native.get_summary()

    def save(self, workspace: StrPath) -> None:
        """Copies all feedback to a new `workspace`."""
        self._native.copy_workspace(workspace)

    def close(self) -> None:
        """Saves a snapshot of the online state, and releases the workspace.

        It is idempotent. Afterwards the other methods raise `editcast.Error`.
        """
        self._native.close()
        if self._temporary_directory is not None:
            self._temporary_directory.cleanup()

    def __enter__(self) -> Self:
        self._native.check_open()
        return self

    def __exit__(self, *exception_info: object) -> None:
        self.close()

    def __getstate__(self) -> _PickleState:
        """Embeds the model file, the glossaries and the workspace, for use on another machine."""
        # Imported here, since they would slow down every start of the `editcast` command.
        import pathlib
        import tempfile

        info = self.info()
        paths = {}
        with tempfile.TemporaryDirectory() as directory:
            if info["events"]:
                paths["workspace"] = os.path.join(directory, "copy.db")
                self.save(paths["workspace"])
            if os.path.isabs(info["model"]):
                paths["model"] = info["model"]
            for index, path in enumerate(self._policy_arguments["glossary"]):
                paths[f"glossary{index or ''}"] = path
            file_contents = {name: pathlib.Path(path).read_bytes() for name, path in paths.items()}
        # The copy of a workspace stores the learner with its hyperparameters.
        learner = None if info["events"] else info["learner"].split()[0]
        policy = self._policy_arguments
        return {
            "names": (info["model"], learner, info["client"]),
            "approval": (policy["tolerance"], policy["max_risk"], policy["audit"]),
            "files": file_contents,
        }

    def __setstate__(self, state: _PickleState) -> None:
        import pathlib
        import tempfile

        directory = tempfile.TemporaryDirectory(prefix="editcast-", ignore_cleanup_errors=True)
        self._temporary_directory = directory
        keywords = ("model", "learner", "client", "tolerance", "max_risk", "audit")
        arguments: dict[str, Any] = dict(
            zip(keywords, state["names"] + state["approval"], strict=True)
        )
        for name, content in state["files"].items():
            path = pathlib.Path(directory.name, name)
            path.write_bytes(content)
            if name.startswith("glossary"):
                arguments.setdefault("glossary", []).append(path)
            else:
                arguments[name] = path
        Estimator.__init__(self, **arguments)
