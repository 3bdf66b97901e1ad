"""`OnlineRegressor`."""

import pickle

import numpy as np
from editcast.sklearn import OnlineRegressor
from sklearn.utils.estimator_checks import parametrize_with_checks


@parametrize_with_checks(
    [OnlineRegressor(), OnlineRegressor("pa-per-task"), OnlineRegressor("pamtl-vn")]
)
def test_passes_sklearn_estimator_check(estimator, check):
    check(estimator)


def test_partial_fit_after_pickle_matches_single_fit():
    X = np.random.default_rng(0).normal(size=(400, 3))
    tasks = np.arange(400) % 2
    y = X[:, 0] + 5 * tasks
    expected = OnlineRegressor().fit(X, y, tasks).predict(X, tasks)
    regressor = pickle.loads(pickle.dumps(OnlineRegressor().fit(X[:99], y[:99], tasks[:99])))
    regressor.partial_fit(X[99:], y[99:], tasks[99:])
    assert np.array_equal(regressor.predict(X, tasks), expected)
    assert np.abs(expected - y).mean() < 0.2


def test_interval_contains_prediction():
    X = np.random.default_rng(0).normal(size=(300, 2))
    regressor = OnlineRegressor().fit(X, X[:, 0])
    lower_bounds, upper_bounds = regressor.predict_interval(X).T
    assert np.all(lower_bounds <= regressor.predict(X))
    assert np.all(regressor.predict(X) <= upper_bounds)


def test_score_uses_tasks_given_as_floats():
    X = np.random.default_rng(0).normal(size=(300, 2))
    tasks = np.arange(300) % 2
    y = X[:, 0] * (2 * tasks - 1)
    assert OnlineRegressor("pa-per-task").fit(X, y, tasks).score(X, y, task=tasks * 1.0) > 0.9
