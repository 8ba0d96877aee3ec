"""Every variant equals the twin, and the known right answers."""

import json
import os

import numpy as np
import pytest
from scipy.sparse import csr_array

from benchmarks.generated import Recipe
from engine.methods.citation.plus import eight_bit_route
from engine.runtime.counters import Counter
from engine.runtime.monitor import Monitor
from milgui import BagSet, CitationKNN, Job, KFold, LeaveOneOut, run
from tests.engine.methods.citation import twin
from tests.engine.methods.citation.awkward import KINDS, awkward_case

SEEDS = range(int(os.environ.get("MILGUI_TEST_SEEDS", 6)))
both_distances = pytest.mark.parametrize("distance", ["min", "max"])


@both_distances
@pytest.mark.parametrize("kind", KINDS)
def test_leave_one_out_and_new_bags_equal_the_twin(every_way, kind, distance):
    for seed in SEEDS:
        bags, labels, references, citers = awkward_case(kind, seed)
        table, everyone = twin.hausdorff_table(bags, distance), np.arange(len(bags))
        knn = CitationKNN(references, citers, distance, every_way, n_jobs=1 + seed % 3)
        knn.set_params(random_state=seed, landmark_density=[0.1, 0.4, 1][seed // 2 % 3])
        answers = knn.leave_one_out(bags, labels)
        twin.assert_matches(answers, table, labels, everyone, everyone, references, citers)

        known = max(2, len(bags) // 2)
        answers = knn.fit(bags[:known], labels[:known]).classify(bags[known:])
        is_new = everyone >= known
        twin.assert_matches(answers, table, labels, is_new, everyone[known:], references, citers)


@pytest.mark.slow_after_first
@both_distances
@pytest.mark.parametrize("kind", ["ties", "clusters"])
def test_folds_that_share_distances_equal_the_twin(every_way, kind, distance):
    for seed in SEEDS:
        bags, labels, references, citers = awkward_case(kind, seed)
        data = BagSet.from_bags(bags, labels)
        folds = min(2 + seed % 3, max(data.class_counts().values()))
        if folds < 2:
            continue
        settings = {"references": references, "citers": citers, "distance": distance}
        result = run(Job(data, every_way, settings, KFold(folds, repeats=2), seed=seed))
        table = twin.hausdorff_table(bags, distance)
        for answers, fold_of in zip(result.repeats, result.splits.folds, strict=True):
            twin.assert_matches(answers, table, labels, fold_of, result.bags, references, citers)


@pytest.mark.slow
@both_distances
def test_sparse_storage_gives_the_dense_answers(variant, distance):
    for seed in SEEDS:
        bags, labels, references, citers = awkward_case("mostly zeros", seed)
        sparse = [csr_array(bag) for bag in bags]
        knn = CitationKNN(references, citers, distance, variant)
        table, everyone = twin.hausdorff_table(bags, distance), np.arange(len(bags))
        answers = knn.leave_one_out(sparse, labels)
        twin.assert_matches(answers, table, labels, everyone, everyone, references, citers)
        expected = knn.fit(bags, labels).votes(bags[:3])
        assert np.array_equal(knn.votes(sparse[:3]), expected)
        assert np.array_equal(knn.fit(sparse, labels).votes(bags[:3]), expected)


def test_many_bags_that_boxes_cannot_tell_apart_get_the_same_votes():
    data, monitor = Recipe(1100, 10, 20).in_memory(), Monitor()
    expected = CitationKNN(distance="max", variant="original").leave_one_out(data)
    knn = CitationKNN(distance="max")
    assert np.array_equal(knn.leave_one_out(data, monitor=monitor).votes, expected.votes)
    # Boxes in both directions would make eight bounds a pair; thorough searches make four.
    assert monitor.snapshot()[Counter.BOX_BOUNDS] < 5 * len(data) ** 2
    expected = CitationKNN(distance="max", variant="original").fit(data[:1030]).votes(data[1030:])
    assert np.array_equal(knn.fit(data[:1030]).votes(data[1030:]), expected)


@pytest.mark.slow
def test_float32_data_is_measured_in_float64():
    bags, labels, _, _ = awkward_case("clusters", 1)
    bags, everyone = [bag.astype(np.float32) for bag in bags], np.arange(len(bags))
    answers = CitationKNN().leave_one_out(bags, labels)
    twin.assert_matches(
        answers, twin.hausdorff_table(bags, "min"), labels, everyone, everyone, 2, 4
    )


@pytest.mark.slow_after_first
@both_distances
def test_large_bags_and_a_deep_tree_change_nothing(every_way, distance, monkeypatch):
    monkeypatch.setattr(eight_bit_route, "TABLE_SIZE", 500)  # several batches
    random = np.random.default_rng(3)
    sizes = [1300, 700, *random.integers(1, 150, 40)]
    bags = [np.round(random.normal(random.normal(size=20), 1, (size, 20))) for size in sizes]
    labels = np.arange(len(bags)) % 3
    ours, plain = (
        CitationKNN(3, 3, distance, every_way),
        CitationKNN(3, 3, distance, "original", n_jobs=1),
    )
    assert np.array_equal(
        ours.leave_one_out(bags, labels).votes, plain.leave_one_out(bags, labels).votes
    )
    for knn in (ours, plain):
        knn.fit(bags[1:25], labels[1:25])
    new = bags[:1] + bags[25:] * 2
    assert np.array_equal(ours.votes(new), plain.votes(new))


@pytest.mark.parametrize("scaling", ["none", "zscore"])
def test_the_order_of_the_bags_changes_nothing(variant, scaling):
    bags, labels, _, _ = awkward_case("offset by 1e6", 2)
    order = np.random.default_rng(0).permutation(len(bags))
    knn = CitationKNN(variant=variant, scaling=scaling)
    shuffled = knn.leave_one_out([bags[index] for index in order], labels[order])
    assert np.array_equal(shuffled.votes, knn.leave_one_out(bags, labels).votes[order])


QUICK_SETS = [
    "musk1",
    "musk2",
    "elephant",
    "fox",
    "tiger",
    "breast_cancer",
    "protein",
    "corel_african",
    "birds",
]


@both_distances
@pytest.mark.parametrize("name", [*QUICK_SETS, "web2", "harddrive"])
def test_real_sets_give_the_expected_votes(real_data, benchmark_set, variant, name, distance):
    if name not in QUICK_SETS and variant in ("original", "heap"):
        pytest.skip("slow; benchmarks.exactness covers it")
    expected = json.loads((real_data / "expected" / "leave_one_out.json").read_text())[name][
        distance
    ]
    result = run(Job(benchmark_set(name), variant, {"distance": distance}, LeaveOneOut()))
    assert result.answers.votes.tolist() == expected["votes"]
    assert np.trace(result.scores.confusion) == expected["correct"]
    if variant == "falcon":
        assert result.work.distance_calculations < result.work.all_pairs


@both_distances
def test_variants_agree_where_rounding_decides(benchmark_set, variant, distance):
    data = benchmark_set("mutagenesis1")
    plain = CitationKNN(distance=distance, variant="original", n_jobs=1).leave_one_out(data)
    assert np.array_equal(
        CitationKNN(2, 4, distance, variant).leave_one_out(data).votes, plain.votes
    )
