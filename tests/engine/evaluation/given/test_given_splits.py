from dataclasses import replace

import numpy as np
import pytest

from engine.evaluation.decisions.rule import Rule
from engine.evaluation.given.columns import parts_in
from engine.exports.results import fold_rows
from engine.inspection.inspector import Inspector
from engine.targets.classes.task import Classification
from milgui import (
    GivenSplits,
    Job,
    KFold,
    Monitor,
    NewBags,
    SettingsError,
    compare,
    export_predictions,
    run,
    search,
    train,
)
from tests.engine.made_up import assert_same_answers, made_up

DATA = made_up(60)
PARTS = np.array(["train", "train", "val", "test", "train", None] * 10, object)[
    np.random.default_rng(0).permutation(60)
]
OVERLAPPING = [np.roll(PARTS, shift) for shift in range(3)]


def alone(parts, method, **options):
    """One fold as a plain run."""
    protocol = NewBags(DATA[parts == "test"])
    return run(Job(DATA[parts == "train"], method, protocol=protocol, **options))


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("split", [" Train", "VALID", "test set", None, float("nan")], ["12300"]),
        ("fold", [10, 2.0, "2", -1, None], ["13310", "31110"]),
        ("fold", ["fold_0", "fold_1", "test", "train"], ["2131", "1231"]),
        ("is_test", [True, False, None], ["310"]),
        ("train", [1, 0], ["13"]),
        ("site", ["Oslo", "Lima"], ["13", "31"]),
    ],
)
def test_what_a_column_says(name, values, expected):
    parts = parts_in(np.array(values, object), name)
    assert ["".join(map(str, fold)) for fold in parts] == expected


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (["train", "trian", "test"] * 20, "'trian', which is neither"),
        (["train"] * 60, "no test bag"),
        (["test"] * 60, "no training bag"),
        (np.array(["train", "test"]), "each of the 60 bags"),
        ("nowhere", "neither a file nor a column"),
    ],
)
def test_a_doubtful_split_is_refused(source, message):
    with pytest.raises(SettingsError, match=message):
        Job(DATA, protocol=GivenSplits(source))


@pytest.mark.parametrize("method", ["falcon+", "heap", "famer"])
def test_the_model_learns_from_the_training_bags_alone(method):
    result = run(Job(DATA, method, protocol=GivenSplits(PARTS)))
    assert result.bags.tolist() == np.flatnonzero(PARTS == "test").tolist()
    assert_same_answers(result, alone(PARTS, method))
    assert "left out: 10" in result.warnings[0]
    assert result.work.progress == 1


def test_numbered_folds_are_a_cross_validation():
    usual = run(Job(DATA, "famer", protocol=KFold(3, 2)))
    given = run(Job(DATA, "famer", protocol=GivenSplits(list(usual.folds))))
    assert_same_answers(given, usual)
    assert given.scores.spread.auc == usual.scores.spread.auc
    assert "t-test" in compare(given, usual).test


def test_folds_that_share_test_bags_are_scored_one_by_one(tmp_path):
    result = run(Job(DATA, "famer", protocol=GivenSplits(OVERLAPPING)))
    folds = [alone(parts, "famer", seed=seed) for seed, parts in enumerate(OVERLAPPING)]
    for name in ("accuracy", "auc", "brier", "sensitivity"):
        values = [getattr(fold.scores, name) for fold in folds]
        assert getattr(result.scores, name) == pytest.approx(np.mean(values))
    assert result.scores.spread.auc == pytest.approx(np.std([f.scores.auc for f in folds], ddof=1))
    first = {}
    for fold in folds[::-1]:
        first |= dict(zip(fold.ids, fold.answers.scores[:, 1], strict=True))
    assert len(first) < 30
    assert dict(zip(result.ids, result.answers.scores[:, 1], strict=True)) == first
    export_predictions(result, tmp_path / "p.csv")
    assert len((tmp_path / "p.csv").read_bytes().splitlines()) == 1 + 30
    assert sum(fold is not None for row in list(fold_rows(result))[1:] for fold in row[2:]) == 30


