"""Project files: data or a checked reference to it, settings, and finished runs."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from engine.data.absent import knows_shape
from engine.data.bags import BagSet
from engine.evaluation.result import Race, Result
from engine.evaluation.study.design import Study
from engine.evaluation.tuning.grid import Grid
from engine.runtime.monitor import Monitor
from engine.runtime.safe_write import PathLike
from .archive import Json, Reader, Writer, reading
from .data_files import Moves, Places, likely_places, named_place
from .dataset_codec import Dataset as Dataset
from .dataset_codec import MissingData as MissingData
from .dataset_codec import get_dataset, missing_among, put_dataset
from .migrations.without_outline import GROUPS_UNKNOWN, NAMES_UNKNOWN
from .origin import MORE_BAGS
from .result_codec import get_grid, get_result, put_grid, put_result
from .saved_bags import CHANGED_COLUMN
from .study_codec import get_study, put_study

PROJECT_SUFFIX = ".milgui"


@dataclass(frozen=True, eq=False)
class SavedRun:
    number: int
    result: Result
    race: Race | None = None


@dataclass(frozen=True, eq=False)
class Project:
    """Saved work, from `load_project`.

    Attributes
    ----------
    datasets : tuple
        Each has its `bags`. Other bags that a run used are saved too, and follow them on loading.
    runs : tuple
        Each has its `number`, its `result` and, if it was part of one, its `race`.
    settings : dict
        The state of the window's controls.
    embedded : bool
        Whether it was saved with its data.
    grids : tuple of Grid
    study : Study or None
    """

    datasets: tuple[Dataset, ...]
    runs: tuple[SavedRun, ...] = ()
    settings: Mapping[str, Any] = field(default_factory=dict)
    embedded: bool = True
    grids: tuple[Grid, ...] = ()
    study: Study | None = None

    @property
    def missing(self) -> list[MissingData]:
        """For each data file that could not be used: an error that says why, with its `path`."""
        return missing_among(each.bags for each in self.datasets)

    @property
    def notices(self) -> list[str]:
        """How the data that was opened differs from what its files hold, or from the saved data."""
        kinds = (MORE_BAGS, CHANGED_COLUMN, NAMES_UNKNOWN, GROUPS_UNKNOWN)
        said = dict.fromkeys(text for each in self.datasets for text in each.bags.warnings)
        return [text for text in said if any(kind.matches(text) for kind in kinds)]


def save_project(
    project: Project, path: PathLike, *, embed: bool = True, monitor: Monitor | None = None
) -> None:
    """Without `embed`, bags that came from a file are stored as a reference and an outline.

    So are bags that stay on disk, since a copy of them could not be opened in the same way.
    """
    monitor = monitor or Monitor(traced=False)
    writer, datasets = Writer(), list(project.datasets)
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
    for result, entry in zip(results, stored_results, strict=True):
        if not knows_shape(result.queried.store):
            entry["units"] = None  # they were guessed, and are worked out once the data is back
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
    writer.write(path, "project", document, monitor)


def load_project(
    path: PathLike, *, moved: Mapping[Path, Path] | None = None, monitor: Monitor | None = None
) -> Project:
    """Open a project that the window or `--save-project` wrote.

    Its finished results open even if a data file is gone or has changed. A warning then says so,
    and whatever needs the feature values raises a `DataError`.

    Parameters
    ----------
    path : str or Path
    moved : dict, optional
        The new place of each data file that is missing, by its old path.
    monitor : Monitor, optional
        Lets another thread watch or stop the work.

    Returns
    -------
    Project
        With its `datasets`, each with `bags`, its `runs`, each with a `result`, its `grids`
        and its `study`. `missing` lists the data files that could not be used, each with its
        `path`.

    Raises
    ------
    DataError
        If the project file is damaged.
    """
    places = partial(named_place, moved or {})
    project, _ = _load(Path(path), places, monitor or Monitor(traced=False))
    for problem in project.missing:
        warnings.warn(f"{problem} The results are opened without the data.", stacklevel=2)
    for notice in project.notices:
        warnings.warn(str(notice), stacklevel=2)
    return project


def load_and_search(path: Path, moves: Moves, monitor: Monitor) -> tuple[Project, Moves]:
    """As `load_project`, but files are also sought near those of `moves`, and nothing is warned of.

    Also gives the moves that proved right.
    """
    return _load(path, partial(likely_places, moves, path), monitor)


def _load(path: Path, places: Places, monitor: Monitor) -> tuple[Project, Moves]:
    with reading(path, "project", monitor) as reader:
        datasets, moves = _datasets(path, places, reader)
        return _project(datasets, reader), moves


def _datasets(path: Path, places: Places, reader: Reader) -> tuple[list[Dataset], Moves]:
    entries = reader.document["datasets"]
    loaded: dict[int, Dataset] = {}
    moves: dict[Path, Path] = {}

    def read(number: int) -> Dataset:
        if number not in loaded:
            like = entries[number].get("origin", {}).get("like")
            training = None if like is None else read(like).bags
            loaded[number], moved = get_dataset(number, training, path, places, reader)
            moves.update(moved)
        return loaded[number]

    return [read(number) for number in range(len(entries))], moves


def _project(datasets: list[Dataset], reader: Reader) -> Project:
    document = reader.document
    data = {number: each.bags for number, each in enumerate(datasets)}
    results = {
        number: get_result(stored, data, reader)
        for number, stored in enumerate(document["results"])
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
    return Project(tuple(datasets), runs, document["settings"], document["embedded"], grids, study)
