"""A study as one HTML page that needs no other file."""

from collections.abc import Iterator
from datetime import date

from engine import VERSION
from engine.data.absent import knows_shape
from engine.data.fingerprint import fingerprint
from engine.evaluation.comparison import T_TEST
from engine.evaluation.study.design import Study
from engine.evaluation.study.standings import Standings
from engine.exports.markup import Strong, element, numbered, page, table, warning
from engine.exports.methods_text import protocol_sentences, readable_settings, references_of
from engine.runtime.monitor import Monitor
from .diagram import READING, TITLE, diagram_svg, rank_diagram
from .table import StudyTable, cell_warnings, figure, study_table, tests_used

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
    parts = [element("p", f"Written by milgui {VERSION} on {date.today().isoformat()}.")]
    parts += [*_table(shown), *map(warning, shown.failures)]
    parts += [element("p", finding) for finding in shown.findings]
    if diagram := rank_diagram(standings):
        parts += [element("h2", TITLE), diagram_svg(diagram), element("p", READING)]
    parts += [*_duels(standings), *_methods(standings), *_data(study, monitor)]
    if warnings := cell_warnings(study):
        parts += [element("h2", "Warnings"), *map(warning, warnings)]
    if command:
        parts += [element("h2", "To repeat this study"), element("pre", command)]
    return page("A study of methods by data sets", parts)


def _table(shown: StudyTable) -> Iterator[str]:
    rows = ([Strong(words) if best else words for words, best in row] for row in shown.rows)
    yield element("h2", shown.caption)
    yield f'<div class="figures">{table(shown.header, rows)}</div>'
    yield element("p", " ".join(["The best is in bold.", *shown.legend]))


def _duels(standings: Standings) -> Iterator[str]:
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
        yield element("h2", f"Against {standings.baseline.title}")
        yield table(("Data", "Method", "Difference", "p", "Corrected p", "Outcome"), rows)


def _methods(standings: Standings) -> Iterator[str]:
    study, references = standings.study, dict[str, int]()

    def cite(*papers: str) -> str:
        numbers = [references.setdefault(paper, len(references) + 1) for paper in papers]
        return f" [{', '.join(map(str, numbers))}]" if numbers else ""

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
        rows.append(
            (
                entry.title + cite(*references_of(method)),
                readable_settings(method, fixed) if fixed else "",
                ", ".join(each.label for each in method.parameters if each.name in tuned),
            )
        )
    yield element("h2", "Methods") + element("p", " ".join(sentences))
    yield table(("Method", "Settings", "Tuned inside the training bags"), rows)
    yield numbered(references)


def _data(study: Study, monitor: Monitor) -> Iterator[str]:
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
    yield element("h2", "Data")
    yield table(("Name", "Bags", "Instances", "Features", "Fingerprint"), rows)
