"""A classification in words, tables and figures."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from engine.data.bags import BagSet
from engine.documents import Paragraph, Part, Table
from engine.runtime.arrays import Array, Ints
from engine.targets.answers import Answers
from engine.targets.reporter import Columns, Reporter, ShownLabels
from engine.targets.run import Run
from engine.targets.scoring.score import Score
from engine.targets.target import Outputs
from .auc import rankings
from .curves import precision_recall_figure, reliability_figure, roc_figure
from .grades import shown_order
from .scores import ACCURACY, AUC, BALANCED_ACCURACY, CLASS_SCORES, PER_CLASS, Scores, Spread


class ClassReporter(Reporter):
    essential_scores = (ACCURACY.name, BALANCED_ACCURACY.name, AUC.name)
    what_was_done = "Bags were classified"
    after_main_score = " right"
    kind_of_folds = "stratified "

    def describe_labels(self, data: BagSet) -> tuple[str, str]:
        counts = (f"{label} ({count:,} bags)" for label, count in data.class_counts().items())
        return "Classes", ", ".join(counts) or "no labels"

    def describe_outputs(self, outputs: Outputs) -> list[tuple[str, str]]:
        return [("Positive class", positive_text(outputs))]

    def shown_labels(
        self, training: BagSet, own: Array | None, n_bags: int, run: Run | None, tested: Ints
    ) -> ShownLabels:
        classes = list(training.class_counts()) if run is None else run.outputs.values.tolist()
        codes, predicted = np.full(n_bags, -1), np.full(n_bags, -1)
        if own is not None:
            by_label = {label: code for code, label in enumerate(classes)}
            codes[: len(own)] = [by_label.get(label, -1) for label in own.tolist()]
        if run is not None:
            codes[tested], predicted[tested] = run.truth, run.answers.codes
        return ShownLabels(tuple(map(str, classes)), codes, predicted)

    def report_columns(self, run: Run) -> Columns:
        answers, classes, rows = run.answers, run.outputs, np.arange(len(run.bags))
        is_binary = len(classes) == 2
        about = classes.values[classes.positive] if is_binary else "the predicted class"
        codes = classes.positive if is_binary else answers.codes
        values = [f"{value:.3f}" for value in answers.probabilities[rows, codes]]
        columns: Columns = [(f"{value_name(run)} of {about}", values)]
        if answers.votes is not None:
            columns.append((f"Votes for {about}", answers.votes[rows, codes]))
        return columns

    def terminal_columns(self, run: Run) -> Columns:
        answers = run.answers
        values: Array
        if run.is_calibrated:
            title, values, style = "Probabilities", answers.probabilities, ".3f"
        elif answers.votes is None:
            title, values, style = "Scores", answers.probabilities, ".3f"
        else:
            title, values, style = "Votes", answers.votes, "d"
        cells = [
            ", ".join(f"{label}: {value:{style}}" for label, value in row.items())
            for row in _by_class(run, values)
        ]
        return [(title, cells)]

    def json_columns(self, run: Run) -> Columns:
        columns: Columns = [("probabilities", _by_class(run, run.answers.probabilities))]
        if run.answers.votes is not None:
            columns.append(("votes", _by_class(run, run.answers.votes)))
        return columns

    def export_columns(self, run: Run, answers: Answers) -> Columns:
        support = (
            ("decision", answers.scores) if answers.votes is None else ("votes", answers.votes)
        )
        return [
            (f"{title} {label}", values[:, code])
            for title, values in (("probability", answers.probabilities), support)
            for code, label in enumerate(run.outputs.values.tolist())
        ]

    def baseline(self, run: Run) -> tuple[str, str]:
        return "Majority baseline", f"{run.scores.baseline:.1%}"

    def json_scores(self, run: Run) -> dict[str, Any]:
        scores: Scores = run.scores

        def per_class(figures: Scores | Spread) -> dict[str, Any]:
            rows = _by_class(run, np.array([getattr(figures, each.name) for each in PER_CLASS]))
            return {each.name: row for each, row in zip(PER_CLASS, rows, strict=True)}

        details = {"majority_baseline": scores.baseline, **per_class(scores)}
        if spread := scores.spread:
            defined = (e.name for e in CLASS_SCORES if getattr(scores, e.name) is not None)
            overall = {name: getattr(spread, name) for name in (*self.essential_scores, *defined)}
            details["spread"] = {"over": spread.over, **overall, **per_class(spread)}
        return details

    def export_scores(self, run: Run) -> Iterator[list[Any]]:
        yield ["majority_baseline", None, run.scores.baseline]
        for score in PER_CLASS:
            for code, label in enumerate(run.outputs.values):
                yield [score.name, label, *_value_and_deviation(run.scores, score, code)]

    def score_tables(self, run: Run) -> list[Table]:
        return [class_table(run)]

    def report_sections(self, run: Run) -> Iterator[Part]:
        if not run.is_calibrated:
            yield Paragraph("The Brier score is that of the method’s uncalibrated scores.")
        yield class_table(run)
        if len(run.repeats) > 1:
            yield Paragraph("The confusion matrix and the curves are of each bag’s first test.")
        order = shown_order(run.outputs)
        classes, counts = run.outputs.values[order].tolist(), run.scores.confusion[order][:, order]
        yield Table(
            ("Label", *(f"Predicted {label}" for label in classes)),
            [[label, *row] for label, row in zip(classes, counts, strict=True)],
        )
        if (roc := roc_figure(run)).curves:
            yield roc
            yield precision_recall_figure(run)
        if run.is_calibrated:
            yield reliability_figure(run)

    def score_sentences(self, run: Run) -> list[str]:
        first = next(run.scored.each_repeat())
        if run.scores.auc is None or not np.ptp(first.folds):
            return []
        found = rankings(first.truth, first.answers.scores, first.folds)
        over_classes = "The AUC is the mean over the classes, each against the rest."
        per_class = [over_classes] if len(found) > 1 else []
        if any(each.strata.any() for each in found):
            return [
                "The AUC was computed within each fold, and averaged with each fold weighted by "
                "its pairs of a positive and a negative bag. Other scores pool the folds.",
                *per_class,
            ]
        return ["All scores, the AUC included, pool the folds’ predictions.", *per_class]

    def findings(self, run: Run) -> dict[str, str]:
        words = {"auc": "AUC", "accuracy": "accuracy"}
        if len(run.outputs) > 2:
            words["kappa"] = "quadratically weighted kappa"
        if run.thresholds:
            words |= {"sensitivity": "sensitivity", "specificity": "specificity"}
        if run.is_calibrated:
            words["brier"] = "Brier score"
        return words


def class_table(run: Run) -> Table:
    """Each class with its precision, recall and F1."""
    labels = run.outputs.values.tolist()
    rows = [
        [
            labels[at],
            *(each.text(*_value_and_deviation(run.scores, each, at)) for each in PER_CLASS),
        ]
        for at in shown_order(run.outputs)
    ]
    return Table(("Class", *(each.title for each in PER_CLASS)), rows)


def value_name(run: Run) -> str:
    """What a bag's value from 0 to 1 may be called."""
    return "Probability" if run.is_calibrated else "Score"


def positive_text(classes: Outputs) -> str:
    name = str(classes.values[classes.positive])
    return f"{name} (not chosen, but the last in order)" if classes.positive_is_arbitrary else name


def _value_and_deviation(scores: Scores, score: Score, code: int) -> tuple[float, float | None]:
    deviation = getattr(scores.spread, score.name)[code] if scores.spread else None
    return getattr(scores, score.name)[code], deviation


def _by_class(run: Run, values: Array) -> list[dict[str, Any]]:
    """Each row of a matrix with a column per class, by the classes' names."""
    names = [str(label) for label in run.outputs.values.tolist()]
    return [dict(zip(names, row, strict=True)) for row in values.tolist()]
