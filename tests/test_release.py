"""`benchmarks.release` runs a tree by its public names, and notices every kind of difference."""

import shutil
from copy import deepcopy

import numpy as np
import pytest

from benchmarks.release import ROOT, Case, differences, runner_in, unpack

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    path = tmp_path_factory.mktemp("sets") / "line.npz"
    np.savez(path, X=np.arange(8.0)[:, None], offsets=np.arange(9), y=np.arange(8) // 4)
    with runner_in(ROOT) as runner:
        runner.start(Case(str(path), "original", {}, "leave-one-out"))
        return runner.finish()


def test_an_outcome_holds_the_runs_answers_and_counts(outcome):
    assert outcome["answers"]["predictions"][[0, -1]].tolist() == [0, 1]
    assert outcome["counts"]["UNAVOIDED"] == 8 * 7 // 2
    assert differences(outcome, deepcopy(outcome)) == []


@pytest.mark.parametrize(
    ("part", "name", "change"),
    [
        ("answers", "votes", 1),
        ("answers", "scores", 1e-15),
        ("scores", "auc", 1e-9),
        ("counts", "UNAVOIDED", 1),
    ],
)
def test_a_difference_is_named(outcome, part, name, change):
    changed = deepcopy(outcome)
    changed[part][name] = changed[part][name] + change
    assert differences(outcome, changed) == [name]


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_an_unknown_revision_is_named(tmp_path):
    with pytest.raises(SystemExit, match="git cannot unpack no-such-revision"):
        unpack("no-such-revision", tmp_path)
