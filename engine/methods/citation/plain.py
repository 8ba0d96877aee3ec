"""Citation KNN as a job runs it. Nothing that this imports may load scikit-learn or SciPy."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from engine.data.bags import BagSet
from engine.data.scaling import Scaler
from engine.data.splits import Splits, pairs_between_bags
from engine.methods.contract.cross_validation import settling
from engine.methods.contract.explanations import RunFold
from engine.methods.contract.fields import setting, with_settings
from engine.methods.contract.training import Training
from engine.methods.contract.trials import Outcomes, Trials, one_by_one
from engine.runtime.arrays import Floats, Ints
from engine.runtime.monitor import ChildMonitor, Monitor
from engine.runtime.threads import Workers, thread_count
from engine.targets.answers import Answers
from engine.targets.target import Outputs, Target
from . import memory, settings
from .base import ClassifierByVotes
from .core.hausdorff import distances_from
from .core.problem import Problem, require_memory_for_table, with_new_bags
from .core.tally import Tally
from .cosine import under_metric
from .explaining.explainer import VoteExplainer, sharing_key
from .key_instances import nearness_margins
from .paper import original
from .paper.citer_search import search_citers
from .paper.progress import citer_tests
from .plus import index
from .plus.route_choice import stays_on_disk
from .sweep import LARGEST, Sweep, swept_trials

_SOLVERS: dict[str, Callable[[Problem], Tally]] = {
    "original": original.solve,
    "heap": partial(search_citers, filtered=False),
    "falcon": partial(search_citers, filtered=True),
    "falcon+": index.solve,
}


class _Model(NamedTuple):
    bags: BagSet
    target: Target
    searcher: index.Index | None  # the paper's variants prepare nothing


@with_settings
class PlainCitationKNN(ClassifierByVotes[_Model]):
    """All of `CitationKNN` but scikit-learn's interface."""

    references: int = setting(settings.REFERENCES)
    citers: int = setting(settings.CITERS)
    distance: str = setting(settings.DISTANCE)
    variant: str = setting(settings.VARIANT)
    scaling: str = setting(settings.SCALING)
    n_jobs: int | None = -1
    random_state: Any = 0
    positive_label: Any = None
    landmark_density: float = setting(settings.LANDMARK_DENSITY)
    metric: str = setting(settings.METRIC)

    def _scaler_for(
        self, bags: BagSet, monitor: Monitor | None, *, will_fill: bool = False
    ) -> Scaler:
        return under_metric(super()._scaler_for(bags, monitor, will_fill=will_fill), self.metric)

    def _restored_scaler(self, scaler: Scaler) -> Scaler:
        return under_metric(scaler, self.metric)

    def _instance_terms(self, model: _Model, bags: BagSet, codes: Ints, workers: Workers) -> Floats:
        """For `instance_scores`: how much nearer each instance is to a class than to the others."""
        return nearness_margins(model.bags, model.target, bags, codes, workers)

    def sweep(
        self,
        X: Any,
        y: Any = None,
        *,
        largest: int = 10,
        folds: Any = None,
        monitor: Monitor | None = None,
    ) -> Sweep:
        """Cross-validate every R and C at once, always by FALCON+. It needs no `fit`.

        Parameters
        ----------
        X, y, monitor
            As for `fit`.
        largest : int, default=10
            R and C run from 0 to this.
        folds : array-like, optional
            Each bag's fold. Without it, each bag is left out in turn.

        Returns
        -------
        Sweep
            With `accuracy[R, C]` and `answers(R, C)`. Its best score is optimistic.
        """
        (bags, target), workers = self._checked(X, y), self._workers(monitor)
        splits = Splits.leave_one_out(len(bags)) if folds is None else Splits.of(folds, len(bags))
        depths, monitor = tuple(range(LARGEST.check(largest) + 1)), workers.monitor

        def solved(scaled: BagSet, target: Target, splits: Splits) -> tuple[Problem, Tally]:
            problem = self._problem(scaled, target, splits, workers)
            problem = replace(problem, references=depths, citers=depths)
            # Only the tally is needed afterwards, not each fold's scaled copy of the bags.
            return replace(problem, bags=bags), index.solve(problem)

        if self._folds_share_distances(bags):
            monitor.expect(splits.pairs_once(bags.sizes))
            scaled = self._scaler_for(bags, monitor).apply(bags)
            parts = [(splits.queries, *solved(scaled, target, splits))]
        else:
            monitor.expect(splits.pairs_per_fold(bags.sizes))
            parts = []
            for _, training, held_out in splits.each_fold():
                scaler = self._scaler_for(bags[training], monitor, will_fill=bags.has_missing)
                known = target[training].narrowed().with_unknown(held_out - range(len(held_out)))
                fold = Splits.holding_out(held_out, len(bags))
                parts.append((held_out, *solved(scaler.apply_to_new(bags), known, fold)))
        return Sweep(largest, target.outputs.values, target.codes, parts)

    def _learn(self, training: Training) -> _Model:
        bags, target, built = training.bags, training.target, None
        if self.variant == "falcon+":
            search = (self.distance == "max", self.references, self.citers)
            pairs = pairs_between_bags(bags.sizes)
            built = index.Index(bags, target, *search, pairs, training.workers)
        return _Model(bags, target, built)

    def _answer(self, model: _Model, bags: BagSet, classes: Outputs, workers: Workers) -> Answers:
        if model.searcher is not None:
            return model.searcher.classify(bags, self._pairs_to_classify(model.bags, bags), workers)
        return self._solve(*with_new_bags(model.bags, model.target, bags), workers)[0]

    def _pairs_to_classify(self, training: BagSet, new: BagSet) -> int:
        unprepared = 0 if self.variant == "falcon+" else pairs_between_bags(training.sizes)
        return super()._pairs_to_classify(training, new) + unprepared

    def memory_needed(self, bags: BagSet, n_training: int) -> int:
        is_plus, shared = self.variant == "falcon+", self._folds_share_distances(bags)
        threads = thread_count(self.n_jobs)
        if is_plus and stays_on_disk(bags):
            return memory.of_reading(bags, threads) + memory.of_index(
                bags, threads, self._target_type
            )
        as_they_are = shared and self.metric != "cosine"
        # Unless all folds use the bags as they are, each fold has its own copies.
        values = memory.of_copy(bags, scaled=True) * (1 if is_plus else 2)
        copies = bags.bytes_to_gather if as_they_are else values
        copies += memory.of_copy(bags, scaled=False) if not shared and not bags.is_streamed else 0
        if is_plus:
            return copies + memory.of_index(bags, threads, self._target_type)
        return copies + memory.of_table(bags)

    def _memory_for_separate_folds(self, bags: BagSet) -> int:
        """A fold gathers its own bags. The paper's variants then join them to the new ones."""
        is_plus = self.variant == "falcon+"
        is_counted = not self._folds_share_distances(bags) or self.metric == "cosine"
        if is_counted or (is_plus and stays_on_disk(bags)):
            return 0
        return memory.of_copy(bags, scaled=False) * (1 if is_plus else 2) - bags.bytes_to_gather

    def _memory_per_answer(self, tried: Sequence[Mapping[str, Any]]) -> int:
        depths = [each.get(name, 0) for each in tried for name in ("references", "citers")]
        bands = 3 if len(tried) == 1 else max(3, self.references, self.citers, *depths)
        return super()._memory_per_answer(tried) + memory.PER_BAND * bands

    def _folds_share_distances(self, bags: BagSet) -> bool:
        """They do if nothing about the features is learned from a fold."""
        return self.scaling == "none" and not bags.has_missing

    def _shares_folds(self, bags: BagSet, splits: Splits) -> bool:
        """Whether `_answer_together` serves these folds."""
        # Among the training bags, many new ones would crowd them out of each other's searches.
        wants_index = self.variant == "falcon+" and 1 < len(splits.queries) < len(bags)
        return self._folds_share_distances(bags) and not wants_index

    def _answer_together(
        self, bags: BagSet, target: Target, splits: Splits, monitor: Monitor
    ) -> list[Answers]:
        """All folds and repeats from one search."""
        monitor.expect(splits.pairs_once(bags.sizes))
        if self.variant in ("heap", "falcon") and self.citers > 0:
            monitor.steps = citer_tests(splits, bags, filtered=self.variant == "falcon")
        scaled = self._scaler_for(bags, monitor).apply(bags)  # which learns nothing from them
        return self._solve(scaled, target, splits, self._workers(monitor))

    def _cheap_settings(self, splits: Splits) -> Sequence[str]:
        """One search gives every R and C of a cross-validation."""
        return ("references", "citers") if splits.is_cross_validation else ()

    def _run_trials(self, trials: Trials) -> Outcomes:
        """The answers of each candidate."""
        return swept_trials(trials) if trials.splits.is_cross_validation else one_by_one(trials)

    def bag_matrix(self, bags: BagSet, monitor: Monitor) -> Floats:
        """The Hausdorff distance between every two bags. It needs no `fit`."""
        require_memory_for_table(len(bags))
        scaled, maximal = self._scaler_for(bags, monitor).apply(bags), self.distance == "max"
        matrix = np.empty((len(bags), len(bags)))
        with ChildMonitor(monitor) as child:  # rows are the progress: each pair is computed twice
            for bag in range(len(bags)):
                monitor.report("Computing the distances", bag / len(bags))
                matrix[bag] = np.sqrt(distances_from(scaled, bag, maximal, self._workers(child)))
        return matrix

    def _vote_explainer(self, fold: RunFold) -> VoteExplainer:
        """Names the voters of one fold."""
        return VoteExplainer(fold)

    def _explainer_key(self, fold: RunFold) -> Hashable:
        """Equal for folds that can share an explainer."""
        return sharing_key(fold)

    def _solve(
        self, bags: BagSet, target: Target, splits: Splits, workers: Workers
    ) -> list[Answers]:
        problem = self._problem(bags, target, splits, workers)
        with settling(problem.all_pairs, workers.monitor):
            tally = _SOLVERS[self.variant](problem)
        return problem.answers(tally, self.references, self.citers)

    def _problem(self, bags: BagSet, target: Target, splits: Splits, workers: Workers) -> Problem:
        return Problem(
            bags,
            target,
            splits,
            self.distance == "max",
            (self.references,),
            (self.citers,),
            workers,
            self.landmark_density,
            self._seed(),
        )
