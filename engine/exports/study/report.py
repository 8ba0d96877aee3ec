"""What the report of a study says."""

import math
from collections.abc import Iterator

from engine import VERSION
from engine.data.absent import knows_shape
from engine.data.fingerprint import fingerprint
from engine.documents import (
    Caution,
    Code,
    Document,
    Heading,
    Paragraph,
    Part,
    References,
    Strong,
    Table,
)
from engine.evaluation.study.design import Study
from engine.evaluation.study.standings import Standings
from engine.exports.html import html_page
from engine.exports.methods_text import (
    Bibliography,
    protocol_sentences,
    readable_settings,
    references_of,
)
from engine.exports.report import byline
from engine.runtime.monitor import Monitor
from engine.targets.paired import T_TEST
from .diagram import READING, TITLE, rank_diagram
from .table import StudyTable, Text, cell_warnings, figure, study_table, tests_used

_MOST_COLUMNS = 5  # of figures, side by side on a printed page
_NADEAU = (
    'C. Nadeau and Y. Bengio, "Inference for the Generalization Error", Machine Learning, 2003.'
)
_HOLM = (
    'S. Holm, "A Simple Sequentially Rejective Multiple Test Procedure", Scandinavian Journal of '
    "Statistics, 1979."
)
_DEMSAR = (
    'J. Demšar, "Statistical Comparisons of Classifiers over Multiple Data Sets", Journal of '
    "Machine Learning Research, 2006."
)


def study_report(standings: Standings, command: str | None, monitor: Monitor) -> str:
    study, shown = standings.study, study_table(standings)
    parts: list[Part] = [byline()]
    parts += [*_table(shown), *map(Caution, shown.failures)]
    parts += [Paragraph(finding) for finding in shown.findings]
    if diagram := rank_diagram(standings):
        parts += [Heading(TITLE), diagram, Paragraph(READING)]
    parts += [*_duels(standings), *_methods(standings), *_data(study, monitor)]
    if warnings := cell_warnings(study):
        parts += [Heading("Warnings"), *map(Caution, warnings)]
    if command:
        parts += [Heading("To repeat this study"), Code(command)]
    return html_page(Document("A study of methods by data sets", parts))


def _table(shown: StudyTable) -> Iterator[Part]:
    """A table that is too wide for a page comes in blocks, each with the methods' column."""
    rows = [[title.words, *map(_figure_cell, figures)] for title, *figures in shown.rows]
    n_figures = max(len(shown.header) - 1, 1)
    width = math.ceil(n_figures / math.ceil(n_figures / _MOST_COLUMNS))
    yield Heading(shown.caption)
    for start in range(1, n_figures + 1, width):
        block = slice(start, start + width)
        yield Table([shown.header[0], *shown.header[block]], [[r[0], *r[block]] for r in rows])
    yield Paragraph(" ".join(["The best is in bold.", *shown.legend]))


def _figure_cell(text: Text) -> str:
    words = text.words.replace(" ", "\N{NO-BREAK SPACE}")
    return Strong(words) if text.is_best else words


def _duels(standings: Standings) -> Iterator[Part]:
    titles = standings.study.titles
    rows = [
        (
            data,
            titles[entry],
            figure(standings.score, duel.difference),
            f"{duel.p_value:.3g}",
            f"{duel.corrected_p_value:.3g}",
            duel.outcome,
        )
        for (data, entry), duel in standings.duels.items()
    ]
    if rows:
        yield Heading(f"Against {standings.baseline.title}")
        yield Table(("Data", "Method", "Difference", "p", "Corrected p", "Outcome"), rows)


def _methods(standings: Standings) -> Iterator[Part]:
    study, cited = standings.study, Bibliography()
    cite = cited.cite

    sentences = [
        f"The methods were run as implemented in milgui {VERSION}, with the random seed "
        f"{study.seed}, and on each data set with the same folds.",
        *dict.fromkeys(text for result in study.results for text in protocol_sentences(result)),
    ]
    if tests := tests_used(standings):
        sentences.append(
            f"Each method was tested against {standings.baseline.title} "
            f"by {tests}{cite(*[_NADEAU] * (T_TEST.lower() in tests))}, with Holm’s "
            f"correction{cite(_HOLM)} within each data set."
        )
    if test := standings.overall.test:
        sentences.append(f"Over all data sets they were compared by {test}{cite(_DEMSAR)}.")
    sentences += cell_warnings(study, only_doubts=True)
    rows = []
    for entry in study.entries:
        runs = (study.result(data, entry) for data in study.data)
        tuned = {name for run in runs if run for chosen in run.chosen for name in chosen}
        fixed = {name: value for name, value in entry.settings.items() if name not in tuned}
        method = entry.declaration
        title = f"{entry.label}: {entry.titled()}" if entry.label else entry.title
        rows.append(
            (
                title + cite(*references_of(method)),
                readable_settings(method, fixed) if fixed else "",
                ", ".join(each.label for each in method.parameters if each.name in tuned),
            )
        )
    yield Heading("Methods")
    yield Paragraph(" ".join(sentences))
    yield Table(("Method", "Settings", "Tuned inside the training bags"), rows)
    yield References(cited.papers)


def _data(study: Study, monitor: Monitor) -> Iterator[Part]:
    rows = [
        (
            each.name,
            *(
                f"{n:,}" if knows_shape(each.bags.store) else "unknown"
                for n in (len(each.bags), each.bags.n_instances, each.bags.n_features)
            ),
            fingerprint(each.bags, monitor),
        )
        for each in study.data
    ]
    yield Heading("Data")
    yield Table(("Name", "Bags", "Instances", "Features", "Fingerprint"), rows)
