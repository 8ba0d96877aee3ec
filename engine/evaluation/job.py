"""`Job`: everything that decides a run, checked and frozen."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from engine.data.absent import knows_shape
from engine.data.bag_facts import column_named
from engine.data.bags import BagSet, as_bags
from engine.methods.contract.method import Axes, Method
from engine.methods.contract.parameters import SEED, check_jobs
from engine.methods.registry import DEFAULT_METHOD, require_target, rivals_of
from engine.methods.resolving import resolve_method
from engine.runtime.cluster.address import check_address
from engine.runtime.errors import SettingsError
from engine.runtime.parameters import Parameter
from engine.targets.registry import task_for, task_implied_by
from engine.targets.task import PredictionTask
from .decisions.thresholds import FIXED, SENSITIVITY, SPECIFICITY, Threshold
from .protocols import GivenSplits, KFold, NewBags, Protocol, with_groups_whole

if TYPE_CHECKING:
    from engine.methods.contract.estimator import BagClassifier
    from engine.methods.contract.plain import PlainClassifier

CALIBRATE = Parameter(
    "calibrate",
    "Calibrate",
    "Turns the scores into probabilities, by a curve that is fitted on the validation bags or "
    "else on folds inside the training bags.",
    bool,
    False,
)
TUNE = Parameter("tune", "Tuning", "", bool, False)
MEMORY_CHECK = Parameter("memory_check", "The memory check", "", bool, True)


class Settings(dict[str, Any]):
    """A read-only dict that, unlike a mapping proxy, can be pickled."""

    def _refuse(self, *arguments: Any, **keywords: Any) -> Any:
        raise TypeError("A job's settings are frozen; make a new job.")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return Settings, (dict(self),)


@dataclass(frozen=True, eq=False)
class Job:
    """Everything that decides a run, checked and frozen. Pass it to `run`.

    Parameters
    ----------
    data : BagSet
        Unlabelled bags are left out of training.
    method : str or estimator, default="falcon+"
        A name that `milgui evaluate --method` takes, or any scikit-learn estimator whose `fit` and
        `predict` take a list of bags. Afterwards it is the name, and `declaration` the `Method`.
    settings : dict, optional
        Arguments of the method's estimator. The defaults are filled in.
    protocol : KFold, LeaveOneOut, HoldOut, NewBags or GivenSplits, default=KFold()
        Which bags are classified, and from which others.
    positive_label : label, optional
        By default it is the one that the words point to, such as "active" beside "inactive" or
        "normal"; else 1, true, yes or positive; else the last in sorted order. If only that order
        decides, instances are scored for each bag's predicted class. With several labels, it names
        the one that instances are scored for.
    seed : int, default=0
        Fixes the folds and every other random choice.
    n_jobs : int, default=-1
        The number of threads; -1 is every core.
    tune : bool or dict, default=False
        Chooses the main settings anew inside each training fold. A dict gives the values to try,
        by setting, in place of the method's own grid.
    scheduler : str, optional
        The address of a Dask scheduler to run on. Files never store it.
    calibrate : bool, default=False
        Turns the scores into probabilities, by a fit inside the training bags.
    threshold : float or str, optional
        With two classes, the least score or probability of a positive prediction. "balanced",
        "sensitivity=0.9" and "specificity=0.9" have it chosen inside the training bags. With
        several labels, each gets its own.
    task : {"classification", "regression"}, optional
        By default, labels that are numbers with many different values mean regression. Labels
        from `outcomes` mean "survival", and those from `label_sets` "multilabel".
    by : str or list of str, optional
        Columns of the tested bags, such as their site, whose values get scores of their own.
    memory_check : bool, default=True
        Whether to refuse work that is forecast to need more memory than is free. If memory then
        does run out, the system may end the program. Files never store it.
    known_method : Method, optional
        The method that is meant, where its name does not say enough. `replace` passes it on.

    Raises
    ------
    SettingsError, DataError
        At once, if the job cannot be run.
    """

    data: BagSet
    method: Any = DEFAULT_METHOD
    settings: Mapping[str, Any] = field(default_factory=dict)
    protocol: Protocol = field(default_factory=KFold)
    positive_label: Any = None
    seed: int = 0
    n_jobs: int = -1
    tune: bool | Mapping[str, Sequence[Any]] = False
    scheduler: str | None = None
    calibrate: bool = False
    threshold: float | str | None = None
    task: str | None = None
    by: Sequence[str] = ()
    memory_check: bool = field(default=True, kw_only=True)
    known_method: Method | None = field(default=None, repr=False, kw_only=True)
    prediction_task: PredictionTask = field(init=False, repr=False)  # named by `task`, or guessed
    notices: tuple[str, ...] = field(default=(), init=False, repr=False)  # on what was changed

    def __post_init__(self) -> None:
        self._resolve_method()
        object.__setattr__(self, "data", as_bags(self.data))
        if not isinstance(self.protocol, Protocol):
            raise SettingsError(
                "The protocol must be KFold(), LeaveOneOut(), HoldOut(index), NewBags(bags) or "
                f"GivenSplits(sources), not {self.protocol!r}.",
                "protocol",
            )
        SEED.check(self.seed)
        check_jobs(self.n_jobs)
        MEMORY_CHECK.check(self.memory_check)
        if self.scheduler is not None:
            check_address(self.scheduler)
        if isinstance(self.protocol, GivenSplits):
            object.__setattr__(self, "protocol", self.protocol.read_for(self.data))
        task = task_for(self.data, self.task, self.positive_label)
        object.__setattr__(self, "prediction_task", task)
        tested = self.protocol.new if isinstance(self.protocol, NewBags) else self.data
        names = [self.by] if isinstance(self.by, str) else self.by
        object.__setattr__(self, "by", tuple(column_named(tested, name, "by") for name in names))
        if not (knows_shape(self.data.store) and knows_shape(tested.store)):
            return  # it only describes a finished run, on bags of which too little is known
        protocol, notices = with_groups_whole(self.protocol, self.data)
        object.__setattr__(self, "protocol", protocol)
        object.__setattr__(self, "notices", notices)
        protocol.check(self.data, task)
        require_target(self.declaration, task.kind)
        self._check_decisions()

    def _resolve_method(self) -> None:
        """An estimator that is passed brings its settings, and may bring the other choices."""
        found = resolve_method(self.method, self.known_method)
        settings = Settings(found.method.complete({**found.settings, **self.settings}))
        resolved: dict[str, Any] = {"method": found.method.name, "settings": settings}
        resolved["known_method"] = found.method
        resolved["tune"] = checked_tuning(found.method, self.tune)
        resolved["seed"] = self.seed or found.seed
        if self.positive_label is None:
            resolved["positive_label"] = found.positive_label
        if self.task is None:
            resolved["task"] = found.task or task_implied_by(found.method.targets)
        for name, value in resolved.items():
            object.__setattr__(self, name, value)

    @property
    def declaration(self) -> Method:
        """Its method's title, settings and capabilities."""
        assert self.known_method is not None
        return self.known_method

    @property
    def task_notices(self) -> tuple[str, ...]:
        """They say what task was guessed, if that may come as a surprise."""
        return self.prediction_task.notices_if_guessed if self.task is None else ()

    def _check_decisions(self) -> None:
        object.__setattr__(self, "calibrate", CALIBRATE.check(self.calibrate))
        task = self.prediction_task
        if not task.has_probabilities and (self.calibrate or self.threshold is not None):
            raise SettingsError(
                f"Calibration and thresholds are for classes, but this job predicts {task.kind}.",
                "calibrate" if self.calibrate else "threshold",
            )
        if wanted := self.wanted_threshold:
            object.__setattr__(self, "threshold", wanted.setting)
            seen = self.protocol.seen if isinstance(self.protocol, GivenSplits) else None
            labels: Any = self.data.labels
            rate = wanted.kind if wanted.kind in (SENSITIVITY, SPECIFICITY) else None
            task.check_threshold(labels[self.data.labelled if seen is None else seen], rate)

    @property
    def wanted_threshold(self) -> Threshold | None:
        return None if self.threshold is None else Threshold.of(self.threshold)

    @property
    def learns_rule(self) -> bool:
        """Whether it calibrates or chooses a threshold, which takes answers about other bags."""
        wanted = self.wanted_threshold
        return self.calibrate or (wanted is not None and wanted.kind != FIXED)

    def estimator(self, **changes: Any) -> BagClassifier[Any]:
        """A new, unfitted one, with `changes` to the settings."""
        estimator: BagClassifier[Any] = self._made_by(self.declaration.estimator, changes)
        return estimator

    def _plain_estimator(self, **changes: Any) -> PlainClassifier[Any]:
        """`estimator` for work whose model no user gets. It may spare loading scikit-learn."""
        estimator: PlainClassifier[Any] = self._made_by(self.declaration._plain, changes)
        return estimator

    def _made_by(self, make: Callable[..., Any], changes: Mapping[str, Any]) -> Any:
        estimator = make(
            **{**self.settings, **changes},
            positive_label=self.positive_label,
            n_jobs=self.n_jobs,
            random_state=self.seed,
        )
        estimator._memory_check = self.memory_check
        return estimator._for_targets(self.prediction_task.target_type)

    def with_method(self, method: Method) -> Job:
        """The same job under another method, keeping the settings that both have."""
        # By declaration, not by name: two methods' gammas can be different things.
        ours = self.declaration.parameters
        shared = {each.name for each in method.parameters if each in ours}
        settings = {key: value for key, value in self.settings.items() if key in shared}
        return replace(self, method=method, settings=settings)

    def _without_memory_check(self) -> Job:
        job = replace(self, memory_check=False)
        object.__setattr__(job, "notices", self.notices)  # on changes that are made already
        return job

    def entrants(self) -> list[Job]:
        """This job under every method of its family, for a race, which is timed here."""
        here = replace(self, scheduler=None)
        return [here.with_method(each) for each in rivals_of(self.declaration)]


def checked_tuning(method: Method, tune: Any) -> bool | Axes:
    """Whether to tune by the method's own grid, or else the values to try."""
    if isinstance(tune, Mapping):
        return method.checked_axes(tune)
    return bool(TUNE.check(tune))
