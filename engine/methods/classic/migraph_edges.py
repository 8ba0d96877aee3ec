"""MIGraph: a bag is a graph, and two bags are compared by their nodes and by their edges."""

import math
from collections.abc import Callable
from dataclasses import KW_ONLY
from typing import NamedTuple

import numpy as np

from engine.data.bags import BagSet
from engine.methods.compute.frame import Frame
from engine.methods.compute.neighbour_counts import NEIGHBOUR_SHARE
from engine.methods.contract.explanations import InstanceRule
from engine.methods.contract.fields import setting, with_settings
from engine.methods.contract.method import Method, Reports
from engine.methods.contract.saved_arrays import Learned, SavedArrays
from engine.methods.contract.training import Training
from engine.methods.shared import memory
from engine.methods.shared import settings as shared
from engine.methods.shared.frames import frame_of, restored_frame
from engine.methods.shared.kernel_classifier import KernelClassifier
from engine.methods.shared.prototypes import Prototypes
from engine.methods.shared.set_kernel import Reading
from engine.methods.shared.svm import Machine
from engine.methods.shared.vectors.nearest import scratch_bytes
from engine.runtime.arrays import Floats, Matrix
from engine.runtime.compiled.decorators import compiled, routine
from engine.runtime.parameters import Parameter
from engine.runtime.threads import Workers
from . import KERNEL_FAMILY
from .kernel_sum import TUNING, KernelSumModel
from .sample import map_bags

EDGE_WEIGHT = Parameter(
    "edge_weight",
    "Weight of edges",
    "The weight of the kernel between edges, relative to that between instances. 0 gives NSK.",
    float,
    0.1,
    flags=("--edge-weight",),
    minimum=0,
    maximum=1e6,
)
EDGE_GAMMA = Parameter(
    "edge_gamma",
    "Gamma of edges",
    "The γ of the RBF kernel between edges. A larger γ makes only very similar edges count.",
    float,
    1.0,
    flags=("--edge-gamma",),
    minimum=1e-3,
    maximum=4,
)
RULE = InstanceRule(
    "An instance’s score is its exact share of the decision value. The edges’ share is part of the "
    "remainder.",
    True,
)
MOST_NODES = 1024  # of a bag's graph
_MARKS = 11  # of the grid, along each of an edge's four numbers
_RANK = 5  # of the kernel between the marks, which is all but exact up to the largest γ
_SHORTEST = 1e-3  # an edge's length, in mean distances, so that copies have a finite weight


