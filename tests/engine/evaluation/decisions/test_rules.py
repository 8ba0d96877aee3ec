from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit, logit
from scipy.stats import norm
from sklearn import metrics
from sklearn.calibration import CalibratedClassifierCV
from sklearn.model_selection import StratifiedKFold

from engine.evaluation.decisions.thresholds import PICKED_ON_TEST_BAGS, Threshold
from engine.evaluation.score_warnings import at_threshold
from engine.exports.score_words import threshold_text
from engine.targets.classes.curves import operating_points, reliability_curve
from milgui import STK, BagSet, Job, KFold, LeaveOneOut, NewBags, SettingsError, run
from tests.engine.made_up import assert_same_answers, made_up


@pytest.mark.parametrize("classes", [("no", "yes"), (1, 2, 3)])
def test_calibration_is_scikit_learns_on_the_same_inner_folds(classes):
    data, new = made_up(90, classes), made_up(30, classes, seed=1)
    result = run(Job(data, "stk", protocol=NewBags(new), calibrate=True))
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    twin = CalibratedClassifierCV(STK(), cv=folds, ensemble=False).fit(list(data), data.labels)
    shares = result.answers.probabilities
    assert shares == pytest.approx(twin.predict_proba(list(new)), abs=2e-3)
    assert np.array_equal(result.answers.codes, shares.argmax(axis=1))
    assert result.scores.brier == pytest.approx(metrics.brier_score_loss(result.truth, shares))
    assert result.work.progress == 1


def test_calibration_never_turns_the_ranking_around():
    for seed in range(6):
        noise = made_up(labels=np.random.default_rng(seed).permutation(36) % 2)
        job = Job(noise, "stk", protocol=NewBags(made_up(20, (0, 1), seed=1)), calibrate=True)
        answers = run(job).answers
        assert (np.diff(answers.probabilities[np.argsort(answers.scores[:, 1]), 1]) > 0).all()


@pytest.mark.slow
@pytest.mark.parametrize("method", ["falcon+", "stk"])
def test_folds_that_lack_a_class_are_calibrated_too(method):
    for labels in (["a"] * 11 + ["b"], ["a", "b"] * 5 + ["c", "c"]):
        result = run(Job(made_up(12, labels=labels), method, {}, LeaveOneOut(), calibrate=True))
        assert result.answers.probabilities.sum(axis=1) == pytest.approx(1)
    with pytest.raises(SettingsError, match="too few"):
        run(Job(made_up(2), method, protocol=NewBags(made_up(2)), calibrate=True))


@pytest.mark.parametrize("kind", ["sensitivity", "specificity"])
def test_a_threshold_gives_the_wanted_share_on_its_own_bags_and_on_average_on_others(kind):
    random, on_others = np.random.default_rng(0), []
    for count in random.integers(20, 60, size=300):
        positive, scores = np.arange(2 * count) < count, random.random(2 * count)
        for values in (np.round(scores, 1), scores):
            threshold = Threshold(kind, 0.9).chosen_on(values, positive)
            own = positive == (kind == "sensitivity")
            assert np.mean((values >= threshold)[own] == positive[own]) >= 0.9
        on_others.append(1 - threshold if kind == "sensitivity" else threshold)
    assert 0.9 <= np.mean(on_others) <= 0.94


def test_a_threshold_gives_nothing_away_that_costs_nothing():
    scores, positive = np.r_[np.linspace(0, 0.2, 30), np.linspace(0.6, 1, 30)], np.arange(60) >= 30
    for kind in ("sensitivity", "specificity"):
        assert Threshold(kind, 0.8).chosen_on(scores, positive) == pytest.approx(0.4)


def test_ten_positives_promise_no_sensitivity_of_99_per_cent_but_come_near_it():
    random, aim, positive = (
        np.random.default_rng(0),
        Threshold("sensitivity", 0.99),
        np.arange(40) < 10,
    )
    thresholds = [aim.chosen_on(expit(random.normal(positive)), positive) for _ in range(300)]
    assert np.mean(norm.sf(logit(thresholds), loc=1)) > 0.985
    result = run(Job(made_up(20), "stk", protocol=KFold(2), threshold="sensitivity=0.99"))
    assert "takes 99 positive bags" in result.doubts[0]
    assert "too few to promise" in threshold_text(result)


def test_a_sensitivity_needs_to_know_the_positive_class():
    job = Job(made_up(classes=("MSI", "MSS")), "stk", threshold="balanced")
    with pytest.raises(SettingsError, match=r"'MSI' or 'MSS'.*--positive"):
        replace(job, threshold="sensitivity=0.9")
    assert replace(job, threshold="sensitivity=0.9", positive_label="MSI")


def test_a_balanced_threshold_is_the_best_of_all():
    random = np.random.default_rng(0)
    for _ in range(10):
        positive = np.arange(30) < 8
        scores = np.round((random.random(30) + 0.3 * positive) / 1.3, 1)
        chosen = Threshold.of("balanced").chosen_on(scores, positive)
        ours, *others = (
            metrics.balanced_accuracy_score(positive, scores >= each)
            for each in (chosen, *np.unique(scores))
        )
        assert ours == pytest.approx(max(others))


@pytest.mark.parametrize("threshold", [0.3, "balanced", "specificity=90%"])
@pytest.mark.parametrize("positive", ["no", "yes"])
def test_each_fold_predicts_by_its_own_threshold(threshold, positive):
    result = run(Job(made_up(), "stk", {}, KFold(3), positive, threshold=threshold))
    reached = result.answers.probabilities[:, result.classes.positive] >= np.take(
        result.thresholds, result.folds[0]
    )
    assert np.array_equal(result.answers.predictions == positive, reached)
    assert result.scores.sensitivity == reached[np.array(result.labels) == positive].mean()


@pytest.mark.parametrize("threshold", [1.5, "nan", "best", "recall=0.9", "sensitivity=90", True])
def test_impossible_thresholds_are_refused(threshold):
    with pytest.raises(SettingsError, match="number from 0 to 1"):
        Job(made_up(), threshold=threshold)


def test_a_threshold_needs_two_classes():
    with pytest.raises(SettingsError, match="two classes, but these bags have 3"):
        Job(made_up(classes=(1, 2, 3)), threshold=0.5)


@pytest.mark.parametrize("method", ["falcon+", "stk"])
def test_each_point_of_the_roc_curve_is_the_run_at_its_threshold(method):
    result = run(Job(made_up(), method, protocol=KFold(3)))
    for x, y, threshold in zip(*operating_points(result), strict=True):
        moved = at_threshold(result, threshold)
        assert (1 - moved.scores.specificity, moved.scores.sensitivity) == pytest.approx((x, y))
    assert_same_answers(moved, run(moved.job))
    assert at_threshold(moved, 0.5).warnings.count(PICKED_ON_TEST_BAGS) == 1


@pytest.mark.slow
def test_calibrated_probabilities_lie_near_the_diagonal():
    def bags(count, seed):
        random = np.random.default_rng(seed)
        labels = random.random(count) < 0.2
        return BagSet.from_bags(random.normal(1.5 * labels, 1)[:, None, None], labels)

    def distance(calibrate):
        job = Job(bags(400, 0), "stk", {"degree": 1}, NewBags(bags(2000, 1)), calibrate=calibrate)
        curve = reliability_curve(run(job))
        return np.abs(curve.x - curve.y).mean()

    assert distance(True) < 0.04 < distance(False)
