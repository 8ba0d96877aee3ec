"""Finds bags that are copies of each other. A copy among the training bags gives a label away.

Exact copies have equal checksums. Near copies are found by joining each bag to its nearest, round
after round. A cluster of bags counts as copies if their instances pair off, and the pairs are far
closer than chance would put them, given how far away the instances of the next bags are.
"""

from collections.abc import Iterator

import numpy as np

from engine.runtime.arrays import Bools, Floats, Ints
from engine.runtime.monitor import Monitor
from engine.runtime.threads import serial_blas
from .bags import BagSet
from .nearest import nearest_points
from .sketches import KEPT_INSTANCES, Sketches, sketch
from .splits import places_by_number

# Distances are in units of the typical distance between two instances.
_MOST_NOISE = 0.18  # noise of a tenth of the spread moves an instance by 0.07 on average
_LEAST_NOISE = 1e-4  # smaller noise counts as this much
_ROUNDING = 1e-6  # equal instances can be this far apart once projected
_CLEARANCE = 2.0  # other instances are at least this many times as far away as an instance's copy
_LEAST_CLEARANCE = 0.02
_FALSE_DISCOVERY_RATE = 0.01
_PROBES = KEPT_INSTANCES // 2  # the instances of a bag that are looked for in another
_NEIGHBOURS = 4
_ROUNDS = 12
_BATCH_INSTANCES = 2**13


def find_copies(bags: BagSet, monitor: Monitor) -> Ints:
    """For each bag, the position of the first bag among it and its copies. No label is read.

    A copy holds the same instances in any order, perhaps with a little noise, and perhaps with a
    few lost or added.
    """
    if len(bags) < 2:
        return np.arange(len(bags))
    with serial_blas():  # its threads gain little here, and would spin on into the run that follows
        sketches = sketch(bags, monitor)
        exact = _exact_copies(sketches)
        return _near_copies(sketches, np.unique(exact), monitor)[exact]


def _exact_copies(sketches: Sketches) -> Ints:
    _, firsts, kinds = np.unique(sketches.checksums, return_index=True, return_inverse=True)
    copies = np.asarray(firsts[kinds], np.int64)
    # Single precision cannot tell apart values that are huge, tiny or far from zero.
    differs = np.abs(sketches.signatures - sketches.signatures[copies]).max(axis=1) > 0.01
    if differs.any():
        bags = np.flatnonzero(differs)
        keys = np.column_stack([copies[bags], sketches.signatures[bags].round(4)])
        _, firsts, kinds = np.unique(keys, axis=0, return_index=True, return_inverse=True)
        copies[bags] = bags[firsts[kinds]]
    return copies


def _near_copies(sketches: Sketches, distinct: Ints, monitor: Monitor) -> Ints:
    """Among the `distinct` bags. A cluster is named after its first bag, which stands for it."""
    n_bags = len(sketches.sizes)
    copies, clusters = np.arange(n_bags), np.arange(n_bags)
    noise = np.zeros(n_bags)  # by cluster: the longest link within it
    is_open = np.ones(n_bags, bool)  # by cluster: whether it may grow or turn out to be copies
    for _ in range(_ROUNDS):
        firsts, members = np.unique(clusters[distinct], return_counts=True)
        asked = is_open[firsts]
        if len(firsts) < 2 or not asked.any():
            break
        bags = firsts[asked]
        nearest = firsts[nearest_points(sketches.signatures[firsts], asked, _NEIGHBOURS, monitor)]
        outward = _probe_distances(sketches, bags, nearest, monitor)

        accepted = _stand_apart(sketches, bags, noise[bags], outward, len(firsts))
        accepted &= ~_may_be_classes(sketches, bags, members[asked], len(distinct))
        copies = np.where(np.isin(clusters, bags[accepted]), clusters, copies)

        sources, partners, lengths = _links(sketches, bags, nearest, outward, monitor)
        is_open[:] = False
        is_open[sources] = True
        # A bag waits if its partner has a far closer one, so that it cannot split a pair of copies.
        shortest = np.full(n_bags, np.inf)
        shortest[sources] = lengths
        ready = lengths <= _CLEARANCE * shortest[partners]
        joined = _components(sources[ready], partners[ready], n_bags)
        np.maximum.at(noise, sources[ready], lengths[ready])
        np.maximum.at(noise, joined, noise.copy())
        is_open[joined[sources]] = True
        clusters = joined[clusters]
    return copies


