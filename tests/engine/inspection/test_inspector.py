from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from sklearn.metrics import roc_auc_score

from engine.data.bags import BagSet
from engine.evaluation.fold_models import FoldModels
from engine.evaluation.job import Job
from engine.evaluation.protocols import HoldOut, KFold, LeaveOneOut, NewBags
from engine.evaluation.running import run
from engine.inspection import inspector as inspector_module
from engine.inspection.inspector import Inspector
from engine.inspection.key_instances import KeyInstances, picture_shape
from engine.inspection.projection import project
from engine.methods.citation.core.hausdorff import distances_from
from engine.methods.citation.estimator import CitationKNN
from engine.methods.citation.explaining.pairs import MOST_CELLS_ACROSS, compare_bags
from engine.methods.famer.estimator import FAMER
from engine.runtime.errors import SettingsError
from engine.runtime.monitor import Monitor
from engine.runtime.threads import Workers
from engine.storage.project import Dataset, Project, SavedRun, load_project, save_project
from engine.targets.classes.target import ClassTarget
from tests.engine.methods.citation import twin

VARIANTS = ["original", "heap", "falcon", "falcon+"]
KINDS = ["ties", "three classes", "unlabelled", "missing", "sparse"]


def toy(kind="ties", n=30, seed=0):
    """Small whole numbers, so that distances tie often."""
    random = np.random.default_rng(seed)
    sizes = random.integers(1, 6, n)
    values = random.integers(0, 4, (sizes.sum(), 4)) * np.array([1.0, 1, 2, 10])
    labels = np.array(["no", "yes", "zebra"], object)[
        np.arange(n) % (2 + (kind == "three classes"))
    ]
    if kind == "unlabelled":
        labels[[0, 4, 9]] = None
    if kind == "missing":
        values[random.random(values.shape) < 0.1] = np.nan
    if kind == "sparse":
        values = csr_array(np.pad(values, ((0, 0), (0, 30))))
    offsets = np.r_[0, np.cumsum(sizes)]
    return BagSet.from_arrays(values, offsets, labels, allow_missing=True)


def protocols(kind):
    return [HoldOut(4), LeaveOneOut(), KFold(3, 2), NewBags(toy(kind, 10, seed=1))]


def assert_voters_add_up(result, repeat=0):
    inspector, answers = Inspector(result, repeat), result.repeats[repeat]
    for row, bag in enumerate(inspector.folds.asked.tolist()):
        near = inspector.neighbourhood(bag, Monitor())
        vote = near.vote_of_run()
        shown = np.bincount(inspector.bag_index.codes[near.bags], vote.weights, len(result.classes))
        assert shown.tolist() == vote.tally.tolist() == answers.votes[row].tolist()
        assert vote.winner == answers.codes[row]


@pytest.mark.slow_after_first
@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("kind", KINDS)
def test_the_voters_add_up_to_the_votes_of_the_run(variant, kind):
    for number, protocol in enumerate(protocols(kind)):
        for distance, scaling in (("min", "none"), ("max", ("zscore", "none")[number == 3])):
            settings = {"distance": distance, "scaling": scaling}
            result = run(Job(toy(kind), variant, settings, protocol, seed=3))
            assert_voters_add_up(result, len(result.repeats) - 1)


