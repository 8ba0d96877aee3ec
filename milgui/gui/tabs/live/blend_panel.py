"""The live panel of a blend: how each member does inside the training bags."""

from engine.evaluation.job import Job
from engine.methods.contract.live import BLEND
from engine.targets.blend import Blend, Standing
from milgui.gui.targets.registry import view_of
from milgui.gui.widgets.basics import Notice, Tile, tile_row
from milgui.gui.widgets.layout import side_by_side, vbox
from milgui.gui.widgets.plots.bar_plots import BarPlot
from milgui.gui.widgets.plots.base import Bar
from .accuracy_plot import AccuracyPlot
from .panel import Frame, LivePanel, show_time


class BlendPanel(LivePanel):
    def __init__(self) -> None:
        super().__init__()
        self.leader, self.time = Tile("Largest weight"), Tile("Time")
        self.explanation, self.accuracy = Notice(), AccuracyPlot()
        self.members = BarPlot("The members, inside the training bags", "", end=100)
        self.members.set_legend([("■", "blue", "In the blend"), ("■", "grey", "Left out")])
        plots = side_by_side(self.members, self.accuracy, shares=(3, 2))
        vbox(tile_row(self.leader, self.time), self.explanation, (plots, 1), on=self)

    def begin(self, job: Job) -> None:
        self._help = job.declaration.help
        task = job.prediction_task
        score, meaning = task.telling_score.title, view_of(task).member_score_meaning
        self.members.set_labels(f"{score}, from 0 to 100")
        self.members.set_help(
            "Each member is a method with a scaling. It is tested by folds within the training "
            f"bags. {score} is how well it {meaning}, and 100 is perfect."
        )

    def draw(self, frame: Frame) -> None:
        blend: Blend | None = frame.result.blend if frame.result else frame.posted.get(BLEND)
        when = "on average over the folds" if frame.result else "in the present fold"
        self.explanation.say(blend.sentence if blend and frame.result else self._help)
        self.members.set_note("" if blend else "The first member is being tested.")
        self.members.draw([_bar(each) for each in blend or ()])
        title, _, weight = blend.rows()[0] if blend else ("–", "", "")
        self.leader.set(title, weight and f"{weight} {when}")
        self.accuracy.draw_frame(frame)
        show_time(self.time, frame)


def _bar(standing: Standing) -> Bar:
    title, auc, weight = standing
    figures = [] if auc is None else [f"{100 * auc:.0f}"]
    words = ", ".join([*figures, f"weight {weight:.0%}"] if weight else figures)
    return Bar(title, 100 * max(auc or 0, 0), "blue" if weight else "grey", words)