class Edges(NamedTuple):
    """Vectors whose product is the mean kernel value between the edges of two bags."""

    frame: Frame
    factor: Floats  # marks x rank: the root of the kernel along one axis

    def describe(self, bags: BagSet, workers: Workers) -> tuple[Floats, Floats]:
        return np.ones((1, bags.n_instances)), np.array(map_bags(bags, self._vector, workers))

    def arrays(self) -> Learned:
        return self.frame._asdict() | {"edge_factor": self.factor}

    def _vector(self, bag: int, matrix: Matrix, worker: Workers) -> Floats:
        size, count = matrix.shape[0], min(matrix.shape[0], MOST_NODES)
        if size < 3:  # no distance is below the mean
            return np.zeros(_RANK**4)
        whole = BagSet(matrix, np.array([0, size]), np.zeros(1))
        nodes = Prototypes.of(whole, np.arange(count) * size // count, self.frame)
        lengths = np.sqrt(nodes.among_themselves(whole, worker))
        np.fill_diagonal(lengths, 0)
        if not (mean := lengths.sum() / (count * (count - 1))):
            return np.zeros(_RANK**4)
        grid = np.zeros(_MARKS**4)
        _spread_edges(lengths, mean, np.zeros(count), np.zeros(count), grid)
        for _ in range(4):
            grid = grid.reshape(_MARKS, -1).T @ self.factor
        ends = grid.reshape(_RANK**2, _RANK**2)
        return np.asarray(ends + ends.T).ravel() / 2  # each edge counts in both directions


@routine
def _marks(value: float) -> tuple[int, float]:
    """The mark below a number from 0 to 1, and the share that goes to the one above."""
    below = min(int(value * (_MARKS - 1)), _MARKS - 2)
    return below, value * (_MARKS - 1) - below


@compiled
def _spread_edges(
    lengths: Floats, mean: float, degrees: Floats, totals: Floats, grid: Floats
) -> None:
    """Shares each edge among the 16 grid points around it. All the edges together weigh 1."""
    n_edges = 0
    for u in range(len(lengths)):
        for v in range(u):
            if lengths[u, v] < NEIGHBOUR_SHARE * mean:
                weight = 1 / max(lengths[u, v], _SHORTEST * mean)
                degrees[u], degrees[v], n_edges = degrees[u] + 1, degrees[v] + 1, n_edges + 1
                totals[u], totals[v] = totals[u] + weight, totals[v] + weight
    for u in range(len(lengths)):
        for v in range(u):
            if lengths[u, v] < NEIGHBOUR_SHARE * mean:
                weight = 1 / max(lengths[u, v], _SHORTEST * mean)
                edge = (
                    _marks(degrees[u] / n_edges),
                    _marks(weight / totals[u]),
                    _marks(degrees[v] / n_edges),
                    _marks(weight / totals[v]),
                )
                for corner in range(16):
                    cell, share = 0, 1 / n_edges
                    for axis in range(4):
                        (below, above), is_up = edge[axis], corner >> axis & 1
                        cell = cell * _MARKS + below + is_up
                        share *= above if is_up else 1 - above
                    grid[cell] += share


@with_settings
class EdgeMIGraph(KernelClassifier[KernelSumModel]):
    """MIGraph: like `NSK`, plus a kernel between the edges that join a bag's near instances.

    The formulas are a reconstruction, and the edges' kernel is worked out on a grid.

    References
    ----------
    Z.-H. Zhou, Y.-Y. Sun and Y.-F. Li, "Multi-Instance Learning by Treating Instances as
    Non-I.I.D. Samples", ICML 2009.

    Notes
    -----
    An edge joins two instances of a bag that are nearer than the bag's mean distance, and weighs
    1 / its length. It is described by two numbers for each end: that end's share of the bag's
    edges, and this edge's share of the weight there. The kernel is the mean RBF value over pairs of
    instances, plus `edge_weight` times the mean over pairs of edges.

    Edges are spread over a grid of 11⁴ points, so the time grows with the edges and not with their
    pairs. A bag of over 1,024 instances gets its graph from 1,024 evenly spaced ones.

    `garydoranjr/mikernels` on GitHub builds the same graph, but has another kernel and so gives
    other scores. This list rests on its settings files, and on the copy of its `src/kernel.py` in
    `forestliurui/hyperion_python`. The two programs were not run side by side.

    - It adds up the pairs, where this takes means. With sums, the edges' terms grow with the fourth
      power of the bags' size, and the instances' terms only with its square.
    - It gives the edges the weight 1, and the γ of the instances.
    - It takes an end's number of edges as it is, and not as a share.
    - It counts an edge in the one direction that the order of the rows sets. This counts both.
    - It gives an edge between equal instances the length 1. Here it is 0.001 of the mean distance.
    - For large bags, it can keep only the shortest edges.

    Examples
    --------
    >>> from milgui import EdgeMIGraph, load_sample
    >>> bags = load_sample("musk1")
    >>> model = EdgeMIGraph().fit(bags[::2])
    >>> model.score(bags[1::2], bags.labels[1::2]) > 0.6
    True
    """

    _: KW_ONLY
    gamma: float | None = setting(shared.RBF_GAMMA)
    edge_weight: float = setting(EDGE_WEIGHT)
    edge_gamma: float = setting(EDGE_GAMMA)

    @property
    def instance_rule(self) -> InstanceRule:
        return RULE

    def memory_needed(self, bags: BagSet, n_training: int) -> int:
        fold, nodes = self._size(bags, n_training), min(int(bags.sizes.max()), MOST_NODES)
        graphs = fold.threads * (16 * nodes**2 + 16 * _MARKS**4) + scratch_bytes(
            fold, fold.threads * nodes
        )
        sums = 16 * n_training**2 + 2 * memory.of_queries(fold) + 16 * _RANK**4 * len(bags)
        return memory.of_pairs(fold) + graphs + sums

    def _restore(self, saved: SavedArrays, training: Training) -> KernelSumModel:
        """The model that `_learned_arrays` came from."""
        frame = restored_frame(saved, training.bags.n_features)
        edges = Edges(frame, saved.take("edge_factor", _MARKS, _RANK))
        return KernelSumModel.restored(saved, training, edges, self.normalize)

    def _kernel(self, training: Training) -> tuple[Floats, Callable[[Machine], KernelSumModel]]:
        marks = np.linspace(0, 1, _MARKS)
        values, directions = np.linalg.eigh(
            np.exp(-self.edge_gamma * (marks[:, None] - marks) ** 2)
        )
        factor = (directions * np.sqrt(np.abs(values)))[:, -_RANK:]
        # The factor enters a product of two vectors eight times.
        edges = Edges(
            frame_of(training, self.scaling), factor.copy() * math.pow(self.edge_weight, 1 / 8)
        )
        return KernelSumModel.unsolved(
            training, Reading.of(training, self.gamma, self.scaling), edges
        )


METHOD = Method(
    name="migraph-edges",
    label="MIGraph",
    full_label="MIGraph with edges",
    help="Like NSK, but it also compares the graphs that join each bag's near instances.",
    use="If the arrangement of a bag's instances matters.",
    family=KERNEL_FAMILY,
    estimator=EdgeMIGraph,
    parameters=EdgeMIGraph.parameters,
    tuning=TUNING,
    advice=shared.use_famer,
    reports=Reports.KERNEL,
    is_reconstruction=True,
)
