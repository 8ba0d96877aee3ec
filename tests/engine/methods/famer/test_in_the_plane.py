"""What "How it works" draws of FAMER adds up to what the engine computes."""

import numpy as np
import pytest

from engine.methods.famer.in_the_plane import OpenFamer
from engine.runtime.monitor import Monitor
from milgui import FAMER, BagSet

AREA = [(-30.0, -30.0), (30.0, -30.0), (30.0, 30.0), (-30.0, 30.0)]
cases = pytest.mark.parametrize(
    ("seed", "family"), list(enumerate(["mixed", "stripes", "thresholds", "hyperplanes"] * 2))
)


def random_case(seed, family):
    random = np.random.default_rng(seed)
    bags = [random.normal(1, [3, 1], (random.integers(1, 8), 2)) for _ in range(7)]
    data = BagSet.from_bags(bags, np.arange(7) % (2 + seed % 2))
    return data, {"family": family, "n_hashes": 5, "n_bits": 1 + seed, "gamma": 0.5 + seed}


@cases
def test_the_drawn_histograms_give_the_engines_kernel(seed, family):
    data, settings = random_case(seed, family)
    shown = OpenFamer.fit(data, **settings)
    kernel = FAMER(normalize=False, scaling="zscore", **settings).bag_matrix(data, Monitor())
    assert shown.kernel == pytest.approx(kernel)
    floor = np.exp(-settings["gamma"])
    for first, second in ((0, 1), (2, 6), (3, 3)):
        drawn = [shown.compare(first, second, number) for number in range(5)]
        by_hash = [floor + (1 - floor) * each.share for each in drawn]
        assert by_hash == pytest.approx(shown.kernel_by_hash(first, second))
        assert np.mean(by_hash) == pytest.approx(kernel[first, second], rel=1e-5)
        for number, each in enumerate(drawn):
            codes = shown.codes_at(data[first], number)
            assert np.array_equal(np.bincount(codes, minlength=len(each.first)), each.first)


@cases
def test_the_engine_gives_all_of_a_drawn_cell_one_code(seed, family):
    data, settings = random_case(seed, family)
    shown = OpenFamer.fit(data, **settings)
    for number in (0, 1, 4):
        cells = shown.cells(number, AREA)
        assert len(cells) > 1
        for cell in cells:
            corners = np.array(cell.corners)
            near_corners = 0.95 * corners + 0.05 * corners.mean(axis=0)
            assert set(shown.codes_at(near_corners, number)) == {cell.code}


def test_the_map_has_the_instance_scores_of_the_estimator():
    data, settings = random_case(2, "mixed")
    [scores] = FAMER(scaling="zscore", **settings).fit(data).instance_scores(data[[0]], label=1)
    shown = OpenFamer.fit(data, **settings)
    assert shown.instance_terms(0)[0] == pytest.approx(-scores)  # its own class is the other
    on_map = shown.scores_at(data[0])[1]
    assert on_map / np.abs(on_map).max() == pytest.approx(scores / np.abs(scores).max())
