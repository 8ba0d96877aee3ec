"""FALCON+ on embeddings, on disk and among duplicates, and the cosine metric."""

import tracemalloc

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

from engine.methods.citation.cosine import at_unit_length
from engine.methods.citation.plus import (
    budget,
    duplicates,
    findings,
    graph,
    index,
    route_choice,
    rows,
    sparse_route,
)
from engine.methods.compute.eight_bit import products
from milgui import BagSet, CitationKNN, Counter, Job, KFold, LeaveOneOut, Monitor, NewBags, run
from tests.engine.methods.citation import twin
from tests.engine.methods.citation.awkward import KINDS, awkward_case
from tests.engine.streamed import loaded_both_ways, shrink_pieces, write_folder

both_distances = pytest.mark.parametrize("distance", ["min", "max"])


def in_bags(values, size):
    return BagSet.from_arrays(
        values, np.arange(0, len(values) + 1, size), np.arange(len(values) // size) % 2
    )


def votes_and_work(data, **settings):
    monitor = Monitor()
    votes = CitationKNN(n_jobs=1, **settings).leave_one_out(data, monitor=monitor).votes
    assert monitor.snapshot().progress == 1
    return votes.tolist(), monitor.snapshot()


@both_distances
@pytest.mark.parametrize("path", products.PATHS, ids=lambda path: path.name)
def test_every_processors_path_gives_the_same_votes_and_counts(
    path, distance, hold_to, monkeypatch
):
    if path not in products.available_paths():
        pytest.skip("this processor lacks it")
    hold_to("eight-bit")
    random = np.random.default_rng(0)
    # All of the second's codes are the largest, where sums of 16 bits would overflow.
    sets = [random.normal(size=(690, 131)), random.choice([-1.0, 0.0, 0.0, 1.0], (690, 50))]
    for data in (in_bags(values, 23) for values in sets):
        expected, _ = votes_and_work(data, distance=distance, variant="original")
        _, usual = votes_and_work(data, distance=distance)
        with monkeypatch.context() as forcing:
            forcing.setattr(products, "fastest_path", lambda: path)
            votes, work = votes_and_work(data, distance=distance)
        assert votes == expected
        assert work.distance_calculations == usual.distance_calculations < work.all_pairs / 20


@both_distances
@pytest.mark.parametrize("trouble", ["offset", "wide", "two-valued", "wild"])
def test_large_values_do_not_ruin_the_8_bit_bounds(trouble, distance, hold_to):
    hold_to("eight-bit")
    values = np.random.default_rng(0).normal(size=(1000, 96))
    if trouble == "wild":
        values[0] *= 1e9
    else:
        first = values[:, 0]
        values[:, 0] = {"offset": first + 1e9, "wide": first * 300}.get(trouble, 1e4 * (first > 0))
    votes, work = votes_and_work(in_bags(values, 10), distance=distance)
    assert votes == votes_and_work(in_bags(values, 10), distance=distance, variant="original")[0]
    assert work.distance_calculations < work.all_pairs / 40


@both_distances
def test_bounds_that_stop_paying_are_left_early(distance, monkeypatch):
    monkeypatch.setattr(budget, "_FIRST_CYCLES", 0)
    monkeypatch.setattr(budget, "_TINY_CYCLES", np.inf)
    monkeypatch.setattr(route_choice, "_WORTH_A_TRY", 0)
    random = np.random.default_rng(0)
    values = 3 * random.normal(size=(5, 256))[np.arange(3000) % 5] + random.normal(size=(3000, 256))
    _, work = votes_and_work(in_bags(values, 20), distance=distance)
    assert work[Counter.BOX_BOUNDS] > 0
    assert work.distance_calculations < work.all_pairs / 20  # a fifth share a cluster


@both_distances
def test_a_small_set_of_many_features_is_not_projected(distance):
    random = np.random.default_rng(0)
    values = random.normal(size=(6000, 4)) @ random.normal(size=(4, 130))
    small, large = (
        votes_and_work(in_bags(values[:n], 5), distance=distance)[1] for n in (900, 6000)
    )
    assert small[Counter.PROJECTIONS] == 0 < large[Counter.PROJECTIONS]


def test_one_very_wide_feature_leaves_the_projected_bounds_tight(hold_to):
    hold_to("projected")
    random = np.random.default_rng(0)
    values = random.normal(size=(2000, 40)) * np.r_[np.ones(10), np.full(30, 0.03)]
    values[:, 0] = random.choice([-1e6, 1e6], 2000)
    votes, work = votes_and_work(in_bags(values, 20))
    assert votes == votes_and_work(in_bags(values, 20), variant="original")[0]
    assert work.distance_calculations < work.all_pairs / 100


@both_distances
def test_a_bag_that_is_near_all_others_gets_more_findings_than_it_keeps(distance, every_route):
    random = np.random.default_rng(0)
    # The smallest bag is searched last. At the centre, it is the nearest bag of most others.
    bags = [*random.normal(size=(4 * findings.INBOX, 2, 40)), np.zeros((1, 40))]
    data = BagSet.from_bags(bags, np.arange(len(bags)) % 2)
    expected, _ = votes_and_work(data, distance=distance, variant="original")
    assert sum(expected[-1]) > 2 * findings.INBOX
    for threads in (1, 2):
        knn = CitationKNN(distance=distance, n_jobs=threads)
        assert knn.leave_one_out(data).votes.tolist() == expected


@both_distances
def test_sparse_pairs_are_bounded_once_where_a_table_fits(distance, hold_to, monkeypatch):
    hold_to("sparse")
    random = np.random.default_rng(0)
    data = in_bags(random.normal(size=(1500, 60)) * (random.random((1500, 60)) < 0.1), 15)
    expected, _ = votes_and_work(data, distance=distance, variant="original")
    votes, once = votes_and_work(data, distance=distance)
    monkeypatch.setattr(sparse_route, "MOST_MIRRORED", 0)
    same_votes, twice = votes_and_work(data, distance=distance)
    assert votes == same_votes == expected
    assert once[Counter.PAIR_BOUNDS] < 0.6 * twice[Counter.PAIR_BOUNDS]


@pytest.mark.slow
@both_distances
@pytest.mark.parametrize("route", ["switching", "eight-bit"])
def test_bags_on_disk_get_the_same_votes(tmp_path, monkeypatch, hold_to, route, distance):
    hold_to(route)
    for kind in ("ties", "clusters", "outliers"):
        bags, labels, references, citers = awkward_case(kind, 1)
        (folder := tmp_path / kind).mkdir()
        write_folder(folder, bags, labels)
        held, on_disk = loaded_both_ways(folder)
        knn = CitationKNN(references, citers, distance)
        expected = knn.leave_one_out(held).votes, knn.fit(held).votes(held[::2])
        with monkeypatch.context() as small:
            shrink_pieces(small, 200)
            small.setattr(route_choice, "fits_one_piece", lambda bags: False)
            small.setattr(rows, "HELD_BYTES", 2000)
            assert np.array_equal(knn.leave_one_out(on_disk).votes, expected[0])
            assert np.array_equal(knn.fit(on_disk).votes(on_disk[::2]), expected[1])
        assert on_disk.bytes_to_gather


@pytest.mark.slow
def test_bags_on_disk_take_less_memory_than_their_values(tmp_path, monkeypatch):
    data = in_bags(np.random.default_rng(0).normal(size=(6000, 500)), 150)
    write_folder(tmp_path, list(data), data.labels)
    _, on_disk = loaded_both_ways(tmp_path)
    expected, _ = votes_and_work(data)
    monkeypatch.setattr(route_choice, "fits_one_piece", lambda bags: False)
    votes_and_work(on_disk)  # compiles
    tracemalloc.start()
    votes, work = votes_and_work(on_disk)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert votes == expected
    assert peak < data.matrix.nbytes / 2
    assert 0 < work.distance_calculations < 2 * votes_and_work(data)[1].distance_calculations


@pytest.mark.slow_after_first
@both_distances
@pytest.mark.parametrize("kind", ["ties", "mostly zeros", "underflowing", "all alike", "collinear"])
def test_counting_duplicates_equals_the_twin(kind, distance, every_route, monkeypatch):
    monkeypatch.setattr(graph, "CROWD", 0)
    monkeypatch.setattr(index, "_MANY_QUERIES", 1)
    for seed in range(4):
        bags, labels, references, citers = awkward_case(kind, seed)
        bags, labels = [*bags, *bags[:3] * 3], np.resize(labels, len(bags) + 9)
        data, table = BagSet.from_bags(bags, labels), twin.hausdorff_table(bags, distance)
        settings = {"references": references % 4, "citers": citers % 5, "distance": distance}
        depths = references % 4, citers % 5
        result = run(Job(data, "falcon+", settings, KFold(2, repeats=2), seed=seed))
        assert result.work.progress == 1
        for answers, folds in zip(result.repeats, result.splits.folds, strict=True):
            twin.assert_matches(answers, table, labels, folds, result.bags, *depths)
        everyone, knn = np.arange(len(bags)), CitationKNN(**settings)
        twin.assert_matches(knn.leave_one_out(data), table, labels, everyone, everyone, *depths)
        answers = knn.fit(data[:-3]).classify(data[-3:])
        is_new = everyone >= len(bags) - 3
        twin.assert_matches(answers, table, labels, is_new, everyone[-3:], *depths)


def test_duplicates_vote_on_numbers_too(monkeypatch):
    monkeypatch.setattr(graph, "CROWD", 0)
    random = np.random.default_rng(0)
    data = BagSet.from_bags(random.integers(0, 3, (60, 3, 2)), random.normal(size=60))
    ours, plain = (
        run(Job(data, name, protocol=KFold(3), task="regression")).answers.predictions
        for name in ("falcon+", "original")
    )
    assert np.array_equal(ours, plain)


def test_equal_hashes_of_different_instances_are_noticed(monkeypatch):
    data = in_bags(np.arange(12.0).reshape(6, 2), 2)
    assert duplicates.Tokens.of(data, False, Monitor()) is not None
    monkeypatch.setattr(duplicates, "_hash", lambda *_: False)
    assert duplicates.Tokens.of(data, False, Monitor()) is None


@pytest.mark.slow_after_first
@pytest.mark.parametrize("protocol", ["loo", "new"])
def test_blank_instances_make_no_quadratic_work(protocol):
    random = np.random.default_rng(0)
    data = in_bags(random.normal(size=(60_000, 4)) * (random.random((60_000, 1)) > 0.3), 20)
    way = LeaveOneOut() if protocol == "loo" else NewBags(data[:1000])
    result = run(Job(data, "falcon+", protocol=way))
    assert np.median(result.answers.votes.sum(axis=1)) > 5900
    assert result.work.distance_calculations < 20 * len(data)


@both_distances
def test_cosine_ranks_by_the_angle(variant, distance):
    random = np.random.default_rng(0)
    bags = [random.normal(1, 1, (size, 9)) for size in random.integers(1, 6, 30)]
    labels, everyone = np.arange(30) % 2, np.arange(30)
    pairs = [[cdist(a, b, "cosine") for b in bags] for a in bags]
    reduce = np.min if distance == "min" else lambda d: max(d.min(0).max(), d.min(1).max())
    table = np.array([[reduce(each) for each in row] for row in pairs])
    table = np.maximum(table, table.T)
    stretched = [bag * 10.0 ** random.integers(-200, 100, (len(bag), 1)) for bag in bags]
    knn = CitationKNN(distance=distance, variant=variant, metric="cosine")
    for answers in (knn.leave_one_out(stretched, labels), knn.sweep(bags, labels).answers(2, 4)):
        twin.assert_matches(answers, table, labels, everyone, everyone, 2, 4)
    answers = knn.fit(stretched[:20], labels[:20]).classify(stretched[20:])
    twin.assert_matches(answers, table, labels, everyone >= 20, everyone[20:], 2, 4)


@pytest.mark.parametrize("kind", KINDS)
def test_unit_length_has_the_same_bits_however_it_is_stored(kind):
    bags, *_ = awkward_case(kind, 3)
    dense = at_unit_length(BagSet.from_bags(bags)).matrix
    sparse = at_unit_length(BagSet.from_bags(map(csr_array, bags))).matrix
    assert np.array_equal(dense, sparse.toarray())
    np.testing.assert_allclose(np.linalg.norm(dense, axis=1), np.concatenate(bags).any(axis=1))


def test_under_cosine_zeros_are_60_degrees_from_everything_else():
    data = BagSet.from_bags([[[0, 0]], [[0, 0]], [[5, 0]], [[1, 3**0.5]]], [0, 1, 0, 1])
    matrix = CitationKNN(metric="cosine").bag_matrix(data, Monitor())
    np.testing.assert_allclose(matrix, [[0, 0, 1, 1], [0, 0, 1, 1], [1, 1, 0, 1], [1, 1, 1, 0]])
