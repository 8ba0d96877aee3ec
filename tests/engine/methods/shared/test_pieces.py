"""Large sets are read in pieces, which changes no bit, and within the memory that was foreseen."""

import tracemalloc

import numpy as np
import pytest
from sklearn.base import clone

from engine.data import pieces, streams
from engine.data.bags import BagSet
from engine.methods.contract.cross_validation import Fold
from engine.methods.famer import hashes
from engine.methods.shared import moments, svm
from engine.targets.classes.target import ClassTarget
from milgui import FAMER, NSK, STK, MiGraph, Monitor
from tests.engine.methods.shared.twins import random_bags

STREAMING = [FAMER(n_hashes=64), FAMER(n_hashes=64, solver="linear"), STK(), NSK(kernel="linear")]


class Watched(streams.Stream):
    def __init__(self, matrix):
        super().__init__(matrix.shape, matrix.dtype, on_disk=True)
        self.matrix, self.most_rows = matrix, 0

    def _read(self, rows):
        self.most_rows = max(self.most_rows, len(rows))
        return self.matrix[rows]


@pytest.mark.parametrize("estimator", STREAMING, ids=repr)
@pytest.mark.parametrize("threads", [1, 3])
def test_pieces_change_no_bit_and_the_whole_is_never_read(estimator, threads, monkeypatch):
    data = BagSet.from_bags(*random_bags(1, n_bags=60, classes=3, largest=100))
    whole = clone(estimator).fit(data)
    expected = whole.decision_function(data)
    terms = whole.instance_scores(data) if isinstance(whole, FAMER) else None
    for module in (pieces, hashes):
        monkeypatch.setattr(module, "PIECE_BYTES", 8 * 7 * 400)
    monkeypatch.setattr(moments, "_VALUES_AT_ONCE", 7 * 50)
    source = Watched(data.matrix)
    streamed = BagSet.from_arrays(source, data.offsets, data.labels, has_missing=False)
    fitted = clone(estimator).set_params(n_jobs=threads).fit(streamed)
    assert np.array_equal(fitted.decision_function(streamed), expected)
    if terms:
        assert np.array_equal(np.hstack(fitted.instance_scores(streamed)), np.hstack(terms))
    assert 0 < source.most_rows <= 400


@pytest.mark.parametrize("estimator", [NSK(), STK(), MiGraph()], ids=repr)
def test_classifying_in_batches_changes_no_bit(estimator, monkeypatch):
    data = BagSet.from_bags(*random_bags(2))
    fitted = clone(estimator).fit(data)
    expected = fitted.decision_function(data)
    monkeypatch.setattr(svm, "KERNEL_VALUES_AT_ONCE", 5 * len(data))
    assert np.array_equal(fitted.decision_function(data), expected)


@pytest.mark.parametrize("estimator", [*STREAMING, NSK(), MiGraph()], ids=repr)
def test_the_memory_estimate_errs_high_but_not_wildly(estimator):
    data = BagSet.from_bags(*random_bags(3, n_bags=700, largest=6))
    target = ClassTarget.of(data.labels)

    def fold(size):
        estimator._answer_fold(Fold(data[:size], target[:size], data[size:]), Monitor())

    fold(20)  # compiling takes memory too
    tracemalloc.start()
    try:
        fold(600)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak <= estimator.memory_needed(data, 600) <= 3 * peak
