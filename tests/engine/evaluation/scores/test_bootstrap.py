import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from engine.exports.score_words import coverage
from engine.targets.classes import auc
from engine.targets.classes.scores import weighted_class_scores
from engine.targets.registry import headline_values
from engine.targets.scoring.bootstrap import MOST_BLOCKS, RESAMPLES, Bootstrap
from milgui import BagSet, HoldOut, Job, KFold, NewBags, compare, run
from tests.engine.made_up import made_up


@pytest.mark.parametrize("classes", [("no", "yes"), (1, 2, 3)])
def test_each_weighting_scores_as_scikit_learn_does(classes):
    protocol = NewBags(made_up(60, classes, seed=1))
    result = run(Job(made_up(60, classes), "falcon+", {}, protocol, positive_label=classes[0]))
    draws, truth, answers = result.scored.bootstrap(), result.truth, result.answers
    found = weighted_class_scores(next(result.scored.each_repeat()), draws)
    for number in (0, 1, 77, RESAMPLES + 3):
        weighed = {"sample_weight": draws.weights[number][draws.blocks]}
        shares = answers.probabilities
        areas = [
            metrics.roc_auc_score(truth == code, shares[:, code], **weighed)
            for code in range(len(classes))
        ]
        expected = {
            "accuracy": metrics.accuracy_score(truth, answers.codes, **weighed),
            "balanced_accuracy": metrics.balanced_accuracy_score(truth, answers.codes, **weighed),
            "auc": np.mean(areas),
            "brier": metrics.brier_score_loss(truth, shares, **weighed),
        }
        if len(classes) == 2:
            rates = metrics.recall_score(truth, answers.codes, average=None, **weighed)
            expected["sensitivity"], expected["specificity"] = rates
        else:
            expected["kappa"] = metrics.cohen_kappa_score(
                truth, answers.codes, weights="quadratic", **weighed
            )
        assert {name: each[number] for name, each in found.items()} == pytest.approx(expected)


@pytest.mark.parametrize("calibrate", [False, True])
def test_every_headline_score_lies_in_an_interval_about_that_same_score(calibrate):
    result = run(Job(made_up(60), "stk", protocol=KFold(3, 2), calibrate=calibrate))
    assert "intervals" not in vars(result)  # a run leaves them until they are read
    centres = headline_values(result.scores)
    assert result.intervals.keys() == centres.keys()
    assert all(low < centres[name] < high for name, (low, high) in result.intervals.items())
    assert run(result.job).intervals == result.intervals


def test_the_interval_of_a_skewed_mean_is_scipys():
    values = np.random.default_rng(0).exponential(size=300) ** 2
    draws = Bootstrap.of(np.arange(300), 0)
    theirs = stats.bootstrap([values], np.mean, rng=0).confidence_interval
    assert draws.interval(draws.mean(values)) == pytest.approx(theirs, rel=0.03)


def test_many_bags_get_the_interval_that_the_exact_bootstrap_gives(monkeypatch):
    random, truth = np.random.default_rng(0), np.arange(4 * MOST_BLOCKS) % 4
    scores = np.round(random.normal(size=(len(truth), 4)) + np.eye(4)[truth], 1)
    scores[:9, 0] = -np.inf
    draws = Bootstrap.of(np.arange(len(truth)), 0)
    ranking = auc.Ranking(truth == 0, scores[:, 0], np.zeros_like(truth))
    quick = ranking.weighted(draws)
    monkeypatch.setattr(auc, "MOST_EXACT_BAGS", len(truth))
    exact = ranking.weighted(draws)
    assert quick[0] == pytest.approx(exact[0], abs=1e-12)
    assert draws.interval(quick) == pytest.approx(draws.interval(exact), abs=5e-4)
    right = random.random(len(truth)) < 0.7
    binomial = stats.binomtest(int(right.sum()), len(right)).proportion_ci()
    assert draws.interval(draws.mean(right)) == pytest.approx(binomial, abs=0.004)


def test_copies_within_a_group_do_not_narrow_the_interval():
    new, copies = made_up(40, seed=1), np.repeat(np.arange(40), 5)

    def result(bags):
        return run(Job(made_up(), "stk", protocol=NewBags(bags)))

    def width(bags):
        return np.ptp(result(bags).intervals["auc"])

    grouped = BagSet.from_bags(list(new[copies]), new.labels[copies], groups=copies)
    assert width(grouped) == pytest.approx(width(new))
    assert width(new[copies]) == pytest.approx(width(new))  # copies need no group to say so
    assert "40 tested groups" in coverage(result(grouped))


def test_a_perfect_score_is_not_called_certain_and_one_bag_has_no_interval():
    data = BagSet.from_bags([[[bag % 2 + bag / 1000]] for bag in range(20)], np.arange(20) % 2)
    intervals = run(Job(data, protocol=KFold(2))).intervals
    for name, bags in (("accuracy", 20), ("sensitivity", 10), ("auc", 10)):
        assert intervals[name] == pytest.approx(stats.binomtest(bags, bags).proportion_ci())
    assert run(Job(data, protocol=HoldOut())).intervals == {}


def test_the_paired_bootstrap_agrees_with_delongs_test():
    protocol = NewBags(made_up(200, seed=1))
    runs = [run(Job(made_up(), method, protocol=protocol)) for method in ("stk", "nsk")]
    positive = runs[0].truth == 1
    ours, theirs = (
        np.heaviside(np.subtract.outer(scores[positive], scores[~positive]), 0.5)
        for scores in (each.answers.scores[:, 1] for each in runs)
    )
    wins = ours - theirs
    error = np.sqrt(sum(wins.mean(axis).var(ddof=1) / 100 for axis in (0, 1)))
    found = compare(*runs).auc
    assert found.difference == pytest.approx(runs[0].scores.auc - runs[1].scores.auc)
    assert stats.norm.isf(found.p_value / 2) == pytest.approx(abs(wins.mean()) / error, rel=0.06)
    assert np.ptp(found.interval) == pytest.approx(2 * 1.96 * error, rel=0.1)
    assert compare(runs[0], runs[0]).auc.p_value == 1
