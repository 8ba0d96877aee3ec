from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_array

from milgui import BagSet, GivenSplits, Job, NewBags, run, train
from tests.engine.made_up import made_up


def shared(data, protocol):
    warnings = run(Job(data, "pooled", protocol=protocol)).warnings
    return " ".join(each for each in warnings if "flatter" in each)


@pytest.mark.parametrize("kind", [{}, {"sparse": True}, {"gaps": True}])
def test_the_same_bags_are_warned_of_and_the_same_names_are_not(kind):
    data = made_up(**kind)
    assert "the same: 36 of 36" in shared(data, NewBags(data))
    assert "36 of 36" in train(Job(data)).classify(data).warnings[0]
    assert shared(data, NewBags(made_up(seed=1, **kind))) == ""


@pytest.mark.parametrize("stored", [np.float32, csr_array, np.flipud])
def test_a_copy_is_found_however_it_is_stored(stored):
    data, (first, second, third) = made_up(), list(made_up(3, seed=1))
    nearly = data[8].copy()
    nearly[-1, -1] += 1e-3
    bags = [first, data[7], nearly, data[9][:, ::-1], second, third]
    new = BagSet.from_bags(list(map(stored, bags)), [0, 1] * 3, ids=list("abcdef"))
    assert "2 of 6, such as 'b'" in shared(data, NewBags(new))


def test_shared_groups_are_counted():
    data = made_up(groups=np.arange(36) // 3)
    new = made_up(4, seed=1, groups=["11", "11", "12", ""])
    assert "share: 1, such as '11'" in shared(data, NewBags(new))
    assert shared(data, NewBags(replace(new, groups=None))) == ""
    assert shared(data, GivenSplits(["train"] * 27 + ["test"] * 9)) == ""
    parts = ["train"] * 20 + ["val"] * 8 + ["test"] * 8
    assert "share: 1, such as '9'" in shared(data, GivenSplits(parts))
    twice = data[[*range(27), 3, *range(28, 36)]]
    assert "1 of 9" in shared(twice, GivenSplits(["train"] * 27 + ["test"] * 9))
