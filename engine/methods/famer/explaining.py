"""One FAMER decision, split by instance, by support bag and by bin."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from engine.data.scaling import Scaler
from engine.methods.contract.explanations import (
    Bin,
    Condition,
    Decision,
    Examples,
    Explainer,
    RunFold,
    Support,
)
from engine.runtime.arrays import Array, Floats, Ints
from engine.runtime.monitor import Monitor
from engine.runtime.threads import Workers
from .coded_bags import CodedBags
from .hashes import STRIPES, THRESHOLDS, Hashes
from .hashing import hash_codes, histograms
from .model import class_members, famer_kernel

MOST_BINS = 50


class _Hashed(NamedTuple):
    places: Ints  # among the training bags
    coded: CodedBags
    lengths: Floats


class FamerExplainer(Explainer):
    def __init__(self, fold: RunFold) -> None:
        super().__init__(fold)
        self._support: _Hashed | None = None
        self._per_class: dict[str, Floats] = {}
        self._class_names: Array = np.empty(0, str)  # of the training bags, in `_per_class`

    @property
    def nbytes(self) -> int:
        """With the support bags' codes, and any copies of the bags."""
        if self._support is None:
            return 0 if self._fitted is None else int(self._fitted.model_.bin_values.nbytes)
        coded = self._support.coded
        copies = 0 if coded.bags.is_streamed else super().nbytes
        copies += sum(each.nbytes for each in self._per_class.values())
        return int(coded.nbytes + copies + self._fitted.model_.bin_values.nbytes)

    def work_ahead(self, monitor: Monitor) -> None:
        if self._fold.target.varies and self._fold.has_examples:
            self._hashed_support(monitor)
            self._class_counts(self._fold.target.outputs.positive, monitor)

    def examples(self, part: int, label: object, monitor: Monitor) -> Examples:
        """The training instances that lie in a bin."""
        fold, famer = self._fold, self.fitted(monitor)
        one_hash, code = famer.model_.hashes.hash_of(part)
        bags = famer._prepared(fold.pool[fold.training])
        inside = hash_codes(bags, one_hash, Workers.of(famer.n_jobs, monitor))[:, 0] == code
        held = np.add.reduceat(inside, bags.offsets[:-1], dtype=np.int64)
        order = np.argsort(-held, kind="stable")[: np.count_nonzero(held)]
        positions = [
            np.flatnonzero(inside[bags.offsets[at] : bags.offsets[at + 1]]) for at in order
        ]
        numbers = fold.numbers[fold.training[order]]
        return Examples(numbers, held[order].astype(np.float64), positions, len(bags))

    def _class_counts(self, output: int, monitor: Monitor) -> dict[str, Floats]:
        """For each class, its training instances per bin. The model keeps only their weights."""
        fold = self._fold
        if not fold.has_examples:
            return {}
        if not np.array_equal(own := fold.target.class_names_for(output), self._class_names):
            famer = self.fitted(monitor)
            names, codes = np.unique(own, return_inverse=True)
            coded = CodedBags(famer._prepared(fold.pool[fold.training]), famer.model_.hashes)
            sums = coded.weighted_sums(
                class_members(codes, len(names)), Workers.of(famer.n_jobs, monitor)
            )
            self._per_class = dict(zip(map(str, names), coded.hashes.per_bin(sums), strict=True))
            self._class_names = own
        return self._per_class

    def _hashed_support(self, monitor: Monitor) -> _Hashed:
        if self._support is None:
            fold, famer = self._fold, self.fitted(monitor)
            model = famer.model_
            places = np.flatnonzero(model.machine.coefficients.any(axis=0))
            coded = CodedBags(famer._prepared(fold.pool[fold.training[places]]), model.hashes)
            own = coded.squares(
                coded.hashes.as_table(model.weights), Workers.of(famer.n_jobs, monitor)
            )
            collisions = own / coded.bags.sizes**2 / model.hashes.n_hashes
            lengths = model.machine.lengths(famer_kernel(collisions, model.gamma))
            self._support = _Hashed(places, coded, lengths)
        return self._support

    def decision(
        self, fold: RunFold, bag: int, code: int, label: object, monitor: Monitor
    ) -> Decision:
        famer = self.fitted(monitor)
        model, machine, classes = famer.model_, famer.model_.machine, fold.target.classes
        place, wanted = fold.place(bag), classes.values.tolist().index(label)
        row, sign = classes.decision_of(wanted)
        workers, prepared = Workers.of(famer.n_jobs, monitor), famer._prepared(fold.pool[[place]])
        counts = histograms(prepared, model.hashes, np.zeros(1, np.int64), workers)[0]
        shares = counts / fold.pool.sizes[place]
        weighted = shares * model.weights / model.hashes.n_hashes
        # Not a BLAS product, whose threads would spin on and slow the painting.
        own = (weighted * shares).sum(keepdims=True)
        length = machine.lengths(famer_kernel(own, model.gamma))[0]
        used = np.flatnonzero(counts)
        support = None
        if fold.has_examples:
            places, coded, lengths = self._hashed_support(monitor)
            collisions = coded.products(coded.hashes.as_table(weighted), workers) / coded.bags.sizes
            kernel = famer_kernel(collisions, model.gamma) / length
            coefficients = sign * machine.coefficients[row, places]
            similarities = kernel / lengths
            order = np.argsort(-similarities, kind="stable")
            order = order[coefficients[order] != 0]
            support = Support(
                fold.numbers[fold.training[places[order]]],
                similarities[order],
                (coefficients * kernel)[order],
                float(sign * machine.intercepts[row]),
            )
        terms = sign * shares * model.bin_values[row] / length
        largest = used[np.argsort(-np.abs(terms[used]), kind="stable")[:MOST_BINS]]
        per_class = self._class_counts(wanted, monitor)
        return replace(
            super().decision(fold, bag, code, label, monitor),
            support=support,
            bins=tuple(
                Bin(
                    at,
                    *_described(model.hashes, at, famer._scaler),
                    int(counts[at]),
                    model.weights[at],
                    terms[at],
                    {name: int(row[at]) for name, row in per_class.items()},
                )
                for at in largest.tolist()
            ),
        )


def _described(hashes: Hashes, bin_: int, scaler: Scaler) -> tuple[str, tuple[Condition, ...]]:
    """The family of a bin's hash and, for thresholds, the conditions that its instances meet."""
    one, code = hashes.hash_of(bin_)
    if (kind := one.groups[0, 0]) != THRESHOLDS:
        return "stripes" if kind == STRIPES else "hyperplanes", ()
    features, centres, scales = one.frame
    conditions = []
    for bit, (row, level) in enumerate(zip(one.first, one.level, strict=True)):
        value = centres[row] + (level / scales[row] if scales[row] else 0)
        # The threshold is kept in float32, whose rounding would show in place of a zero.
        value = 0.0 if abs(value) < 1e-6 * abs(centres[row]) else value
        value = scaler.unscaled(features[row], float(value))
        conditions.append(Condition(int(features[row]), bool(code >> bit & 1), value))
    return "thresholds", tuple(conditions)
