from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_array

from engine.data.bags import BagSet
from engine.data.streams import Stream
from engine.evaluation.new_bags import profile
from engine.evaluation.new_bags.familiarity import Familiarity
from engine.methods.contract.saved_arrays import SavedArrays
from engine.runtime.arrays import offsets_of
from engine.runtime.errors import Cancelled
from engine.runtime.monitor import Monitor

ENCODER = np.random.default_rng(99).normal(size=(4, 30))


def slides(seed, patients=60, each=1, missing=0.0):
    random = np.random.default_rng(seed)
    groups = np.repeat(np.arange(patients), each)
    sizes = random.integers(1, 12, len(groups))
    owners = np.repeat(groups, sizes)
    values = 3 + random.normal(size=(len(owners), 4)) @ ENCODER
    values += random.normal(size=(patients, 30))[owners] * 0.6
    values += random.normal(size=values.shape) * 0.2
    values[random.random(values.shape) < missing] = np.nan
    return BagSet.from_arrays(values, offsets_of(sizes), groups=groups, allow_missing=True)


def molecules(seed, count=100):
    """Fragments count 5 to 20 substructures, and never one of the last 100."""
    random = np.random.default_rng(seed)
    popularity = np.append(1 / np.arange(1, 401), np.zeros(100))
    counts = random.multinomial(random.integers(5, 21, count * 4), popularity / popularity.sum())
    return BagSet.from_arrays(csr_array(counts), np.arange(count + 1) * 4)


def learned(training):
    return Familiarity.learned(training, 0, Monitor())


def flags(training, new):
    return learned(training).unfamiliar(new, Monitor())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("patients", "each", "missing"), [(20, 1, 0), (10, 6, 0), (60, 1, 0.2), (700, 1, 0)]
)
def test_few_ordinary_bags_are_flagged(patients, each, missing):
    new = slides(100, 300, 1, missing)
    shares = [flags(slides(seed, patients, each, missing), new).mean() for seed in range(8)]
    assert np.mean(shares) <= 0.05


def test_the_limits_allow_for_new_patients():
    training, new = slides(0, 12, 8), slides(1, 200)
    assert flags(training, new).mean() <= 0.05 < flags(replace(training, groups=None), new).mean()


def permuted_with_the_same_moments(values):
    standard = (values - values.mean(axis=0)) / values.std(axis=0)
    return standard[:, ::-1] * values.std(axis=0) + values.mean(axis=0)


@pytest.mark.parametrize(
    "change",
    [
        lambda values: values + 5,
        lambda values: values * 3,
        lambda values: values / 1000,
        lambda values: values * 1e130,
        lambda values: values * np.append(1000, np.ones(29)),
        permuted_with_the_same_moments,
    ],
)
def test_another_encoder_or_unit_is_flagged(change):
    new = slides(1)
    assert flags(slides(0), replace(new, store=change(new.matrix))).mean() >= 0.9


def test_one_far_instance_flags_only_its_own_bag():
    new = slides(1)
    values = new.matrix.copy()
    values[0, 3] = 500
    before, after = flags(slides(0), new), flags(slides(0), replace(new, store=values))
    assert (before[0], after[0]) == (False, True)
    assert after[1:].tolist() == before[1:].tolist()


@pytest.mark.parametrize("storage", [np.asarray, csr_array])
def test_salt_and_unseen_features_among_molecules(storage):
    odd = np.zeros((3, 500))
    odd[1, 0], odd[2, 450:462] = 1, 1
    assert flags(molecules(0), BagSet.from_arrays(storage(odd), np.arange(4))).all()
    assert flags(molecules(0), molecules(1, 300)).mean() <= 0.05


def test_sparse_and_dense_bags_are_measured_alike(monkeypatch):
    monkeypatch.setattr(profile, "_MOST_FEATURES", 50)
    training = molecules(0)
    np.testing.assert_allclose(learned(training).limits, learned(training.dense()).limits)


def test_data_on_disk_is_read_in_blocks(monkeypatch):
    data, reads = slides(0), []
    expected = learned(data).profile.measure(data, Monitor())

    class Counted(Stream):
        def _read(self, rows):
            reads.append(len(rows))
            return data.matrix[rows]

    streamed = replace(data, store=Counted(data.matrix.shape, np.float64, on_disk=True))
    familiarity = learned(streamed)
    monkeypatch.setattr(profile, "_BLOCK_VALUES", 300)
    reads.clear()
    np.testing.assert_allclose(familiarity.profile.measure(streamed, Monitor()), expected)
    assert (max(reads), sum(reads)) == (11, data.n_instances)
    assert streamed.store.whole is None


def test_the_saved_arrays_do_not_grow_with_the_bags_and_restore():
    few, many = (learned(slides(0, count)) for count in (60, 600))
    shapes = [{name: array.shape for name, array in each.arrays().items()} for each in (few, many)]
    assert shapes[0] == shapes[1]
    restored, new = Familiarity.restored(SavedArrays(few.arrays()), 30), slides(1)
    np.testing.assert_array_equal(restored.limits, few.limits)
    np.testing.assert_array_equal(
        restored.profile.measure(new, Monitor()), few.profile.measure(new, Monitor())
    )


@pytest.mark.parametrize(
    "damage",
    [{"features": np.arange(1, 31)}, {"scale": np.zeros(30)}, {"limits": np.full((2, 5), np.nan)}],
)
def test_damaged_arrays_are_refused(damage):
    with pytest.raises(ValueError, match="out of range"):
        Familiarity.restored(SavedArrays(learned(slides(0)).arrays() | damage), 30)


def test_a_few_bags_leave_no_trace_and_flag_nothing():
    familiarity = Familiarity.restored(SavedArrays(learned(slides(0, 4)).arrays()), 30)
    assert not familiarity.profile.mean.any()
    assert not familiarity.unfamiliar(slides(1), Monitor()).any()


@pytest.mark.parametrize("value", [0.0, 0.1, np.nan])
def test_identical_training_bags(value):
    training = BagSet.from_bags([[[value]]] * 10, allow_missing=True)
    new = BagSet.from_bags([[[value]], [[7.0]]], allow_missing=True)
    assert flags(training, new).tolist() == [False, True]


def test_it_can_be_stopped():
    monitor = Monitor()
    monitor.cancel()
    with pytest.raises(Cancelled):
        Familiarity.learned(slides(0), 0, monitor)
