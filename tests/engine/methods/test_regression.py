"""What every method that takes numbers promises."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.base import clone, is_regressor
from sklearn.model_selection import KFold as TheirFolds
from sklearn.model_selection import cross_val_predict
from sklearn.svm import SVR

import milgui
from engine.inspection.inspector import Inspector
from milgui import BagRegressor, BagSet, Job, KFold, LeaveOneOut, Monitor, NewBags, run
from tests.engine.made_up import quick
from tests.engine.measured import measured, relabelled

VARIANTS = ["original", "heap", "falcon", "falcon+"]
OTHERS = ["auto", "pooled", "mind", "miles", "mifv", "attention", "nsk", "stk", "migraph", "famer"]


@pytest.fixture(params=[*OTHERS, "falcon+"])
def method(request):
    return request.param


@pytest.mark.slow_after_first
def test_it_learns_and_follows_the_labels_unit(method):
    data = measured()
    result = run(Job(data, method, {}, KFold(3)))
    assert result.scores.r2 > 0.4
    other_unit = run(Job(relabelled(data, 1024 * data.labels), method, {}, KFold(3)))
    assert other_unit.answers.predictions == pytest.approx(1024 * result.answers.predictions)


@pytest.mark.slow_after_first
def test_a_held_out_label_changes_nothing(method):
    data = measured(30)
    result = run(Job(data, method, quick(method), KFold(3)))
    first = result.folds[0] == 0
    changed = relabelled(data, np.where(first, -5 * data.labels, data.labels))
    again = run(Job(changed, method, quick(method), KFold(3)))
    assert np.array_equal(again.answers.predictions[first], result.answers.predictions[first])


@pytest.mark.slow_after_first
def test_a_saved_model_predicts_as_a_run_does(method, tmp_path):
    data, new = measured(30), measured(8, seed=1)
    expected = run(Job(data, method, quick(method), NewBags(new))).answers.predictions
    milgui.save_model(milgui.train(Job(data, method, quick(method))), tmp_path / "m.milmodel")
    result = milgui.load_model(tmp_path / "m.milmodel").classify(new)
    assert result.answers.predictions == pytest.approx(expected, rel=1e-9)


@pytest.mark.slow_after_first
def test_a_decision_is_the_prediction(method):
    result = run(Job(measured(30), method, quick(method), KFold(2)))
    decision = Inspector(result).decision(3, Monitor())
    assert decision.value == pytest.approx(result.answers.predictions[3], rel=1e-6)
    assert [len(each) for each in milgui.instance_scores(result)] == result.queried.sizes.tolist()


@pytest.mark.slow
def test_it_tunes_and_takes_sparse_bags(method):
    data = measured(24)
    sparse = BagSet.from_arrays(csr_array(data.matrix), data.offsets, data.labels)
    result = run(Job(sparse, method, {}, NewBags(sparse[:3]), tune=method != "attention"))
    assert np.isfinite(result.answers.predictions).all()


@pytest.mark.slow_after_first
def test_a_fold_with_a_single_label_predicts_it(method):
    data = relabelled(measured(6), [2.5] * 5 + [9.0])
    result = run(Job(data, method, {}, LeaveOneOut(), task="regression"))
    assert result.answers.predictions[5] == pytest.approx(2.5)


@pytest.mark.parametrize("protocol", [LeaveOneOut(), KFold(4), milgui.HoldOut(2)], ids=str)
def test_the_variants_give_the_voters_mean_identically(protocol):
    data, settings = measured(30), {"references": 3, "citers": 2, "scaling": "none"}
    race = milgui.race(Job(data, "original", settings, protocol))
    assert [each.job.method for each in race.results] == VARIANTS
    assert race.identical
    if protocol == LeaveOneOut():
        gaps = np.array(
            [[np.linalg.norm(a[:, None] - b, axis=2).min() for b in data] for a in data]
        )
        np.fill_diagonal(gaps, np.inf)
        ranks = gaps.argsort(axis=1).argsort(axis=1)
        votes = (ranks < 3).astype(int) + (ranks.T < 2)
        expected = votes @ data.labels / votes.sum(axis=1)
        assert race.results[0].answers.predictions == pytest.approx(expected)


def test_pooled_is_scikit_learns_svr():
    data, new = measured(30), measured(8, seed=1)
    ours, theirs = ([np.r_[b.min(0), b.max(0), b.mean(0)] for b in each] for each in (data, new))
    mean, deviation = np.mean(ours, axis=0), np.std(ours, axis=0)
    targets = (data.labels - data.labels.mean()) / data.labels.std()
    model = BagRegressor("pooled", {"kernel": "linear", "cost": 1.0, "scaling": "zscore"}).fit(data)
    svr = SVR(kernel="linear", epsilon=0, C=1 / len(mean)).fit((ours - mean) / deviation, targets)
    expected = svr.predict((theirs - mean) / deviation) * data.labels.std() + data.labels.mean()
    assert model.predict(new) == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize("method", ["misvm-bag", "misvm-instance", "weka"])
def test_the_others_refuse_with_advice(method):
    with pytest.raises(milgui.SettingsError, match=r"not numbers.*auto"):
        Job(measured(), method)


def test_the_regressor_is_scikit_learns_kind():
    data, regressor = measured(), BagRegressor("pooled")
    assert is_regressor(regressor)
    predicted = cross_val_predict(clone(regressor), list(data), data.labels, cv=TheirFolds(3))
    assert np.corrcoef(predicted, data.labels)[0, 1] > 0.8
    fitted = pickle.loads(pickle.dumps(regressor.fit(list(data), data.labels)))
    assert fitted.score(list(data), data.labels) > 0.9


def test_a_job_can_change_its_task():
    job = Job(measured(30))
    assert (
        replace(job, task="classification", protocol=LeaveOneOut()).prediction_task.name
        == "classification"
    )
