"""Trained models. `model_file` saves and opens them."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from engine.data.absent import require_values
from engine.data.bags import BagSet, as_bags
from engine.data.splits import pairs_between_bags
from engine.evaluation.decisions.rule import Rule
from engine.evaluation.given.marked import TEST_BAGS_LEFT_OUT, marked_test
from engine.evaluation.job import Job
from engine.evaluation.new_bags.checks import NewBagChecks, checks_from
from engine.evaluation.protocols import GivenSplits, LeaveOneOut, NewBags
from engine.evaluation.result import Result
from engine.evaluation.units import Units
from engine.formats.option_kinds import Scope
from engine.formats.options import options_in
from engine.runtime.arrays import Ints
from engine.runtime.errors import SettingsError
from engine.runtime.messages import advised
from engine.runtime.monitor import Monitor
from engine.runtime.notices import NoticeKind
from engine.targets.registry import name_if_needed
from .origin import plain_options

if TYPE_CHECKING:
    from engine.methods.contract.cross_validation import Fold
    from engine.methods.contract.estimator import BagClassifier

SEVERAL_FOLDS = NoticeKind(
    "model_of_several_folds",
    "The split has {folds:,} folds, each with its own model. This one learned from all the "
    "{count:,} bags that any fold trains or validates on.",
)


@dataclass(frozen=True, eq=False)
class Model:
    """A trained method, from `train` or `load_model`. Its `classify` predicts new bags.

    Attributes
    ----------
    job : Job
        With the settings that were used. In a model saved without examples, its data has no values.
    estimator : estimator
        Fitted.
    options : dict
        For loading new bags.
    rule : object
        Its calibration and threshold.
    checks : object
        What flags unfamiliar bags, and gives predicted numbers their intervals.
    """

    job: Job
    estimator: BagClassifier[Any]
    options: Mapping[str, Any] = field(default_factory=dict)
    rule: Rule = field(default_factory=Rule)
    checks: NewBagChecks = field(default_factory=NewBagChecks)

    def classify(
        self,
        new: BagSet,
        monitor: Monitor | None = None,
        *,
        threshold: float | None = None,
        by: Sequence[str] = (),
    ) -> Result:
        """A `threshold` from 0 to 1 takes the place of the model's own. `by` is as in `Job`."""
        from engine.evaluation.learner import Choice
        from engine.evaluation.running import result_of
        from engine.methods.contract.cross_validation import settling
        from engine.runtime.compiled.stopwatch import Stopwatch

        new = as_bags(new)
        monitor, job = monitor or Monitor(), replace(self.job, protocol=NewBags(new), by=by)
        rule = self.rule
        if threshold is not None:
            job = replace(job, threshold=threshold)
            if not isinstance(job.threshold, float):
                message = "A trained model takes only a number as its threshold."
                raise SettingsError(message, "threshold")
            rule = replace(rule, threshold=job.threshold)
        plan = job.protocol.plan(job.data, job.prediction_task, job.seed, monitor)
        # What was done in training is neither work of this run nor work avoided by it.
        pairs = self.estimator._pairs_for_new_bags(new)
        monitor.expect(pairs)
        monitor.report(f"{job.declaration.label}, {job.protocol}")
        with Stopwatch(monitor) as stopwatch, settling(pairs, monitor):
            answers = self.estimator.classify(new, monitor=monitor)
        answers = rule.applied(answers, plan.target.outputs.positive)
        result = result_of(
            job, plan, [answers], stopwatch, [Choice({}, rule)], estimator=self.estimator
        )
        return self.checks.applied(result, monitor)


