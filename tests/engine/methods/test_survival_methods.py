"""What every method that takes survival promises."""

from dataclasses import replace

import numpy as np
import pytest

import milgui
from engine.data.outcomes import times_and_events
from engine.inspection.inspector import Inspector
from engine.methods.registry import METHODS
from engine.targets.target import TargetKind
from milgui import GivenSplits, Job, KFold, LeaveOneOut, Monitor, NewBags, outcomes, run
from tests.engine.followed import followed
from tests.engine.made_up import quick

VARIANTS = ["original", "heap", "falcon", "falcon+"]
ABLE = [each.name for each in METHODS.all() if TargetKind.SURVIVAL in each.targets]
CASES = [(name, {}) for name in dict.fromkeys(["pooled", *ABLE]) if name not in VARIANTS[:3]]
CASES += [("famer", {"solver": "linear"}), ("miles", {"kernel": "linear"})]

pytestmark = pytest.mark.slow_after_first
each_method = pytest.mark.parametrize(("method", "settings"), CASES)


@each_method
def test_it_learns_whatever_the_unit_of_time(method, settings):
    data = followed()
    result = run(Job(data, method, settings, KFold(3)))
    risks = result.answers.predictions
    assert result.scores.c_index > 0.6
    assert 0.3 < np.mean(risks > 0) < 0.7
    times, events = times_and_events(data.labels)
    in_days = run(
        Job(replace(data, labels=outcomes(32 * times, events)), method, settings, KFold(3))
    )
    assert in_days.answers.predictions == pytest.approx(risks)


@each_method
def test_held_out_outcomes_change_nothing(method, settings):
    data, folds = followed(36), np.arange(36) % 3
    times, events = times_and_events(data.labels)
    other = outcomes(np.where(folds, times, 1e4 / times), np.where(folds, events, ~events))
    first, second = (
        run(Job(bags, method, quick(method) | settings, GivenSplits([folds]))).answers.predictions
        for bags in (data, replace(data, labels=other))
    )
    assert np.array_equal(first[folds == 0], second[folds == 0])
    assert not np.array_equal(first, second)


@each_method
def test_a_saved_model_predicts_as_a_run_does(method, settings, tmp_path):
    job = Job(followed(30), method, quick(method) | settings, NewBags(new := followed(8, seed=1)))
    milgui.save_model(milgui.train(job), tmp_path / "m.milmodel", monitor=Monitor())
    result = milgui.load_model(tmp_path / "m.milmodel").classify(new)
    assert result.answers.predictions == pytest.approx(run(job).answers.predictions, abs=1e-9)


@each_method
def test_instance_scores_point_to_what_raises_the_risk(method, settings):
    result = run(Job(data := followed(), method, settings, KFold(2)))
    scores, shifted = np.concatenate(milgui.instance_scores(result)), data.matrix[:, :2].sum(1) > 3
    assert scores[shifted].mean() > scores[~shifted].mean()
    decision = Inspector(result).decision(3, Monitor())
    assert decision.value == pytest.approx(result.answers.predictions[3], abs=1e-6)


@each_method
def test_a_fold_without_events_gives_finite_risks(method, settings):
    data = replace(followed(12), labels=outcomes(np.arange(12), np.arange(12) == 1))
    result = run(Job(data, method, quick(method) | settings, KFold(2)))
    assert np.isfinite(result.answers.predictions).all()


@pytest.mark.parametrize("protocol", [LeaveOneOut(), KFold(4, 2), NewBags(followed(9, seed=1))])
def test_the_variants_of_citation_knn_agree(protocol):
    first, *others = (run(Job(followed(40), each, {}, protocol)) for each in VARIANTS)
    for result in others:
        assert np.array_equal(result.answers.predictions, first.answers.predictions)


def test_a_risk_by_votes_is_the_voters_rate_against_that_of_the_training_bags():
    labels = outcomes([2, 6, 10, 30], [1, 1, 0, 1])
    data = milgui.BagSet.from_bags([[[0.0]], [[1.0]], [[8.0]], [[9.0]]], labels)
    job = Job(data, "falcon+", {"references": 2, "citers": 0}, NewBags([[[0.4]]]))
    expected = np.log((1 / 0.75 + 0.25) / (4 / 12 + 0.25))
    assert run(job).answers.predictions == pytest.approx([expected])


def test_a_left_out_outcome_does_not_change_its_own_vote():
    data = followed(30)
    changed = np.append(outcomes([1e6], [not data.labels[0].event]), data.labels[1:])
    first, second = (
        run(Job(bags, "falcon+", {}, LeaveOneOut())).answers.predictions[0]
        for bags in (data, replace(data, labels=changed))
    )
    assert first == second
