"""The live panel that suits any method: time, accuracy and, if it counts them, distances."""

from engine.evaluation.job import Job
from engine.methods.contract.method import Reports
from milgui.gui.state.wording import count, reports
from milgui.gui.widgets.basics import Notice, Tile, tile_row
from milgui.gui.widgets.layout import side_by_side, vbox
from milgui.gui.widgets.plots.base import LinePlot, Series
from milgui.recipes import setting_flags
from .accuracy_plot import AccuracyPlot
from .panel import Frame, LivePanel, progress_axis, show_time

DONE = "Done"


class GeneralPanel(LivePanel):
    def __init__(self) -> None:
        super().__init__()
        self.done, self.options = Tile("Distances calculated"), Tile("Settings")
        self.time, self.explanation, self.accuracy = Tile("Time"), Notice(), AccuracyPlot()
        self.distances = LinePlot(
            "Distance calculations", "Distances", Series(DONE, "blue", "info")
        )
        tiles = tile_row(self.done, self.options, self.time)
        vbox(tiles, self.explanation, (side_by_side(self.distances, self.accuracy), 1), on=self)

    def begin(self, job: Job) -> None:
        self.explanation.say(job.declaration.help)
        if job.tune:
            self.options.set("Tuned", "inside each fold")
        else:
            self.options.set(" ".join(setting_flags(job)) or "Defaults", "as on the command line")
        for part in (self.done, self.distances):
            part.setVisible(reports(job, Reports.DISTANCES))

    def draw(self, frame: Frame) -> None:
        work, whole = frame.work, frame.whole or frame.work
        self.distances.draw(
            {DONE: (progress_axis(work), work.distance_trace)},
            whole.distance_calculations,
            frame.furthest,
        )
        self.done.set(count(work.distance_calculations), "between two instances")
        self.accuracy.draw_frame(frame)
        show_time(self.time, frame)
