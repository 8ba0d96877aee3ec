"""A run as one HTML page that needs no other file."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from typing import Any, NamedTuple

import numpy as np

from engine import VERSION
from engine.data.absent import knows_shape
from engine.data.fingerprint import fingerprint
from engine.data.stand_in import is_stand_in
from engine.data.targets import number_text, read_numbers
from engine.evaluation.comparison import Comparison
from engine.evaluation.curves import precision_recall_curves, reliability_curve, roc_curves
from engine.evaluation.protocols import GivenSplits
from engine.evaluation.result import Race, Result
from engine.evaluation.scores.classes import Scores
from engine.evaluation.scores.headline import HEADLINE
from engine.evaluation.scores.numbers import NumberScores
from engine.evaluation.tuning.grid import OPTIMISTIC, Grid
from engine.runtime.monitor import Monitor
from engine.runtime.safe_write import PathLike, replacing
from .breakdowns import score_tables, within_scores
from .markup import element, numbered, page, picture, plot, scatter, table, warning
from .methods_text import methods_text, readable_settings, value_words
from .results import PER_CLASS
from .score_words import (
    baseline,
    chosen_on,
    coverage,
    headlines,
    interval_texts,
    main_score,
    main_text,
    positive_text,
    score_text,
    threshold_text,
    value_name,
)

_BEST_CELLS = 10


class Figure(NamedTuple):
    title: str
    png: bytes


def write_report(
    result: Result,
    path: PathLike,
    *,
    figures: Sequence[Figure] = (),
    command: str | None = None,
    script: str | None = None,
    race: Race | None = None,
    grid: Grid | None = None,
    comparison: Comparison | None = None,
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
    monitor : Monitor, optional
        Lets another thread watch or stop the work.
    """
    job = result.job
    parts = [element("p", f"Written by milgui {VERSION} on {date.today().isoformat()}.")]
    parts += [*map(warning, result.warnings), *_setup(result, monitor or Monitor(traced=False))]
    if result.scores is not None:
        parts += _scores(result, result.scores)
    paragraph, references = methods_text(result)
    parts += [element("h2", "Methods"), element("p", paragraph), numbered(references)]
    parts += _work(race.results if race else (result,))
    parts += [picture(*figure) for figure in figures]
    if grid is not None:
        parts += _grid(grid)
    if comparison is not None:
        parts += [element("h2", "Comparison"), element("p", comparison.summary)]
        parts += [element("p", comparison.auc.summary)] if comparison.auc else []
    if command or script:
        parts.append(element("h2", "To repeat this run"))
        parts += [element("pre", code) for code in (command, script) if code]
    parts += _predictions(result)
    title = f"{job.declaration.label} on {job.data.name or 'bags'}"
    with replacing(path) as file:
        file.write(page(title, parts).encode("utf-8", "backslashreplace"))


def settings_text(settings: Mapping[str, Any]) -> str:
    words = (f"{name} {_value_text(value)}" for name, value in settings.items())
    return ", ".join(words) or "no change"


def _value_text(value: Any) -> str:
    if value is None:
        return "automatic"
    return f"{value:g}" if isinstance(value, float) else str(value)


def _setup(result: Result, monitor: Monitor) -> Iterator[str]:
    job, data = result.job, result.job.data
    tuned = {name for chosen in result.chosen for name in chosen}
    size = f"{len(data):,} bags, {data.n_instances:,} instances, {data.n_features:,} features"
    rows: list[tuple[str, Any]] = [
        ("Data", size if knows_shape(data.store) else "not at hand, and of unknown size"),
        *(_labels(result) if knows_shape(data.store) else ()),
        ("Job", f"{job.protocol}{', with nested tuning' if job.tune else ''}"),
        ("Seed", job.seed),
    ]
    if result.queried is not data:
        rows.insert(1, ("New bags’ fingerprint", fingerprint(result.queried, monitor)))
    if not is_stand_in(data):
        rows.insert(1, ("Data fingerprint", fingerprint(data, monitor)))
    if isinstance(job.protocol, GivenSplits):
        rows.append(("Split", job.protocol.sizes))
    if job.calibrate:
        rows.append(("Calibration", f"Platt scaling, fitted on {chosen_on(job)}"))
    if threshold := threshold_text(result):
        rows.append(("Threshold", threshold))
    rows.append(("Method", job.declaration.title))
    rows += [
        (each.label, "tuned" if each.name in tuned else value_words(each, job.settings[each.name]))
        for each in job.declaration.parameters
    ]
    yield element("h2", "Setup") + table((), rows)
    yield from (element("p", note) for note in data.warnings if note not in result.warnings)
    if blend := result.blend:
        yield element("p", blend.sentence) + table(blend.titles(job.is_regression), blend.rows())
    if result.chosen:
        choices = Counter(readable_settings(job.declaration, each) for each in result.chosen)
        yield table((f"Chosen on {chosen_on(job)}", "Folds"), choices.most_common())