def test_calibration_and_threshold_come_from_the_validation_bags():
    options = {"calibrate": True, "threshold": "sensitivity=0.8"}
    job = Job(DATA, "stk", protocol=GivenSplits(PARTS), **options)
    plain, result = train(Job(DATA[PARTS == "train"], "stk", {}, KFold(2))), run(job)
    plan = NewBags(DATA[:1]).plan(DATA[PARTS == "val"], Classification(), 0, Monitor())
    answers = plain.estimator.classify(DATA[PARTS == "val"])
    rule = Rule.learned(answers, plan.target[np.arange(10)], True, job.wanted_threshold, Monitor())
    expected = rule.applied(plain.estimator.classify(DATA[PARTS == "test"]), 1)
    assert result.answers.probabilities == pytest.approx(expected.probabilities)
    assert result.threshold == pytest.approx(rule.threshold)
    assert result.work.progress == 1


def test_validation_bags_of_one_class_give_way_to_inner_folds():
    parts = np.where((PARTS == "val") & (DATA.labels == "no"), None, PARTS)
    result = run(Job(DATA, "stk", protocol=GivenSplits(parts), calibrate=True, tune=True))
    assert_same_answers(result, alone(parts, "stk", calibrate=True, tune=True))
    assert any("lack a class" in each for each in result.warnings)


@pytest.mark.slow_after_first
@pytest.mark.parametrize("method", ["falcon+", "stk"])
def test_tuning_and_searching_go_by_the_validation_bags(method):
    job = Job(DATA, method, protocol=GivenSplits(PARTS), tune=True)
    grid, merits = search(job), {}
    for index in list(np.ndindex(grid.accuracy.shape))[:: 1 if method == "stk" else 23]:
        settings = grid.settings_at(index)
        on_val = Job(DATA[PARTS == "train"], method, settings, NewBags(DATA[PARTS == "val"]))
        scores = run(on_val).scores
        assert grid.accuracy[index] == scores.accuracy
        merits[index] = scores.balanced_accuracy + scores.auc
    scores = run(replace(on_val, settings=run(job).chosen[0])).scores
    assert scores.balanced_accuracy + scores.auc >= max(merits.values()) - 1e-9


@pytest.mark.slow_after_first
@pytest.mark.parametrize("method", ["falcon+", "famer", "stk"])
@pytest.mark.parametrize("validating", ["val", "train"])
def test_the_test_bags_labels_change_no_prediction(method, validating):
    parts = np.where(PARTS == "val", validating, PARTS)
    settings = {"n_hashes": 8} if method == "famer" else {}
    options = {"tune": True, "calibrate": True, "threshold": "sensitivity=0.9"}

    def with_labels(labels):
        data = made_up(60, labels=np.where(parts == "test", labels, DATA.labels))
        return run(Job(data, method, settings, GivenSplits(parts), **options))

    honest = with_labels(DATA.labels)
    for labels in (np.roll(DATA.labels, 1), "a new class", None):
        changed = with_labels(labels)
        assert_same_answers(changed, honest)
        assert (changed.chosen, changed.thresholds) == (honest.chosen, honest.thresholds)
        assert not np.array_equal(changed.truth, honest.truth)


@pytest.mark.slow
@pytest.mark.parametrize("method", ["falcon+", "famer"])
@pytest.mark.parametrize("sources", [[PARTS], OVERLAPPING], ids=["one", "overlapping"])
def test_inspection_rebuilds_the_fold_that_answered(method, sources):
    settings = {"n_hashes": 8} if method == "famer" else {"scaling": "zscore"}
    result = run(Job(DATA, method, settings, GivenSplits(sources), tune=True))
    inspector = Inspector(result)
    for row, bag in enumerate(result.bags.tolist()):
        parts = next(each for each in sources if each[bag] == "test")
        fold = inspector.folds.of(bag)
        assert fold.numbers[fold.training].tolist() == np.flatnonzero(parts == "train").tolist()
        if method == "famer":
            value = inspector.decision(bag, Monitor()).value
            assert value == pytest.approx(result.answers.scores[row, 1], abs=1e-5)
        else:
            tally = inspector.neighbourhood(bag, Monitor()).vote_of_run().tally
            assert tally.tolist() == result.answers.votes[row].tolist()
