"""Our solver gives the SVMs of scikit-learn, also where it takes several rounds."""

import numpy as np
import pytest
from sklearn.svm import SVC, SVR

from engine.methods.shared import smo
from engine.runtime.threads import Workers


@pytest.fixture(params=[1, 2000])
def points(request, monkeypatch):
    monkeypatch.setattr(smo, "_STEPS_PER_ROUND", request.param)
    return np.random.default_rng(0).normal(size=(150, 6))


def decisions(points, wanted, lowest, highest):
    kernel = points[:, 1:] @ points[:, 1:].T
    duals, intercept, converged = smo.solve_dual(
        kernel, wanted, (lowest, highest), 10**7, Workers.of(1, None)
    )
    assert converged
    return kernel @ duals + intercept


@pytest.mark.parametrize("cost", [0.001, 30.0])
def test_classes_with_a_weight_for_each_example(points, cost):
    members, weights = points[:, :3].sum(axis=1) > 0.5, np.linspace(0.5, 2, len(points))
    twin = SVC(C=cost, kernel="linear", tol=1e-5).fit(points[:, 1:], members, weights)
    ours = decisions(
        points, 2.0 * members - 1, -cost * weights * ~members, cost * weights * members
    )
    assert ours == pytest.approx(twin.decision_function(points[:, 1:]), abs=0.02)


@pytest.mark.parametrize("cost", [0.001, 30.0])
def test_numbers(points, cost):
    numbers, costs = points[:, :3].sum(axis=1), np.full(len(points), cost)
    twin = SVR(C=cost, kernel="linear", epsilon=0, tol=1e-5).fit(points[:, 1:], numbers)
    ours = decisions(points, numbers, -costs, costs)
    assert ours == pytest.approx(twin.predict(points[:, 1:]), abs=0.02)