def test_tuned_and_grouped_runs_are_explained_by_each_folds_own_settings():
    data = replace(toy(), groups=np.arange(30) // 3)
    result = run(Job(data, "falcon+", protocol=KFold(3, grouped=True), tune=True))
    assert len({tuple(each.items()) for each in result.chosen}) > 1
    assert_voters_add_up(result)
    assert_voters_add_up(run(Job(data, "falcon+", protocol=LeaveOneOut(grouped=True))))


@pytest.mark.parametrize("name", ["musk1", "web2", "mutagenesis1"])
@pytest.mark.parametrize("distance", ["min", "max"])
def test_the_voters_add_up_on_real_data_with_ties_and_near_ties(benchmark_set, name, distance):
    data = benchmark_set(name)[::2]
    assert_voters_add_up(run(Job(data, "falcon+", {"distance": distance}, LeaveOneOut())))


def test_a_saved_run_is_explained_like_a_fresh_one(tmp_path):
    data, new, path = toy("unlabelled"), toy(n=8, seed=1), tmp_path / "saved.milgui"
    runs = [SavedRun(1, run(Job(data, protocol=each))) for each in (KFold(3), NewBags(new))]
    save_project(Project((Dataset(data), Dataset(new)), tuple(runs)), path)
    first, second = load_project(path).runs
    assert_voters_add_up(first.result)
    assert_voters_add_up(second.result)


def test_a_class_that_is_wholly_held_out_does_not_count_in_its_fold():
    data = replace(toy(), labels=np.array(["a"] + ["no", "yes"] * 14 + ["no"]))
    assert_voters_add_up(run(Job(data, "falcon+", protocol=LeaveOneOut())))


@pytest.mark.parametrize("distance", ["min", "max"])
def test_ranks_are_those_of_the_definition(distance):
    data = toy(n=60)
    table = twin.hausdorff_table(list(data), distance)
    inspector = Inspector(run(Job(data, "falcon+", {"distance": distance}, LeaveOneOut())))
    for bag in range(0, 60, 7):
        near = inspector.neighbourhood(bag, Monitor())
        ranks = np.minimum(twin.ranks(table, bag), near.depth)
        listed = np.where(ranks.min(axis=0) < near.depth, table[bag], np.inf)
        assert np.array_equal([near.reference_ranks, near.citer_ranks], ranks[:, near.bags])
        assert np.array_equal(near.squared, listed[near.bags])
        for other, rank in zip(near.bags.tolist(), near.citer_ranks, strict=True):
            assert min(len(inspector.closer_than(bag, other, Monitor())), near.depth) == rank


@pytest.mark.parametrize(("references", "citers"), [(0, 0), (0, 3), (5, 0), (20, 20)])
def test_other_r_and_c_give_what_a_run_with_them_gives(references, citers):
    job = Job(toy("three classes"), "falcon+", protocol=KFold(3))
    inspector = Inspector(run(job))
    answers = run(replace(job, settings={"references": references, "citers": citers})).answers
    for bag in range(30):
        vote = inspector.neighbourhood(bag, Monitor()).vote(references, citers)
        assert (vote.tally.tolist(), vote.winner) == (
            answers.votes[bag].tolist(),
            answers.codes[bag],
        )


def test_r_and_c_may_exceed_the_number_of_bags():
    assert_voters_add_up(run(Job(toy(), "heap", {"references": 500, "citers": 25}, LeaveOneOut())))


@pytest.mark.parametrize("maximal", [False, True])
@pytest.mark.parametrize("sizes", [(1, 1), (3, 7), (1300, 2100), (2100, 2)])
def test_the_marked_pair_has_exactly_the_hausdorff_distance(maximal, sizes):
    random = np.random.default_rng(sizes[0])
    data = BagSet.from_bags([random.normal(size=(size, 3)) for size in sizes])
    pair, table = compare_bags(data, 0, 1, maximal, Monitor()), cdist(data[0], data[1])
    assert pair.squared == distances_from(data, 0, maximal, Workers.of(-1, None))[1]
    farthest = max(table.min(axis=0).max(), table.min(axis=1).max())
    assert table[pair.marked] == (farthest if maximal else table.min())
    assert pair.terms.sum() == pytest.approx(pair.squared)
    assert max(pair.picture.shape) <= MOST_CELLS_ACROSS
    down, across = pair.steps
    for row, column in ((0, 0), np.subtract(pair.picture.shape, 1)):
        cell = table[row * down :, column * across :][:down, :across]
        assert pair.picture[row, column] == pytest.approx(cell.min())


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["missing", "sparse"])
def test_a_pair_is_measured_in_the_folds_own_scaling(kind):
    settings = {"scaling": "zscore", "distance": "max"}
    inspector = Inspector(run(Job(toy(kind), "falcon+", settings, KFold(3))))
    near = inspector.neighbourhood(5, Monitor())
    for other, squared in zip(near.bags[:5].tolist(), near.squared, strict=False):
        assert inspector.pair(5, other, Monitor()).squared == squared