def train(
    job: Job,
    monitor: Monitor | None = None,
    *,
    options: Mapping[str, Any] | None = None,
    with_test_bags: bool = False,
) -> Model:
    """Learn from the job's labelled bags, except those marked as test. It tunes first if told to.

    If the protocol is `GivenSplits` with one fold, this is the model that `run` scores: it learns
    from the training bags, and the validation bags serve tuning, calibration and the threshold.
    Otherwise folds inside the training bags serve those.

    Parameters
    ----------
    job : Job
    monitor : Monitor, optional
        Lets another thread watch or stop the work. It gets the warnings, as its `notes`.
    options : dict, optional
        The arguments that `load` was given, which the model keeps for loading new bags.
    with_test_bags : bool, default=False
        Also learns from the bags that a split column marks as test.

    Returns
    -------
    Model
        With the fitted `estimator`, and `classify(bags)`, which gives a `Result`.
        Only `classify` calibrates and applies the threshold.
    """
    from engine.evaluation.learner import Learner

    require_values(job.data.store)
    watcher, label = monitor or Monitor(traced=False), job.declaration.label
    fold, training, notices = _fold_of(job, with_test_bags, watcher)
    tell_user([*notices, *job.prediction_task.training_notices(job.data, training)], monitor)
    watcher.expect(pairs_between_bags(fold.training.sizes))
    watcher.report(f"Tuning {label}" if job.tune else f"Training {label}")
    fold = replace(fold, advance=partial(watcher.report, watcher.stage))
    estimator, (settings, rule) = Learner.of(job, for_model=True).fit(fold, watcher)
    data = job.data if len(training) == len(job.data) else job.data[training]
    task = name_if_needed(job.prediction_task.name, data, job.task, job.positive_label)
    used = replace(
        job,
        data=data,
        settings={**job.settings, **settings},
        protocol=LeaveOneOut(),
        tune=False,
        task=task,
        by=(),
    )
    plain = plain_options(options or {})
    carried = {name: value for name, value in plain.items() if name in options_in(Scope.MEANING)}
    checks = checks_from(used.estimator(), fold.training, fold.target, watcher)
    return Model(used, estimator, carried, rule, checks)


def tell_user(notices: Sequence[str], monitor: Monitor | None) -> None:
    """As notes on the caller's monitor or, without one, as Python warnings."""
    if monitor is not None:
        monitor.note(notices)
        return
    for notice in notices:
        warnings.warn(notice, stacklevel=3)


def _fold_of(job: Job, with_test_bags: bool, monitor: Monitor) -> tuple[Fold, Ints, list[str]]:
    """What to learn from, where its training bags are in the data, and what to say of the rest."""
    from engine.methods.contract.cross_validation import Fold
    from engine.runtime.tasks import ignore_progress

    data, protocol = job.data, job.protocol
    notices: list[str] = []
    wanted = data.labelled
    if isinstance(protocol, GivenSplits):
        if with_test_bags:
            message = "A model of given splits never learns from their test bags."
            raise SettingsError(message, "with_test_bags")
        if len(protocol.parts) == 1:
            plan = protocol.plan(data, job.prediction_task, job.seed, monitor)
            [name] = plan.splits.fold_names()
            fold = Fold.of(plan.pool, plan.target, plan.splits, name, ignore_progress)
            return fold, plan.kept[plan.splits.sides(*name)[0]], []
        wanted = np.isin(np.arange(len(data)), protocol.seen)
    marked = marked_test(data) & (not with_test_bags)
    training = np.flatnonzero(wanted & ~marked)
    if len(training) == 0:
        advice = "To learn from them all the same, add --with-test-bags."
        message = advised("Every labelled bag is marked as test.", "with_test_bags", advice)
        raise SettingsError(message, "with_test_bags")
    if isinstance(protocol, GivenSplits):
        notices.append(SEVERAL_FOLDS(folds=len(protocol.parts), count=len(training)))
    if count := int((marked & wanted).sum()):
        notices.append(TEST_BAGS_LEFT_OUT(count=count))
    bags = data if len(training) == len(data) else data[training]
    target = job.prediction_task.target(data, training)
    grouped = Units.of(data, training, target.codes, monitor).as_groups_of(bags)
    return Fold(grouped, target, bags[:0]), training, notices
