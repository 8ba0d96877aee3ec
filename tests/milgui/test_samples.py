import numpy as np
import pytest
from scipy.stats import kendalltau
from sklearn.metrics import roc_auc_score

from engine.data.label_sets import label_values
from engine.data.outcomes import times_and_events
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


def test_a_molecule_is_toxic_if_it_has_a_nitro_group_and_none_repeats():
    data = load_sample("molecules")
    is_nitro = np.asarray(data.carried["fragment"]) == "*[N+](=O)[O-]"
    assert np.array_equal(np.maximum.reduceat(is_nitro, data.offsets[:-1]), data.labels == "toxic")
    assert len({frozenset(map(tuple, bag)) for bag in data}) == len(data)


def test_a_larger_tumour_means_an_earlier_event():
    data = load_sample("survival")
    times, events = times_and_events(data.labels)
    means = np.array([bag.mean(axis=0) for bag in data])
    assert 0.4 < events.mean() < 0.8
    assert min(kendalltau(feature[events], times[events]).pvalue for feature in means.T) < 0.001


def test_each_mutation_raises_some_feature():
    data = load_sample("mutations")
    highest = np.array([bag.max(axis=0) for bag in data])
    for mutated in label_values(data.labels, ["TP53", "KRAS", "EGFR"]).T:
        assert max(roc_auc_score(mutated, feature) for feature in highest.T) > 0.85
