"""Several labels in words, tables and figures."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from engine.data.bags import BagSet
from engine.data.label_sets import LabelSet, label_names, label_values
from engine.data.labels import UNKNOWN
from engine.documents import CurveFigure, Heading, Paragraph, Part, Table
from engine.runtime.arrays import Array, Ints
from engine.targets.answers import Answers
from engine.targets.classes.auc import compares_within_folds
from engine.targets.classes.curves import precision_recall_figure, reliability_figure, roc_figure
from engine.targets.classes.scores import AUC
from engine.targets.reporter import Columns, Reporter, ShownLabels
from engine.targets.run import Run
from .one_label import OneLabel, runs_by_label
from .scores import FEWEST_TO_RESAMPLE, LABEL_SCORES, label_repeats

_IN_TABLES = [each for each in LABEL_SCORES if each.name not in ("accuracy", "brier")]
_CURVES_IN_A_FIGURE, _MOST_CURVES = 7, 56
_MEANS = "The scores above are means over the labels. Each label is scored where it is known."
_RARE = (
    f"With fewer than {FEWEST_TO_RESAMPLE} bags or groups on a side, it is at least as wide as "
    "Wilson’s score interval."
)


@dataclass(frozen=True, eq=False)
class ShownLabel(ShownLabels):
    """Of one of the labels. The two groups are the bags that have it, and those that do not."""

    def output_name(self, code: int) -> str:
        return self.names[0]

    def group_of(self, code: int) -> int:
        return 0


class LabelReporter(Reporter):
    essential_scores = (AUC.name,)
    what_was_done = "Each bag’s labels were predicted"
    kind_of_folds = "iteratively stratified "
    threshold_subject = "each label"

    def describe_labels(self, data: BagSet) -> tuple[str, str]:
        counts = label_counts(data).items()
        return "Labels", ", ".join(
            f"{name} ({n:,} of {known:,} bags)" for name, (n, known) in counts
        )

    def shown_labels(
        self, training: BagSet, own: Array | None, n_bags: int, run: Run | None, tested: Ints
    ) -> ShownLabels:
        """Of the run's positive label, or else of the first."""
        label = 0 if run is None else run.outputs.positive
        names = label_names(training.labels) if run is None else run.outputs.values.tolist()
        values, predicted = np.full((2, n_bags), UNKNOWN)
        if own is not None:
            values[: len(own)] = label_values(own, [names[label]])[:, 0]
        if run is not None:
            values[tested] = label_values(run.labels, [names[label]])[:, 0]
            predicted[tested] = run.answers.codes[:, label]
        groups = (np.where(each == UNKNOWN, UNKNOWN, 1 - each) for each in (values, predicted))
        return ShownLabel((names[label], f"not {names[label]}"), *groups)

    def report_columns(self, run: Run) -> Columns:
        """Those of all the labels would not fit on a page."""
        answers, cells = run.answers, []
        for shares in answers.probabilities:
            highest = np.argsort(-shares, kind="stable")[:3]
            cells.append(", ".join(f"{answers.classes[at]}: {shares[at]:.3f}" for at in highest))
        return [("Highest probabilities" if run.is_calibrated else "Highest scores", cells)]

    def terminal_columns(self, run: Run) -> Columns:
        return self.report_columns(run)

    def json_label(self, label: Any) -> Any:
        return label.as_dict() if isinstance(label, LabelSet) else label

    def json_columns(self, run: Run) -> Columns:
        names, rows = run.outputs.values.tolist(), run.answers.probabilities.tolist()
        return [("probabilities", [dict(zip(names, row, strict=True)) for row in rows])]

    def export_columns(self, run: Run, answers: Answers) -> Columns:
        names = run.outputs.values.tolist()
        values = label_values(run.labels, names)
        tables = {
            "label": np.where(values == UNKNOWN, np.array(None), values),
            "predicted": answers.codes,
            "probability": answers.probabilities,
            "decision": answers.scores,
        }
        return [
            (f"{title} {name}", table[:, label])
            for title, table in tables.items()
            for label, name in enumerate(names)
        ]

    def baseline(self, run: Run) -> tuple[str, str]:
        accuracy = _baseline(run)
        return "Guessing", "AUC 0.5" + ("" if accuracy is None else f", accuracy {accuracy:.1%}")

    def json_scores(self, run: Run) -> dict[str, Any]:
        def of_label(own: OneLabel) -> dict[str, Any]:
            return {
                "bags": own.n_known,
                "positive_bags": own.n_positive,
                **{each.name: getattr(own.scores, each.name) for each in LABEL_SCORES},
                "precision": float(own.scores.precision[1]),
                "f1": float(own.scores.f1[1]),
                "threshold": own.threshold,
                "intervals": {name: list(ends) for name, ends in own.intervals.items()},
            }

        details = {
            "labels": {name: of_label(own) for name, own in runs_by_label(run).items()},
            "majority_baseline": _baseline(run),
        }
        return details | ({"spread": asdict(run.scores.spread)} if run.scores.spread else {})

    def export_scores(self, run: Run) -> Iterator[list[Any]]:
        yield ["majority_baseline", None, _baseline(run)]
        for name, own in runs_by_label(run).items():
            for score in (each.name for each in LABEL_SCORES):
                value, spread = getattr(own.scores, score), getattr(own.scores.spread, score, None)
                yield [score, name, value, spread, *own.intervals.get(score, ())]
            yield ["precision", name, own.scores.precision[1]]
            yield ["f1", name, own.scores.f1[1]]
            if run.thresholds:
                yield ["threshold", name, own.threshold]

    def score_tables(self, run: Run) -> list[Table]:
        return [label_table(run)]

    def report_sections(self, run: Run) -> Iterator[Part]:
        yield Heading("Each label", 2)
        yield Paragraph(f"{_MEANS} In brackets: the 95% interval. {_RARE}")
        yield label_table(run)
        runs = [own for own in runs_by_label(run).values() if own.scores.auc is not None]
        drawn = [roc_figure, precision_recall_figure, *[reliability_figure] * run.is_calibrated]
        for draw in drawn:
            figures = [draw(own) for own in runs[:_MOST_CURVES]]
            for start in range(0, len(figures), _CURVES_IN_A_FIGURE):
                yield _overlaid(figures[start : start + _CURVES_IN_A_FIGURE])
        if len(runs) > _MOST_CURVES:
            yield Paragraph(f"Only the curves of the first {_MOST_CURVES} labels are drawn.")
        if not run.is_calibrated:
            yield Paragraph("The Brier score is that of the method’s uncalibrated scores.")

    def score_sentences(self, run: Run) -> list[str]:
        first = next(run.scored.each_repeat())
        sentences = [
            f"Each of {len(run.scores.labels):,} labels was scored on the bags where it was known, "
            "and the scores below are unweighted means over these labels."
        ]
        parts = [part for part, _ in label_repeats(first) if part.truth.varies]
        if not parts or not np.ptp(first.folds):
            return sentences
        n_pooled = sum(not compares_within_folds(e.truth.codes == 1, e.folds) for e in parts)
        if n_pooled == len(parts):
            return [*sentences, "All scores, the AUC included, pool the folds’ predictions."]
        others = f", as does the AUC of {n_pooled} of the labels" if n_pooled else ""
        return [
            *sentences,
            "A label’s AUC was computed within each fold, and averaged with each fold weighted by "
            f"its pairs of a positive and a negative bag. Other scores pool the folds{others}.",
        ]

    def findings(self, run: Run) -> dict[str, str]:
        words = {"auc": "mean AUC", "balanced_accuracy": "mean balanced accuracy"}
        if run.thresholds:
            words |= {"sensitivity": "mean sensitivity", "specificity": "mean specificity"}
        if run.is_calibrated:
            words["brier"] = "mean Brier score"
        return words


