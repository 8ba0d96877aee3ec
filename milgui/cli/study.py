"""`milgui study`."""

from argparse import ArgumentError, ArgumentParser, Namespace
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Any

from engine.evaluation.study.design import Study, StudyData
from engine.evaluation.study.entries import Entry
from engine.evaluation.study.standings import (
    MEASURES,
    Standings,
    baseline_among,
    standings,
)
from engine.exports.study.files import DIAGRAMS, REPORTS, STUDY_TABLES, write_standings
from engine.exports.study.table import StudyTable, cell_warnings, study_table
from engine.exports.tables import plain_cell, require_suffix
from engine.methods.contract.parameters import SEED
from engine.runtime.errors import MilError, SettingsError
from engine.runtime.monitor import Monitor
from engine.runtime.safe_write import require_writable
from engine.storage.cell_folder import CellFolder
from engine.storage.origin import Origin
from engine.storage.project import PROJECT_SUFFIX, Dataset, Project, save_project
from milgui.recipes import study_command
from .fold_options import add_fold_options, add_grouped_option, folds_from, read_for_folds
from .load_options import add_load_options, add_source_settings
from .method_options import add_label_options, add_method_options, settings_from
from .outputs import cause_of, check_target, write_each
from .report import as_json
from .terminal import plain, print_json, print_rows, say, with_progress

