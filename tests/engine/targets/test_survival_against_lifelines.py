"""On bags of one instance, survival is what lifelines says. Rossi's data has many tied weeks."""

import lifelines.datasets
import lifelines.statistics
import numpy as np
import pytest

import milgui
from engine.methods.shared.vectors import classifier
from milgui import BagSet, GivenSplits, Job, outcomes, run

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:lifelines")
PLAIN_COX = {"kernel": "linear", "scaling": "zscore", "cost": 1e6}


@pytest.fixture(scope="module")
def rossi():
    return lifelines.datasets.load_rossi()


def as_bags(rows, labels=None):
    return BagSet.from_arrays(np.asarray(rows, float), np.arange(len(rows) + 1), labels)


@pytest.fixture(scope="module")
def bags(rossi):
    return as_bags(rossi.drop(columns=["week", "arrest"]), outcomes(rossi.week, rossi.arrest))


@pytest.mark.parametrize("most_kernel_bags", [3000, 10])
def test_the_coefficients(rossi, bags, most_kernel_bags, monkeypatch):
    monkeypatch.setattr(classifier, "MOST_KERNEL_BAGS", most_kernel_bags)
    theirs = lifelines.CoxPHFitter().fit(rossi, "week", "arrest").params_.to_numpy()
    model = milgui.train(Job(bags, "pooled", PLAIN_COX))
    probes = np.vstack([np.zeros(7), np.eye(7)]) + bags.matrix.mean(axis=0)
    risks = model.classify(as_bags(probes)).answers.predictions
    assert risks[1:] - risks[0] == pytest.approx(theirs, abs=5e-4)
    assert np.median(model.classify(bags).answers.predictions) == pytest.approx(0, abs=1e-4)


def test_c_the_curves_and_the_log_rank_test(rossi, bags):
    is_test = np.arange(len(rossi)) % 2 == 1
    result = run(Job(bags, "pooled", PLAIN_COX, GivenSplits([np.where(is_test, "test", "train")])))
    test, risks, scores = rossi[is_test], result.answers.predictions, result.scores
    assert len(np.unique(risks)) < len(risks)
    assert scores.c_index == pytest.approx(
        lifelines.utils.concordance_index(test.week, -risks, test.arrest), abs=1e-12
    )
    low, high = test[risks <= 0], test[risks > 0]
    for group, rows in zip(scores.risk_groups, (low, high), strict=True):
        theirs = lifelines.KaplanMeierFitter().fit(rows.week, rows.arrest)
        assert group.survival == pytest.approx(theirs.predict(group.curve_times).to_numpy())
        at_risk = theirs.event_table.at_risk
        assert group.at_risk(at_risk.index.to_numpy()).tolist() == at_risk.tolist()
        assert (group.median or np.inf) == theirs.median_survival_time_
    theirs = lifelines.statistics.logrank_test(low.week, high.week, low.arrest, high.arrest)
    assert scores.log_rank == pytest.approx((theirs.test_statistic, theirs.p_value, 1))
