import pickle
from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from engine.evaluation.study.entries import Entry
from engine.methods.registry import METHODS
from milgui import (
    BagSet,
    CitationKNN,
    DataError,
    HoldOut,
    Job,
    KFold,
    LeaveOneOut,
    NewBags,
    SettingsError,
    load_sample,
    run,
)
from tests.engine.made_up import auc_within_folds

MUSK1 = load_sample("musk1")


def relabelled(data, labels):
    return BagSet.from_arrays(data.matrix, data.offsets, labels, ids=data.ids)


@pytest.mark.parametrize("scaling", ["none", "zscore"])
@pytest.mark.parametrize("labels", [MUSK1.labels, np.arange(92) // 31])
def test_folds_and_scores_are_scikit_learns(scaling, labels):
    data = relabelled(MUSK1, labels)
    result = run(Job(data, settings={"scaling": scaling}, protocol=KFold(5, repeats=2), seed=7))
    scores = []
    for repeat, answers in enumerate(result.repeats):
        folds = StratifiedKFold(5, shuffle=True, random_state=7 + repeat)
        shares = cross_val_predict(
            CitationKNN(scaling=scaling), data, labels, cv=folds, method="predict_proba"
        )
        assert np.array_equal(answers.probabilities, shares)
        scores.append(
            (
                metrics.accuracy_score(labels, answers.predictions),
                metrics.balanced_accuracy_score(labels, answers.predictions),
                auc_within_folds(result.truth, shares, result.folds[repeat]),
            )
        )
    ours = result.scores
    assert (ours.accuracy, ours.balanced_accuracy, ours.auc) == pytest.approx(
        np.mean(scores, axis=0)
    )
    assert np.array_equal(
        ours.confusion, metrics.confusion_matrix(labels, result.answers.predictions)
    )


@pytest.mark.parametrize("label", [0, 1, 5, None])
def test_a_held_out_label_changes_nothing(label):
    tied = 30  # five votes to five
    data = relabelled(
        MUSK1, [label if bag == tied else each for bag, each in enumerate(MUSK1.labels)]
    )
    result = run(Job(data, protocol=HoldOut(tied)))
    assert (result.answers.votes.tolist(), result.answers.predictions.tolist()) == ([[5, 5]], [0])
    assert (result.scores is None) == (label not in (0, 1))
    assert bool(result.warnings) == (label == 5)


def test_unlabelled_bags_are_left_out_with_a_warning():
    data = relabelled(MUSK1, [None, None, *MUSK1.labels[2:]])
    result = run(Job(data, protocol=LeaveOneOut()))
    assert result.ids.tolist() == MUSK1.ids[2:].tolist()
    assert np.array_equal(result.answers.votes, CitationKNN().leave_one_out(MUSK1[2:]).votes)
    assert result.warnings == ("Bags without a label were left out: 2.",)


def test_new_bags_may_be_unlabelled_or_spell_their_labels_as_text():
    training, new = MUSK1[::2], MUSK1[1::2]
    expected = CitationKNN().fit(training).predict(new)
    unlabelled = run(Job(training, protocol=NewBags(replace(new, labels=None))))
    assert np.array_equal(unlabelled.answers.predictions, expected)
    assert unlabelled.scores is None
    as_text = run(Job(training, protocol=NewBags(relabelled(new, new.labels.astype(str)))))
    assert as_text.scores.accuracy == np.mean(expected == new.labels)


@pytest.mark.parametrize(
    ("details", "setting", "words"),
    [
        ({"method": "svm"}, "method", "falcon"),
        ({"settings": {"gamma": 1}}, "gamma", "no setting"),
        ({"protocol": HoldOut(92)}, "index", "0 to 91"),
        ({"protocol": KFold(1)}, "folds", "at least 2"),
        ({"protocol": KFold(48)}, "folds", "largest has 47"),
        ({"protocol": KFold(5, 0)}, "repeats", "1 to"),
    ],
)
def test_a_bad_job_is_refused_at_once(details, setting, words):
    with pytest.raises(SettingsError, match=words) as raised:
        Job(MUSK1, **details)
    assert raised.value.setting == setting


def test_data_that_cannot_be_learned_from_is_refused_at_once():
    with pytest.raises(DataError, match="no labels"):
        Job(replace(MUSK1, labels=None))
    with pytest.raises(DataError, match="64 features"):
        Job(MUSK1, protocol=NewBags(load_sample("digits")))


def test_jobs_are_frozen_and_picklable():
    job = pickle.loads(pickle.dumps(Job(MUSK1, settings={"citers": 3})))
    assert (job.settings["citers"], job.settings["references"]) == (3, 2)
    with pytest.raises(TypeError, match="frozen"):
        job.settings["citers"] = 1
    assert pickle.loads(pickle.dumps(Entry("falcon"))).declaration is METHODS["falcon"]


def test_a_balanced_threshold_is_not_faulted_for_its_accuracy():
    labels = np.arange(120) % 8 == 1
    values = np.random.default_rng(0).normal(size=(120, 1)) + 1.5 * labels[:, None]
    rare = BagSet.from_arrays(values, np.arange(121), labels)
    linear = {"kernel": "linear", "normalize": False}
    chosen = run(Job(rare, "nsk", linear, protocol=KFold(5), threshold="balanced"))
    assert chosen.scores.accuracy <= chosen.scores.baseline
    assert chosen.warnings == ()
    fixed = run(replace(chosen.job, threshold=chosen.threshold))
    assert "no better than always naming" in fixed.warnings[0]
