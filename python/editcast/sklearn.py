"""The online learners as a scikit-learn regressor."""

from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils.validation import check_is_fitted, validate_data

from ._native import NativeRegressor

if TYPE_CHECKING:
    from ._native import _PredictionColumns

__all__ = ["OnlineRegressor"]


def _list_task_names(task: ArrayLike | None, row_count: int) -> list[str | None]:
    if task is None:
        return [None] * row_count
    # An integer column is often stored as floats, and 1.0 must name the same task as 1.
    return [
        str(value).removesuffix(".0") if isinstance(value, float) else str(value)
        for value in np.broadcast_to(task, row_count).tolist()
    ]


class OnlineRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """An online multi-task regressor, which learns one row at a time, in order.

    `learner` is any name that `--learner` takes, such as "default", "pa-per-task" or "pamtl-ld".
    `C` and `epsilon` apply to PA and PAMTL, and `eta` and `rounds` only to PAMTL. `task` is a name
    for each row, or one name for all rows. Any call may introduce new tasks.
    """

    def __init__(
        self,
        learner: str = "default",
        *,
        C: float | None = None,
        epsilon: float | None = None,
        eta: float | None = None,
        rounds: int | None = None,
    ) -> None:
        self.learner = learner
        self.C = C
        self.epsilon = epsilon
        self.eta = eta
        self.rounds = rounds

    def fit(self, X: ArrayLike, y: ArrayLike, task: ArrayLike | None = None) -> Self:
        """Resets the learned state, and makes one pass over the rows."""
        self.__dict__.pop("regressor_", None)
        return self.partial_fit(X, y, task)

    def partial_fit(self, X: ArrayLike, y: ArrayLike, task: ArrayLike | None = None) -> Self:
        """Updates the learned state with one pass over the rows."""
        is_first_call = not self.__sklearn_is_fitted__()
        matrix, labels = validate_data(
            self, X, y, dtype=np.float64, y_numeric=True, reset=is_first_call
        )
        if is_first_call:
            # Stored for unpickling, since `set_params` may change the attributes after `fit`.
            # Users store pickles, so its name and layout are frozen.
            self._made_with = (self.learner, (self.C, self.epsilon, self.eta, self.rounds))
            self.regressor_ = self._create_regressor(None)
        task_names = _list_task_names(task, len(labels))
        self.regressor_.learn_rows(matrix, labels.astype(float).tolist(), task_names)
        return self

    def _create_regressor(self, state: bytes | None) -> NativeRegressor:
        learner, (c, epsilon, eta, rounds) = self._made_with
        arguments = {"learner": learner, "c": c, "epsilon": epsilon, "eta": eta, "rounds": rounds}
        return NativeRegressor(arguments, state)

    def _predict_columns(self, X: ArrayLike, task: ArrayLike | None) -> "_PredictionColumns":
        check_is_fitted(self)
        matrix = validate_data(self, X, dtype=np.float64, reset=False)
        return self.regressor_.predict_rows(matrix, _list_task_names(task, len(matrix)))

    def predict(self, X: ArrayLike, task: ArrayLike | None = None) -> NDArray[np.float64]:
        """Returns the prediction for each row of `X`."""
        return np.array(self._predict_columns(X, task)["values"])

    def predict_interval(self, X: ArrayLike, task: ArrayLike | None = None) -> NDArray[np.float64]:
        """Returns the lower and upper bound of the 80% prediction interval for each row of `X`."""
        columns = self._predict_columns(X, task)
        return np.column_stack([columns["lower_bounds"], columns["upper_bounds"]])

    def score(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        task: ArrayLike | None = None,
    ) -> float:
        """Returns the R² of the predictions."""
        return float(r2_score(y, self.predict(X, task), sample_weight=sample_weight))

    def __sklearn_is_fitted__(self) -> bool:
        return "regressor_" in self.__dict__

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        # The other learners' step sizes are too small to converge in one pass over a few rows.
        tags.regressor_tags.poor_score = self.learner != "default"
        return tags

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if "regressor_" in state:
            state["regressor_"] = self.regressor_.serialize_state()
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "regressor_" in state:
            self.regressor_ = self._create_regressor(state["regressor_"])