@pytest.mark.parametrize("variant", ["heap", "falcon"])
@pytest.mark.parametrize("distance", ["min", "max"])
def test_stepping_through_ends_in_the_verdict_of_the_run(variant, distance):
    settings = {"distance": distance, "references": 0, "scaling": "minmax"}
    result = run(Job(toy("unlabelled"), variant, settings, KFold(3)))
    inspector = Inspector(result)
    for row, bag in enumerate(result.bags[:6].tolist()):
        votes = np.zeros(2, int)
        for other in inspector.neighbourhood(bag, Monitor()).bags.tolist():
            test, numbers = inspector.citer_test(bag, other, 4, Monitor())
            assert numbers[test.steps[0].bag] == bag
            assert test.cites == (bag in [numbers[each] for each, _ in test.steps[-1].heap])
            votes[inspector.bag_index.codes[other]] += test.cites
        assert votes.tolist() == result.answers.votes[row].tolist()


@pytest.mark.slow_after_first
@pytest.mark.parametrize("kind", KINDS)
def test_famers_terms_add_up_to_the_decision_value_of_the_run(kind):
    for protocol in protocols(kind):
        positive = "no" if kind == "ties" else None
        result = run(Job(toy(kind), "famer", {"n_hashes": 16}, protocol, positive, seed=5))
        inspector = Inspector(result, len(result.repeats) - 1)
        for row, bag in enumerate(inspector.folds.asked[:5].tolist()):
            decision = inspector.decision(bag, Monitor())
            value = result.repeats[-1].scores[row, decision.code]
            assert decision.instances.sum() + decision.remainder == pytest.approx(value, abs=1e-9)
            bags, similarities, terms, intercept, _ = decision.support
            assert terms.sum() + intercept == pytest.approx(value, abs=1e-3)
            assert bag not in bags
            assert (np.diff(similarities) <= 0).all()
            assert 0 <= similarities.min() <= similarities.max() <= 1 + 1e-6


def test_bins_hold_the_instances_that_meet_their_conditions_and_add_up():
    data, settings = toy(), {"n_hashes": 6, "family": "thresholds", "n_bits": 3}
    inspector = Inspector(run(Job(data, "famer", settings, KFold(3))))
    for bag in range(10):
        decision = inspector.decision(bag, Monitor())
        assert sum(each.term for each in decision.bins) == pytest.approx(decision.instances.sum())
        for each in decision.bins:
            met = [(data[bag][:, k] > value + 1e-4) == above for k, above, value in each.conditions]
            assert np.all(met, axis=0).sum() == each.instances


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_a_bins_examples_are_the_training_instances_that_gave_it_its_weight(kind):
    data = toy(kind)
    result = run(Job(data, "famer", {"n_hashes": 5}, KFold(3)))
    inspector = Inspector(result)
    for each in inspector.decision(1, Monitor()).bins:
        found = inspector.examples(1, each.number, 0, Monitor())
        assert 1 not in found.bags
        assert list(map(len, found.positions)) == found.values.tolist()
        counts = {
            name: found.values[data.labels[found.bags] == name].sum() for name in each.training
        }
        assert counts == each.training
        shares = np.add(list(counts.values()), 1) / (found.values.sum() + len(counts))
        assert each.weight == pytest.approx(np.log(len(counts)) + shares @ np.log(shares) + 0.05)


@pytest.mark.parametrize("kind", ["ties", "three classes"])
@pytest.mark.parametrize(
    ("method", "estimator"), [("falcon", CitationKNN(scaling="zscore")), ("famer", FAMER())]
)
def test_key_instances_are_scored_without_their_own_fold(kind, method, estimator):
    data = toy(kind)
    result = run(Job(data, method, {"scaling": "zscore"}, KFold(3)))
    keys = Inspector(result).key_instances(result.bags, Monitor())
    assert (np.diff(keys.scores) <= 0).all()
    by_row = keys.scores[np.argsort(keys.rows)]
    for _, training, held_out in result.splits.each_fold():
        expected = estimator.fit(data[training]).instance_scores(data[held_out])
        for bag, scores in zip(held_out, expected, strict=True):
            assert by_row[data.offsets[bag] : data.offsets[bag + 1]] == pytest.approx(scores)


