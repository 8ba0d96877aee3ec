"""What is said of a run's instances taken together, also where they hold no signal."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from engine.inspection.cells import TopCells
from engine.inspection.fragments import FragmentRanking
from engine.inspection.instance_facts import unusual_features
from engine.inspection.key_instances import KeyInstances
from engine.inspection.run_scores import key_instances_by_output
from engine.runtime.monitor import Monitor
from milgui import BagSet, Job, KFold, run, write_report


def keys_with(scores, data):
    task = "regression" if data.labels.dtype == float else None
    result = run(Job(data, "stk", {}, KFold(2), task=task))
    bags, wanted = np.arange(len(data)), np.full(len(data), result.outputs.positive)
    parts = np.split(np.array(scores, float), data.offsets[1:-1])
    return KeyInstances.ranked(data, bags, parts, wanted, result.outputs), result


@pytest.mark.parametrize(("labels", "outcome"), [([1, 1, 0, 0], 2 / 3), ([0.5, 1.5, 4.0, 9.25], 2)])
def test_a_fragment_counts_once_in_a_molecule(labels, outcome):
    fragments = ["*N", "*N", "*C", "*N", "*C", "*O", "*N", "*C", "*C", "*C", "*C", "*C"]
    bags = np.random.default_rng(0).normal(size=(4, 3, 2))
    data = BagSet.from_bags(bags, labels, carried={"fragment": fragments})
    ranking = FragmentRanking.of(*keys_with([3, 1, 0, 2, 0, 9, 1, 0, 0, 0, 0, 0], data))
    header, first, second = ranking.table()
    assert (first[0], *first[2:5]) == ("*N", 3, 2, 2)
    assert (second[0], *second[2:5]) == ("*C", 4, 0, 1)
    assert first[5] == pytest.approx(outcome)
    assert header[5] == ("mean_label" if outcome == 2 else "share_in_class")


def test_the_top_cells_profile_and_shares():
    bags = np.random.default_rng(0).normal(size=(8, 50, 3))
    bags[[0, 1], :2, 2] += 10
    groups = ["a", "a", "b", "b", "c", "c", "d", "d"]
    data = BagSet.from_bags(bags, [1, 1, 0, 0, 1, 1, 0, 0], groups=groups)
    top = TopCells.of(keys_with(data.matrix[:, 2], data)[0])
    assert (top.n_top, top.profile.names[0]) == (4, "feature 3")
    assert top.profile.top[0] == np.median(bags[:2, :2, 2])
    assert list(top.shares.table())[1] == ("a", 1, 4, 100, 4)
    assert top.summary() == "Median share: 0% in 0, 2% in 1."
    assert TopCells.of(keys_with(np.ones(400), data)[0]).n_top == 0


def test_with_three_classes_every_tube_is_scored_for_each():
    bags = np.random.default_rng(0).normal(size=(18, 20, 3))
    for bag in range(18):
        bags[bag, :2, bag % 3] += 12
    result = run(Job(BagSet.from_bags(bags, list("abc") * 6), "stk", {}, KFold(3)))
    for code, keys in enumerate(key_instances_by_output(result, Monitor())):
        top = TopCells.of(keys, 3)
        assert top.profile.features[0] == code
        assert (len(top.shares.donors), set(top.shares.labels[:5])) == (18, {"abc"[code]})
    assert code == 2


def test_without_signal_the_top_cells_favour_no_label():
    shares = []
    for seed in range(10):
        data = BagSet.from_bags(np.random.default_rng(seed).normal(size=(20, 30, 8)), [0, 1] * 10)
        (keys,) = key_instances_by_output(run(Job(data, "stk", {}, KFold(4))), Monitor())
        top = TopCells.of(keys, 10)
        shares.append(top.shares.n_top[np.array(top.shares.labels) == 1].sum() / top.n_top)
    assert np.mean(shares) == pytest.approx(0.5, abs=0.06)


@pytest.mark.parametrize("store", [np.array, csr_array])
def test_unusual_features(store):
    values = np.column_stack([np.full(100, 0.1), np.arange(100.0), np.zeros(100)])
    values[70, 2] = 1
    data = BagSet.from_arrays(store(values), [0, 50, 100], feature_names=["same", "even", "rare"])
    found = unusual_features(data, 70)
    assert [each.name for each in found] == ["rare", "even"]
    assert found[1][1:] == pytest.approx((70, 49.5, 20.5 / np.arange(100).std()))


def test_a_report_quotes_the_top_instances_of_any_data(tmp_path):
    bags = np.random.default_rng(0).normal(size=(12, 4, 3))
    bags[::2, 0, 1] = 20
    notes = [f"<i>row {row}" for row in range(48)]
    data = BagSet.from_bags(bags, [1, 0] * 6, carried={"note": notes}, feature_names=list("abc"))
    write_report(run(Job(data, "stk", {}, KFold(2))), tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert page.count("<td>b = 20 (+2.6)") == page.count("<td>&lt;i&gt;row ") == 5
