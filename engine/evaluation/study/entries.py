"""`Entry`: a method with its settings, which is one row of a study."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from engine.evaluation.decisions.thresholds import Threshold
from engine.evaluation.job import CALIBRATE, TUNE, Job, Settings, checked_tuning
from engine.methods.contract.method import Method
from engine.methods.registry import METHODS
from engine.methods.resolving import resolve_method
from engine.runtime.errors import SettingsError

_CHOICES = ("tune", "calibrate", "threshold")
_GRID = "tune."  # before a setting's name, as in nsk:tune.cost=1/10/100


@dataclass(frozen=True)
class Entry:
    """A method with its settings, as one row of a study.

    Parameters
    ----------
    method : str or estimator
        As in `Job`.
    settings : dict, optional
        Arguments of the method's estimator. The defaults are filled in.
    tune, calibrate, threshold, known_method
        As in `Job`.
    label : str, optional
        Its title in tables and diagrams, in place of the method's name and settings.

    Examples
    --------
    >>> from milgui import Entry
    >>> Entry("nsk", {"kernel": "linear"}, tune=True).name
    'nsk:kernel=linear:tune'
    """

    method: Any
    settings: Mapping[str, Any] = field(default_factory=dict, hash=False)
    tune: bool | Mapping[str, Sequence[Any]] = field(default=False, hash=False)
    calibrate: bool = False
    threshold: float | str | None = None
    label: str = field(default="", compare=False, kw_only=True)
    known_method: Method | None = field(default=None, repr=False, compare=False, kw_only=True)

    def __post_init__(self) -> None:
        found = resolve_method(self.method, self.known_method)
        method = found.method
        resolved = {
            "method": method.name,
            "known_method": method,
            "settings": Settings(method.complete({**found.settings, **self.settings})),
            "tune": checked_tuning(method, self.tune) if method.parameters else False,
            "label": " ".join(str(self.label).split()),
            "calibrate": CALIBRATE.check(self.calibrate),
            "threshold": None if self.threshold is None else Threshold.of(self.threshold).setting,
        }
        for name, value in resolved.items():
            object.__setattr__(self, name, value)

    @property
    def declaration(self) -> Method:
        """Its method's title, settings and capabilities."""
        assert self.known_method is not None
        return self.known_method

    @classmethod
    def of(cls, job: Job) -> Self:
        return cls(job.declaration, job.settings, job.tune, job.calibrate, job.threshold)

    @classmethod
    def parse(cls, text: str, usual: Mapping[str, Any] | None = None) -> Self:
        """The inverse of `name`. Of the `usual` values, it takes those that it has a use for."""
        name, *parts = (part.strip() for part in text.split(":"))
        if name not in METHODS and parts and parts[0].isidentifier() and parts[0] not in _CHOICES:
            name = f"{name}:{parts.pop(0)}"  # a module and a class
        method = resolve_method(name).method
        declared = (*method.parameters, TUNE, CALIBRATE)
        known = {word.lstrip("-"): each for each in declared for word in (*each.flags, each.name)}
        names = {"threshold", *(each.name for each in declared)}
        values = {key: value for key, value in (usual or {}).items() if key in names}
        grid: dict[str, list[Any]] = {}
        for word, _, value in (part.partition("=") for part in parts):
            if word == "threshold":
                values[word] = value
            elif word in known:
                values[known[word].name] = known[word].parsed(value)
            elif tuned := known.get(word.removeprefix(_GRID)):
                grid[tuned.name] = [tuned.parsed(each) for each in value.split("/")]
            else:
                listed = ", ".join([*(each.name for each in declared), "threshold"])
                raise SettingsError(f"{name} has no setting {word!r}. It has {listed}.", "methods")
        if grid:
            values["tune"] = grid
        choices = {key: values.pop(key) for key in _CHOICES if key in values}
        return cls(method, values, **choices)

    @property
    def changes(self) -> dict[str, Any]:
        """The settings that differ from the defaults."""
        declared = self.declaration.parameters
        return {
            e.name: self.settings[e.name] for e in declared if self.settings[e.name] != e.default
        }

    @property
    def name(self) -> str:
        """As `--methods` takes it."""
        return self.spelled(self.changes)

    def spelled(self, settings: Mapping[str, Any]) -> str:
        """With these of its settings."""
        words = [f"{name}={_typed(value)}" for name, value in settings.items() if value is not None]
        if isinstance(self.tune, Mapping):
            for name, values in self.tune.items():
                words.append(f"{_GRID}{name}={'/'.join(map(_typed, values))}")
        words += ["tune"] * (self.tune is True) + ["calibrate"] * self.calibrate
        words += [] if self.threshold is None else [f"threshold={self.threshold}"]
        return ":".join([self.method, *words])

    @property
    def remarks(self) -> list[str]:
        """What sets it apart from its method's defaults, briefly."""
        declared = {each.name: each for each in self.declaration.parameters}
        words = [
            f"{(*declared[name].flags, name)[0].lstrip('-')} {_brief(value)}"
            for name, value in self.changes.items()
        ]
        if self.tune:
            words.append("tuned" if self.tune is True else "tuned on a custom grid")
        words += ["calibrated"] * self.calibrate
        return words + ([] if self.threshold is None else [f"threshold {_brief(self.threshold)}"])

    def titled(self, *more: str) -> str:
        """Its method, and in brackets its remarks and any `more`."""
        remarks = ", ".join([*self.remarks, *more])
        return self.declaration.title + (f" ({remarks})" if remarks else "")

    @property
    def title(self) -> str:
        """Its name for a reader."""
        return self.label or self.titled()


def _typed(value: Any) -> str:
    if value is None:
        return "automatic"
    return str(value).lower() if value is True or value is False else str(value)


def _brief(value: Any) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    return f"{value:g}" if isinstance(value, float) else str(value)
