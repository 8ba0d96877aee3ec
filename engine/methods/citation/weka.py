"""Citation KNN under the conventions of Weka's `CitationKNN`, as observed on Weka 3.6.14.

Two of its faults are not copied: an all-zero feature makes every distance NaN there, and each
query's widening of the scaling persists, so that its answers depend on the order of the queries.
"""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from engine.data.bags import BagSet
from engine.data.matrices import stored_like
from engine.data.scaling import Scaler, extremes
from engine.data.splits import pairs_between_bags
from engine.methods.contract.estimator import BagClassifier
from engine.methods.contract.fields import setting, with_settings
from engine.methods.contract.method import Method, Reports, Tuning
from engine.methods.contract.training import Training
from engine.methods.shared.settings import use_famer
from engine.runtime.arrays import Floats, Ints
from engine.runtime.compiled.decorators import compiled, inlined
from engine.runtime.compiled.heaps import push, replace_top
from engine.runtime.compiled.metering import my_tasks, settle, stopped
from engine.runtime.counters import Counter
from engine.runtime.monitor import Meter
from engine.runtime.parameters import Parameter
from engine.runtime.threads import Workers, thread_count
from engine.targets.answers import Answers
from engine.targets.target import Outputs, Target
from . import memory
from .base import ClassifierByVotes
from .core.distance import Bags, packed, squared_distance
from .core.problem import require_memory_for_table
from .key_instances import nearness_margins
from .plus.index import Index
from .settings import CITERS, REFERENCES

WEKA_REFERENCES = replace(
    REFERENCES, default=1, minimum=1, help="The R nearest training bags vote."
)
WEKA_CITERS = replace(
    CITERS, default=1, help="A training bag votes if the bag is as near as its C-th nearest."
)
RANK = Parameter(
    "rank",
    "Rank (H)",
    "The distance from one bag to another is the H-th smallest of its instances' distances to "
    "that bag.",
    int,
    1,
    flags=("-H", "--rank"),
    minimum=0,
)


@dataclass(frozen=True, eq=False)
class _Model:
    bags: BagSet
    target: Target
    members: Ints  # bags x classes, 1 for the bag's class
    low: Floats
    high: Floats
    radii: Floats


@with_settings
class WekaCitationKNN(ClassifierByVotes[_Model], BagClassifier[_Model]):
    """Gives the class distributions of Weka's `CitationKNN -R references -C citers -H rank`.

    It scales the features Weka's way, which depends on the bag being classified.

    References
    ----------
    J. Wang and J.-D. Zucker, "Solving the Multiple-Instance Problem: A Lazy Learning Approach",
    ICML 2000, as implemented in Weka 3.6.14.

    Examples
    --------
    >>> from milgui import WekaCitationKNN, load_sample
    >>> bags = load_sample("musk1")
    >>> model = WekaCitationKNN(references=2, citers=4).fit(bags[::2])
    >>> model.score(bags[1::2], bags.labels[1::2]) > 0.7
    True
    """

    references: int = setting(WEKA_REFERENCES)
    citers: int = setting(WEKA_CITERS)
    rank: int = setting(RANK)
    n_jobs: int | None = -1
    random_state: Any = 0
    positive_label: Any = None

    def memory_needed(self, bags: BagSet, n_training: int) -> int:
        copies = 2 * memory.of_copy(bags, scaled=False) + 2 * memory.of_copy(bags, scaled=True)
        if self.rank > 1:
            return copies + 2 * memory.of_table(bags)
        return copies + memory.of_index(bags, thread_count(self.n_jobs))

    def _learn(self, training: Training) -> _Model:
        bags, target, workers = training.bags, training.target, training.workers
        bags.gather(workers.monitor)
        low, high = extremes(bags.matrix)
        scaled, citers = _scaled(bags, low, high), min(max(self.citers, 1), len(bags))
        if self.rank <= 1:  # the minimal Hausdorff distance, whose radii FALCON+ finds
            pairs = pairs_between_bags(bags.sizes)
            radii = Index(scaled, target, False, 1, citers, pairs, workers).radii
        else:
            require_memory_for_table(len(bags))
            table = self._directed(scaled, len(bags), workers)
            radii = np.partition(table, citers - 1, axis=1)[:, citers - 1]
        members = np.eye(len(target.classes), dtype=np.int64)[target.codes]
        return _Model(bags, target, members, low, high, radii)

    def _answer(self, model: _Model, bags: BagSet, classes: Outputs, workers: Workers) -> Answers:
        references = np.zeros((len(bags), len(classes)), np.int64)
        citers, place = references.copy(), min(self.references, len(model.bags)) - 1
        for number in range(len(bags)):
            query = bags[number : number + 1]
            # Only dense data is shifted, and the radii must be compared at the same rounding.
            query = replace(query, store=stored_like(query.matrix, model.bags.matrix))
            low, high = extremes(query.matrix)
            both = query.followed_by(model.bags)
            scaled = _scaled(both, np.minimum(low, model.low), np.maximum(high, model.high))
            distances = self._directed(scaled, 1, workers)[0, 1:]
            references[number] = (
                distances <= np.partition(distances, place)[place]
            ) @ model.members
            citers[number] = (distances <= model.radii) @ model.members
        # Weka adds in this order, and the rounding can break a tie.
        scores = (1 / len(model.bags) + references) + citers
        shares = scores / scores.sum(axis=1, keepdims=True)
        return Answers(classes.values, scores.argmax(axis=1), shares, shares, references + citers)

    def _instance_terms(self, model: _Model, bags: BagSet, codes: Ints, workers: Workers) -> Floats:
        """For `instance_scores`: as in `CitationKNN`, on the scale of the training bags."""
        bags = replace(bags, store=stored_like(bags.matrix, model.bags.matrix))
        known, new = (_scaled(each, model.low, model.high) for each in (model.bags, bags))
        return nearness_margins(known, model.target, new, codes, workers)

    def _directed(self, bags: BagSet, n_rows: int, workers: Workers) -> Floats:
        """Squared distances from the first bags to all, infinite from a bag to itself."""
        table = np.full((n_rows, len(bags)), np.inf)
        largest = int(bags.sizes.max())
        bags.gather(workers.monitor)

        def work(meter: Meter) -> None:
            scratch = np.empty((3, largest)), np.empty(largest, np.int64)
            rank = min(max(int(self.rank), 1), largest)
            _fill(packed(bags), rank, table, *scratch, meter)

        workers.share(work)
        return table


