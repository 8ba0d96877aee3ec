import numpy as np
import pytest

from milgui import load_sample


@pytest.mark.parametrize(
    ("name", "instances", "classes"),
    [("musk1", 476, {0: 45, 1: 47}), ("musk2", 6598, {0: 63, 1: 39})],
)
def test_the_musk_samples_have_ucis_counts(name, instances, classes):
    data = load_sample(name)
    assert (data.matrix.shape, data.class_counts()) == ((instances, 166), classes)


@pytest.mark.parametrize("name", ["musk1", "musk2"])
def test_the_musk_samples_are_the_real_numbers(benchmark_set, name):
    ours, real = load_sample(name), benchmark_set(name)
    for field in ("matrix", "offsets", "labels"):
        assert np.array_equal(getattr(ours, field), getattr(real, field))


def test_a_digit_bag_is_positive_if_an_instance_is_and_no_picture_repeats():
    data = load_sample("digits")
    assert np.array_equal(np.maximum.reduceat(data.instance_labels, data.offsets[:-1]), data.labels)
    assert len(set(data.instance_ids)) == data.n_instances
