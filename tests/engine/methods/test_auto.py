from dataclasses import replace

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from engine.evaluation.score_warnings import TRY_AUTO
from engine.methods.auto import members
from engine.methods.auto.members import MEMBERS
from engine.methods.contract.live import BLEND
from engine.methods.shared import svm
from milgui import AutoMIL, BagSet, HoldOut, Job, KFold, Monitor, NewBags, run
from milgui.generated_slides import generated_slides
from tests.engine.methods.shared import twins


def small(seed=0, n_bags=30, classes=2):
    return BagSet.from_bags(*twins.random_bags(seed, n_bags, classes=classes, largest=8))


@pytest.mark.parametrize("classes", [2, 3])
def test_it_is_a_weighted_sum_of_its_members_fitted_one_by_one(classes):
    data, new = small(classes=classes), small(1, 6, classes)
    auto = AutoMIL().fit(data)
    expected = sum(
        part.factor
        * (clone(MEMBERS[part.key].estimator).fit(data).decision_function(new) - part.centre)
        for part in auto._model.parts
    )
    np.testing.assert_allclose(auto.decision_function(new), expected, atol=1e-6)
    assert sum(each.weight for each in auto.blend_) == pytest.approx(1)


def test_an_inner_auc_is_that_of_plain_cross_validation():
    data = small(2, 60)
    data = replace(data, labels=np.where(np.arange(60) % 5, data.labels, 1 - data.labels))
    member, folds = MEMBERS["pooled-unscaled"], StratifiedKFold(5, shuffle=True, random_state=0)
    values = cross_val_predict(
        member.estimator, data, data.labels, cv=folds, method="decision_function"
    )
    [auc] = [each.auc for each in AutoMIL().fit(data).blend_ if each.title == member.title]
    assert auc == pytest.approx(roc_auc_score(data.labels, values), abs=0.01)


@pytest.mark.slow_after_first
@pytest.mark.parametrize("protocol", ["hold-out", "new bags"])
def test_inner_folds_keep_groups_whole(protocol):
    """Each patient's bags are alike and have a random label, which only a leak can predict."""
    random = np.random.default_rng(0)
    patients = np.repeat(np.arange(30), 3)
    bags = random.normal(size=(30, 4, 6))[patients] + 0.3 * random.normal(size=(90, 4, 6))
    data = BagSet.from_bags(list(bags), patients % 2, groups=patients)
    protocol = HoldOut() if protocol == "hold-out" else NewBags(data[:1])
    honest, leaking = (
        np.median([each.auc for each in run(Job(bags, "auto", {}, protocol)).blend])
        for bags in (data, replace(data, groups=None))
    )
    assert honest < 0.7 < 0.9 < leaking


@pytest.mark.parametrize("positive", ["tumour", "normal"])
def test_it_finds_rare_witnesses_whichever_class_is_positive(positive):
    data = generated_slides(70, seed=4)
    auto, new = AutoMIL(positive_label=positive).fit(data[:50]), data[50:]
    assert roc_auc_score(new.labels, auto.decision_function(new)) > 0.95
    scores = np.concatenate(auto.instance_scores(new, "tumour"))
    assert roc_auc_score(new.instance_labels, scores) > 0.95
    assert "Soft maximum" in auto.blend_.sentence


def test_members_are_posted_as_they_arrive():
    sizes = []

    class Listening(Monitor):
        def post(self, name, value):
            sizes.extend([len(value)] * (name == BLEND))
            super().post(name, value)

    result = run(Job(small(), "auto", {}, HoldOut()), Listening())
    assert sizes == list(range(1, len(result.blend) + 1))


def test_large_data_gets_only_the_members_that_fit(monkeypatch):
    monkeypatch.setattr(members, "MOST_CLIPPED_VALUES", 100)
    titles = [each.title for each in AutoMIL().fit(small()).blend_]
    assert len(titles) == 10
    assert not any("clipped" in each for each in titles)


@pytest.mark.slow
def test_a_run_that_finds_nothing_says_so_and_offers_auto():
    data = small(0, 40)
    noise = replace(data, labels=np.arange(40) // 2 % 2)
    [weak], [weak_auto] = (run(Job(noise, name, {}, KFold(4))).warnings for name in ("nsk", "auto"))
    assert weak == f"{weak_auto} {TRY_AUTO}"
    assert "no better than chance" in weak
    assert weak not in run(Job(data, "nsk", {}, KFold(4))).warnings


@pytest.mark.parametrize("method", ["stk", "misvm-bag", "auto"])
def test_an_svm_that_runs_out_of_steps_warns(method, monkeypatch):
    monkeypatch.setattr(svm, "_MOST_STEPS", 2)
    assert svm.UNFINISHED_NOTE in run(Job(small(), method, {}, HoldOut())).warnings
