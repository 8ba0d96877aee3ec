"""A run keeps its folds' models, within a budget."""

import pickle
from dataclasses import replace

import numpy as np
import pytest

from engine.evaluation import fold_models
from engine.evaluation.fold_models import FoldModels, bytes_held
from engine.inspection.inspector import Inspector
from milgui import BagSet, Job, KFold, Monitor, Pooled, instance_scores, run
from tests.engine.methods.shared.twins import random_bags

JOB = Job(BagSet.from_bags(*random_bags(0, 24)), "pooled", {}, KFold(3, 2))


@pytest.fixture
def fits(monkeypatch):
    counted, learn = [], Pooled._learn
    monkeypatch.setattr(Pooled, "_learn", lambda *both: counted.append(1) or learn(*both))
    return counted


@pytest.mark.parametrize("options", [{}, {"tune": {"cost": [0.01, 100]}}, {"calibrate": True}])
def test_instances_are_scored_without_a_fit_and_as_a_new_fit_would(fits, options):
    result = run(replace(JOB, **options))
    fits.clear()
    kept = np.concatenate(instance_scores(result))
    assert not fits
    again = np.concatenate(instance_scores(replace(result, fold_models=FoldModels())))
    assert len(fits) == 3
    assert np.array_equal(kept, again)


def test_another_repeat_is_not_explained_by_the_first_ones_models(fits):
    result = run(JOB)
    fits.clear()
    instance_scores(result, 1)
    assert len(fits) == 3


def test_only_the_latest_run_keeps_its_models_and_no_pickle_has_them():
    first, second = run(JOB), run(JOB)
    assert first.fold_models.of(0, 0) is None
    assert second.fold_models.of(0, 0) is not None
    assert pickle.loads(pickle.dumps(second.fold_models)).of(0, 0) is None


@pytest.mark.parametrize(("free", "kept"), [(10**10, 3), (10**8, 2), (6 * 10**7, 1)])
def test_models_stay_within_the_budget_and_the_free_memory(monkeypatch, free, kept):
    monkeypatch.setattr(fold_models, "MOST_BYTES", 30_000_000)
    monkeypatch.setattr(fold_models, "available_memory", lambda: free)
    models = FoldModels(run_needs=10**7)
    for fold in range(5):
        models.keep(fold, np.empty(1_000_000))
    assert sum(models.of(0, fold) is not None for fold in range(5)) == kept


def test_a_view_costs_what_it_keeps_alive_unless_the_data_has_that():
    data, own = np.empty(100_000), np.empty(200_000)
    assert bytes_held({"a": data[:5], "b": [own[:5]]}, beside=data) == pytest.approx(
        1.6e6, rel=0.01
    )


def test_an_explanation_says_so_if_a_new_fit_does_not_give_the_runs_value():
    result = run(JOB)
    assert Inspector(result).decision(0, Monitor()).value_in_run is None
    older = replace(result, job=replace(JOB, settings={"cost": 0.01}), fold_models=FoldModels())
    decision = Inspector(older).decision(0, Monitor())
    assert decision.value_in_run == result.answers.scores[0, 1] != decision.value