def _stand_apart(
    sketches: Sketches, bags: Ints, noise: Floats, outward: Floats, n_clusters: int
) -> Bools:
    """Which clusters are tighter than chance allows, by the Benjamini-Hochberg procedure.

    In m dimensions, a point's nearest neighbour is r times as far as the next with chance r ** m.
    """
    probes = _probe_counts(sketches, bags)
    # Most instances must be the cluster's own: molecules that share common fragments are no copies.
    clearance = _ranked(outward.min(axis=1), (probes - 1) // 3)
    ratio = noise / np.maximum(clearance, _LEAST_NOISE)
    dimensions = sketches.dimension * (probes + 1) / 2  # a bag's instances are not independent
    is_clear = clearance > np.maximum(_CLEARANCE * noise, _LEAST_CLEARANCE)
    possible = (noise > 0) & is_clear & (dimensions > 2.5)
    chance = np.where(possible, np.minimum(ratio, 1) ** (0.75 * dimensions), 1.0)
    ordered = np.sort(chance)
    passed = ordered <= _FALSE_DISCOVERY_RATE * np.arange(1, len(bags) + 1) / n_clusters
    return np.asarray(chance <= ordered[passed].max(initial=-1.0))


def _may_be_classes(sketches: Sketches, bags: Ints, members: Ints, n_bags: int) -> Bools:
    """Clusters that hold so much of the data that they are more likely tight classes."""
    is_single = _probe_counts(sketches, bags) == 1
    is_large = members > np.where(is_single, np.clip(n_bags // 20, 3, 8), max(n_bags // 12, 3))
    if members[is_large].sum() > 0.4 * n_bags:
        # Beside tight classes of lone instances, a small tight cluster is a small class.
        return np.asarray(is_large | is_single)
    return np.asarray(is_large & is_single & (members > n_bags // 10))


def _links(
    sketches: Sketches, bags: Ints, nearest: Ints, outward: Floats, monitor: Monitor
) -> tuple[Ints, Ints, Floats]:
    """The bags whose instances pair off with a neighbour's, that neighbour, and how closely."""
    there = _mismatch(sketches, bags[:, None], nearest, outward)
    rows, columns = np.nonzero(there <= _MOST_NOISE)
    sources, partners = bags[rows], nearest[rows, columns]
    inward = _probe_distances(sketches, partners, sources[:, None], monitor)[:, 0]
    lengths = np.maximum(there[rows, columns], _mismatch(sketches, partners, sources, inward))
    lengths = np.maximum(lengths, _LEAST_NOISE)
    paired = _are_paired(sketches, sources, partners, lengths, monitor)
    # Noise moves every instance. Bags that share several exactly and differ in many others
    # are relatives, such as two proteins that differ by a few mutations.
    are_relatives = ((inward < _ROUNDING).sum(axis=1) >= 3) & (lengths > _LEAST_NOISE)
    close = np.flatnonzero(paired & ~are_relatives & (lengths <= _MOST_NOISE))
    close = close[np.argsort(lengths[close], kind="stable")]
    best = close[np.unique(sources[close], return_index=True)[1]]
    return sources[best], partners[best], lengths[best]


def _mismatch(sketches: Sketches, bags: Ints, others: Ints, distances: Floats) -> Floats:
    """How far a bag's instances are from the other bag, but for a few that the other may lack."""
    probes = _probe_counts(sketches, bags)
    size, other = sketches.sizes[bags], sketches.sizes[others]
    lost = np.ceil(probes * np.maximum(size - other, 0) / size).astype(np.int64)
    lacking = np.minimum(lost + probes // 10 + 2 * (probes == _PROBES), probes // 3)
    comparable = 3 * np.minimum(size, other) >= 2 * np.maximum(size, other)
    return np.where(comparable, _ranked(distances, probes - 1 - lacking), np.inf)


def _are_paired(
    sketches: Sketches, bags: Ints, others: Ints, noise: Floats, monitor: Monitor
) -> Bools:
    """Whether two bags are more alike than two samples from one source, such as a patient.

    Either an instance is far closer to its copy than to the next in its own bag, or, where a
    bag's instances are crowded, the signatures differ far less than those of samples would.
    """
    involved, places = np.unique([bags, others], return_inverse=True)
    within = _probe_distances(sketches, involved, involved[:, None], monitor)[:, 0]
    spacing = _ranked(within, _probe_counts(sketches, involved) // 2)  # infinite for one instance
    are_spaced = _CLEARANCE * noise <= spacing[places.reshape(2, -1)].max(axis=0)
    difference = np.square(sketches.signatures[bags] - sketches.signatures[others]).sum(axis=1)
    expected = sketches.signature_variances[bags] + sketches.signature_variances[others]
    return np.asarray(are_spaced | ((difference < expected / 25) & (sketches.dimension > 4)))


def _probe_counts(sketches: Sketches, bags: Ints) -> Ints:
    return np.asarray(np.minimum(sketches.offsets[bags + 1] - sketches.offsets[bags], _PROBES))


def _ranked(values: Floats, ranks: Ints) -> Floats:
    """The value of a given rank along the last axis, counted from 0."""
    return np.take_along_axis(np.sort(values), ranks[..., None], -1)[..., 0]


def _probe_distances(sketches: Sketches, bags: Ints, others: Ints, monitor: Monitor) -> Floats:
    """Bags x their others x probes: the distance to the other bag's nearest instance.

    An instance is not its own neighbour. Beyond a bag's last probe the distance is infinite.
    """
    counts = np.diff(sketches.offsets)
    sources, targets = np.repeat(bags, others.shape[1]), others.ravel()
    width = min(int(counts.max()), _PROBES)
    distances = np.full((len(sources), width), np.inf)
    for pairs in _batches(np.maximum(counts[sources], counts[targets])):
        monitor.check()
        probes = _padded_rows(sketches, sources[pairs])[:, :width]
        rows = _padded_rows(sketches, targets[pairs])
        left = sketches.instances[probes].astype(np.float64)
        right = sketches.instances[rows].astype(np.float64)
        squares = (-2 * right) @ left.transpose(0, 2, 1)
        squares += np.einsum("pij,pij->pi", right, right)[:, :, None]
        squares[rows[:, :, None] == probes[:, None, :]] = np.inf
        least = squares.min(axis=1) + np.einsum("pij,pij->pi", left, left)
        least[np.arange(probes.shape[1]) >= counts[sources[pairs], None]] = np.inf
        distances[pairs, : probes.shape[1]] = np.sqrt(np.maximum(least, 0))
    return distances.reshape(*others.shape, width)


def _batches(counts: Ints) -> Iterator[Ints]:
    """The places of similar counts, a few at a time."""
    if len(counts):
        for alike in places_by_number(np.ceil(np.log2(counts)).astype(np.int64)):
            yield from np.array_split(alike, counts[alike].sum() // _BATCH_INSTANCES + 1)


def _padded_rows(sketches: Sketches, bags: Ints) -> Ints:
    """The rows of each bag's kept instances. Smaller bags repeat their last."""
    starts, stops = sketches.offsets[bags, None], sketches.offsets[bags + 1, None]
    return np.minimum(starts + np.arange((stops - starts).max()), stops - 1)


def _components(sources: Ints, targets: Ints, n_bags: int) -> Ints:
    """For each bag, the first bag that it is linked to, directly or through others."""
    if not len(sources):
        return np.arange(n_bags)
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(len(sources)), (sources, targets)), shape=(n_bags, n_bags))
    components = connected_components(graph, directed=False)[1]
    return np.asarray(np.unique(components, return_index=True)[1][components], np.int64)
