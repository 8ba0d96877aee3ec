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
from engine.data.targets import Target, look_like_numbers
from engine.evaluation.decisions.rule import Rule
from engine.evaluation.given.marked import TEST_BAGS_LEFT_OUT, marked_test
from engine.evaluation.job import Job
from engine.evaluation.new_bags.checks import NewBagChecks, checks_from
from engine.evaluation.protocols import GivenSplits, LeaveOneOut, NewBags
from engine.evaluation.result import Result
from engine.evaluation.task import CLASSIFICATION
from engine.evaluation.units import Units
from engine.formats.options import Role
from engine.methods.registry import METHODS
from engine.runtime.arrays import Ints
from engine.runtime.errors import SettingsError
from engine.runtime.messages import advised
from engine.runtime.monitor import ChildMonitor, Monitor
from engine.runtime.notices import NoticeKind
from .origin import plain_options

if TYPE_CHECKING:
    from engine.methods.contract.estimator import BagClassifier

# The load options that say what columns mean. The others are about one file's spelling.
CARRIED_OPTIONS = (*Role, "instance_positive", "missing", "padding", "label_above")
SEVERAL_FOLDS = NoticeKind(
    "model_of_several_folds",
    "The split has {folds:,} folds, each with its own model. This one learned from all the "
    "{count:,} bags that any fold trains or validates on.",
)


@dataclass(frozen=True, eq=False)
class Model:
    job: Job  # with the settings that were used, and the training bags or their stand-in
    estimator: BagClassifier[Any]  # fitted
    options: Mapping[str, Any] = field(default_factory=dict)  # for loading new bags
    rule: Rule = field(default_factory=Rule)  # its calibration and threshold
    checks: NewBagChecks = field(default_factory=NewBagChecks)  # its flags and intervals

    def classify(
        self,
        new: BagSet,
        monitor: Monitor | None = None,
        *,
        threshold: float | None = None,
        by: Sequence[str] = (),
    ) -> Result:
        """A `threshold` from 0 to 1 takes the place of the model's own. `by` is as in `Job`."""
        from engine.evaluation.fold_choices import Choices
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
        plan = job.protocol.plan(job.data, job.positive_label, job.seed, monitor)
        # What was done in training is neither work of this run nor work avoided by it.
        pairs = self.estimator.pairs_for_new_bags(new)
        monitor.expect(pairs)
        monitor.report(f"{METHODS[job.method].label}, {job.protocol}")
        with Stopwatch(monitor) as stopwatch, settling(pairs, monitor):
            answers = self.estimator.classify(new, monitor=monitor)
        answers = rule.applied(answers, plan.target.classes.positive)
        choices = Choices((), () if rule.threshold is None else (rule.threshold,))
        result = result_of(job, plan, [answers], stopwatch, choices, estimator=self.estimator)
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
    from engine.evaluation.fold_choices import rule_inside
    from engine.methods.contract.cross_validation import settling

    require_values(job.data.store)
    watcher = monitor or Monitor(traced=False)
    training, validation, notices = _sides(job, with_test_bags, watcher)
    tell_user(notices, monitor)
    data = job.data if len(training) == len(job.data) else job.data[training]
    watcher.expect(pairs := pairs_between_bags(data.sizes))
    target = Target.of(data.labels, job.positive_label)
    settings = {**job.settings, **(_tuned(job, training, validation, watcher) if job.tune else {})}
    # Fewer labels must not turn classes into numbers.
    task = CLASSIFICATION if not job.is_regression and look_like_numbers(data.labels) else job.task
    used = replace(
        job, data=data, settings=settings, protocol=LeaveOneOut(), tune=False, task=task, by=()
    )
    grouped = _with_copies_grouped(job, training, watcher)
    watcher.report(f"Training {METHODS[job.method].label}")
    validates = job.learns_rule and len(validation) > 0
    rule = Rule() if validates else rule_inside(used, {}, grouped, target, 0, watcher)
    with settling(pairs, watcher):
        estimator = used.estimator().fit(grouped, monitor=watcher)
    if validates:
        rule = _rule_on(job.data[validation], estimator, job, watcher)
    plain = plain_options(options or {})
    carried = {name: value for name, value in plain.items() if name in CARRIED_OPTIONS}
    return Model(used, estimator, carried, rule, checks_from(used, {}, grouped, target, watcher))


def _with_copies_grouped(job: Job, bags: Ints, monitor: Monitor) -> BagSet:
    """These bags, such that the folds inside them keep copies together."""
    data = job.data
    assert data.labels is not None
    codes = Target.of(data.labels[bags], job.positive_label).codes
    chosen = data if np.array_equal(bags, np.arange(len(data))) else data[bags]
    return Units.of(data, bags, codes, monitor).as_groups_of(chosen)


def tell_user(notices: Sequence[str], monitor: Monitor | None) -> None:
    """As notes on the caller's monitor or, without one, as Python warnings."""
    if monitor is not None:
        monitor.note(notices)
        return
    for notice in notices:
        warnings.warn(notice, stacklevel=3)


def _sides(job: Job, with_test_bags: bool, monitor: Monitor) -> tuple[Ints, Ints, list[str]]:
    """The bags to learn from, those to validate on, and what to say about the others."""
    from engine.evaluation.fold_choices import validation_bags

    data, protocol = job.data, job.protocol
    notices: list[str] = []
    wanted = data.labelled
    if isinstance(protocol, GivenSplits):
        if with_test_bags:
            message = "A model of given splits never learns from their test bags."
            raise SettingsError(message, "with_test_bags")
        if len(protocol.parts) == 1:
            plan = protocol.plan(data, job.positive_label, job.seed, monitor)
            places = plan.kept
            [fold] = plan.splits.fold_names()
            training = places[plan.splits.sides(*fold)[0]]
            return training, places[validation_bags(plan.target, plan.splits, fold)], []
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
    return training, training[:0], notices


def _tuned(job: Job, training: Ints, validation: Ints, monitor: Monitor) -> Mapping[str, Any]:
    from engine.evaluation.tuning.nested import choose

    both = np.append(training, validation)
    bags = _with_copies_grouped(job, both, monitor)
    target = Target.of(bags.labels, job.positive_label)
    judged = np.arange(len(training), len(both)) if len(validation) else None
    advance = partial(monitor.report, f"Tuning {METHODS[job.method].label}")
    return choose(job, bags, target, 0, monitor, advance, judged)


def _rule_on(validation: BagSet, estimator: BagClassifier[Any], job: Job, monitor: Monitor) -> Rule:
    with ChildMonitor(monitor) as child:
        answers = estimator.classify(validation, monitor=child)
    target = Target.of(validation.labels, job.positive_label)
    return Rule.learned(answers, target, job.calibrate, job.wanted_threshold, monitor)