def label_counts(data: BagSet) -> dict[str, tuple[int, int]]:
    """By name: how many bags have the label, and for how many it is known."""
    names = label_names(data.labels)
    columns = zip(names, label_values(data.labels, names).T, strict=True) if names else ()
    return {name: (int((each == 1).sum()), int((each != UNKNOWN).sum())) for name, each in columns}


def label_table(run: Run) -> Table:
    """A row for each label, also for those without scores."""
    runs, rows = runs_by_label(run), []
    header = ["Label", "Bags with it", *(each.title for each in _IN_TABLES), "Precision"]
    header += ["Threshold"] * bool(run.thresholds)
    for name, (_, truth) in zip(run.outputs.values.tolist(), run.target.separately(), strict=True):
        row = [name, f"{truth.codes.sum():,} of {len(truth):,}"]
        row += _cells(runs[name]) if name in runs else []
        rows.append(row + ["–"] * (len(header) - len(row)))
    return Table(header, rows)


def _cells(own: OneLabel) -> list[str]:
    values = [getattr(own.scores, each.name) for each in _IN_TABLES]
    cells = ["–" if v is None else e.text(v) for e, v in zip(_IN_TABLES, values, strict=True)]
    if ends := own.intervals.get(AUC.name):
        cells[0] += f" ({AUC.text(ends[0])} to {AUC.text(ends[1])})"
    cells.append(f"{own.scores.precision[1]:.1%}")
    return cells + [f"{own.threshold:.3g}"] * bool(own.thresholds)


def _baseline(run: Run) -> float | None:
    """The mean accuracy of giving each label its commoner answer."""
    baselines = [each.baseline for each in run.scores.labels.values()]
    return float(np.mean(baselines)) if baselines else None


def _overlaid(figures: list[CurveFigure]) -> CurveFigure:
    """The labels' curves in one figure, with a baseline only if they share it."""
    is_shared = len({each.baseline for each in figures}) == 1
    return figures[0]._replace(
        curves=[curve for each in figures for curve in each.curves],
        baseline=figures[0].baseline if is_shared else None,
        curve_name="Label",
    )
