from dataclasses import replace

import numpy as np
import pytest

from engine.evaluation.tuning import nested
from engine.methods.stk import STK
from milgui import (
    Cancelled,
    HoldOut,
    Job,
    KFold,
    LeaveOneOut,
    Monitor,
    NewBags,
    SettingsError,
    load_sample,
    run,
    search,
)
from tests.engine.made_up import made_up

DEPTHS = {"distance": ["min", "max"], "references": [0, 3], "citers": [0, 2]}
FEW_HASHES = {"n_hashes": 64}


@pytest.mark.slow_after_first
@pytest.mark.parametrize(
    ("method", "settings", "axes"),
    [
        ("falcon+", {}, DEPTHS),
        ("falcon", {"scaling": "zscore"}, DEPTHS),
        ("famer", FEW_HASHES, {"n_bits": [2, 9], "weighted": [True, False], "cost": [0.1, 10]}),
        ("famer", FEW_HASHES, {"family": ["stripes", "thresholds"], "gamma": [0.01, 10]}),
        ("stk", {}, {"degree": [1, 4]}),
    ],
)
@pytest.mark.parametrize("protocol", [KFold(3, 2), NewBags(made_up(20, (1, 2, 3), seed=5))])
def test_each_cell_is_what_a_run_with_its_settings_scores(method, settings, axes, protocol):
    data = made_up(classes=(1, 2, 3), gaps=bool(settings))
    grid = search(Job(data, method, settings, protocol, seed=3), axes)
    for index, accuracy in np.ndenumerate(grid.accuracy):
        assert run(grid.job_at(index)).scores.accuracy == accuracy
    assert grid.accuracy[grid.best] == grid.accuracy.max()


def test_a_search_refuses_what_it_cannot_score():
    for job, axes in [
        (Job(made_up(), protocol=HoldOut()), None),
        (Job(made_up()), {"cost": [1]}),
        (Job(made_up()), {"citers": [-1]}),
        (Job(made_up()), {"citers": []}),
    ]:
        with pytest.raises(SettingsError):
            search(job, axes)


@pytest.mark.slow_after_first
@pytest.mark.parametrize("method", ["falcon+", "famer", "stk", "weka"])
def test_each_fold_is_classified_by_the_settings_that_it_chose(method):
    data = made_up(18)
    job = Job(data, method, protocol=KFold(2, 2), seed=4, tune=True)
    result = run(job)
    assert len(result.chosen) == 4
    assert result.work.progress == 1
    for repeat, training, held_out in result.splits.each_fold():
        settings = result.settings_for(held_out[0], repeat)
        model = replace(job, seed=4 + repeat).estimator(**settings).fit(data[training])
        ours = result.repeats[repeat].probabilities[held_out]
        assert np.array_equal(model.predict_proba(data[held_out]), ours)


@pytest.mark.parametrize("method", ["falcon+", "famer"])
def test_held_out_bags_reach_neither_the_choice_nor_the_answers(method):
    data, new = made_up(), made_up(12, seed=1)
    first, flipped, other = (
        run(Job(data, method, protocol=NewBags(each), tune=True))
        for each in (new, replace(new, labels=new.labels[::-1]), made_up(9, seed=2))
    )
    assert first.chosen == flipped.chosen == other.chosen
    assert np.array_equal(first.answers.scores, flipped.answers.scores)


@pytest.mark.slow
@pytest.mark.parametrize("method", ["falcon+", "famer"])
def test_nested_tuning_on_shuffled_labels_scores_at_chance(method):
    musk1, accuracies = load_sample("musk1"), []
    for seed in range(8):
        data = replace(musk1, labels=np.random.RandomState(seed).permutation(musk1.labels))
        job = Job(data, method, FEW_HASHES if method == "famer" else {}, KFold(3), tune=True)
        accuracies.append(run(job).scores.accuracy)
    assert np.mean(accuracies) == pytest.approx(0.5, abs=0.055)  # three standard errors


@pytest.mark.parametrize("method", ["falcon+", "famer"])
def test_inner_folds_keep_groups_whole(method, monkeypatch):
    seen, outcomes = [], nested.outcomes
    monkeypatch.setattr(
        nested, "outcomes", lambda trials, *rest: seen.append(trials) or outcomes(trials, *rest)
    )
    run(Job(made_up(groups=np.arange(36) // 3), method, {}, KFold(2, grouped=True), tune=True))
    assert len(seen) == 2
    for trials in seen:
        for _, training, held_out in trials.splits.each_fold():
            assert not set(trials.bags.groups[training]) & set(trials.bags.groups[held_out])


@pytest.mark.slow_after_first
@pytest.mark.parametrize("method", ["falcon+", "famer", "nsk"])
@pytest.mark.parametrize("labels", [[0, 1], [0, 0, 1], [0, 0, 1, 2], [0, 0, 0, 1, 1]])
def test_a_handful_of_bags_can_be_tuned(method, labels):
    job = Job(made_up(len(labels), labels=labels), method, protocol=LeaveOneOut(), tune=True)
    assert len(run(job).chosen) == len(labels)


def test_tuning_is_counted_as_work_and_can_be_stopped():
    job = Job(made_up(), "original", protocol=KFold(3), tune=True)
    work = run(job).work
    assert work.distance_calculations > work.all_pairs

    class Impatient(Monitor):
        def report(self, stage, fraction=None):
            super().report(stage, fraction)
            if fraction:
                self.cancel()

    with pytest.raises(Cancelled):
        run(job, Impatient())
    with pytest.raises(Cancelled):
        search(job, monitor=Impatient())


def test_notes_from_folds_and_inner_folds_become_warnings_once(monkeypatch):
    learn = STK._learn

    def noted(self, training):
        training.workers.monitor.note(["Outer." if len(training.bags) == 18 else "Inner."])
        return learn(self, training)

    monkeypatch.setattr(STK, "_learn", noted)
    job = Job(made_up(), "stk", protocol=KFold(2))
    assert run(job).warnings == ("Outer.",)
    assert run(replace(job, tune=True)).warnings == ("Inner.", "Outer.")
