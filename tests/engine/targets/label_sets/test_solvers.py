"""Each solver of several labels gives what it gives for each label alone."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.svm import SVC

from engine.methods.shared import svm
from engine.methods.shared.vectors import classifier
from engine.runtime.threads import Workers
from engine.targets.label_sets.target import LabelTarget
from milgui import Job, KFold, label_sets, run, train
from .made_up import bags_of, table

VALUES = table(90, unknown=0.3)


@pytest.mark.parametrize("balanced", [True, False])
@pytest.mark.parametrize("cost", [0.001, 10.0])
def test_the_svms_are_those_of_scikit_learn(cost, balanced):
    points = np.array([bag.max(axis=0) for bag in bags_of(VALUES, 2)])
    points[1] = points[0]
    kernel, target = points @ points.T, LabelTarget.of(label_sets(VALUES))
    settings = svm.SvmSettings(cost, balanced, False)
    machine = svm.Machine.fit(kernel, target, settings, Workers.of(2, None))
    for ours, column in zip(machine.decide(kernel, kernel.diagonal()).T, VALUES.T, strict=True):
        known = ~np.isnan(column)
        twin = SVC(C=cost, kernel="linear", class_weight="balanced" if balanced else None)
        theirs = twin.fit(points[known], column[known]).decision_function(points)
        if len(twin.support_) == known.sum():  # a whole range of intercepts is then as good
            theirs += np.mean(ours - theirs)
        assert ours == pytest.approx(theirs, abs=0.02)


def test_an_unfinished_svm_is_reported(monkeypatch):
    monkeypatch.setattr(svm, "_MOST_STEPS", 2)
    assert svm.UNFINISHED_NOTE in run(Job(bags_of(VALUES), "pooled", protocol=KFold(2))).warnings


@pytest.mark.slow
@pytest.mark.parametrize(
    ("method", "settings"),
    [
        ("famer", {"solver": "linear", "weighted": False, "n_hashes": 64}),
        ("miles", {"kernel": "sparse"}),
        ("pooled", {}),
    ],
)
def test_the_solvers_for_large_sets_skip_unknown_labels(method, settings, monkeypatch):
    monkeypatch.setattr(classifier, "MOST_KERNEL_BAGS", 10 if method == "pooled" else 1000)
    data = bags_of(VALUES, 8)
    hidden = np.column_stack([VALUES[:, 0], np.where(np.arange(90) < 40, VALUES[:, 0], np.nan)])
    nothing = np.full((90, 2), [np.nan, 0])
    model = train(
        Job(replace(data, labels=label_sets(np.hstack([hidden, nothing]))), method, settings),
        monitor=Workers.of(1, None).monitor,
    )
    codes = model.estimator.classify(data).codes
    assert (codes[:, :2] == VALUES[:, :1]).mean(axis=0).min() > 0.85
    assert not codes[:, 2:].any()
