"""The plots that a report cannot draw itself, made out of sight and in light colours."""

from PySide6.QtCore import QCoreApplication, QEvent, Qt
from PySide6.QtWidgets import QWidget

from engine.documents import Picture
from engine.evaluation.result import Result
from engine.evaluation.tuning.grid import Grid
from milgui.gui.widgets.plots.plot_images import as_png, plots_on_show
from milgui.gui.widgets.theme import light_colours
from .live.panel import Frame
from .live.view import panel_type
from .tune.grid_maps import GridMaps

_WIDTH, _ROW_HEIGHT = 900, 360
_SCALE = 2


def report_figures(result: Result, grid: Grid | None) -> list[Picture]:
    with light_colours():
        figures = _pictures(GridMaps(grid), 1) if grid else []
        panel = panel_type(result.job.declaration)()
        panel.begin(result.job)
        panel.draw(Frame.of(result))
        return figures + _pictures(panel, 2)


def _pictures(view: QWidget, rows: int) -> list[Picture]:
    view.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
    view.setAttribute(Qt.WidgetAttribute.WA_QuitOnClose, False)
    view.resize(_WIDTH, rows * _ROW_HEIGHT)
    view.show()
    for _ in range(2):  # a layout that settles can unsettle the ones inside it
        QCoreApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
    figures = [Picture(plot.title, as_png(plot, _SCALE)) for plot in plots_on_show(view)]
    view.hide()
    view.deleteLater()
    return figures
