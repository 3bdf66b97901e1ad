"""`train`, `evaluate` and `features`, whose keywords are the options of the commands."""

from collections.abc import Sequence
from os import PathLike
from typing import Any, Literal, Unpack

from . import _native
from ._options import (
    CorpusSide,
    DeliveryOptions,
    InputOptions,
    NameList,
    ProgressCallback,
    check_path_arguments,
    convert_input_options,
    split_names,
    to_path_or_rows,
)
from ._rows import RowIterable, Rows, StrPath


def train(
    rows: Rows | StrPath,
    output: StrPath,
    *,
    label: NameList | None = None,
    test: StrPath | None = None,
    corpus: StrPath | Sequence[StrPath] | None = None,
    corpus_side: CorpusSide | None = None,
    corpus_tokenized: bool = False,
    no_text: bool = False,
    encoder: StrPath | None = None,
    frozen: bool = False,
    checkpoint: StrPath | None = None,
    search: Literal["default", "full"] | None = None,
    time_budget: float | None = None,
    settings: StrPath | None = None,
    seed: int | None = None,
    threads: int | None = None,
    progress: ProgressCallback | None = None,
    **input_options: Unpack[DeliveryOptions],
) -> list[dict[str, Any]]:
    """Trains a model on `rows`, writes it to `output`, and returns the leaderboard.

    `editcast train --help` describes the options. `progress(stage, done, total)` is called on this
    thread, at most every 50 ms. Ctrl-C, or an exception from `progress`, stops training without
    writing `output`.
    """
    arguments = convert_input_options("train", input_options, DeliveryOptions.__optional_keys__)
    if corpus is None:
        corpus = []
    elif isinstance(corpus, str | PathLike):
        corpus = [corpus]
    arguments.update(
        label=split_names(label),
        test=test,
        corpus=corpus,
        corpus_side=corpus_side,
        corpus_tokenized=corpus_tokenized,
        no_text=no_text,
        encoder=encoder,
        frozen=frozen,
        checkpoint=checkpoint,
        search=search,
        time_budget=time_budget,
        settings=settings,
        seed=seed,
        threads=threads,
        progress=progress,
    )
    check_path_arguments(arguments)
    return _native.train_model(to_path_or_rows(rows), output, arguments)


def evaluate(
    rows: Rows | StrPath,
    *,
    label: NameList | None = None,
    by: NameList | None = None,
    model: StrPath | None = None,
    workspace: StrPath | None = None,
    client: str | None = None,
    learner: str | None = None,
    task_by: NameList | None = None,
    c: float | None = None,
    epsilon: float | None = None,
    eta: float | None = None,
    rounds: int | None = None,
    form: Literal["stable", "printed", "authors"] | None = None,
    only_features: bool | None = None,
    standardize: bool | None = None,
    seed: int | None = None,
    threads: int | None = None,
    progress: ProgressCallback | None = None,
    **input_options: Unpack[DeliveryOptions],
) -> list[dict[str, Any]]:
    """Returns each metric of `model` on `rows`, with its confidence interval and its baseline.

    `editcast evaluate --help` describes the options. `progress` is as in `train`.
    """
    arguments = convert_input_options("evaluate", input_options, DeliveryOptions.__optional_keys__)
    arguments.update(
        label=split_names(label),
        by=None if by is None else split_names(by),
        model=model,
        workspace=workspace,
        client=client,
        learner=learner,
        task_by=None if task_by is None else split_names(task_by),
        c=c,
        epsilon=epsilon,
        eta=eta,
        rounds=rounds,
        form=form,
        only_features=only_features,
        standardize=standardize,
        seed=seed,
        threads=threads,
        progress=progress,
    )
    check_path_arguments(arguments)
    return _native.evaluate_model(to_path_or_rows(rows), arguments)


def features(
    rows: Rows | StrPath,
    *,
    set: NameList | None = None,
    corpus: StrPath | None = None,
    corpus_side: CorpusSide | None = None,
    corpus_tokenized: bool = False,
    source_lm: StrPath | None = None,
    target_lm: StrPath | None = None,
    threads: int | None = None,
    progress: ProgressCallback | None = None,
    **input_options: Unpack[InputOptions],
) -> list[dict[str, float]]:
    """Returns the features of each of `rows` by name. The default `set` is "surface".

    `editcast features --help` describes the options. `progress` is as in `train`.
    """
    feature_options = {
        "set": set,
        "corpus": corpus,
        "corpus_side": corpus_side,
        "corpus_tokenized": corpus_tokenized,
        "source_lm": source_lm,
        "target_lm": target_lm,
        "threads": threads,
        "progress": progress,
    }
    path_or_rows = to_path_or_rows(rows)
    has_options = bool(input_options) or any(
        value is not None and value is not False for value in feature_options.values()
    )
    if isinstance(path_or_rows, RowIterable) and not has_options:
        return _native.extract_surface_features(path_or_rows)
    arguments = convert_input_options("features", input_options, InputOptions.__optional_keys__)
    arguments.update(feature_options, set=split_names(set))
    return _native.extract_features(path_or_rows, arguments)
