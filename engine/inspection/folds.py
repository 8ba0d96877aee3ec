"""The folds of a finished run, rebuilt from its job."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from engine.data.balanced_splits import BalancedSplits
from engine.data.stand_in import is_stand_in
from engine.evaluation.protocols import Plan
from engine.evaluation.result import Result
from engine.methods.contract.explanations import RunFold
from engine.runtime.arrays import Ints
from engine.runtime.errors import SettingsError
from engine.runtime.monitor import Monitor
from .bag_index import BagIndex


class Folds:
    """Those of one repeat."""

    def __init__(self, result: Result, bag_index: BagIndex, repeat: int) -> None:
        self._result, self._bag_index, self._repeat = result, bag_index, repeat
        self.asked: Ints = result.bags + bag_index.first_queried
        self._fold_of: Ints = result.splits.folds[repeat]
        self.leaves_one_out = (
            result.splits.is_cross_validation
            and not isinstance(result.splits, BalancedSplits)
            and len(np.unique(self._fold_of)) == len(self._fold_of)
        )

    @cached_property
    def plan(self) -> Plan:
        """It supplies the bags and their labels. The folds come from the result."""
        job = self._result.job
        return job.protocol.plan(job.data, job.prediction_task, job.seed, Monitor(traced=False))

    @cached_property
    def numbers(self) -> Ints:
        """What the inspector calls each bag of the plan's pool."""
        return np.union1d(self.plan.kept, self.asked)

    def row(self, bag: int) -> int:
        """The bag's row in the result's answers."""
        row = int(np.searchsorted(self.asked, bag))
        if row == len(self.asked) or self.asked[row] != bag:
            raise SettingsError(f"This run did not classify bag {self._bag_index.ids[bag]}.")
        return row

    def one_bag_of_each(self) -> list[int]:
        firsts = np.unique(self._fold_of[self._result.splits.queries], return_index=True)[1]
        return list(self.asked[firsts].tolist())

    def of(self, bag: int) -> RunFold:
        result, plan, row = self._result, self.plan, self.row(bag)
        repeat, number = result.splits.fold_of(self._repeat, row)
        training, held_out = result.splits.sides(repeat, number)
        # Given folds can share test bags, and each bag is explained by the one that answered.
        held_out = held_out[self._fold_of[held_out] == number]
        fold = RunFold(
            number,
            plan.pool,
            self.numbers,
            training,
            held_out,
            plan.target.seen_by(result.splits, repeat, number)[training].narrowed(),
            result.job._plain_estimator(**result.settings_for(row, self._repeat)),
            repeat,
            self.leaves_one_out,
            result.fold_models.of(repeat, number) if result.estimator is None else result.estimator,
        )
        return self._of_new_bags_only(fold) if is_stand_in(result.job.data) else fold

    def _of_new_bags_only(self, fold: RunFold) -> RunFold:
        """For a model without examples, which has no training bag to show."""
        new, places = self._bag_index.together(), np.arange(len(self.asked))
        return replace(fold, pool=new, numbers=self.asked, training=places[:0], held_out=places)
