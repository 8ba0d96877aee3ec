"""Lays out a job's folds."""

from dataclasses import replace

import numpy as np

from engine.data.splits import Splits
from engine.methods.contract.capabilities import CountsVotes
from engine.runtime.arrays import Ints
from engine.runtime.errors import SettingsError
from engine.runtime.messages import advised
from engine.runtime.monitor import Monitor
from engine.runtime.notices import Gravity, NoticeKind
from .job import Job
from .protocols import GivenSplits, Plan

# Leaving out one of n units moves the share of a class among the voters by only 1 / n.
_MOST_UNITS_THAT_TILT_VOTES = 100
FOLDS_LACK_CLASSES = NoticeKind(
    "folds_lack_classes",
    "Most of the given folds test only one class, so the AUC compares the scores of different "
    "models. That can make it too low.",
    Gravity.DOUBT,
)


def plan_of(job: Job, monitor: Monitor) -> Plan:
    task = job.prediction_task
    if job.task is None and job.positive_label is None:
        task.check_guess(job.data)
    plan = job.protocol.plan(job.data, task, job.seed, monitor)
    if not (plan.splits.is_cross_validation and task.folds_lack_classes(plan.target, plan.splits)):
        return plan
    if getattr(job.protocol, "grouped", False) and _classes_are_groups(plan):
        fact = "Each class is a single group, so a fold that holds it out cannot learn that class."
        advice = "If these are no patients or the like, pass --group none; or else --no-grouped."
        raise SettingsError(advised(fact, "group", advice), "grouped")
    units = _whole_units(plan.splits, plan.units.numbers)
    is_leave_one_out = units.max() == plan.splits.folds.max()
    if isinstance(job.protocol, GivenSplits) and not is_leave_one_out:
        return replace(plan, warnings=(*plan.warnings, FOLDS_LACK_CLASSES()))
    if _votes_need_no_balancing(job, plan, units):
        return plan
    return replace(plan, splits=task.balanced_splits(plan.target, plan.splits, units, job.seed))


def _classes_are_groups(plan: Plan) -> bool:
    if not plan.target.is_exclusive:
        return False
    pairs = np.unique(plan.target.codes * plan.units.count + plan.units.numbers)
    return len(pairs) == plan.units.count == len(plan.target.classes) < len(plan.pool)


def _whole_units(splits: Splits, units: Ints) -> Ints:
    """The units, or single bags if the folds split units up."""
    fold_of_unit = np.empty(units.max() + 1, np.int64)
    fold_of_unit[units] = splits.folds[0]
    return units if (fold_of_unit[units] == splits.folds[0]).all() else np.arange(len(units))


def _votes_need_no_balancing(job: Job, plan: Plan, units: Ints) -> bool:
    """A held-out bag hardly shifts a vote, unless few groups vote or calibration magnifies it."""
    if not isinstance(job._plain_estimator(), CountsVotes) or job.learns_rule:
        return False
    has_groups = plan.units.groups is not None and units.max() + 1 < len(units)
    # Among several labels some are rare, and then one bag is much of a label's voters.
    can_tilt = has_groups or plan.target.outputs.are_independent
    return not (can_tilt and units.max() < _MOST_UNITS_THAT_TILT_VOTES)