def _scaled(bags: BagSet, low: Floats, high: Floats) -> BagSet:
    spread = 1.05 * high - 0.95 * low
    shift = None if bags.is_sparse else 0.95 * low
    return Scaler(None, shift, np.where(spread != 0, spread, 1.0)).apply(bags)


@compiled
def _fill(bags: Bags, rank: int, table: Floats, scratch: Floats, items: Ints, meter: Meter) -> None:
    instances, offsets = bags.instances, bags.offsets
    for b in my_tasks(table.shape[1], meter):
        backward = scratch[0, : offsets[b + 1] - offsets[b]]
        for a in range(min(b, len(table))):
            forward = scratch[1, : offsets[a + 1] - offsets[a]]
            backward[:] = math.inf
            for i in range(len(forward)):
                nearest = math.inf
                for j in range(len(backward)):
                    distance = squared_distance(
                        instances, offsets[a] + i, instances, offsets[b] + j
                    )
                    nearest, backward[j] = min(nearest, distance), min(backward[j], distance)
                forward[i] = nearest
                meter.counts[Counter.UNAVOIDED] += len(backward)
                settle(meter, len(backward))
                if stopped(meter):
                    return
            table[a, b] = _ranked(forward, rank, scratch[2], items)
            if b < len(table):
                table[b, a] = _ranked(backward, rank, scratch[2], items)


@inlined
def _ranked(values: Floats, rank: int, keys: Floats, items: Ints) -> float:
    """The rank-th smallest, or the largest if there are too few."""
    for place in range(len(values)):
        if place < rank:
            push(keys, items, place, values[place], place)
        elif values[place] < keys[0]:
            replace_top(keys, items, rank, values[place], place)
    return np.float64(keys[0])


METHOD = Method(
    name="weka",
    label="CitationKNN",
    full_label="Weka’s CitationKNN",
    help="Repeats the results of Weka's CitationKNN, with its own scaling, distance and votes.",
    use="To repeat results that were made with Weka.",
    family="Weka",
    estimator=WekaCitationKNN,
    parameters=WekaCitationKNN.parameters,
    tuning=Tuning(lambda *_: {"references": (1, 2, 3, 5), "citers": (1, 2, 4, 6)}),
    advice=use_famer,
    reports=Reports.DISTANCES,
)
