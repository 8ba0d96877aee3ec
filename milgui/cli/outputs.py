"""The flags that save a run's results as files."""

import os
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

from engine.data.bags import BagSet
from engine.data.tiles import TILE_SIZE
from engine.evaluation.protocols import NewBags
from engine.evaluation.result import Result
from engine.exports.geojson import export_geojson, pixels_per_unit
from engine.exports.instances import export_instances, wants_top_instances
from engine.exports.matrix import MATRIX_SUFFIXES, export_matrix
from engine.exports.report import write_report
from engine.exports.results import export_folds, export_predictions, export_scores
from engine.exports.tables import TABLE_SUFFIXES, plain_cell, require_suffix
from engine.inspection.run_scores import top_instances
from engine.runtime.errors import DataError, MilError, SettingsError
from engine.runtime.monitor import Monitor
from engine.runtime.safe_write import require_writable
from engine.storage.origin import Origin
from engine.storage.project import PROJECT_SUFFIX, Dataset, Project, SavedRun, save_project
from milgui.log_file import OUT_OF_MEMORY, record, unexpected, where_logged
from milgui.recipes import as_command, as_python
from .terminal import say, with_progress

Export = Callable[..., object]  # takes a path, and a `monitor` by name
_OUTPUTS = {
    "predictions": ("each bag's prediction", TABLE_SUFFIXES),
    "instances": ("each instance's score and its rank in its bag", TABLE_SUFFIXES),
    "scores": ("the scores and their spread", TABLE_SUFFIXES),
    "folds": ("each bag's fold", TABLE_SUFFIXES),
    "matrix": ("the distances or the kernel between the labelled bags", MATRIX_SUFFIXES),
    "report": ("a self-contained page", (".html", ".htm")),
    "project": ("the run and its data, for the window", (PROJECT_SUFFIX,)),
}


def add_output_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("saving results")
    for name, (what, suffixes) in _OUTPUTS.items():
        group.add_argument(f"--save-{name}", metavar="FILE", help=f"{what}: {', '.join(suffixes)}")
    group.add_argument(
        "--save-geojson",
        metavar="FOLDER",
        help="scored tiles for QuPath, as BAG.geojson",
    )
    group.add_argument("--tile-size", type=int, metavar="N", help=TILE_SIZE.help.replace("’", "'"))
    group.add_argument(
        "--top-instances",
        action=BooleanOptionalAction,
        help="name each bag's top instance in the predictions, at the cost of a fit per fold",
    )


def check_outputs(arguments: Namespace, inputs: Iterable[str | None]) -> None:
    """Checks the files' names before the run, so that a typing error wastes no work."""
    taken = list(inputs)
    for name, (_, suffixes) in _OUTPUTS.items():
        if (path := getattr(arguments, f"save_{name}")) is not None:
            require_suffix(path, suffixes)
            check_target(path, taken)
            taken.append(path)
    if (folder := arguments.save_geojson) is not None:
        if os.path.isfile(folder):  # noqa: PTH113  # which never raises
            raise DataError(f"{folder} is a file, but --save-geojson needs a folder.")
        check_target(folder, taken, folder=True)
    if TILE_SIZE.check(arguments.tile_size) and not (folder or arguments.save_project):
        raise SettingsError("--tile-size needs --save-geojson or --save-project.")


def check_bags(arguments: Namespace, queried: BagSet) -> None:
    """Checks before the run that these bags have what the outputs need."""
    if arguments.save_geojson is not None:
        pixels_per_unit(queried, arguments.tile_size)


def top_instances_to_print(arguments: Namespace, result: Result) -> list[dict[str, Any]]:
    """A row per bag. Except for new bags, they are worked out only on request or for a file."""
    asked = arguments.top_instances
    needed = asked or arguments.save_predictions or isinstance(result.job.protocol, NewBags)
    if not (needed and wants_top_instances(result, asked)):
        return []
    columns = with_progress(lambda monitor: top_instances(result, monitor=monitor))
    return [
        dict(zip(columns, map(plain_cell, cells), strict=True))
        for cells in zip(*columns.values(), strict=True)
    ]


def check_target(path: str, taken: Iterable[str | None], *, folder: bool = False) -> None:
    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise DataError(f"{path} cannot be written: its folder does not exist.")
    if any(other is not None and _same_file(target, Path(other)) for other in taken):
        raise DataError(f"{path} is named twice, and would be overwritten.")
    require_writable(path, folder=folder)


def _same_file(target: Path, other: Path) -> bool:
    try:
        return target.samefile(other)  # a disk that ignores case has many names for a file
    except OSError:
        return target == other.resolve()


def write_outputs(arguments: Namespace, result: Result, origin: Origin, new: Origin | None) -> None:
    job, tile_size = result.job, arguments.tile_size

    def report(path: str, monitor: Monitor) -> None:
        command, script = as_command(job, origin, new), as_python(job, origin, new)
        wanted = arguments.top_instances is not False
        write_report(
            result, path, command=command, script=script, top_instances=wanted, monitor=monitor
        )

    second = () if new is None else (Dataset(result.queried, new),)
    datasets = (Dataset(job.data, origin), *second)
    splits_groups = getattr(arguments, "grouped", None) is False
    notes = {"window": {"tile_size": tile_size, "splits_groups": splits_groups}}
    # The quick files first, so that stopping the slow ones loses least.
    exports: dict[str, Export] = {
        "scores": lambda path, monitor: export_scores(result, path),
        "folds": lambda path, monitor: export_folds(result, path),
        "report": report,
        "project": partial(save_project, Project(datasets, (SavedRun(1, result),), notes)),
        "predictions": partial(export_predictions, result, top_instances=arguments.top_instances),
        "instances": partial(export_instances, result),
        "geojson": partial(export_geojson, result, tile_size=tile_size),
        "matrix": partial(export_matrix, job),
    }
    paths = {name: getattr(arguments, f"save_{name}") for name in exports}
    write_each((path, exports[name]) for name, path in paths.items() if path)


def write_each(exports: Iterable[tuple[str, Export]]) -> None:
    """One that fails does not keep the others from being written. The last failure is raised."""
    errors = []
    for path, export in exports:
        try:
            with_progress(partial(_write, export, path))
        except Exception as error:
            errors.append(error)
    for earlier in errors[:-1]:
        say(f"milgui: {cause_of(earlier)}")
    if errors:
        raise errors[-1]


def cause_of(error: Exception) -> str:
    """For a failure that does not end the command. An unexpected one is logged."""
    if isinstance(error, MilError):
        return str(error)
    record(error)
    return (
        OUT_OF_MEMORY if isinstance(error, MemoryError) else f"{unexpected(error)} {where_logged()}"
    )


def _write(export: Export, path: str, monitor: Monitor) -> None:
    export(path, monitor=monitor)
