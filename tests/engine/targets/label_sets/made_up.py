"""Bags in which one instance shows each of their labels."""

import numpy as np

from milgui import BagSet, label_sets

NAMES = ["wren", "=robin", "<b>owl</b>"]  # not in sorted order


def table(n_bags=48, shares=(0.5, 0.3, 0.2), unknown=0.1, seed=0):
    random = np.random.default_rng(seed)
    ranks = random.permuted(np.tile(np.arange(n_bags)[:, None], len(shares)), axis=0)
    values = (ranks < np.array(shares) * n_bags).astype(float)
    values[:, 1:][random.random((n_bags, len(shares) - 1)) < unknown] = np.nan
    return values


def bags_of(values, signal=6.0, seed=0, **details):
    """Instance j of a bag shows its label j, in feature j."""
    random, n_labels = np.random.default_rng(seed), values.shape[1]
    bags = [random.normal(size=(n_labels + 2, n_labels + 1)) for _ in values]
    for bag, own in zip(bags, np.nan_to_num(values), strict=True):
        bag[range(n_labels), range(n_labels)] += signal * own
    names = [*NAMES, *(f"bird {number}" for number in range(n_labels))][:n_labels]
    return BagSet.from_bags(bags, label_sets(values, names), **details)
