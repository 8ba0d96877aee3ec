"""A FAMER model as arrays. Its hashes are stored, since NumPy's random stream may change."""

from dataclasses import replace

import numpy as np

from engine.data.bags import BagSet
from engine.methods.compute.frame import Frame
from engine.methods.compute.simd import STRIP_LANES
from engine.methods.contract.saved_arrays import FOR_EXAMPLES, Learned, SavedArrays
from engine.methods.shared.svm import Machine
from .hadamard import POOL, blocks_for, directions_of
from .hashes import HYPERPLANES, STRIPES, THRESHOLDS, Hashes, no_factors
from .model import FamerModel

_PER_BAG = f"coefficients{FOR_EXAMPLES}"
_PER_BIT = {"first": np.int64, "second": np.int64, "sign": np.float32, "level": np.float32}


def arrays_of(model: FamerModel) -> Learned:
    hashes = model.hashes
    coefficients = model.machine.coefficients
    # A bag's coefficient gives its label away, and predicting needs only their sum.
    summed = replace(model.machine, coefficients=coefficients.sum(axis=1, keepdims=True))
    arrays = summed.arrays() | hashes.frame._asdict() | {_PER_BAG: coefficients}
    pool = "factors" if len(hashes.factors) else "directions"
    arrays |= {name: getattr(hashes, name) for name in (*_PER_BIT, pool, "groups")}
    arrays |= {"weights": model.weights, "bin_values": model.bin_values}
    if model.solver == "linear":
        arrays["linear_converged"] = np.array([model.converged])
    return arrays


def restored(saved: SavedArrays, machine: Machine, gamma: float, bags: BagSet) -> FamerModel:
    if _PER_BAG in saved:
        coefficients = saved.take(_PER_BAG, len(machine.intercepts), len(bags))
        machine = replace(machine, coefficients=coefficients)
    hashes = _hashes(saved, bags.n_features)
    weights = saved.take("weights", hashes.n_bins)
    values = saved.take("bin_values", len(machine.intercepts), hashes.n_bins)
    model = FamerModel(hashes, weights, gamma, machine, values, bags.n_instances)
    if "linear_converged" not in saved:
        return model
    converged = bool(saved.take("linear_converged", 1, kind=np.bool_)[0])
    return replace(model, solver="linear", converged=converged)


def _hashes(saved: SavedArrays, width: int) -> Hashes:
    take = saved.take
    features = take("features", None, kind=np.int64, below=width)
    depth = len(features)
    groups = take("groups", None, 5, kind=np.int64)
    kinds, counts, bits, first_bits, first_bins = groups.T
    if not (
        np.isin(kinds, (STRIPES, THRESHOLDS, HYPERPLANES)).all()
        and ((counts > 0) & (bits > 0) & (bits <= 12)).all()
        and np.array_equal(first_bits, np.cumsum(counts * bits) - counts * bits)
        and np.array_equal(first_bins, np.cumsum(counts << bits) - (counts << bits))
    ):
        raise ValueError("the hash groups do not add up")
    limits = np.repeat(np.where(kinds == THRESHOLDS, depth, POOL), counts * bits)
    if "factors" in saved:
        factors = take("factors", blocks_for(depth), 2, POOL, kind=np.float32)
        directions = directions_of(factors, depth)
    else:
        strips = POOL // STRIP_LANES if (kinds != THRESHOLDS).any() else 0
        factors = no_factors()
        directions = take("directions", strips, depth, STRIP_LANES, kind=np.float32)
    return Hashes(
        Frame(features, take("centre", depth), take("scale", depth)),
        directions,
        factors,
        groups,
        *(
            take(name, len(limits), kind=kind, below=limits if kind is np.int64 else None)
            for name, kind in _PER_BIT.items()
        ),
    )
