from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics

from engine.evaluation.scores.by_column import CONFOUNDED, INSEPARABLE
from engine.targets.classes.auc import Ranking
from engine.targets.classes.curves import roc_curves
from milgui import BagSet, Job, KFold, NewBags, SettingsError, run
from tests.engine.made_up import made_up


def share_in_order(members, scores, strata):
    compared = members[:, None] & ~members & (strata[:, None] == strata)
    return np.heaviside(scores[:, None] - scores, 0.5)[compared].mean()


@pytest.mark.parametrize("seed", range(5))
def test_the_auc_compares_only_bags_of_one_stratum(seed):
    random = np.random.default_rng(seed)
    members, scores, strata = (
        random.random(50) < 0.4,
        random.integers(6, size=50),
        np.arange(50) % 4,
    )
    expected = share_in_order(members, scores, strata)
    assert Ranking.of(members, scores + 100.0 * strata, strata).auc == pytest.approx(expected)


def test_folds_that_mostly_lack_a_class_are_pooled():
    members, scores = np.arange(20) % 2 == 0, np.random.default_rng(0).random(20)
    one_mixed_fold = np.maximum(np.arange(20), 1)
    pooled = metrics.roc_auc_score(members, scores)
    assert Ranking.of(members, scores, one_mixed_fold).auc == pytest.approx(pooled)


@pytest.mark.parametrize("method", ["falcon+", "stk"])
def test_the_roc_curve_encloses_the_auc_within_folds(method):
    result = run(Job(made_up(41), method, protocol=KFold(4)))
    [curve] = roc_curves(result)
    assert np.trapezoid(curve.y, curve.x) == pytest.approx(result.scores.auc)
    assert (curve.x[0], curve.y[0], curve.x[-1], curve.y[-1]) == (0, 0, 1, 1)


def test_scores_by_a_column_are_those_of_its_values_bags():
    sites = np.array(["x", "y", None])[np.arange(60) // 20]
    new = made_up(60, seed=1, bag_columns={"Site": sites, "age": np.arange(60.0)})
    result = run(Job(made_up(), "stk", protocol=NewBags(new), by=["site", "age"]))
    found, members, scores = result.by["Site"], result.truth == 1, result.answers.scores[:, 1]
    assert list(found.values) == ["x", "y", "(none)"]
    expected = metrics.roc_auc_score(members[:20], scores[:20])
    assert found.values["x"].scores.auc == pytest.approx(expected)
    assert found.within["auc"] == pytest.approx(
        share_in_order(members, scores, np.arange(60) // 20)
    )
    assert list(result.by["age"].values) == ["0 to 14", "15 to 29", "30 to 44", "45 to 59"]
    with pytest.raises(SettingsError, match="Those are: Site, age"):
        replace(result.job, by="scanner")


def test_columns_of_noise_are_rarely_named():
    random = np.random.default_rng(0)
    columns = {f"c{at}": random.integers(2 + at % 4, size=60) for at in range(100)}
    assert len(run(Job(made_up(60, bag_columns=columns), protocol=KFold(3))).by) <= 2


def test_a_column_that_is_the_label_casts_doubt():
    result = run(Job(made_up(bag_columns={"scanner": np.arange(36) % 2}), protocol=KFold(3)))
    assert INSEPARABLE.is_among(result.doubts)
    assert result.by["scanner"].within == {}


def test_numbers_that_only_follow_the_batch_score_nothing_within_it():
    random, batch = np.random.default_rng(0), np.arange(80) % 4
    data = made_up(
        80, ("a",), labels=3 * batch + random.normal(size=80), bag_columns={"batch": batch}
    )
    data = replace(data, store=data.matrix + 9 * np.repeat(batch, data.sizes)[:, None])
    result = run(Job(data, protocol=KFold(4)))
    assert min(result.scores.r2, result.by["batch"].alone["r2"]) > 0.7
    assert result.by["batch"].within["r2"] < 0.1
    assert CONFOUNDED.is_among(result.doubts)


def test_a_groups_answer_is_the_mean_of_its_bags():
    groups = np.append(np.arange(56) % 14, [14] * 4)  # the last has both classes
    new = made_up(60, seed=1, groups=100 + groups)
    result = run(Job(made_up(), "stk", protocol=NewBags(new)))
    means = result.answers.probabilities[:56, 1].reshape(4, 14).mean(axis=0)
    found = result.group_scores
    assert (found.groups, found.mixed_groups) == (14, 1)
    assert found.scores.accuracy == pytest.approx(np.mean((means > 0.5) == np.arange(14) % 2))
    assert run(Job(made_up())).group_scores is None


def test_a_perfect_score_within_sites_is_not_called_certain():
    labels = np.arange(24) % 2
    sites = {"site": np.array(["x", "y"])[np.arange(24) // 12]}
    values = labels[:, None] + np.random.default_rng(0).normal(0, 0.1, (24, 2))
    data = BagSet.from_arrays(values, np.arange(25), labels, bag_columns=sites)
    found = run(Job(data, "pooled", protocol=KFold(2), by="site")).by["site"]
    assert found.within["auc"] == 1
    assert found.within_intervals["auc"] == pytest.approx((0.025 ** (1 / 12), 1))
