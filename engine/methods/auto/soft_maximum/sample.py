"""A bounded sample of the training instances, from which each bag's soft maximum is estimated.

Half of a large bag's places go to the instances that look most like witnesses, so that rare ones
are not missed. The other half are drawn at random, and stand for all the rest.
"""

from __future__ import annotations

from bisect import bisect_right
from typing import NamedTuple

import numpy as np

from engine.data.bags import BagSet
from engine.data.folds import even_sample
from engine.methods.compute.frame import Frame
from engine.methods.compute.sparse import SparseRows
from engine.methods.contract.training import Training
from engine.methods.shared.frames import framed_parts
from engine.methods.shared.instance_svm.model import LinearScorer
from engine.runtime.arrays import Array, Floats, Ints, Matrix, Singles, offsets_of

_MOST_VALUES, _MOST_SCORES = 2**22, 2**20
_LEAST_ROWS, _ROWS_PER_BAG = 4096, 8


def most_rows(bags: BagSet, n_scorers: int) -> int:
    values_per_row = max(bags.n_values // bags.n_instances, 1)
    return max(_LEAST_ROWS, min(_MOST_VALUES // values_per_row, _MOST_SCORES // n_scorers))


class InstanceSample(NamedTuple):
    bags: Ints  # among the training bags
    offsets: Ints
    matrix: Matrix  # in the frame, as float32; if sparse, most features are not centred
    log_weights: Singles  # of the share of its bag that each instance stands for
    rows: Ints  # among the training instances

    @classmethod
    def of(cls, training: Training, frame: Frame, first: LinearScorer, most: int) -> InstanceSample:
        data, random = training.bags, np.random.default_rng(training.seed)
        bags = np.arange(len(data))
        if np.minimum(data.sizes, _ROWS_PER_BAG).sum() > most:
            bags = even_sample(training.target.codes, most // _ROWS_PER_BAG, training.seed)
        sizes = data.sizes[bags]
        # The largest number per bag for which the sample is not too large.
        quota = bisect_right(range(1, most + 1), most, key=lambda n: np.minimum(sizes, n).sum())
        offsets = offsets_of(kept := np.minimum(sizes, quota))
        rows = np.repeat(data.offsets[bags] - offsets[:-1], kept) + np.arange(offsets[-1])
        counts, large = np.ones(len(rows)), np.flatnonzero(sizes > quota)
        scores = first.quick_scores(data[bags[large]], training.workers) if len(large) else counts
        for place, own in zip(large, np.split(scores, np.cumsum(sizes[large])[:-1]), strict=False):
            training.workers.monitor.check()
            some = slice(offsets[place], offsets[place + 1])
            within, counts[some] = _top_and_random(own, quota, random)
            rows[some] = data.offsets[bags[place]] + within
        log_weights = np.log(counts / np.repeat(sizes, kept)).astype(np.float32)
        return cls(bags, offsets, _framed(data.rows(rows), frame), log_weights, rows)

    def scores(self, weights: Array) -> Singles:
        """Scorers x instances, from scorers x features."""
        return np.asarray(self.matrix @ weights.astype(np.float32).T).T


def _top_and_random(scores: Floats, quota: int, random: np.random.Generator) -> tuple[Ints, Floats]:
    """Some of one bag's instances, ascending, and how many each stands for."""
    ranking = np.argsort(-np.ascontiguousarray(scores.T), axis=1)[:, : quota // 2]
    in_turns = ranking.T.ravel()  # each scorer's best, then each one's second best, and so on
    top = in_turns[np.sort(np.unique(in_turns, return_index=True)[1])[: quota // 2]]
    rest = np.delete(np.arange(len(scores)), top)
    drawn = random.choice(rest, quota - len(top), replace=False)
    counts = np.repeat([1, len(rest) / len(drawn)], [len(top), len(drawn)])
    order = np.argsort(chosen := np.append(top, drawn))
    return chosen[order], counts[order]


def _framed(matrix: Matrix, frame: Frame) -> Matrix:
    if isinstance(matrix, np.ndarray):
        return np.concatenate(list(framed_parts(matrix, frame)), dtype=np.float32)
    rows = SparseRows.of(matrix[:, frame.features], frame.centre, frame.scale)
    return rows.matrix.astype(np.float32)