@pytest.mark.parametrize("names", [[0, 1], ["benign", "tumour"], ["normal", "cancer"]])
def test_key_instances_have_an_auc_and_a_table(names):
    data = BagSet.from_arrays(
        np.zeros((4, 1)),
        [0, 1, 4],
        names,
        ids=["a", "b"],
        instance_ids=["w", "x", "y", "z"],
        instance_labels=[0, 1, 0, 1],
        coordinates=[[0, 1], [2, 3], [4, 5], [6, 7]],
    )
    scores = [np.array([0.0]), np.array([0.9, 0.5, 0.1])]
    classes = ClassTarget.of(names, names[1]).classes
    keys = KeyInstances.ranked(data, np.arange(2), scores, np.full(2, classes.positive), classes)
    assert keys.auc == roc_auc_score([0, 1, 0, 1], [0, 0.9, 0.5, 0.1]) == 0.75
    assert list(keys.table())[:2] == [
        ["rank", "bag", "instance", "position", "score", "score_for", "instance_label", "x", "y"],
        (1, "b", "x", 1, 0.9, names[1], 1, 2, 3),
    ]


def test_pictures_are_recognised_by_their_features_names():
    def shape(*names):
        return picture_shape(BagSet.from_bags([np.zeros((1, len(names)))], feature_names=names))

    assert shape("pixel_1_1", "pixel_1_2", "pixel_2_1", "pixel_2_2") == (2, 2)
    assert shape("pixel_1_1", "pixel_2_1", "pixel_1_2", "pixel_2_2") is None
    assert shape("pixel_0_0", "age") is None


@pytest.mark.slow
def test_a_flipped_label_is_the_first_suspect_and_a_centre_is_a_hub():
    spokes = np.eye(20)
    points = np.vstack([np.zeros(20), spokes, spokes + 100])
    points += np.random.default_rng(0).normal(0, 0.01, points.shape)
    labels = np.r_[1, np.zeros(20, int), np.ones(20, int)]
    result = run(Job(BagSet.from_bags(points[:, None], labels), "falcon+", protocol=LeaveOneOut()))
    suspects = Inspector(result).suspects(Monitor())
    assert suspects.bags[suspects.contradicted[0]] == suspects.bags[suspects.hubs[0]] == 0
    assert (suspects.cited[0], suspects.cited_by_others[0], suspects.favoured[0]) == (20, 20, 0)
    assert np.array_equal(suspects.agreeing, result.answers.votes[np.arange(41), labels])


def test_folds_are_fitted_once_unless_memory_is_short(monkeypatch):
    fits, learn = [], FAMER._learn
    monkeypatch.setattr(FAMER, "_learn", lambda *given: fits.append(1) or learn(*given))
    result = run(Job(toy(), "famer", {"n_hashes": 16}, KFold(3)))
    result = replace(result, fold_models=FoldModels())  # as when it comes from a project
    for budget, refits in ((2**30, False), (1, True)):
        monkeypatch.setattr(inspector_module, "KEPT_BYTES", budget)
        inspector = Inspector(result)
        inspector.work_ahead(Monitor())
        fits.clear()
        for bag in range(30):
            inspector.decision(bag, Monitor())
        assert bool(fits) == refits


def test_a_bag_that_was_not_classified_is_refused_by_name():
    with pytest.raises(SettingsError, match="did not classify bag 7"):
        Inspector(run(Job(toy(), protocol=HoldOut(4)))).neighbourhood(7, Monitor())


@pytest.mark.parametrize("kind", KINDS)
def test_the_map_puts_each_bag_at_the_mean_of_its_instances(kind):
    data = toy(kind, n=60)
    projection = project(data, Monitor())
    means = np.add.reduceat(projection.instances, data.offsets[:-1]) / data.sizes[:, None]
    assert projection.bags == pytest.approx(means)
    variances = projection.bags.var(axis=0)
    assert variances[0] / variances[1] == pytest.approx(np.divide(*projection.explained))


def test_the_map_of_wide_sparse_bags_is_that_of_the_same_bags_stored_densely():
    random = np.random.default_rng(0)
    values = random.random((120, 80)) * (random.random((120, 80)) < 0.1)
    dense, sparse = (
        project(BagSet.from_arrays(each, np.arange(0, 121, 2)), Monitor())
        for each in (values, csr_array(values))
    )
    assert sparse.instances == pytest.approx(dense.instances)


@pytest.mark.parametrize("bags", [[[[1.0]]], [[[1.0, 2]], [[1.0, 2]]], [[[1.0]], [[2.0]], [[5.0]]]])
def test_the_map_of_flat_data_is_flat(bags):
    projection = project(BagSet.from_bags(bags), Monitor())
    assert np.isfinite(projection.bags).all()
    assert np.ptp(projection.bags[:, 1]) == 0