def _labels(result: Result) -> list[tuple[str, Any]]:
    counts = result.job.data.class_counts()
    if result.job.is_regression:
        low, high = np.sort(read_numbers(counts))[[0, -1]]
        about = "about " if is_stand_in(result.job.data) else ""
        return [("Labels", f"Numbers from {about}{low:g} to {high:g}")]
    return [
        ("Classes", ", ".join(f"{key} ({n:,} bags)" for key, n in counts.items())),
        ("Positive class", positive_text(result)),
    ]


def _scores(result: Result, scores: Scores | NumberScores) -> Iterator[str]:
    rows = [*(each[1:] for each in headlines(result)), *within_scores(result)]
    yield element("h2", "Scores")
    yield table(("Score", "Value", "95% interval"), [*rows, (*baseline(scores), "")])
    yield element("p", coverage(result))
    if scores.spread:
        yield element("p", f"± is the standard deviation over the {scores.spread.over}.")
    for each in score_tables(result):
        yield element("h3", each.title) + table(each.header, each.rows)
        yield element("p", each.explanation)
    if isinstance(scores, Scores):
        yield from _class_scores(result, scores)
    else:
        known = result.truth >= 0
        yield scatter(
            "Predicted against label",
            ("Label", "Predicted"),
            result.numbers[known],
            result.answers.predictions[known],
        )


def _class_scores(result: Result, scores: Scores) -> Iterator[str]:
    classes = result.classes.values.tolist()
    if not result.job.calibrate:
        yield element("p", "The Brier score is that of the method’s uncalibrated scores.")
    yield table(("Class", *PER_CLASS.values()), class_rows(result, scores))
    if len(result.repeats) > 1:
        yield element("p", "The confusion matrix and the curves are of each bag’s first test.")
    yield table(
        ("Label", *(f"Predicted {label}" for label in classes)),
        ([label, *row] for label, row in zip(classes, scores.confusion, strict=True)),
    )
    if curves := roc_curves(result):
        yield plot("ROC, with AUC", ("False-positive rate", "True-positive rate"), curves)
        title, curves = "Precision-recall, with AP", precision_recall_curves(result)
        yield plot(title, ("Recall", "Precision"), curves, steps=True)
    if result.job.calibrate:
        axes = ("Mean probability", "Share in the class")
        yield plot("Reliability, with Brier score", axes, [reliability_curve(result)], dots=True)


def _predictions(result: Result) -> Iterator[str]:
    answers, classes, name = result.answers, result.classes, value_name(result.job)
    is_binary = len(classes) == 2
    about = classes.values[classes.positive] if is_binary else "the predicted class"
    codes = classes.positive if is_binary else answers.codes
    values = answers.probabilities[np.arange(len(result.bags)), codes]
    columns: list[Any] = [
        result.ids,
        result.labels,
        answers.predictions,
        map("{:.3f}".format, values),
    ]
    header = ["Bag", "Label", "Predicted", f"{name} of {about}"]
    if result.job.is_regression:
        header, columns[2:] = header[:3], [map(number_text, answers.predictions)]
    elif answers.votes is not None:
        columns.append(answers.votes[np.arange(len(result.bags)), codes])
        header.append(f"Votes for {about}")
    if result.margin is not None:
        columns.append(interval_texts(result))
        header.append("90% interval")
    if result.unfamiliar is not None and result.unfamiliar.any():
        columns.append(np.where(result.unfamiliar, "yes", ""))
        header.append("Unlike the training bags")
    yield element("h2", "Predictions" + " in each bag’s first test" * (len(result.repeats) > 1))
    yield table(header, zip(*columns, strict=True))


def class_rows(result: Result, scores: Scores) -> Iterator[list[Any]]:
    """Each class with its precision, recall and F1, as text."""
    for code, label in enumerate(result.classes.values.tolist()):
        row = [label]
        for name in PER_CLASS:
            deviation = getattr(scores.spread, name)[code] if scores.spread else None
            row.append(score_text(name, getattr(scores, name)[code], deviation))
        yield row


def _work(results: Sequence[Result]) -> Iterator[str]:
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
    yield element("h2", "Work")
    score = HEADLINE[main_score(results[0].job)]
    yield table(("Method", score, "All pairs", "Distance calculations", "Seconds"), rows)


def _grid(grid: Grid) -> Iterator[str]:
    places = np.argsort(-grid.accuracy, axis=None, kind="stable")[:_BEST_CELLS]
    best = zip(*np.unravel_index(places, grid.accuracy.shape), strict=True)
    yield element("h2", f"The best of {grid.accuracy.size:,} settings (optimistic)")
    yield warning(OPTIMISTIC)
    name = main_score(grid.job)
    rows = (
        (
            readable_settings(grid.job.declaration, grid.settings_at(at)),
            score_text(name, grid.accuracy[at]),
        )
        for at in best
    )
    yield table(("Settings", HEADLINE[name]), rows)
