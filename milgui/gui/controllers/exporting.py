"""The Export menus: the menu bar's has everything, and the toolbar's has what is on show."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QAction, QContextMenuEvent
from PySide6.QtWidgets import QMenu, QWidget

from engine.evaluation.job import Job
from engine.evaluation.protocols import NewBags
from engine.evaluation.result import Result
from engine.exports.geojson import export_geojson, geojson_paths, pixels_per_unit
from engine.exports.instances import export_instances, wants_top_instances
from engine.exports.matrix import export_matrix
from engine.exports.report import write_report
from engine.exports.results import export_folds, export_grid, export_predictions, export_scores
from engine.exports.tables import write_table
from engine.formats.errors import Question
from engine.methods.contract.capabilities import GivesBagMatrix
from engine.runtime.arrays import Ints
from engine.runtime.errors import MilError
from engine.runtime.monitor import Monitor
from engine.runtime.safe_write import replacing
from engine.storage.origin import Origin
from milgui.gui.state.session import Run
from milgui.gui.state.wording import counted, menu_text
from milgui.gui.tabs.compare.runs_page import RunsPage
from milgui.gui.tabs.report_figures import report_figures
from milgui.gui.widgets.actions import action, fill_menu
from milgui.gui.widgets.columns import Column
from milgui.gui.widgets.file_dialogs import TABLES, ask_for_folder, ask_to_write
from milgui.gui.widgets.plots.plot_images import Picture, as_png, as_svg, plots_on_show
from milgui.gui.widgets.prompts import ask_for_text, confirm
from milgui.gui.widgets.tables import SortableTable
from milgui.recipes import as_command, as_python
from .controller import Context, Controller
from .opening import Opening
from .writing import Writing

_OTHERWISE = {True: "CSV without top instances (quicker)", False: "CSV with top instances (slower)"}
PICTURES = {"PNG picture": ".png", "SVG drawing": ".svg"}
Recipe = Callable[[Job, Origin, Origin | None], str]

_SCALE_QUESTIONS: dict[str, tuple[str, Callable[[str], float]]] = {
    "microns_per_pixel": (
        "The coordinates are in micrometres, and QuPath needs pixels.\n"
        "Micrometres per pixel of the slides, such as 0.25:",
        float,
    ),
    "tile_size": (
        "The coordinates count tiles, and QuPath needs pixels.\n"
        "A tile’s side in the slides’ full-resolution pixels:",
        int,
    ),
}
_LARGEST_SCALE = 1_000_000


class Exporting(Controller):
    def __init__(
        self, context: Context, opening: Opening, writing: Writing, comparing: RunsPage
    ) -> None:
        super().__init__(context)
        self._opening, self._writing, self._comparing = opening, writing, comparing
        window, session = context.window, context.session
        self.report = action(self, "HTML &report…", self._report)
        self.predictions = action(self, "&Predictions…", self._predictions)
        self.instances = action(self, "&Instances…", self._instances)
        self.geojson = action(self, "&Tiles for QuPath…", self._geojson)
        self.scores = self._table("&Scores…", "scores", export_scores)
        self.folds = self._table("&Folds…", "folds", export_folds)
        self.matrix = action(self, "Distance or kernel &matrix…", self._matrix)
        self.grid = action(self, "Tuning &grid…", self._grid)
        self.command = action(self, "Copy as &command", partial(self._copy, as_command, "command"))
        self.python = action(self, "Copy as P&ython", partial(self._copy, as_python, "script"))
        self.plot_menu = QMenu("P&lot", window)
        self.table_menu = QMenu("Ta&ble on show", window)
        self._entries_by_tab: Mapping[QWidget, Sequence[QAction]] = {}
        self.menu, self.tool_menu = QMenu("&Export", window), QMenu("Export", window)
        by_bag = (self.predictions, self.instances, self.geojson)
        by_run = (self.scores, self.folds, self.matrix)
        self.run_actions = (self.report, *by_bag, *by_run, self.command, self.python)
        groups = ([self.report], by_bag, (*by_run, self.grid), [self.command, self.python])
        fill_menu(self.menu, *groups, [self.plot_menu, self.table_menu])
        self.menu.aboutToShow.connect(self._list_what_is_on_show)
        self.tool_menu.aboutToShow.connect(self._fill_tool_menu)
        for signal in (session.run_changed, session.grids_changed):
            signal.connect(self._enable)
        self._enable()
        self._need_data(self.tool_menu.menuAction())
        window.installEventFilter(self)

    def follow_tabs(self, entries: Mapping[QWidget, Sequence[QAction]]) -> None:
        """What the toolbar's menu offers on each tab, besides that tab's plots and tables."""
        self._entries_by_tab = entries

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """A right click on any plot offers to save it."""
        if not isinstance(event, QContextMenuEvent):
            return False
        for plot in plots_on_show(self._window):
            if plot.source.rect().contains(plot.source.mapFromGlobal(event.globalPos())):
                menu = QMenu(self._window)
                menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
                menu.addAction("Save as PNG or SVG…", partial(self._plot, plot))
                menu.popup(event.globalPos())
                return True
        return False

    @property
    def _run(self) -> Run:
        assert self._session.run is not None
        return self._session.run

    def save_plot_on_show(self) -> None:
        """For a tab that shows just one."""
        self._plot(plots_on_show(self._window)[0])

    def _table(self, text: str, what: str, export: Callable[..., object]) -> QAction:
        def choose() -> None:
            result = self._run.result
            self._ask(self._of_run(what), TABLES, lambda path, _: export(result, path))

        return action(self, text, choose)

    def _enable(self) -> None:
        run = self._session.run
        for each in (self.report, self.predictions, self.instances, self.command, self.python):
            each.setEnabled(run is not None)
        method = run.result.job.declaration if run else None
        self.matrix.setEnabled(method is not None and method.offers(GivesBagMatrix))
        self.geojson.setEnabled(run is not None and run.result.queried.coordinates is not None)
        self.scores.setEnabled(run is not None and run.result.scores is not None)
        self.folds.setEnabled(run is not None and len(run.result.splits.fold_names()) > 1)
        self.grid.setEnabled(self._session.grid is not None)

    def _fill_tool_menu(self) -> None:
        self._list_what_is_on_show()
        self.tool_menu.clear()
        groups = [entries for tab, entries in self._entries_by_tab.items() if tab.isVisible()]
        fill_menu(self.tool_menu, *groups, [self.plot_menu, self.table_menu])

    def _list_what_is_on_show(self) -> None:
        self.plot_menu.clear()
        for plot in plots_on_show(self._window):
            self.plot_menu.addAction(f"{menu_text(plot.title)}…", partial(self._plot, plot))
        if self.plot_menu.isEmpty():
            self.plot_menu.addAction("This tab shows no plot").setEnabled(False)
        self.table_menu.clear()
        for table in self._window.findChildren(SortableTable):
            if table.isVisible() and table.rows.rowCount():
                text = f"{menu_text(table.accessibleName())}…"
                self.table_menu.addAction(text, partial(self._shown_table, table))
        if self.table_menu.isEmpty():
            self.table_menu.addAction("This tab shows no table").setEnabled(False)

    def _shown_table(self, table: SortableTable) -> None:
        rows = partial(_rows_as_shown, table.rows.columns, table.rows.order)
        self._ask(table.accessibleName(), TABLES, lambda path, _: write_table(path, rows()))

    def _of_run(self, what: str) -> str:
        return f"run {self._run.number} {what}"

    def _choose(self, what: str, kinds: Mapping[str, str], chosen: Callable[[Path], None]) -> None:
        suggestion = self._opening.suggestion(self._source.bags.name, what)
        ask_to_write(self._window, f"Export {what}", suggestion, kinds, lambda p, _: chosen(p))

    def _ask(
        self, what: str, kinds: Mapping[str, str], write: Callable[[Path, Monitor], object]
    ) -> None:
        self._choose(what, kinds, lambda path: self._writing.write(path, partial(write, path)))

    def _predictions(self) -> None:
        result, what = self._run.result, self._of_run("predictions")
        usual = wants_top_instances(result)

        def save(path: Path, kind: str) -> None:
            wanted = usual if kind in TABLES else not usual
            export = partial(export_predictions, result, path, top_instances=wanted)
            self._writing.write(path, lambda monitor: export(monitor=monitor))

        suggestion = self._opening.suggestion(self._source.bags.name, what)
        kinds = TABLES | {_OTHERWISE[usual]: ".csv"}
        ask_to_write(self._window, f"Export {what}", suggestion, kinds, save)

    def _instances(self) -> None:
        export = partial(export_instances, self._run.result)
        self._ask(self._of_run("instances"), TABLES, lambda path, m: export(path, monitor=m))

    def _geojson(self) -> None:
        self._ask_for_tile_scale(self._run.result, {"tile_size": self._session.tile_size})

    def _ask_for_tile_scale(self, result: Result, scale: dict[str, Any]) -> None:
        """Asks until the coordinates can be turned into pixels, and then asks for the folder."""
        try:
            pixels_per_unit(result.queried, **scale)
        except Question as question:
            option = question.option
            words, kind = _SCALE_QUESTIONS[option]

            def answered(text: str) -> None:
                number = None
                with suppress(ValueError):
                    number = kind(text.replace(",", "."))
                is_valid = number is not None and 0 < number <= _LARGEST_SCALE
                self._ask_for_tile_scale(result, scale | {option: number if is_valid else None})

            ask_for_text(self._window, "Tiles for QuPath", words, answered)
        else:
            self._ask_for_tile_folder(result, scale)

    def _ask_for_tile_folder(self, result: Result, scale: dict[str, Any]) -> None:
        title = "Choose a folder for a GeoJSON file per bag"

        def chosen(folder: Path) -> None:
            def export(monitor: Monitor) -> list[Path]:
                return export_geojson(result, folder, monitor=monitor, **scale)

            save = partial(self._writing.write, folder, export, folder=True)
            if there := [path for path in geojson_paths(result, folder) if path.exists()]:
                question = f"This would replace {counted(len(there), 'file')}, such as "
                confirm(self._window, title, f"{question}{there[0].name}.", "Replace", save)
            else:
                save()

        ask_for_folder(self._window, title, self._opening.folder(), chosen)

    def _matrix(self) -> None:
        write = partial(export_matrix, self._run.result.job)
        self._ask(self._of_run("matrix"), TABLES | {"NumPy": ".npz"}, write)

    def _grid(self) -> None:
        grid = self._session.grid
        assert grid is not None
        self._ask("tuning grid", TABLES, lambda path, _: export_grid(grid, path))

    def _plot(self, plot: Picture) -> None:
        def save(path: Path) -> None:
            content = as_svg(plot) if path.suffix.lower() == ".svg" else as_png(plot)
            self._writing.write(path, lambda _: _write_bytes(path, content))

        self._choose(plot.title, PICTURES, save)

    def _report(self) -> None:
        run, grid = self._run, self._session.grid
        if grid and grid.job.method != run.result.job.method:
            grid = None
        recipes: dict[Recipe, str] = {}
        for recipe in (as_command, as_python):
            with suppress(MilError):  # the report is still of use without it
                recipes[recipe] = self._recipe(recipe)
        comparison = self._comparing.comparison_of(run)

        def save(path: Path) -> None:
            write = partial(
                write_report,
                run.result,
                path,
                figures=report_figures(run.result, grid),
                command=recipes.get(as_command),
                script=recipes.get(as_python),
                race=run.race,
                grid=grid,
                comparison=comparison,
            )
            self._writing.write(path, lambda monitor: write(monitor=monitor))

        self._choose(self._of_run("report"), {"Web page": ".html"}, save)

    def _recipe(self, recipe: Recipe) -> str:
        job, origins = self._run.result.job, self._session.origins
        new = origins.get(job.protocol.new, Origin()) if isinstance(job.protocol, NewBags) else None
        return recipe(job, origins.get(job.data, Origin()), new)

    def _copy(self, recipe: Recipe, what: str) -> None:
        self._copy_text(
            partial(self._recipe, recipe), f"the {what} that repeats run {self._run.number}"
        )


def _rows_as_shown(columns: Sequence[Column], order: Ints) -> Iterator[list[str]]:
    yield [each.title.replace("\n", " ") for each in columns]
    for row in order.tolist():
        yield [each.text(row) for each in columns]


def _write_bytes(path: Path, content: bytes) -> None:
    with replacing(path) as file:
        file.write(content)
