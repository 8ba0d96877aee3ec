"""A k-d tree over all projected instances, with 16 children to a node and 16 points to a leaf."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.methods.citation.plus.route import INSTANCES_PER_THREAD
from engine.methods.compute import simd
from engine.methods.compute.simd import LANES
from engine.runtime.arrays import Ints, Singles, offsets_of
from engine.runtime.compiled.decorators import compiled, inlined, routine
from engine.runtime.compiled.metering import my_tasks, stopped
from engine.runtime.compiled.references import by_reference
from engine.runtime.monitor import Meter
from engine.runtime.threads import Workers

MIXED = -1  # the owner of a cell with instances of several bags


@by_reference
class Tree(NamedTuple):
    """Cells are numbered level by level, from the leaves up, each level padded to whole nodes.

    Node i is the cells from 16 i to 16 i + 15. Padding lies at infinity.
    """

    points: Singles  # leaves x width x 16
    rows: Ints  # the instance at each place of each leaf
    bags: NDArray[np.int32]  # and its bag
    boxes: Singles  # nodes x box width x (low, high) x 16
    owners: NDArray[np.int32]  # per cell
    level_starts: Ints  # the first cell of each level; the last level is the root's


def build_tree(coordinates: Singles, width: int, sizes: Ints, workers: Workers) -> Tree:
    n = len(coordinates)
    nodes = [-(-n // LANES**2)]
    while nodes[-1] > 1:
        nodes.append(-(-nodes[-1] // LANES))
    n_leaves = -(-n // LANES)
    tree = Tree(
        simd.aligned((n_leaves, width, LANES)),
        np.arange(n_leaves * LANES),
        np.full(n_leaves * LANES, MIXED, np.int32),
        simd.aligned((sum(nodes), min(width, LANES), 2, LANES), fill=np.inf),
        np.full(sum(nodes) * LANES, MIXED, np.int32),
        offsets_of(nodes[:-1]) * LANES,
    )
    bag_of = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
    workers = workers.at_most(1 + n // INSTANCES_PER_THREAD)
    # The first splits are made here, which leaves the threads several pieces each.
    piece = LANES << max(0, (n_leaves // (2 * workers.threads)).bit_length() - 1)
    meter = workers.monitor.meter()
    _split_top(coordinates, tree.rows, piece, meter)
    workers.run(_finish_pieces, tree, coordinates, bag_of, piece)
    _enclose_nodes(tree, n_leaves)
    return tree


@compiled
def _split_top(coordinates: Singles, rows: Ints, piece: int, meter: Meter) -> None:
    _split_down(coordinates, rows, 0, len(coordinates), piece, meter)


@compiled
def _finish_pieces(
    tree: Tree, coordinates: Singles, bag_of: NDArray[np.int32], piece: int, meter: Meter
) -> None:
    n = len(coordinates)
    for task in my_tasks(-(-n // piece), meter):
        first, end = task * piece, min(n, (task + 1) * piece)
        _split_down(coordinates, tree.rows, first, end, LANES, meter)
        for start in range(first, end, LANES):
            _fill_leaf(tree, coordinates, bag_of, start // LANES, min(LANES, end - start))


@routine
def _split_down(
    coordinates: Singles, rows: Ints, first: int, end: int, smallest: int, meter: Meter
) -> None:
    """Halves at powers of two, so that each run of 16, 256, ... rows is one cell."""
    span = smallest
    while span < end - first:
        span *= 2
    while span > smallest:
        for start in range(first, end - span // 2, span):
            if stopped(meter):
                return
            _split(coordinates, rows, start, start + span // 2, min(start + span, end))
        span //= 2


@inlined
def _split(coordinates: Singles, rows: Ints, first: int, middle: int, end: int) -> None:
    """Moves the rows that are lowest along the widest coordinate before `middle`."""
    stride, axis = coordinates.shape[1], _widest(coordinates, rows, first, end)
    # The coordinate's bits go in the upper half of the row number, so selecting needs no look-ups.
    for place in range(np.uint64(first), np.uint64(end)):
        bits = np.int64(
            np.float32(coordinates.flat[np.uint64(rows[place] * stride + axis)]).view(np.int32)
        )
        rows[place] |= (bits ^ ((bits >> 31) & 0x7FFFFFFF)) << 32
    _select(rows, first, middle, end)
    for place in range(np.uint64(first), np.uint64(end)):
        rows[place] &= 0xFFFFFFFF


@inlined
def _widest(coordinates: Singles, rows: Ints, first: int, end: int) -> int:
    """The leading coordinate along which a sample of the rows varies most."""
    stride, step = coordinates.shape[1], max((end - first) // 32, 2)
    origin = simd.load(coordinates, rows[first] * stride)
    sums = squares = simd.splat(np.float32(0))
    count = 0
    for place in range(first, end, step):
        offset = simd.load(coordinates, rows[place] * stride) - origin
        sums, squares = sums + offset, simd.multiply_add(offset, offset, squares)
        count += 1
    spread = squares - sums * (sums * simd.splat(np.float32(1 / count)))
    return int(simd.lowest_bit(simd.at_most(simd.splat(simd.lane_max(spread)), spread)))


@inlined
def _select(keys: Ints, first: int, middle: int, end: int) -> None:
    """Quickselect over distinct keys, with a partition that has no branch to mispredict."""
    chance = np.uint64(first + end)
    while first < middle < end:
        # Pivots are scattered, so that no order of the data is slow.
        chance = chance * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
        size = np.uint64(end - first)
        a = keys[first + np.int64(((chance >> np.uint64(48)) * size) >> np.uint64(16))]
        b, c = keys[(first + end) >> 1], keys[end - 1]
        pivot = max(min(a, b), min(max(a, b), c))
        low = np.uint64(first)
        for place in range(np.uint64(first), np.uint64(end)):
            key = keys[place]
            keys[place], keys[low] = keys[low], key
            low += np.uint64(key < pivot)
        below = int(np.int64(low))
        if below > middle:
            end = below
        elif below > first:
            first = below
        else:  # the pivot was the smallest
            for place in range(first, end):
                if keys[place] == pivot:
                    keys[place], keys[first] = keys[first], pivot
            first += 1


@inlined
def _fill_leaf(
    tree: Tree, coordinates: Singles, bag_of: NDArray[np.int32], leaf: int, count: int
) -> None:
    width, owner = tree.points.shape[1], bag_of[tree.rows[leaf * LANES]]
    for lane in range(count):
        row = tree.rows[leaf * LANES + lane]
        tree.bags[leaf * LANES + lane] = bag_of[row]
        owner = owner if bag_of[row] == owner else np.int32(MIXED)
        point, block = coordinates[row], tree.points[leaf]
        for k in range(width):
            block[k, lane] = point[k]
    for lane in range(count, LANES):
        for k in range(width):
            tree.points[leaf, k, lane] = tree.points[leaf, k, 0]
    tree.owners[leaf] = owner
    for k in range(tree.boxes.shape[1]):
        values = simd.load(tree.points, (leaf * width + k) * LANES)
        tree.boxes[leaf >> 4, k, 0, leaf & 15] = simd.lane_min(values)
        tree.boxes[leaf >> 4, k, 1, leaf & 15] = simd.lane_max(values)
    for lane in range(count, LANES):
        tree.points[leaf, 0, lane] = math.inf


@compiled
def _enclose_nodes(tree: Tree, n_leaves: int) -> None:
    """Give each cell above the leaves the bounding box of its children, and their owner."""
    cells = n_leaves
    for level in range(1, len(tree.level_starts)):
        for child in range(cells):
            below = tree.level_starts[level - 1] + child
            cell = tree.level_starts[level] + (child >> 4)
            small = tree.boxes[below >> 4, :, :, below & 15]
            large = tree.boxes[cell >> 4, :, :, cell & 15]
            is_first = child & 15 == 0
            for k in range(len(small)):
                large[k, 0] = min(large[k, 0], small[k, 0])
                large[k, 1] = small[k, 1] if is_first else max(large[k, 1], small[k, 1])
            same = is_first or tree.owners[cell] == tree.owners[below]
            tree.owners[cell] = tree.owners[below] if same else MIXED
        cells = -(-cells // LANES)