_OUTPUTS = {
    "table": ("the table", STUDY_TABLES),
    "diagram": ("the critical-difference diagram", DIAGRAMS),
    "report": ("a self-contained page", REPORTS),
    "project": ("the study and its data, for the window", (PROJECT_SUFFIX,)),
}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", metavar="FILE", nargs="+")
    parser.add_argument(
        "--methods",
        required=True,
        action="append",
        metavar="A,B,...",
        help="the methods to compare; each may have settings of its own, as in "
        "famer,nsk:kernel=linear,mind:tune",
    )
    parser.add_argument(
        "--rename",
        action="append",
        default=[],
        metavar="N=NAME",
        help="another name for the Nth method, counted from 1, in the table and the diagram",
    )
    add_fold_options(parser)
    parser.add_argument(
        "--score",
        choices=list(MEASURES),
        help="the score to rank by (default: the main one, such as accuracy)",
    )
    parser.add_argument(
        "--baseline",
        metavar="METHOD",
        help="the method to test the others against (default: the first)",
    )
    parser.add_argument(
        "--time-limit",
        type=float,
        metavar="SECONDS",
        help="stop a method that takes longer on one data set",
    )
    parser.add_argument("--folder", help="for the finished cells (default: in your cache folder)")
    parser.add_argument("--fresh", action="store_true", help="run even the finished cells again")
    parser.add_argument(
        "--for",
        dest="options_for_one_file",
        nargs=2,
        action="append",
        default=[],
        metavar=("FILE", "OPTION=VALUE"),
        help="an option for one FILE alone, without its dashes: one for reading files, or "
        "positive, task or grouped. FILE may be its place in the list, from 1",
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    add_method_options(parser, several=True)
    add_load_options(parser)
    group = parser.add_argument_group("saving results", "Each may be repeated.")
    for name, (what, suffixes) in _OUTPUTS.items():
        meaning = f"{what}: {', '.join(suffixes)}"
        group.add_argument(
            f"--save-{name}", action="append", default=[], metavar="FILE", help=meaning
        )
    parser.set_defaults(handler=_study)


def _study(arguments: Namespace) -> int:
    from engine.evaluation.study.filling import filled

    typed = [text.strip() for text in ",".join(arguments.methods).split(",") if text.strip()]
    study = Study(
        entries=_entries(arguments, typed),
        protocol=folds_from(arguments, for_all_files=True),
        seed=SEED.default if arguments.seed is None else arguments.seed,
        n_jobs=arguments.jobs,
        scheduler=arguments.scheduler,
        time_limit=arguments.time_limit,
    )
    wanted = dict(zip(typed, study.entries, strict=True)).get(arguments.baseline)
    baseline = baseline_among(study.entries, wanted or arguments.baseline)
    by_file = _by_file(arguments)
    _check_outputs(arguments, by_file)
    folder = CellFolder(arguments.folder, resume=not arguments.fresh)
    if arguments.folder is not None:
        require_writable(arguments.folder, folder=True)
    origins, columns = _read(arguments.files, by_file)
    empty = study.with_data(columns)
    try:
        fill = partial(filled, empty, folder, explain=cause_of, memory_check=arguments.memory_check)
        study = with_progress(fill, with_notes=True)
    except KeyboardInterrupt:
        say("The same command goes on from the cells that are finished.")
        raise
    found = standings(study, arguments.score, baseline)
    table = study_table(found)
    for warning in (*cell_warnings(study), *table.failures):
        say(f"Warning: {warning}")
    try:
        _write_outputs(arguments, found, origins)
    finally:
        if arguments.json:
            print_json(_as_json(found, arguments.files, typed))
        else:
            _print(table)
    if not study.results and not any(cell.out_of_time for cell in study.cells.values()):
        raise MilError("Every cell failed.")
    return 0


def _entries(arguments: Namespace, texts: Sequence[str]) -> tuple[Entry, ...]:
    if not texts:
        raise SettingsError("--methods names no method.")
    usual = settings_from(arguments, [Entry.parse(text).method for text in texts])
    usual |= {name: getattr(arguments, name) for name in ("tune", "calibrate", "threshold")}
    entries = [Entry.parse(text, usual) for text in texts]
    for text in arguments.rename:
        number, _, name = text.partition("=")
        if not (number.isdecimal() and 1 <= int(number) <= len(entries) and name.strip()):
            raise SettingsError(
                f"--rename takes N=NAME, with N from 1 to {len(entries)}, and not {text!r}."
            )
        entries[int(number) - 1] = replace(entries[int(number) - 1], label=name)
    return tuple(entries)


def _by_file(arguments: Namespace) -> list[Namespace]:
    """The arguments as each file has them. Its own options take the place of the common ones."""
    parser = ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    for add_options in (
        add_load_options,
        add_label_options,
        add_grouped_option,
        add_source_settings,
    ):
        add_options(parser)
    files = arguments.files
    words: list[list[str]] = [[] for _ in files]
    for wanted, option in arguments.options_for_one_file:
        places = [at for at, path in enumerate(files) if path == wanted]
        places += [at for at in range(len(files)) if str(at + 1) == wanted]
        if not places:
            raise SettingsError(f"--for names {wanted}, which is not among the study's files.")
        words[places[0]].append(f"--{option}")
    found = []
    for own in words:
        try:
            given, unknown = parser.parse_known_args(own)
        except ArgumentError as error:
            raise SettingsError(f"--for: {error}") from error
        if unknown:
            raise SettingsError(f"--for takes no option {unknown[0][2:]!r}.")
        changes = {name: value for name, value in vars(given).items() if value is not None}
        found.append(Namespace(**vars(arguments) | changes))
    return found


def _check_outputs(arguments: Namespace, by_file: Sequence[Namespace]) -> None:
    taken = [*arguments.files, *(arguments.splits or ())]
    taken += [table for each in by_file for table in each.load_labels or ()]
    for name, (_, suffixes) in _OUTPUTS.items():
        for path in getattr(arguments, f"save_{name}"):
            require_suffix(path, suffixes)
            check_target(path, taken)
            taken.append(path)


def _read(paths: list[str], by_file: list[Namespace]) -> tuple[list[Origin], list[StudyData]]:
    """Files of one name, as in two folders, go by their paths."""
    read = list(map(read_for_folds, by_file, paths))
    counts = Counter(bags.name for _, bags in read)
    columns = [
        StudyData(
            bags.name if counts[bags.name] == 1 else path, bags, own.positive, own.task, own.grouped
        )
        for path, own, (_, bags) in zip(paths, by_file, read, strict=True)
    ]
    return [origin for origin, _ in read], columns


def _write_outputs(arguments: Namespace, found: Standings, origins: list[Origin]) -> None:
    def standings_to(path: str, monitor: Monitor) -> None:
        write_standings(found, path, study_command(found, origins), monitor)

    datasets = tuple(map(Dataset, (each.bags for each in found.study.data), origins))
    project_to = partial(save_project, Project(datasets, study=found.study))
    write_each(
        (path, project_to if name == "project" else standings_to)
        for name in _OUTPUTS
        for path in getattr(arguments, f"save_{name}")
    )


def _print(table: StudyTable) -> None:
    print(plain(table.caption), end="\n\n")
    print_rows([table.header, *([text.words for text in row] for row in table.rows)])
    print("", *map(plain, [*table.legend, *table.findings]), sep="\n")


def _as_json(found: Standings, files: Sequence[str], methods: Sequence[str]) -> dict[str, Any]:
    """Methods go by what was typed, whatever other flags have changed in their settings."""
    study, cells = found.study, []
    typed = dict(zip(study.titles, methods, strict=True))
    for data, file in zip(study.data, files, strict=True):
        for name, title in study.titles.items():
            cell = study.cells[data.name, name]
            figures = as_json(cell.result) if cell.result else {"error": cell.error}
            figures.pop("predictions", None)
            names = {"data": data.name, "file": file, "method": typed[name], "title": title}
            cells.append(names | figures | names)  # the names come first, and win a clash
    duels = [
        {"data": data, "method": typed[name]}
        | {key: plain_cell(value) for key, value in duel._asdict().items()}  # t can be infinite
        for (data, name), duel in found.duels.items()
    ]
    records = {
        typed[name]: dict(zip(("wins", "ties", "losses"), counts, strict=True))
        for name, counts in found.records.items()
    }
    return {
        "score": found.score,
        "cells": cells,
        "means": {typed[name]: mean for name, mean in found.means.items()},
        "ranks": {typed[name]: rank for name, rank in found.ranks.items()},
        "tests": {
            "baseline": typed[found.baseline.name],
            "against_baseline": duels,
            "records": records,
            "overall": asdict(found.overall),
        },
        "warnings": [*found.cautions, *cell_warnings(study, only_doubts=True)],
    }
