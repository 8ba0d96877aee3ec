"""The methods paragraph says what was really done."""

from dataclasses import replace

import numpy as np
import pytest

from engine.exports.methods_text import methods_text
from engine.methods.registry import METHODS
from milgui import BagSet, Job, KFold, LeaveOneOut, run
from tests.engine.made_up import made_up


def paragraph(data, method="falcon+", protocol=None):
    return methods_text(run(Job(data, method, protocol=protocol or KFold(3))))


def test_clopper_and_pearsons_bounds_are_called_so():
    labels = np.arange(12) % 2
    bags = np.random.default_rng(0).normal(size=(12, 3, 2)) + 100 * labels[:, None, None]
    text, references = paragraph(BagSet.from_bags(list(bags), labels), "stk")
    assert f"(95% Clopper–Pearson CI {100 * 0.025 ** (1 / 12):.1f}" in text
    assert "(95% CI" not in text
    assert "Unless stated otherwise, the 95% confidence intervals" in text
    assert "Biometrika" in references[-1]
    text, references = paragraph(made_up(labels=np.arange(36) // 18))
    assert "Clopper" not in text + "".join(references)


@pytest.mark.parametrize(
    ("classes", "protocol", "expected"),
    [
        ("ab", KFold(3), "The AUC was computed within each fold"),
        ("ab", LeaveOneOut(), "the AUC included, pool the folds"),
        ("abc", KFold(3), "the mean over the classes, each against the rest"),
    ],
)
def test_it_says_how_the_auc_was_combined(classes, protocol, expected):
    assert expected in paragraph(made_up(classes=tuple(classes)), protocol=protocol)[0]


def test_a_reconstruction_is_called_one(register_method):
    declared = {each.name for each in METHODS.all() if each.is_reconstruction}
    assert declared == {"migraph-edges", "mibox", "mgacc"}
    register_method(replace(METHODS["stk"], name="guessed", is_reconstruction=True))
    assert "is a reconstruction" in paragraph(made_up(), "guessed")[0]
    assert "reconstruction" not in paragraph(made_up(), "stk")[0]
