import numpy as np
import pytest

from engine.data.bags import BagSet
from engine.data.tiles import tile_size_of

GRID = np.indices((12, 12)).reshape(2, -1).T


def slides(*corners, **details):
    bags = [np.zeros((len(each), 1)) for each in corners]
    return BagSet.from_bags(bags, coordinates=np.concatenate(corners), **details)


@pytest.mark.parametrize(
    ("corners", "size"),
    [
        (GRID * 256 + (1031, 77), 256),
        (np.random.default_rng(0).permutation(GRID)[:25] * 224, 224),
        (np.r_[GRID * 512, GRID * 512 + (11 * 512 + 48, 16)], 512),
        (np.r_[GRID, GRID, [[np.nan, 1]]] * 100, 100),
        (GRID[:12] * 64, 64),
        (GRID * 0.1 + 7, 0.1),
        (GRID[:1], 1),
    ],
    ids=["shifted", "sampled", "two regions", "twice", "one column", "fractions", "one tile"],
)
def test_the_size_is_the_step_of_the_grid(corners, size):
    assert tile_size_of(slides(corners), 0) == pytest.approx(size)


def test_each_slide_has_its_own_size_unless_it_has_too_few_tiles_to_tell():
    data = slides(GRID * 256, GRID[:4] * 512, GRID[[0, 100]] * 256, GRID[:1])
    assert [tile_size_of(data, bag) for bag in range(4)] == [256, 512, 256, 256]


def test_a_size_that_the_file_states_comes_before_the_grid():
    data = slides(GRID * 128, GRID * 128, tile_size=[256, np.nan])
    assert [tile_size_of(data, bag) for bag in range(2)] == [256, 128]
