"""`LabelView`: several labels in the window's tables and sentences."""

import numpy as np

from engine.data.bags import BagSet
from engine.data.label_sets import label_values
from engine.data.labels import UNKNOWN
from engine.evaluation.result import Result
from engine.runtime.arrays import Ints
from engine.targets.classes.reporter import value_name
from engine.targets.label_sets.reporter import label_counts
from milgui.gui.state.bag_scores import score_figure
from milgui.gui.state.session import Session
from milgui.gui.state.wording import bag_name, count, counted
from milgui.gui.targets.view import FoldScore, LabelOverview, ResultsPanel, TargetView
from milgui.gui.widgets.columns import Column, value_column
from milgui.gui.widgets.plots.base import Bar
from .results import LabelResults, mistakes

_MOST_BARS = 24
_MOST_SCORE_COLUMNS = 6


class LabelView(TargetView):
    manual_page = "how-to/several-labels.md"
    fold_score = FoldScore(
        "Mean AUC as folds finish",
        "AUC (%)",
        "How well a fold’s bags are ranked, as a mean over the labels that differ in it. 50 is "
        "chance. A fold of one bag has none.",
        is_share=True,
    )
    member_score_meaning = "ranks them (the AUC, as a mean over the labels): 50 is chance"
    has_verdicts = True

    def overview(self, data: BagSet) -> LabelOverview:
        counts = {name: having for name, (having, _) in label_counts(data).items()}
        title, shown = "Bags with each label", list(counts)
        if len(counts) > _MOST_BARS:
            title = f"The {_MOST_BARS} commonest labels"
            shown = sorted(counts, key=lambda name: -counts[name])[:_MOST_BARS]
        bars = [Bar(name, counts[name], text=count(counts[name])) for name in shown]
        remark = f"a bag has {sum(counts.values()) / data.labelled.sum():.1f} on average"
        return LabelOverview("Labels", count(len(counts)), remark, title, bars)

    def results_panel(self, session: Session) -> ResultsPanel:
        return LabelResults(session)

    def prediction_column(self, title: str, result: Result, bags: Ints, help: str = "") -> Column:
        texts, wrong = np.full(len(result.queried), "", object), np.zeros(len(result.queried), bool)
        texts[result.bags] = list(map(str, result.answers.predictions))
        wrong[result.bags] = mistakes(result).any(axis=1)
        texts, wrong = texts[bags], wrong[bags]

        def text(row: int) -> str:
            return f"{texts[row]}{' ✗' if wrong[row] else ''}"

        meaning = f"{help}✗ marks a prediction that differs from a known label."
        return Column(title, texts, text, meaning, wrong, names_a_class=True, tip=text)

    def detail_columns(self, result: Result) -> list[Column]:
        names, shares = result.outputs.values, result.answers.probabilities
        columns = [] if result.scores is None else [_mistakes_column(result)]
        kind = "calibrated probability" if result.is_calibrated else "uncalibrated score"
        if len(names) <= _MOST_SCORE_COLUMNS:
            for name, own in zip(names, shares.T, strict=True):
                title, meaning = f"{value_name(result)}\nfor {name}", f"The {kind}, from 0 to 1"
                columns.append(value_column(title, own, score_figure, meaning))
            return columns

        def highest(row: int, most: int) -> list[str]:
            order = np.argsort(-shares[row], kind="stable")[:most]
            return [f"{names[at]} {score_figure(shares[row, at])}" for at in order]

        likeliest = Column(
            "Likeliest",
            shares.max(axis=1),
            lambda row: highest(row, 1)[0],
            f"The label with the highest {kind}. A cell’s tooltip has the next ones.",
            tip=lambda row: ", ".join(highest(row, _MOST_BARS)),
        )
        return [*columns, likeliest]

    def footnote(self, result: Result) -> str:
        return "Double-click a bag to see why."

    def about_one_bag(self, result: Result) -> str:
        predicted = result.outputs.values[result.answers.codes[0] == 1]
        text = f"{bag_name(result.ids[0])} is predicted to have "
        text += ", ".join(predicted) or "none of the labels"
        if result.truth[0] == UNKNOWN:
            return f"{text}."
        wrong = result.outputs.values[mistakes(result)[0]]
        return f"{text}. That is {'wrong about ' + ', '.join(wrong) if len(wrong) else 'correct'}."

    def about_scores(self, result: Result) -> str:
        auc = getattr(result.scores, "auc", None)
        if auc is None:
            return "No label has an AUC, which needs tested bags with it and without it."
        return f"The mean AUC over the labels is {auc:.3f}, where guessing gives 0.5."

    def about_output(self, result: Result, row: int) -> tuple[str, str]:
        label, answers = result.outputs.positive, result.answers
        name, predicted = result.outputs.values[label], answers.codes[row, label]
        score = f"{value_name(result).lower()} of {score_figure(answers.probabilities[row, label])}"
        text = f"{bag_name(result.ids[row])} is predicted {'' if predicted else 'not '}to have "
        text += f"{name}, with a {score}."
        own = label_values([result.labels[row]], [name])[0, 0]
        if own == UNKNOWN:
            return text, "info"
        if own == predicted:
            return f"{text} That is correct.", "success"
        return f"{text} But it does{'' if own else ' not'} have it.", "error"


def _mistakes_column(result: Result) -> Column:
    wrong, names, codes = mistakes(result), result.outputs.values, result.answers.codes

    def which(row: int) -> str:
        sides = ("Missed", 0), ("Wrongly given", 1)
        found = {words: names[wrong[row] & (codes[row] == side)] for words, side in sides}
        parts = [f"{words}: {', '.join(each)}." for words, each in found.items() if len(each)]
        return " ".join(parts) or f"None of {counted(len(names), 'label')}"

    meaning = "How many of the bag’s labels are wrong. A cell’s tooltip names them."
    return value_column("Errors", wrong.sum(axis=1), count, meaning, tip=which)
