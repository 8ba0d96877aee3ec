"""Runs on several labels: their folds, scores and thresholds, and that nothing leaks."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

from engine.data.label_sets import label_values
from engine.methods.registry import METHODS
from engine.targets.label_sets.folds import balanced_folds
from engine.targets.target import TargetKind
from milgui import (
    BagSet,
    DataError,
    GivenSplits,
    HoldOut,
    Job,
    KFold,
    LeaveOneOut,
    NewBags,
    SettingsError,
    compare,
    instance_scores,
    label_sets,
    race,
    run,
    search,
    standings,
    study,
)
from tests.engine.made_up import quick
from .made_up import NAMES, bags_of, table

pytestmark = pytest.mark.filterwarnings("ignore::milgui.ScoreWarning")
VALUES = table()
DATA = bags_of(VALUES)
ABLE = ["falcon+", *(n for n, m in METHODS.items() if TargetKind.LABEL_SETS in m.targets)]
ABLE = list(dict.fromkeys(ABLE))


def relabelled(data, values):
    return replace(data, labels=label_sets(values, data.labels[0].names))


def test_folds_balance_every_label_and_keep_groups_whole():
    values = np.nan_to_num(table(200, (0.5, 0.2, 0.05, 0.03, 0.95)), nan=-1).astype(int)
    splits = balanced_folds(values, None, 5, 3, 0)
    assert len({each.tobytes() for each in splits.folds}) == 3
    for folds in splits.folds:
        assert np.ptp(np.bincount(folds)) <= 4
        for column in values.T:
            rarer = column == int((column == 1).sum() < (column == 0).sum())
            assert np.ptp(np.bincount(folds, rarer)) <= 1 + rarer.sum() // 20
    groups = np.arange(200) // 50
    splits = balanced_folds(values, groups, 4, 3, 0)
    assert splits.repeats == 1
    assert len(set(zip(groups, splits.folds[0], strict=True))) == len(set(splits.folds[0])) == 4


def test_scores_are_those_of_each_label_where_it_is_known():
    result = run(Job(bags_of(VALUES, 2), "pooled", protocol=KFold(3)))
    answers, folds, scores = result.answers, result.folds[0], result.scores
    assert (result.task.name, list(scores.labels)) == ("multilabel", NAMES)
    for label, (name, own) in enumerate(scores.labels.items()):
        known = ~np.isnan(VALUES[:, label])
        truth, values = VALUES[:, label], answers.scores[:, label]
        parts = [known & (folds == fold) for fold in range(3)]
        aucs = [roc_auc_score(truth[part], values[part]) for part in parts]
        pairs = [truth[part].sum() * (1 - truth[part]).sum() for part in parts]
        assert own.auc == pytest.approx(np.average(aucs, weights=pairs))
        balanced = balanced_accuracy_score(truth[known], answers.codes[known, label])
        assert own.balanced_accuracy == pytest.approx(balanced)
        low, high = result.label_intervals[name]["auc"]
        assert low < own.auc <= high
    assert scores.auc == pytest.approx(np.mean([each.auc for each in scores.labels.values()]))
    assert result.intervals["auc"][0] < scores.auc < result.intervals["auc"][1]
    assert np.array_equal(label_values(answers.predictions, NAMES), answers.codes)


@pytest.mark.slow_after_first
@pytest.mark.parametrize("method", ABLE)
def test_each_method_finds_each_label_and_its_instances(method):
    settings = {} if "rounds" in quick(method) or method == "attention" else quick(method)
    if METHODS[method].fastest_twin:
        settings = {"distance": "max"}
    result = run(Job(bags_of(VALUES, 8), method, settings, KFold(3)))
    assert result.scores.auc > 0.7
    for label, name in enumerate(NAMES[:2]):
        tops = np.array([each.argmax() for each in instance_scores(result, label=name)])
        assert np.mean(tops[VALUES[:, label] == 1] == label) > 0.6


@pytest.mark.slow_after_first
@pytest.mark.parametrize("choices", [{}, {"calibrate": True, "threshold": "balanced"}])
@pytest.mark.parametrize("method", ABLE)
def test_changing_held_out_labels_changes_no_prediction(method, choices):
    folds = np.arange(len(DATA)) % 3
    changed = VALUES.copy()
    changed[folds == 0] = table(16, (0.1, 0.9, 0.6), 0.4, seed=1)
    results = [
        run(Job(data, method, quick(method), GivenSplits(folds), **choices))
        for data in (DATA, relabelled(DATA, changed))
    ]
    for name in ("codes", "probabilities", "scores"):
        ours, theirs = (getattr(each.answers, name) for each in results)
        assert np.array_equal(ours[folds == 0], theirs[folds == 0])
    assert not np.array_equal(ours, theirs)


@pytest.mark.slow_after_first
@pytest.mark.parametrize("method", ["falcon+", "famer", "pooled"])
def test_held_out_labels_change_no_tuned_prediction(method):
    parts = np.array(["train", "train", "val", "test"] * 12)
    changed = np.where((parts == "test")[:, None], 1 - VALUES, VALUES)
    tune = {"references": (1, 5)} if method == "falcon+" else {"cost": (0.01, 10.0)}
    for given in (parts, np.where(parts == "val", "train", parts)):
        ours, theirs = (
            run(Job(data, method, quick(method), GivenSplits(given), tune=tune, calibrate=True))
            for data in (DATA, relabelled(DATA, changed))
        )
        assert ours.chosen == theirs.chosen != ({},)
        assert np.array_equal(ours.answers.probabilities, theirs.answers.probabilities)


@pytest.mark.slow
@pytest.mark.parametrize("protocol", [KFold(), LeaveOneOut()])
@pytest.mark.parametrize(
    ("method", "settings"), [("pooled", {"cost": 0.01, "balanced": False}), ("falcon+", {})]
)
def test_without_signal_the_auc_is_a_half(method, settings, protocol):
    sets = [
        bags_of(table(50, (0.5, 0.2, *[0.1] * 6), 0.2, seed), 0, seed) for seed in range(100, 116)
    ]
    results = [run(Job(each, method, settings, protocol)) for each in sets]
    assert np.mean([each.scores.auc for each in results]) == pytest.approx(0.5, abs=0.03)
    assert sum("no better than chance" in " ".join(each.warnings) for each in results) >= 13


@pytest.mark.slow
def test_the_intervals_of_rare_labels_cover_chance():
    sets = [
        bags_of(table(60, (0.5, *[0.04] * 4, *[0.1] * 3), 0, seed), 0, seed) for seed in range(15)
    ]
    results = [run(Job(each, "pooled")) for each in sets]
    own = [each["auc"] for result in results for each in result.label_intervals.values()]
    assert np.mean([low <= 0.5 <= high for low, high in own]) > 0.92
    assert sum(low <= 0.5 <= high for low, high in (e.intervals["auc"] for e in results)) >= 13


def test_leaving_one_out_withholds_one_label_of_the_other_side():
    result = run(Job(DATA[:16], "pooled", protocol=LeaveOneOut()))
    target, splits = result.target, result.splits
    wanted = [(target.values == side).sum(axis=0) - 1 for side in (0, 1)]
    for name in splits.fold_names():
        seen = target.seen_by(splits, *name).values[splits.sides(*name)[0]]
        assert np.array_equal([(seen == side).sum(axis=0) for side in (0, 1)], wanted)


@pytest.mark.slow_after_first
@pytest.mark.parametrize("method", ["pooled", *ABLE])
def test_a_rare_label_is_named_and_spoils_no_other(method):
    rare = np.zeros((len(VALUES), 4))
    rare[0, 0], rare[:, 2], rare[:, 3] = 1, 1, np.nan
    data = bags_of(np.column_stack([VALUES, rare]))
    result = run(Job(data, method, quick(method), KFold(3), calibrate=True, threshold="balanced"))
    facts = [each.partition(", so")[0] for each in result.warnings if "gets no scores" in each]
    assert facts == [
        "Only one bag has the label 'bird 0'",
        "No bag has the label 'bird 1'",
        "No bag is known to lack the label 'bird 2'",
        "No bag has the label 'bird 3'",
    ]
    assert list(result.scores.labels) == NAMES
    assert result.scores.auc == pytest.approx(
        np.mean([each.auc for each in result.scores.labels.values()])
    )
    assert np.isfinite(result.answers.scores).all()


def test_labels_that_never_differ_and_unable_methods_are_refused():
    with pytest.raises(DataError, match="none can be learned"):
        Job(bags_of(np.array([[1, np.nan], [np.nan, 0]] * 6)))
    with pytest.raises(SettingsError, match="not several labels"):
        Job(DATA, "dd")
    with pytest.raises(SettingsError, match="'lark' is not among"):
        Job(DATA, positive_label="lark")


def test_each_label_has_its_own_calibration_and_threshold():
    data = bags_of(values := table(150), 3)
    job = Job(data, "pooled", protocol=KFold(3), calibrate=True, threshold="sensitivity=0.9")
    result = run(job)
    assert np.shape(result.thresholds) == (3, 3)
    answers, thresholds = result.answers, np.array(result.thresholds)[result.folds[0]]
    assert np.array_equal(answers.codes, answers.probabilities >= thresholds)
    assert answers.probabilities.mean(axis=0) == pytest.approx(np.nanmean(values, 0), abs=0.06)
    assert all(each.sensitivity > 0.8 for each in result.scores.labels.values())
    fixed = run(replace(job, calibrate=False, threshold=0.7)).answers
    assert np.array_equal(fixed.codes, fixed.probabilities >= 0.7)


def test_groups_and_columns_get_their_scores():
    groups, site = np.arange(48) // 2, np.where(np.arange(48) % 4 < 2, "north", "south")
    data = bags_of(VALUES, groups=groups, bag_columns={"site": site})
    result = run(Job(data, "pooled", protocol=KFold(3, 2), by="site", threshold="balanced"))
    assert (result.folds[:, ::2] == result.folds[:, 1::2]).all()
    assert "gives the label 'wren' away: feature 1" in " ".join(result.doubts)
    assert result.by["site"].within["auc"] > 0.9
    assert list(result.by["site"].values["north"].scores.labels) == NAMES
    agreeing = (VALUES[::2, 0] == VALUES[1::2, 0]).sum()
    assert result.group_scores.scores.labels["wren"].confusion.sum() == agreeing


def test_a_site_that_gives_one_label_of_many_away_is_named():
    values, random = table(120, [0.5] * 8, 0), np.random.default_rng(0)
    site = np.where(random.random(120) < 0.9, values[:, 1], 1 - values[:, 1])
    bags = [bag + 3 * own for bag, own in zip(bags_of(values, 0), site, strict=True)]
    columns = {"site": np.where(site, "north", "south")}
    data = BagSet.from_bags(bags, bags_of(values).labels, bag_columns=columns)
    [doubt] = run(Job(data, "pooled", protocol=KFold(3))).doubts
    assert doubt.startswith("The column 'site' alone predicts the label '=robin', with AUC 0.")


def test_new_bags_are_matched_to_the_labels_by_name():
    new = replace(DATA[:20], labels=label_sets(VALUES[:20, [2, 0]], [NAMES[2], NAMES[0]]))
    result = run(Job(DATA[20:], "pooled", protocol=NewBags(new)))
    assert list(result.scores.labels) == [NAMES[0], NAMES[2]]
    assert result.scores.auc > 0.9
    assert run(Job(DATA, protocol=HoldOut(3))).scores.auc is None


@pytest.mark.slow_after_first
@pytest.mark.parametrize("protocol", [KFold(3, 2), LeaveOneOut(), HoldOut(1)])
def test_the_variants_of_citation_knn_agree(protocol):
    assert race(Job(DATA, protocol=protocol)).identical


@pytest.mark.slow_after_first
@pytest.mark.parametrize("protocol", [KFold(3, 2), LeaveOneOut()])
@pytest.mark.parametrize(
    ("method", "axes"), [("falcon+", {"references": (1, 4)}), ("famer", {"cost": (0.1, 10.0)})]
)
def test_a_search_scores_as_a_run_does(method, axes, protocol):
    grid = search(Job(bags_of(VALUES, 3), method, quick(method), protocol), axes)
    assert grid.accuracy[1] == pytest.approx(run(grid.job_at((1,))).scores.auc)


def test_runs_are_compared_by_their_mean_auc():
    good, poor = (run(Job(DATA, each, protocol=KFold(3))) for each in ("pooled", "falcon+"))
    found = compare(good, poor)
    assert found.difference == pytest.approx(good.scores.auc - poor.scores.auc)
    assert found.p_value < 0.05
    assert compare(good, good).p_value == 1


def test_a_study_ranks_by_the_mean_auc(tmp_path):
    for _ in ("run", "read back"):
        found = study({"birds": DATA}, ["pooled", "falcon+", "dd"], KFold(3), folder=tmp_path)
        assert found.cells["birds", "dd"].result is None
        assert found.cells["birds", "pooled"].result.scores.auc > 0.9
    ranks = standings(found).ranks
    assert standings(found).score == "auc"
    assert ranks["pooled"] < ranks["falcon+"]
