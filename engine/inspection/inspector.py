"""`Inspector`: answers questions about one finished run. Importing this loads numba."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np

from engine.data.absent import require_values
from engine.data.labels import UNKNOWN
from engine.evaluation.result import Result
from engine.methods.citation.explaining.explainer import VoteExplainer
from engine.methods.citation.explaining.pairs import Pair
from engine.methods.citation.explaining.steps import CiterTest
from engine.methods.citation.explaining.suspects import Suspects, find_suspects
from engine.methods.citation.explaining.votes import Neighbourhood
from engine.methods.contract.capabilities import ExplainsDecisions, ExplainsVotes
from engine.methods.contract.explanations import Decision, Examples, Explainer, RunFold
from engine.runtime.arrays import Floats, Ints
from engine.runtime.monitor import ChildMonitor, Monitor
from engine.runtime.threads import Workers
from .bag_index import BagIndex
from .folds import Folds
from .key_instances import KeyInstances

KEPT_BYTES = 2**30
_MOST_FOLDS_AHEAD = 20
_NOTICEABLE = 0.01  # a change in a decision value, as a share of how far the values spread


class Inspector:
    """Bags are named by their numbers in `bag_index`. Only one thread may use it at a time.

    What it builds for a fold is kept, up to about `KEPT_BYTES`. Inspectors of one run and repeat
    can share that, as `kept`.
    """

    def __init__(
        self, result: Result, repeat: int = 0, kept: dict[Hashable, Explainer] | None = None
    ) -> None:
        self.result, self.bag_index = result, BagIndex.of(result.job.data, result)
        self.folds = Folds(result, self.bag_index, repeat)
        self._answers = result.repeats[repeat]
        self._kept = {} if kept is None else kept  # the least recently used first
        self._scores = result.instance_score_cache.setdefault(repeat, {})

    def neighbourhood(self, bag: int, monitor: Monitor) -> Neighbourhood:
        fold, votes = self._votes(bag)
        return votes.neighbourhood(fold, bag, self.result.classes, monitor)

    def pair(self, bag: int, other: int, monitor: Monitor) -> Pair:
        fold, votes = self._votes(bag)
        return votes.pair(fold, bag, other, monitor)

    def closer_than(self, bag: int, other: int, monitor: Monitor) -> Ints:
        """The training bags that are strictly closer to `other` than `bag` is, nearest first."""
        fold, votes = self._votes(bag)
        return votes.closer_than(fold, bag, other, monitor)

    def citer_test(
        self, bag: int, other: int, citers: int, monitor: Monitor
    ) -> tuple[CiterTest, Ints]:
        """Also gives the number of each bag that the steps name."""
        fold, votes = self._votes(bag)
        return votes.citer_test(fold, bag, other, citers, monitor)

    def decision(self, bag: int, monitor: Monitor) -> Decision:
        code = int(self.scored_for(np.array([bag]))[0])
        label = self.result.classes.values.tolist()[code]
        fold = self.folds.of(bag)
        decision: Decision = self._explainer(fold).decision(fold, bag, code, label, monitor)
        # A run of an earlier version, say, cannot be repeated exactly.
        scores = self._answers.scores[:, code]
        in_run, finite = float(scores[self.folds.row(bag)]), scores[np.isfinite(scores)]
        slack = _NOTICEABLE * np.abs(finite - finite.mean()).max() if len(finite) else np.inf
        is_same = np.isclose(decision.value, in_run, rtol=1e-3, atol=slack)
        return decision if is_same else replace(decision, value_in_run=in_run)

    def examples(self, bag: int, part: int, code: int, monitor: Monitor) -> Examples:
        """The training bags behind a bin or a member of a bag's decision, for one class."""
        label = self.result.classes.values.tolist()[code]
        examples: Examples = self._explainer(self.folds.of(bag)).examples(part, label, monitor)
        return examples

    def instance_scores(
        self, bags: Ints, monitor: Monitor, code: int | None = None
    ) -> list[Floats]:
        """Each bag is scored by the fold that held it out, and for the class `code` if given."""

        def with_codes(some: Ints) -> list[tuple[int, int]]:
            return list(zip(some.tolist(), self.scored_for(some, code).tolist(), strict=True))

        done, wanted = 0, with_codes(bags)
        for bag, own_code in wanted:
            if (bag, own_code) not in self._scores:
                monitor.report("Scoring instances", done / len(bags))
                fold = self.folds.of(bag)
                batch = np.intersect1d(fold.numbers[fold.held_out], bags)
                with ChildMonitor(monitor) as child:
                    scores = self._instance_scores(fold, batch, code, child)
                self._scores.update(zip(with_codes(batch), scores, strict=True))
                done += len(batch)
        return [self._scores[each] for each in wanted]

    def key_instances(self, bags: Ints, monitor: Monitor, code: int | None = None) -> KeyInstances:
        return KeyInstances.ranked(
            self.result.queried,
            bags - self.bag_index.first_queried,
            self.instance_scores(bags, monitor, code),
            self.scored_for(bags, code),
            self.result.classes,
        )

    def suspects(self, monitor: Monitor) -> Suspects:
        job, plan = self.result.job, self.folds.plan
        require_values(job.data.store)
        known = np.flatnonzero(plan.target.codes != UNKNOWN)
        bags, target, numbers = plan.pool[known], plan.target[known], self.folds.numbers[known]
        return find_suspects(bags, target, numbers, job.settings, Workers.of(job.n_jobs, monitor))

    def work_ahead(self, monitor: Monitor) -> None:
        """Builds what later questions will need, if there are few folds and they fit."""
        bags = self.folds.one_bag_of_each()
        folds = [self.folds.of(bag) for bag in bags[: _MOST_FOLDS_AHEAD + 1]]
        distinct = {_key(fold): fold for fold in folds}
        if len(distinct) > _MOST_FOLDS_AHEAD:
            return
        for fold in distinct.values():
            sizes = [each.nbytes for each in self._kept.values()]
            if sum(sizes) + max(sizes, default=0) > KEPT_BYTES:
                return
            self._explainer(fold).work_ahead(monitor)

    def scored_for(self, bags: Ints, code: int | None = None) -> Ints:
        """`code`, or the positive class if one is known, or else each bag's predicted one."""
        classes = self.result.classes
        if code is not None or classes.has_known_positive:
            return np.full(len(bags), classes.positive if code is None else code)
        return self._answers.leading[np.searchsorted(self.folds.asked, bags)]

    def _instance_scores(
        self, fold: RunFold, bags: Ints, code: int | None, monitor: Monitor
    ) -> list[Floats]:
        places = np.searchsorted(fold.numbers, bags)
        if not fold.target.varies:  # nothing tells instances apart
            return [np.zeros(size) for size in fold.pool.sizes[places]]
        labels = self.result.classes.values[self.scored_for(bags, code)]
        return list(self._explainer(fold).instance_scores(fold, places, labels, monitor))

    def _votes(self, bag: int) -> tuple[RunFold, VoteExplainer]:
        require_values(self.result.job.data.store)
        fold = self.folds.of(bag)
        return fold, self._explainer(fold)

    def _explainer(self, fold: RunFold) -> Any:
        """A kept one or a new one. The least recently used are dropped to make room."""
        kept, key = self._kept, _key(fold)
        explainer = kept.pop(key, None) or _new_explainer(fold)
        for name in [name for name, each in kept.items() if not each.nbytes]:
            del kept[name]
        sizes = [each.nbytes for each in kept.values()]
        needed = explainer.nbytes or max(sizes, default=0)  # a new one will be like the others
        while kept and sum(sizes) + needed > KEPT_BYTES:
            del kept[next(iter(kept))], sizes[0]
        kept[key] = explainer
        return explainer


def _key(fold: RunFold) -> Hashable:
    method = fold.estimator
    return method._explainer_key(fold) if isinstance(method, ExplainsVotes) else fold.number


def _new_explainer(fold: RunFold) -> Explainer:
    if isinstance(fold.estimator, ExplainsVotes) and fold.has_examples:
        return fold.estimator._vote_explainer(fold)
    if isinstance(fold.estimator, ExplainsDecisions):
        return fold.estimator._decision_explainer(fold)
    return Explainer(fold)
