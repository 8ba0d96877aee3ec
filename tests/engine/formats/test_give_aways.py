"""A column with one value in each bag that all but determines the label."""

import numpy as np
import pandas as pd
import pytest

from engine.formats import Question, load, save
from engine.formats.guessing.leaks.questions import KEPT_GIVE_AWAY
from engine.formats.guessing.other_labels import KEPT_POSSIBLE_LABEL
from engine.runtime.notices import doubts_among
from tests.engine.formats.test_groups_and_facts import N_BAGS, NUMBER, OWNER, PEOPLE, table

POTENCY, NOISE = np.random.default_rng(3).normal([[6], [0]], 1, (2, N_BAGS)).round(2)
MOLAR = 10 ** (9 - POTENCY)
GRADES = np.array(["mid", "low", "high"])[np.digitize(POTENCY, [5.5, 6.5])]


@pytest.mark.parametrize("size", [1, 3])
@pytest.mark.parametrize(
    ("label", "twin", "options"),
    [
        (POTENCY, MOLAR, {}),
        (POTENCY, MOLAR * 10 ** (0.3 * NOISE), {}),
        (POTENCY, np.minimum(MOLAR, np.quantile(MOLAR, 0.4)), {}),
        (POTENCY, np.where(NUMBER % 2, MOLAR, np.nan), {"missing": "fill"}),
        (POTENCY, MOLAR, {"label_above": 7.5}),
        (POTENCY > 6.5, MOLAR, {}),
        (GRADES, MOLAR, {}),
        (GRADES, pd.factorize(GRADES)[0] * 10, {}),
        (GRADES, GRADES == "low", {}),
        (NUMBER % 2, np.array(["yes", "no"])[NUMBER % 2], {}),
        (NUMBER % 2, NUMBER % 6, {}),
    ],
)
def test_a_give_away_is_a_question(label, twin, options, size):
    frame = table(size, label=label, other=twin)
    with pytest.raises(Question, match=r"--ignore other .* --keep other") as asked:
        load(frame, **options)
    assert (asked.value.option, asked.value.choices) == ("ignore", ("other",))
    without, kept = load(frame, ignore="other", **options), load(frame, keep="other", **options)
    assert (without.n_features, kept.n_features) == (4, 5)
    assert not doubts_among(without.warnings)
    assert KEPT_GIVE_AWAY.is_among(doubts_among(kept.warnings))
    assert not doubts_among(load(frame, like=kept, **options).warnings)


@pytest.mark.parametrize("suffix", [".csv", ".arff", ".npz"])
def test_a_declared_feature_raises_no_question(suffix, tmp_path):
    save(load(table(label=POTENCY, other=MOLAR), keep="other"), tmp_path / f"a{suffix}")
    assert load(tmp_path / f"a{suffix}").n_features == 5


def test_a_give_away_is_found_in_a_wide_table():
    descriptors = {f"d{j}": row for j, row in enumerate(np.random.default_rng(0).random((300, 60)))}
    for label in (POTENCY, GRADES):
        with pytest.raises(Question) as asked:
            load(table(label=label, **descriptors, d300=MOLAR))
        assert asked.value.choices == ("d300",)


def test_ordinary_descriptors_raise_no_question():
    for label in (POTENCY, POTENCY > 6, GRADES):
        frame = table(label=label, logp=POTENCY + NOISE, rare=POTENCY.max() == POTENCY)
        assert load(frame).n_features == 6


def test_luck_raises_no_question():
    rng = np.random.default_rng(0)
    for n_bags in (6, 8, 12):
        descriptors = {f"d{j}": row for j, row in enumerate(rng.random((40, N_BAGS)))}
        assert load(table(label=NUMBER % 2, **descriptors)[: 3 * n_bags]).n_features == 44
    # Four patients are four cases, however many bags they have.
    few = table(patient=PEOPLE[NUMBER // 15 * 3], label=NUMBER // 30, age=NUMBER // 15 + 50)
    assert load(few).n_features == 5


def test_a_possible_second_label_is_a_doubt():
    data = load(table(label=OWNER % 2, toxic=NUMBER // 30))
    assert KEPT_POSSIBLE_LABEL.is_among(doubts_among(data.warnings))
