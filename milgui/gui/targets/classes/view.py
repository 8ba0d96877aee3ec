"""`ClassView`: classes in the window's tables and sentences."""

import numpy as np

from engine.data.bags import BagSet
from engine.evaluation.result import Result
from engine.runtime.arrays import Ints
from milgui.gui.state.session import Session
from milgui.gui.state.wording import bag_name, class_name, count, counted, percent
from milgui.gui.targets.view import FoldScore, LabelOverview, ResultsPanel, TargetView
from milgui.gui.widgets.columns import Column
from milgui.gui.widgets.plots.base import Bar
from .columns import support_columns
from .results import ClassResults

_MOST_BARS = 24


class ClassView(TargetView):
    fold_score = FoldScore(
        "Accuracy as folds finish",
        "Accuracy (%)",
        "The share of held-out bags that got their own label. Higher is better.",
        is_share=True,
    )
    member_score_meaning = "ranks them (the area under the ROC curve): 50 is chance"
    has_verdicts = True

    def overview(self, data: BagSet) -> LabelOverview:
        classes = list(data.class_counts().items())
        if not classes:
            return LabelOverview(
                "Classes", "0", "", "Class balance", (), "These bags have no labels."
            )
        largest = sorted(classes, key=lambda each: -each[1])[:_MOST_BARS]
        remark = f"the largest has {percent(largest[0][1] / sum(n for _, n in classes))}"
        title, shown = "Class balance", classes
        if len(classes) > _MOST_BARS:
            title, shown = f"The {_MOST_BARS} largest classes", largest
        bars = [Bar(str(name), bags, text=count(bags)) for name, bags in shown]
        return LabelOverview("Classes", count(len(classes)), remark, title, bars)

    def results_panel(self, session: Session) -> ResultsPanel:
        return ClassResults(session)

    def prediction_column(self, title: str, result: Result, bags: Ints, help: str = "") -> Column:
        codes, truth = np.full((2, len(result.queried)), -1)
        codes[result.bags], truth[result.bags] = result.answers.codes, result.truth
        codes, wrong = codes[bags], ((truth >= 0) & (truth != codes))[bags]

        def text(row: int) -> str:
            name = result.classes.values[codes[row]] if codes[row] >= 0 else ""
            return f"{name}{' ✗' if wrong[row] else ''}"

        meaning = f"{help}✗ marks a prediction that differs from the label."
        return Column(title, codes, text, meaning, wrong, names_a_class=True)

    def detail_columns(self, result: Result) -> list[Column]:
        return support_columns(result)

    def footnote(self, result: Result) -> str:
        return "Double-click a bag to see why."

    def about_one_bag(self, result: Result) -> str:
        answers, known = result.answers, result.labels[0]
        text = f"{bag_name(result.ids[0])} is predicted to be {class_name(answers.predictions[0])}"
        if result.truth[0] == answers.codes[0]:
            text += ", which is correct"
        elif known is not None:
            text += f", but its label is {known}"
        if answers.votes is not None and answers.votes.any():
            total = counted(int(answers.votes.sum()), "vote")
            text += f". That class got {answers.votes[0, answers.codes[0]]} of {total}"
        return f"{text}."

    def about_scores(self, result: Result) -> str:
        scores = result.class_scores
        assert scores is not None
        return (
            f"{percent(scores.accuracy)} of the {count(scores.confusion.sum())} bags got the right "
            f"label, where naming the commonest class gets {percent(scores.baseline)}."
        )

    def about_single_fold(self, result: Result) -> str:
        if (scores := result.class_scores) is None:
            return ""
        right, known = int(scores.confusion.trace()), int(scores.confusion.sum())
        return f"This job has one fold: {count(right)} of {count(known)} right."
