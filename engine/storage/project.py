"""Project files: data or a checked reference to it, settings, and finished runs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from engine.data.bags import BagSet
from engine.evaluation.result import Race, Result
from engine.evaluation.study.design import Study
from engine.evaluation.tuning.grid import Grid
from engine.runtime.monitor import Monitor
from engine.runtime.safe_write import PathLike
from .archive import Json, Reader, Writer, reading
from .blocked import Blocked, set_aside
from .data_files import Moves, Places, likely_places, named_place
from .dataset_codec import Dataset as Dataset
from .dataset_codec import MissingData as MissingData
from .dataset_codec import get_dataset, put_dataset
from .result_codec import get_grid, get_result, put_grid, put_result
from .study_codec import get_study, put_study

PROJECT_SUFFIX = ".milgui"


@dataclass(frozen=True, eq=False)
class SavedRun:
    number: int
    result: Result
    race: Race | None = None


@dataclass(frozen=True, eq=False)
class Project:
    """Bags that a run used but `datasets` lacks are embedded, and follow them after loading."""

    datasets: tuple[Dataset, ...]
    runs: tuple[SavedRun, ...] = ()
    settings: Mapping[str, Any] = field(default_factory=dict)  # any JSON
    embedded: bool = True  # how a loaded project was saved
    grids: tuple[Grid, ...] = ()
    study: Study | None = None
    blocked: Blocked | None = None  # what `load_available` could not open


def save_project(
    project: Project, path: PathLike, *, embed: bool = True, monitor: Monitor | None = None
) -> None:
    """Without `embed`, bags that came from a file are stored as its path and their fingerprint.

    So are bags that stay on disk, since a copy of them could not be opened in the same way.
    """
    monitor = monitor or Monitor(traced=False)
    writer, datasets = Writer(), list(project.datasets)
    blocked = project.blocked
    if blocked:
        writer.arrays |= blocked.arrays
        listed = {each.bags for each in datasets}
        datasets += [each for each in blocked.needed.values() if each.bags not in listed]
    # A run's result is also among those of its race or the study, and is stored once.
    raced = (result for run in project.runs if run.race for result in run.race.results)
    studied = project.study.results if project.study else []
    results = list(dict.fromkeys([*(run.result for run in project.runs), *raced, *studied]))

    def number_of(bags: BagSet) -> int:
        if not any(each.bags is bags for each in datasets):
            datasets.append(Dataset(bags))
        return next(number for number, each in enumerate(datasets) if each.bags is bags)

    runs = [
        {
            "number": run.number,
            "result": results.index(run.result),
            "race": run.race and [results.index(result) for result in run.race.results],
        }
        for run in project.runs
    ]
    stored_results = [put_result(result, number_of, writer) for result in results]
    grids = [put_grid(grid, number_of, writer) for grid in project.grids]
    study = project.study and put_study(project.study, number_of, results)
    # The list may grow meanwhile.
    stored = [put_dataset(each, number_of, embed, Path(path), writer, monitor) for each in datasets]
    document: Json = {
        "embedded": embed,
        "settings": dict(project.settings),
        "datasets": stored,
        "results": stored_results,
        "runs": runs,
        "grids": grids,
    }
    if study:
        document["study"] = study
    if blocked:
        needed = {number: number_of(each.bags) for number, each in blocked.needed.items()}
        blocked.add_to(document, needed, Path(path))
    writer.write(path, "project", document, monitor)


def load_project(
    path: PathLike, *, moved: Mapping[Path, Path] | None = None, monitor: Monitor | None = None
) -> Project:
    """Open a project that the window or `--save-project` wrote.

    Parameters
    ----------
    path : str or Path
    moved : dict, optional
        The new place of each data file that an error has named as missing.
    monitor : Monitor, optional
        Lets another thread watch or stop the work.

    Returns
    -------
    Project
        With its `datasets`, each with `bags`, its `runs`, each with a `result`, its `grids`
        and its `study`.

    Raises
    ------
    DataError
        If it is damaged, or a data file is gone or changed. The error's `path` then names that.
    """
    with reading(path, "project", monitor or Monitor(traced=False)) as reader:
        loaded, _, _ = _datasets(Path(path), partial(named_place, moved or {}), reader, strict=True)
        return _project(reader.document, loaded, reader)


def load_available(path: Path, moves: Moves, monitor: Monitor) -> tuple[Project, Moves]:
    """As `load_project`, but missing data blocks only what needs it, unless all data is missing.

    Files are also sought near those of `moves`. Gives the moves that proved right.
    """
    with reading(path, "project", monitor) as reader:
        loaded, errors, found = _datasets(path, partial(likely_places, moves, path), reader)
        if not errors:
            return _project(reader.document, loaded, reader), found
        if not loaded:
            raise next(iter(errors.values()))
        rest, blocked = set_aside(loaded, errors, path, reader)
        return _project(rest, loaded, reader, blocked), found


def _datasets(
    path: Path, places: Places, reader: Reader, *, strict: bool = False
) -> tuple[dict[int, Dataset], dict[int, MissingData], Moves]:
    """By number, those that could be read and why the others could not; and the files' moves."""
    entries = reader.document["datasets"]
    loaded: dict[int, Dataset] = {}
    errors: dict[int, MissingData] = {}
    moves: dict[Path, Path] = {}

    def read(number: int) -> None:
        if number in loaded or number in errors:
            return
        if (like := entries[number].get("origin", {}).get("like")) is not None:
            read(like)
            if like in errors:  # new bags cannot be read without their training bags
                errors[number] = errors[like]
                return
        training = None if like is None else loaded[like].bags
        try:
            loaded[number], moved = get_dataset(entries[number], training, path, places, reader)
            moves.update(moved)
        except MissingData as error:
            if strict:
                raise
            errors[number] = error

    for number in range(len(entries)):
        read(number)
    return dict(sorted(loaded.items())), errors, moves


def _project(
    document: Json, loaded: Mapping[int, Dataset], reader: Reader, blocked: Blocked | None = None
) -> Project:
    data = {number: each.bags for number, each in loaded.items()}
    results = {
        number: get_result(stored, data, reader)
        for number, stored in enumerate(document["results"])
        if stored is not None
    }
    runs = tuple(
        SavedRun(
            run["number"],
            results[run["result"]],
            Race(tuple(results[place] for place in run["race"])) if run["race"] else None,
        )
        for run in document["runs"]
    )
    grids = tuple(get_grid(stored, data, reader) for stored in document["grids"])
    study = get_study(document["study"], data, results) if "study" in document else None
    settings, embedded = document["settings"], document["embedded"]
    return Project(tuple(loaded.values()), runs, settings, embedded, grids, study, blocked)
