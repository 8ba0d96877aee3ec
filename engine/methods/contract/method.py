"""`Method`: what the rest of the program knows about a method. `registry` lists them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence, Sized
from dataclasses import dataclass
from enum import Flag, auto
from itertools import product
from pkgutil import resolve_name
from typing import Any, ClassVar, TypeAlias

from engine.data.bags import BagSet
from engine.runtime.errors import SettingsError
from engine.runtime.messages import advised
from engine.runtime.parameters import Parameter
from engine.targets.target import TargetKind

Settings: TypeAlias = Mapping[str, Any]
Axes: TypeAlias = dict[str, tuple[Any, ...]]  # the values to try, by setting
Candidate: TypeAlias = dict[str, Any]  # changes to some settings
ANY_TARGET = tuple(TargetKind)
# Arguments of every estimator that the job supplies. They are not among a method's settings.
JOB_ARGUMENTS = ("positive_label", "n_jobs", "random_state")


class Reports(Flag):
    """What a method counts or posts while it runs, beyond its progress and its finished folds."""

    NOTHING = 0
    DISTANCES = auto()  # the distances between instances that it calculates
    AVOIDED = auto()  # those that it skips, of all that the plain algorithm calculates
    CITER_TESTS = auto()  # and their early stops
    FILTERS = auto()  # how often each of FALCON's conditions fires
    SEARCHES = auto()  # the bags that bounds rule out
    KERNEL = auto()  # a picture of each fold's kernel matrix
    HASHES = auto()  # the hash codes, and the weights of their bins
    BLEND = auto()  # its members' inner scores, as they arrive


def _no_grid(settings: Settings, bags: BagSet) -> Axes:
    fact = "This method has no grid of its own, so name the values to try."
    advice = "Pass --grid NAME=A,B,C; in Python, tune={NAME: [A, B, C]}."
    raise SettingsError(advised(fact, "grid", advice), "tune")


@dataclass(frozen=True)
class Tuning:
    """The settings that a method tries when it is tuned.

    Parameters
    ----------
    grid : callable
        From the present settings and the bags, gives the values to try, by setting.
    shortlist : callable, optional
        Likewise gives what each training fold chooses among, if not every cell of the grid.
    leaves_one_out : bool, default=False
        Whether folds choose by leave-one-out, for a method where that is as quick as k folds.
    """

    grid: Callable[[Settings, BagSet], Axes] = _no_grid
    shortlist: Callable[[Settings, BagSet], list[Candidate]] | None = None
    leaves_one_out: bool = False

    def candidates(self, settings: Settings, bags: BagSet) -> list[Candidate]:
        if self.shortlist:
            return self.shortlist(settings, bags)
        return cells(self.grid(settings, bags))


def cells(axes: Mapping[str, Sequence[Any]]) -> list[Candidate]:
    return [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]


@dataclass(frozen=True, eq=False)
class LazyEstimator:
    """Stands for an estimator's class, and imports it, with scikit-learn, only when it is called.

    Runs call `plain`, which makes the `PlainClassifier` that the estimator is built on.
    """

    place: str  # as module:class
    plain_class: Callable[..., Any]
    fixed: Settings  # arguments that are none of the method's settings

    def __call__(self, **arguments: Any) -> Any:
        return resolve_name(self.place)(**{**self.fixed, **arguments})

    def plain(self, **arguments: Any) -> Any:
        return self.plain_class(**{**self.fixed, **arguments})


@dataclass(frozen=True, kw_only=True)
class Method:
    """Declares a method, so that the window, the commands and studies can offer it.

    Parameters
    ----------
    name : str
        As `--method` takes it.
    label, help, use : str
        Its name in lists, what it does, and when to choose it.
    family : str
        Its heading in lists. A race runs the whole family, and compares each with the first.
    estimator : class
        A `BagClassifier`, whose arguments are the settings.
    parameters : tuple of Parameter
        Its settings. Each becomes a control, a flag and a check.
    tuning : Tuning, optional
    main_settings : int, default=3
        The window shows this many parameters, and folds the rest away.
    advice : function, optional
        Given the settings, it says how to need less time and memory, such as "use fewer hashes".
    targets : tuple of str, default=("classes",)
        The kinds of label that it predicts.
    reports : flags, optional
        What it counts or posts while it runs. This chooses its live panel.
    fastest_twin : str, optional
        The fastest of the methods that give exactly this one's answers.
    full_label : str, optional
        Its title in reports, where the label alone would mislead.
    is_reconstruction : bool, default=False
        Whether its formulas were inferred from the paper's abstract.
    is_available, package
        Set by milgui for a method that a file names, but whose package is not installed.
    """

    plugin_kind: ClassVar[str] = "method"

    name: str
    label: str
    help: str
    use: str = ""
    family: str
    estimator: Callable[..., Any]
    parameters: tuple[Parameter, ...]
    tuning: Tuning = Tuning()
    main_settings: int = 3
    advice: Callable[[Settings], str | None] = lambda settings: None
    targets: tuple[TargetKind, ...] = (TargetKind.CLASSES,)
    reports: Reports = Reports.NOTHING
    fastest_twin: str | None = None
    full_label: str = ""
    is_reconstruction: bool = False
    is_available: bool = True
    package: str = ""

    @property
    def title(self) -> str:
        """Its name in a sentence."""
        return self.full_label or self.label

    def offers(self, capability: type) -> bool:
        """Whether its estimator follows one of the protocols in `capabilities`."""
        return self.is_available and isinstance(self._plain(), capability)

    def _plain(self, **arguments: Any) -> Any:
        """An estimator for a run, which need not be scikit-learn's."""
        make = self.estimator
        return (make.plain if isinstance(make, LazyEstimator) else make)(**arguments)

    def answers_like(self, other: Method) -> bool:
        return (self.fastest_twin or self.name) == (other.fastest_twin or other.name)

    def complete(self, settings: Settings) -> dict[str, Any]:
        """Checked settings, with the defaults filled in."""
        known = {parameter.name: parameter for parameter in self.parameters}
        for name in settings.keys() - known.keys():
            raise SettingsError(f"The method {self.name} has no setting {name!r}.", name)
        return {name: each.check(settings.get(name, each.default)) for name, each in known.items()}

    def checked_axes(self, axes: Mapping[str, Any]) -> Axes:
        """Lists of values to try, by setting."""
        checked = {}
        for name, values in axes.items():
            if isinstance(values, str) or not isinstance(values, Sized) or len(values) == 0:
                raise SettingsError(f"The search needs a list of values for {name}.", name)
            checked[name] = tuple(self.complete({name: value})[name] for value in axes[name])
        if not checked:
            raise SettingsError("The search needs at least one setting to vary.", "tune")
        return checked
