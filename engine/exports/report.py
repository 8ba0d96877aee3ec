"""What the report of a run says. Its task's reporter supplies the sections on the scores."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from typing import Any

import numpy as np

from engine import VERSION
from engine.data.absent import knows_shape
from engine.data.fingerprint import fingerprint
from engine.data.schema import UsedSource
from engine.data.stand_in import is_stand_in
from engine.documents import (
    Caution,
    Code,
    Document,
    Heading,
    Paragraph,
    Part,
    Picture,
    References,
    Table,
)
from engine.evaluation.protocols import GivenSplits
from engine.evaluation.result import Race, Result
from engine.evaluation.tuning.grid import OPTIMISTIC, Grid
from engine.runtime.monitor import Monitor
from engine.runtime.safe_write import PathLike, replacing
from engine.sources.registry import SOURCES
from engine.targets.paired import Comparison
from engine.targets.registry import HEADLINE
from .breakdowns import score_tables, within_scores
from .html import html_page
from .instance_sections import instance_sections
from .methods_text import methods_text, readable_settings, tuned_names, value_words
from .score_words import (
    blend_parts,
    chosen_on,
    coverage,
    headlines,
    interval_texts,
    main_score,
    main_text,
    prediction_columns,
    score_text,
    threshold_text,
)

_BEST_CELLS = 10


def write_report(
    result: Result,
    path: PathLike,
    *,
    figures: Sequence[tuple[str, bytes]] = (),
    command: str | None = None,
    script: str | None = None,
    race: Race | None = None,
    grid: Grid | None = None,
    comparison: Comparison | None = None,
    top_instances: bool = True,
    monitor: Monitor | None = None,
) -> None:
    """Write a run as one HTML page, with its settings, scores, curves and predictions.

    It also has a paragraph on the methods, with references, for a paper.

    Parameters
    ----------
    result : Result
    path : str or Path
    figures : sequence of (title, PNG bytes), optional
        Pictures besides the ROC and precision-recall curves.
    command, script : str, optional
        A command line and Python code that repeat the run.
    race, grid, comparison : optional
        What `race`, `search` and `compare` returned. Each gets a section.
    top_instances : bool, default=True
        Whether it shows the key instances, for which folds are fitted again.
    monitor : Monitor, optional
        Lets another thread watch or stop the work.
    """
    job, monitor = result.job, monitor or Monitor(traced=False)
    parts = [
        byline(),
        *map(Caution, result.warnings),
        *_setup(result, monitor),
        *_scores(result),
        *(instance_sections(result, monitor) if top_instances else ()),
        *_methods(result),
        *_work(race.results if race else (result,)),
        *(Picture(*figure) for figure in figures),
        *(_grid(grid) if grid else ()),
        *(_comparison(comparison) if comparison else ()),
        *_recipes(command, script),
        *_predictions(result),
    ]
    document = Document(f"{job.declaration.label} on {job.data.name or 'bags'}", parts)
    with replacing(path) as file:
        file.write(html_page(document).encode("utf-8", "backslashreplace"))


def byline() -> Paragraph:
    return Paragraph(f"Written by milgui {VERSION} on {date.today().isoformat()}.")


def settings_text(settings: Mapping[str, Any]) -> str:
    words = (f"{name} {_value_text(value)}" for name, value in settings.items())
    return ", ".join(words) or "no change"


def _value_text(value: Any) -> str:
    if value is None:
        return "automatic"
    return f"{value:g}" if isinstance(value, float) else str(value)


def _setup(result: Result, monitor: Monitor) -> Iterator[Part]:
    job = result.job
    yield Heading("Setup")
    yield Table((), [*_data_rows(result, monitor), *_job_rows(result)])
    yield from (Paragraph(note) for note in job.data.warnings if note not in result.warnings)
    yield from blend_parts(result)
    if result.chosen:
        choices = Counter(readable_settings(job.declaration, each) for each in result.chosen)
        yield Table((f"Chosen on {chosen_on(job)}", "Folds"), choices.most_common())


def _data_rows(result: Result, monitor: Monitor) -> Iterator[tuple[str, str]]:
    data, reporter = result.job.data, result.task.reporter
    size = f"{len(data):,} bags, {data.n_instances:,} instances, {data.n_features:,} features"
    yield "Data", size if knows_shape(data.store) else "not at hand, and of unknown size"
    if used := data.schema and data.schema.for_new_bags().source:
        yield "Source", _source_text(used)
    if not is_stand_in(data):
        yield "Data fingerprint", fingerprint(data, monitor)
    if result.queried is not data:
        yield "New bags’ fingerprint", fingerprint(result.queried, monitor)
    if knows_shape(data.store):
        yield reporter.describe_labels(data)
        yield from reporter.describe_outputs(result.outputs)


def _source_text(used: UsedSource) -> str:
    """With the settings that a user can give."""
    if used.name not in SOURCES:
        return used.name
    source = SOURCES[used.name]
    values = {each.name: used.settings.get(each.name) for each in source.parameters}
    given = {name: value for name, value in values.items() if value is not None}
    return f"{source.title}: {settings_text(given)}" if given else source.title


def _job_rows(result: Result) -> Iterator[tuple[str, Any]]:
    job, tuned = result.job, tuned_names(result)
    yield "Job", f"{job.protocol}{', with nested tuning' if job.tune else ''}"
    yield "Seed", job.seed
    if isinstance(job.protocol, GivenSplits):
        yield "Split", job.protocol.sizes
    if job.calibrate:
        yield "Calibration", f"Platt scaling, fitted on {chosen_on(job)}"
    if threshold := threshold_text(result):
        yield "Threshold", threshold
    yield "Method", job.declaration.title
    for each in job.declaration.parameters:
        value = "tuned" if each.name in tuned else value_words(each, job.settings[each.name])
        yield each.label, value


def _scores(result: Result) -> Iterator[Part]:
    if result.scores is None:
        return
    reporter = result.task.reporter
    rows = [(each.title, each.text, each.interval) for each in headlines(result)]
    rows += [*within_scores(result), (*reporter.baseline(result), "")]
    yield Heading("Scores")
    yield Table(("Score", "Value", "95% interval"), rows)
    yield Paragraph(coverage(result))
    if spread := result.scores.spread:
        yield Paragraph(f"± is the standard deviation over the {spread.over}.")
    for each in score_tables(result):
        yield from each.parts()
    yield from reporter.report_sections(result)


def _methods(result: Result) -> list[Part]:
    paragraph, references = methods_text(result)
    return [Heading("Methods"), Paragraph(paragraph), References(references)]


def _comparison(comparison: Comparison) -> Iterator[Part]:
    yield Heading("Comparison")
    yield Paragraph(comparison.summary)
    if comparison.auc:
        yield Paragraph(comparison.auc.summary)


def _recipes(command: str | None, script: str | None) -> list[Part]:
    codes = [Code(text) for text in (command, script) if text]
    return [Heading("To repeat this run"), *codes] if codes else []


def _predictions(result: Result) -> Iterator[Part]:
    columns = prediction_columns(result) + result.task.reporter.report_columns(result)
    if result.margin is not None:
        columns.append(("90% interval", interval_texts(result)))
    if result.unfamiliar is not None and result.unfamiliar.any():
        columns.append(("Unlike the training bags", np.where(result.unfamiliar, "yes", "")))
    yield Heading("Predictions in each bag’s first test" if result.repeats[1:] else "Predictions")
    yield Table.of_columns(columns)


def _work(results: Sequence[Result]) -> Iterator[Part]:
    rows = (
        (
            each.job.declaration.label,
            main_text(each),
            f"{each.work.all_pairs:,}",
            f"{each.work.distance_calculations:,}",
            f"{each.seconds:.3g}",
        )
        for each in results
    )
    yield Heading("Work")
    score = HEADLINE[main_score(results[0].job)]
    yield Table(("Method", score, "All pairs", "Distance calculations", "Seconds"), list(rows))


def _grid(grid: Grid) -> Iterator[Part]:
    places = np.argsort(-grid.accuracy, axis=None, kind="stable")[:_BEST_CELLS]
    best = zip(*np.unravel_index(places, grid.accuracy.shape), strict=True)
    yield Heading(f"The best of {grid.accuracy.size:,} settings (optimistic)")
    yield Caution(OPTIMISTIC)
    name = main_score(grid.job)
    rows = (
        (
            readable_settings(grid.job.declaration, grid.settings_at(at)),
            score_text(name, grid.accuracy[at]),
        )
        for at in best
    )
    yield Table(("Settings", HEADLINE[name]), list(rows))
