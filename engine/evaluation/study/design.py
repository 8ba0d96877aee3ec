"""`Study`: which methods meet which data sets, and the cells that are finished."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any, NamedTuple, TypeAlias

from engine.data.bags import BagSet
from engine.evaluation.job import Job
from engine.evaluation.protocols import FOLDS, REPEATS, GivenSplits, KFold, LeaveOneOut
from engine.evaluation.result import Result
from engine.methods.contract.parameters import SEED, check_jobs
from engine.runtime.cluster.address import check_address
from engine.runtime.errors import SettingsError
from engine.runtime.parameters import Parameter
from .entries import Entry

Folding: TypeAlias = KFold | LeaveOneOut | GivenSplits
TIME_LIMIT = Parameter(
    "time_limit",
    "Seconds per cell",
    "A cell that takes longer is stopped, and the others go on. Compiling does not count.",
    float,
    None,
    minimum=0.001,
)


@dataclass(frozen=True)
class StudyData:
    """A data set with what is particular to it, as one column of a study.

    Parameters
    ----------
    name : str
    bags : BagSet
    positive_label, task
        As in `Job`.
    grouped : bool, optional
        Whether each of its groups stays in one fold, unless the study's protocol insists on that.
    """

    name: str
    bags: BagSet
    positive_label: Any = None
    task: str | None = None
    grouped: bool | None = None


@dataclass(frozen=True, eq=False)
class Cell:
    """One method's run on one data set of a `Study`, or why there is none.

    Attributes
    ----------
    result : Result or None
    error : str
        Why it failed.
    out_of_time : bool
        Whether it was stopped at the study's time limit.
    may_not_fit : bool
        Whether it was refused because of its forecast of memory.
    """

    result: Result | None = None
    error: str = ""
    out_of_time: bool = False
    may_not_fit: bool = False


@dataclass(frozen=True, eq=False)
class Study:
    """What `study` found. `standings` ranks and tests it, and `export_study` writes its table.

    Attributes
    ----------
    data : tuple of StudyData
    entries : tuple of Entry
        The methods, with their settings.
    protocol, seed, n_jobs, scheduler
        As in `Job`, for every cell.
    time_limit : float or None
        The most seconds for a cell.
    cells : dict
        By the `name` of a data set and of an entry, as in `cells["Musk1", "famer:tune"]`. Each
        has a `result`, or else an `error` that says why not.
    """

    data: tuple[StudyData, ...] = ()
    entries: tuple[Entry, ...] = ()
    protocol: Folding = field(default_factory=KFold)
    seed: int = 0
    n_jobs: int = -1
    scheduler: str | None = None
    time_limit: float | None = None
    cells: Mapping[tuple[str, str], Cell] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not isinstance(self.protocol, Folding):
            raise SettingsError(
                "A study's protocol must be KFold(), LeaveOneOut() or GivenSplits(sources), not "
                f"{type(self.protocol).__name__}.",
                "protocol",
            )
        if isinstance(self.protocol, KFold):
            FOLDS.check(self.protocol.folds)
            REPEATS.check(self.protocol.repeats)
        SEED.check(self.seed)
        TIME_LIMIT.check(self.time_limit)
        check_jobs(self.n_jobs)
        if self.scheduler is not None:
            check_address(self.scheduler)
        data, entries = [each.name for each in self.data], [each.name for each in self.entries]
        for names in (data, entries):
            if twice := [name for name, times in Counter(names).items() if times > 1]:
                raise SettingsError(f"{twice[0]} is in the study twice.", "methods")
        places = ((name, entry) for name in data for entry in entries)
        vars(self)["cells"] = {place: self.cells[place] for place in places if place in self.cells}

    def job(self, data: StudyData, entry: Entry) -> Job:
        """That of one cell."""
        protocol = self.protocol
        if not (data.grouped is None or isinstance(protocol, GivenSplits) or protocol.grouped):
            protocol = replace(protocol, grouped=data.grouped)
        return Job(
            data.bags,
            entry.declaration,
            entry.settings,
            protocol,
            data.positive_label,
            self.seed,
            self.n_jobs,
            entry.tune,
            self.scheduler,
            entry.calibrate,
            entry.threshold,
            data.task,
        )

    def result(self, data: StudyData, entry: Entry) -> Result | None:
        """That of one cell, if it has one."""
        return self.cells.get((data.name, entry.name), Cell()).result

    @property
    def results(self) -> list[Result]:
        """Of all the cells that have one."""
        return [cell.result for cell in self.cells.values() if cell.result]

    @property
    def titles(self) -> dict[str, str]:
        """Of the entries, by their names."""
        return {entry.name: entry.title for entry in self.entries}

    def with_data(self, added: Iterable[StudyData]) -> Study:
        """With more data sets. A name that is taken gets a number."""
        data = list(self.data)
        for each in added:
            taken = {other.name for other in data}
            names = (each.name + f" ({number})" * (number > 1) for number in count(1))
            data.append(replace(each, name=next(name for name in names if name not in taken)))
        return replace(self, data=tuple(data))


PROGRESS = "study"  # the name in `Monitor.posted`


class Progress(NamedTuple):
    """What a running study shows."""

    study: Study  # with the cells so far
    running: tuple[str, str] | None  # the names of a data set and an entry
