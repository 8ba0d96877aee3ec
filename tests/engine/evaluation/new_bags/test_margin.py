import numpy as np
import pytest

from engine.targets.numbers.margin import margin_from


def test_it_is_the_conformal_quantile_of_the_errors():
    errors = np.arange(1.0, 20.0) * np.resize([1, -1], 19)
    assert margin_from(errors + 5, np.full(19, 5.0), np.arange(19)) == pytest.approx(18)


def test_too_few_bags_or_groups_give_none():
    assert margin_from(np.arange(8.0), np.zeros(8), np.arange(8)) is None
    assert margin_from(np.arange(30.0), np.zeros(30), np.arange(30) % 3) is None
    assert margin_from(np.zeros(0), np.zeros(0), np.arange(0)) is None


def test_bags_without_a_label_are_skipped():
    labels = np.append(np.arange(9.0), np.nan)
    assert margin_from(labels, np.zeros(10), np.arange(10)) == pytest.approx(8)


def test_perfect_predictions_have_no_margin():
    assert margin_from(np.ones(20), np.ones(20), np.arange(20) // 2) == 0


@pytest.mark.parametrize(("groups", "size"), [(30, 1), (10, 3), (25, 4), (500, 1)])
@pytest.mark.parametrize("noise", ["normal", "lognormal"])
def test_it_covers_nine_in_ten_new_errors(groups, size, noise):
    random = np.random.default_rng(0)

    def errors(units):
        shared = getattr(random, noise)(size=units.max() + 1)
        return shared[units] + 0.2 * random.normal(size=len(units))

    units = np.repeat(np.arange(groups), size)
    margins = [margin_from(errors(units), np.zeros(len(units)), units) for _ in range(200)]
    new = np.abs(errors(np.arange(2000)))
    assert 0.88 <= np.mean(new[:, None] <= margins) <= 0.93
