import numpy as np
import pytest
from scipy.sparse import csr_array

from engine.data import nearest, sketches
from engine.data.bags import BagSet
from engine.data.copies import find_copies
from engine.data.streams import Stream
from engine.runtime.errors import Cancelled
from engine.runtime.monitor import Monitor


def found(bags):
    return find_copies(BagSet.from_bags(list(bags), allow_missing=True), Monitor()).tolist()


def noise_bags(random, count=60, features=6, sizes=(2, 7)):
    return [random.normal(size=(random.integers(*sizes), features)) for _ in range(count)]


def rescanned(random, bag, noise=0.02):
    return random.permutation(bag) + noise * random.normal(size=bag.shape)


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.mark.parametrize(
    ("features", "sizes", "noise"),
    [
        (6, (2, 7), 0.0),
        (6, (2, 7), 0.02),
        (12, (2, 7), 0.1),
        (2, (5, 9), 0.01),
        (30, (1, 2), 0.1),
        (40, (200, 300), 0.1),
        (5000, (1, 4), 0.1),
    ],
)
def test_a_second_scan_of_every_bag(random, features, sizes, noise):
    bags = noise_bags(random, 40, features, sizes)
    assert found(bags + [rescanned(random, bag, noise) for bag in bags]) == [*range(40)] * 2


@pytest.mark.parametrize("sizes", [(10, 20), (150, 200)])
@pytest.mark.parametrize(
    "change",
    [
        lambda bag: bag.round(1),
        lambda bag: bag.astype(np.float32),
        lambda bag: bag[2:],
        lambda bag: np.vstack([bag, -bag[:2]]) + 0.01,
        lambda bag: np.vstack([bag[1:], -bag[:1]]),
    ],
    ids=["rounded", "single precision", "lost", "added", "replaced"],
)
def test_one_changed_copy(random, change, sizes):
    bags = noise_bags(random, 30, 10, sizes)
    assert found([*bags, change(bags[7])]) == [*range(30), 7]


@pytest.mark.parametrize(("count", "sizes"), [(2, (1, 2)), (2, (3, 7)), (30, (3, 7))])
def test_several_copies_of_one_bag(random, count, sizes):
    bags = noise_bags(random, 60, 20, sizes)
    copies = [rescanned(random, bags[3], 0.05) for _ in range(count)]
    assert found([*bags, bags[3], *copies]) == [*range(60)] + [3] * (count + 1)


def test_scales_offsets_and_missing_values(random):
    bags = noise_bags(random, 40, 12)
    for bag in bags:
        bag[random.random(bag.shape) < 0.05] = np.nan
    bags += [rescanned(random, bag) for bag in bags[:5]]
    for scale, offset in ((np.logspace(-6, 6, 12), 0), (1e100, 0), (1e-100, 0), (1, 1e10)):
        assert found(bag * scale + offset for bag in bags) == [*range(40), *range(5)]


def test_sparse_bags(random):
    bags = [bag * (random.random(bag.shape) < 0.02) for bag in noise_bags(random, 40, 2000)]
    bags += [bags[0][::-1], bags[1] * random.normal(1, 0.05, bags[1].shape)]
    assert found(map(csr_array, bags)) == found(bags) == [*range(40), 0, 1]


def test_data_on_disk_is_read_once_in_small_pieces(random, monkeypatch):
    monkeypatch.setattr(sketches, "_PIECE_VALUES", 2**12)
    bags = noise_bags(random, 200, 40, (10, 20))
    data, reads = BagSet.from_bags([*bags, rescanned(random, bags[0])]), []

    class Counted(Stream):
        def _read(self, rows):
            reads.append(len(rows))
            return data.matrix[rows]

    stream = Counted(data.matrix.shape, np.float64, on_disk=True)
    streamed = BagSet.from_arrays(stream, data.offsets, has_missing=False)
    assert find_copies(streamed, Monitor()).tolist() == [*range(200), 0]
    assert max(reads) <= 256
    assert sum(reads) <= data.n_instances + 256


@pytest.mark.slow
def test_many_bags_of_which_many_are_blank(random, monkeypatch):
    compared, measure = [], nearest._squared_distances
    monkeypatch.setattr(
        nearest,
        "_squared_distances",
        lambda points, rows: compared.append(len(points) * len(rows)) or measure(points, rows),
    )
    bags = random.normal(size=(10_000, 3, 12))
    bags[7000:] = 0
    bags[6900:7000] = bags[:100] + 0.05 * random.normal(size=(100, 3, 12))
    assert found(bags) == [*range(6900), *range(100)] + [7000] * 3000
    assert sum(compared) < 7000**2 / 4


@pytest.mark.parametrize("spread", [0.3, 0.03])
@pytest.mark.parametrize(("size", "features"), [(5, 12), (80, 3), (30, 100)])
def test_a_patients_similar_bags_are_no_copies(random, spread, size, features):
    centres = np.repeat(random.normal(size=(20, 1, features)), 4, axis=0)
    assert found(centres + spread * random.normal(size=(80, size, features))) == [*range(80)]


@pytest.mark.parametrize("n_classes", [2, 5])
@pytest.mark.parametrize("shape", [(1, 2), (1, 20), (4, 2), (4, 20)])
def test_tight_classes_are_no_copies(random, n_classes, shape):
    typical = random.normal(size=(n_classes, *shape))[np.arange(60) % n_classes]
    assert found(typical + 0.01 * random.normal(size=typical.shape)) == [*range(60)]


def test_a_relative_that_shares_some_instances_exactly_is_no_copy(random):
    bags = noise_bags(random, 30, 10, (12, 20))
    relative = np.vstack([bags[0][:5], rescanned(random, bags[0][5:])])
    assert found([*bags, relative]) == [*range(31)]


def test_bags_made_of_common_parts_are_no_copies(random):
    parts = random.normal(size=(12, 20))[random.integers(12, size=(200, 4))]
    assert found(parts + 0.01 * random.normal(size=parts.shape)) == [*range(200)]


@pytest.mark.parametrize("features", [1, 2, 3, 50])
@pytest.mark.parametrize("sizes", [(1, 2), (1, 5), (60, 70)])
def test_noise_has_no_copies(random, features, sizes):
    assert found(noise_bags(random, 150, features, sizes)) == [*range(150)]


def test_the_smallest_sets():
    assert found([[[1.0]]]) == [0]
    assert found([[[1.0]], [[2.0]]]) == [0, 1]
    assert found([[[np.nan]]] * 3) == found([csr_array((2, 3))] * 3) == [0, 0, 0]


def test_it_can_be_stopped(random):
    monitor = Monitor()
    monitor.cancel()
    with pytest.raises(Cancelled):
        find_copies(BagSet.from_bags(noise_bags(random)), monitor)
