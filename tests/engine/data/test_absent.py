import pickle

import pytest

from engine.data.absent import Absent, is_absent, require_values
from engine.data.bags import BagSet
from engine.runtime.errors import DataError


@pytest.fixture
def bags():
    store = Absent((6, 4), "The file is gone.")
    return BagSet.from_arrays(store, [0, 1, 3, 6], ["a", "b", "a"], ids=[*"xyz"], has_missing=False)


def test_bags_without_values_can_be_sliced_and_pickled(bags):
    some = pickle.loads(pickle.dumps(bags[[2, 0]]))
    assert (some.ids.tolist(), some.sizes.tolist()) == (["z", "x"], [3, 1])
    assert (some.n_instances, some.n_features) == (4, 4)
    assert is_absent(some.store)


@pytest.mark.parametrize(
    "read",
    [
        lambda bags: bags[0],
        lambda bags: bags[1:].matrix,
        lambda bags: bags.rows([0]),
        lambda bags: bags.in_memory(),
        lambda bags: list(bags.pieces()),
        lambda bags: bags.followed_by(bags).matrix,
        lambda bags: require_values(bags.store),
    ],
)
def test_reading_a_value_gives_the_reason(bags, read):
    with pytest.raises(DataError, match="The file is gone"):
        read(bags)
