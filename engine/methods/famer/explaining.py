"""One FAMER decision, split by instance, by support bag and by bin."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from engine.data.scaling import Scaler
from engine.methods.contract.explanations import (
    Bin,
    Condition,
    Decision,
    Explainer,
    RunFold,
    Support,
)
from engine.runtime.arrays import Floats, Ints
from engine.runtime.monitor import Monitor
from engine.runtime.threads import Workers
from .coded_bags import CodedBags
from .hashes import STRIPES, THRESHOLDS, Hashes
from .hashing import histograms
from .model import famer_kernel

MOST_BINS = 50


class _Hashed(NamedTuple):
    places: Ints  # among the training bags
    coded: CodedBags
    lengths: Floats


class FamerExplainer(Explainer):
    def __init__(self, fold: RunFold) -> None:
        super().__init__(fold)
        self._support: _Hashed | None = None

    @property
    def nbytes(self) -> int:
        """With the support bags' codes, and any copies of the bags."""
        if self._support is None:
            return 0 if self._fitted is None else int(self._fitted.model_.bin_values.nbytes)
        coded = self._support.coded
        copies = 0 if coded.bags.is_streamed else super().nbytes
        return int(coded.nbytes + copies + self._fitted.model_.bin_values.nbytes)

    def work_ahead(self, monitor: Monitor) -> None:
        if self._fold.target.varies and self._fold.has_examples:
            self._hashed_support(monitor)

    def _hashed_support(self, monitor: Monitor) -> _Hashed:
        if self._support is None:
            fold, famer = self._fold, self.fitted(monitor)
            model = famer.model_
            places = np.flatnonzero(model.machine.coefficients.any(axis=0))
            coded = CodedBags(famer._prepared(fold.pool[fold.training[places]]), model.hashes)
            own = coded.squares(coded.as_table(model.weights), Workers.of(famer.n_jobs, monitor))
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
        # Two classes share the second's row.
        row, sign = (0, 2 * wanted - 1) if len(classes) == 2 else (wanted, 1)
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
            collisions = coded.products(coded.as_table(weighted), workers) / coded.bags.sizes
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
        return replace(
            super().decision(fold, bag, code, label, monitor),
            support=support,
            bins=tuple(
                Bin(
                    *_described(model.hashes, at, famer._scaler),
                    int(counts[at]),
                    model.weights[at],
                    terms[at],
                )
                for at in largest.tolist()
            ),
        )


def _described(
    hashes: Hashes, bin_: int, scaler: Scaler
) -> tuple[str, int, str, tuple[Condition, ...]]:
    group = int(np.searchsorted(hashes.groups[:, 4], bin_, "right")) - 1
    kind, n_hashes, n_bits, first_bit, first_bin = hashes.groups[group].tolist()
    code, number = divmod(bin_ - first_bin, n_hashes)
    bits = [code >> bit & 1 for bit in range(n_bits)]
    conditions = []
    if kind == THRESHOLDS:
        features, centres, scales = hashes.frame
        for bit, above in enumerate(bits):
            at = first_bit + bit * n_hashes + number
            row = hashes.first[at]
            value = centres[row] + (hashes.level[at] / scales[row] if scales[row] else 0)
            # The threshold is kept in float32, whose rounding would show in place of a zero.
            value = 0.0 if abs(value) < 1e-6 * abs(centres[row]) else value
            value = scaler.unscaled(features[row], float(value))
            conditions.append(Condition(int(features[row]), bool(above), value))
    family = {STRIPES: "stripes", THRESHOLDS: "thresholds"}.get(kind, "hyperplanes")
    return family, number, "".join(map(str, bits)), tuple(conditions)
