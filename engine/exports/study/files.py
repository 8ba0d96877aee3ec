"""Writes a study in the format that a file's name asks for."""

import re
from collections.abc import Iterator
from typing import Any

from engine.evaluation.study.design import Cell, Study
from engine.evaluation.study.entries import Entry
from engine.evaluation.study.standings import OUTCOMES, Standings, standings
from engine.exports.score_words import is_optimistic
from engine.exports.svg import diagram_svg
from engine.exports.tables import TABLE_SUFFIXES, require_suffix, write_table
from engine.runtime.errors import DataError
from engine.runtime.monitor import Monitor
from engine.runtime.safe_write import PathLike, replacing
from .diagram import rank_diagram
from .latex import latex_table
from .report import study_report
from .table import StudyTable, study_table

STUDY_TABLES, REPORTS, DIAGRAMS = (".tex", ".md", *TABLE_SUFFIXES), (".html", ".htm"), (".svg",)


def export_study(
    study: Study,
    path: PathLike,
    *,
    score: str | None = None,
    baseline: str | Entry | None = None,
    command: str | None = None,
    monitor: Monitor | None = None,
) -> None:
    """Write a study's table, its report or its critical-difference diagram.

    Parameters
    ----------
    study : Study
    path : str or Path
        The table goes to .tex, .md, .csv or .xlsx, the report to .html, and the diagram to .svg.
    score, baseline
        As in `standings`.
    command : str, optional
        For the report: a command line that repeats the study.
    monitor : Monitor, optional
        Lets another thread watch or stop the work.
    """
    write_standings(standings(study, score, baseline), path, command, monitor)


def write_standings(
    found: Standings, path: PathLike, command: str | None = None, monitor: Monitor | None = None
) -> None:
    suffix = require_suffix(path, (*STUDY_TABLES, *REPORTS, *DIAGRAMS))
    if suffix in TABLE_SUFFIXES:
        write_table(path, _figures(found), title="Study")
        return
    if suffix in REPORTS:
        text = study_report(found, command, monitor or Monitor(traced=False))
    elif suffix in DIAGRAMS:
        if (diagram := rank_diagram(found)) is None:
            raise DataError(
                "The diagram needs the scores of 3 or more methods on 3 or more data sets."
            )
        text = diagram_svg(diagram)
    else:
        text = (latex_table if suffix == ".tex" else _markdown)(study_table(found))
    with replacing(path) as file:
        file.write(text.encode("utf-8", "backslashreplace"))


def _markdown(table: StudyTable) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"[\\`*_\[\]<>|&$~#]", r"\\\g<0>", " ".join(text.split()))

    rows = [
        list(map(escaped, table.header)),
        [":--", *["--:"] * (len(table.header) - 1)],
        *([f"**{escaped(w)}**" if best else escaped(w) for w, best in row] for row in table.rows),
    ]
    notes = " ".join(["The best is in bold.", *table.legend, *table.findings])
    parts = [escaped(f"{table.caption}."), "\n".join(f"| {' | '.join(row)} |" for row in rows)]
    return "\n\n".join([*parts, *map(escaped, [notes, *table.failures])]) + "\n"


def _figures(found: Standings) -> Iterator[list[Any]]:
    """Unrounded, with one number in a cell."""
    study, kinds = found.study, ("", " deviation", " corrected p")
    by_data = [data.name + kind for kind in kinds for data in study.data]
    yield ["method", "score", *by_data, "mean", "mean rank", "wins", "ties", "losses", "notes"]
    for entry in study.entries:
        places = [(data.name, entry.name) for data in study.data]
        notes = ((place[0], _note(study.cells.get(place, Cell()))) for place in places)
        yield [
            entry.title,
            found.score,
            *(found.value(data, entry) for data in study.data),
            *(found.deviation(data, entry) for data in study.data),
            *(getattr(found.duels.get(place), "corrected_p_value", None) for place in places),
            found.means.get(entry.name),
            found.ranks.get(entry.name),
            *found.records.get(entry.name, [None] * len(OUTCOMES)),
            " ".join(f"{name}: {note}" for name, note in notes if note) or None,
        ]


def _note(cell: Cell) -> str:
    if cell.result is None:
        return cell.error
    mark = ["Optimistic."] if is_optimistic(cell.result) else []
    return " ".join([*mark, *(doubt.fact for doubt in cell.result.doubts)])
