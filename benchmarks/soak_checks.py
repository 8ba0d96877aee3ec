"""Whether all that the window shows belongs to the open data and to the run on show."""

from collections.abc import Iterator

import numpy as np

from engine.data.bags import BagSet
from milgui.gui.main_window import MainWindow
from milgui.gui.state.session import Run
from milgui.gui.state.wording import count, job_title, main_figure, percent
from milgui.gui.tabs.how.sketch import why_not_drawable
from milgui.gui.tabs.inspect.material.scored_page import ScoredPage
from milgui.gui.targets.registry import prediction_column
from milgui.gui.widgets.tables import BagTable, SortableTable
from milgui.plane_sample import plane_sample

Findings = Iterator[tuple[str, bool]]  # a part of the window, and whether it is up to date


def stale_parts(window: MainWindow) -> list[str]:
    source, run = window.session.source, window.session.run
    if source is None:
        return [] if window.welcome.isVisible() else ["the welcome page"]
    views = (_data, _bags, _results, _live, _experiments, _inspection, _material, _lesson)
    return [part for view in views for part, fresh in view(window, source.bags, run) if not fresh]


def _data(window: MainWindow, data: BagSet, run: Run | None) -> Findings:
    view = window.data_view
    yield "the run on show", run is None or run.result.job.data is data
    yield "the form's data", window.form.data_card.title.text() == data.name
    yield "the Data tab's name", view.heading.text() == data.name
    yield "the Data tab's size", view.instances.figure.text() == count(data.n_instances)
    yield "the feature table", view.statistics.rows.rowCount() in (0, data.n_features)


def _bags(window: MainWindow, data: BagSet, run: Run | None) -> Findings:
    table, session = window.bag_list.table, window.session
    listed = run.result.queried if run else data
    yield "the bag list's names", _column(table, 0) == listed.ids.tolist()
    yield "the bag list's predictions", _predicted(table) == _predictions(run)
    selected = sorted(table.bag_at(index) for index in table.selectionModel().selectedRows())
    yield "the bag list's selection", selected == session.selection.tolist()
    history = window.history.list
    numbers = [int(history.item(row).text().partition(".")[0]) for row in range(history.count())]
    yield "the history", numbers == [each.number for each in session.history]
    marked = [numbers[history.row(item)] for item in history.selectedItems()]
    yield "the history's mark", marked == ([run.number] if run else [])


def _results(window: MainWindow, _: BagSet, run: Run | None) -> Findings:
    view = window.results_view
    yield "the Results tab", view.filled == (run is not None)
    if run and view.filled:
        result = run.result
        title = f"Run {run.number}: {job_title(result.job)}"
        yield "the results' heading", view.heading.text() == title
        yield "the results' predictions", _predicted(view.table) == _predictions(run)
        yield "the results' kind of label", view.panel is view.panels[result.task.name]
        accuracy = percent(result.class_scores.accuracy) if result.class_scores else "–"
        if tile := view.panel.tiles.get("accuracy"):
            yield "the accuracy", tile.figure.text() == accuracy


def _live(window: MainWindow, data: BagSet, run: Run | None) -> Findings:
    view, running = window.live_view, window.running
    state, job = view.badge.text() if view.filled else "", view._job
    yield "the Live tab's data", not state or (job is not None and job.data is data)
    yield "the Live tab's badge", (state in ("● LIVE", "COMPILING")) == running.tasks.busy
    if state == "FINISHED":
        yield "the Live tab's run", run is not None and job is run.result.job
    race = window.compare_view.race
    if race.filled:
        shown = list(race._entrants)
        recorded = [each.job for each in run.race.results] if run and run.race else None
        yield "the race's data", all(each.data is data for each in shown)
        # A stopped race stays on show, and says so.
        ended = not running.tasks.busy and "stopped" not in race.verdict.text
        yield "the race", not ended or shown == recorded
    else:
        yield "the race's page", run is None or run.race is None


def _experiments(window: MainWindow, data: BagSet, _: Run | None) -> Findings:
    grid, tune, compare = window.session.grid, window.tune_view, window.compare_view.runs
    is_searching = window.tuning.tasks.busy  # and the tab shows the scores so far
    yield "the Tune tab", is_searching or tune.filled == (grid is not None)
    if grid and tune.filled and not is_searching:
        best = main_figure(grid.job, float(grid.accuracy[grid.best]))
        yield "the grid", data.name in tune.heading.text() and tune.best.figure.text() == best
    if compare.isVisible() and compare.filled:
        yield "the Compare tab", compare._listed == window.session.history
    view, study = window.studies.view, window.session.study
    if view.isVisible() and view.filled:
        yield "the study's rows", _column(view.table, 0) == list(study.titles.values())


def _inspection(window: MainWindow, data: BagSet, run: Run | None) -> Findings:
    view = window.inspect_view
    if view.isVisible():
        state, canvas = view.state, view.map.canvas
        # Of a run with several labels, it inspects a copy that is about one of them.
        inspected = state.result.work if state.result else None
        yield "the inspected run", inspected is (run.result.work if run else None)
        yield "the map", canvas.bag_index is not None and canvas.bag_index.data is data
        classified = run.result.bags.tolist() if run else []
        yield "the explained bag", state.bag is None or state.bag in classified


def _material(window: MainWindow, data: BagSet, run: Run | None) -> Findings:
    view = window.inspect_view
    page, listed = view.page, run.result.queried if run else data
    if view.isVisible() and isinstance(page, ScoredPage) and page.keys is not None:
        yield "the fragments or cells", page.keys.data is listed
    if view.keys.isVisible() and (keys := view.keys.canvas.keys) is not None:
        yield "the key instances", keys.data is listed
        has_files = listed.schema is not None and listed.schema.source is not None
        yield "the heat map's picture", has_files or view.keys.heat_map.picture.overview is None


def _lesson(window: MainWindow, data: BagSet, _: Run | None) -> Findings:
    if window.how_view.isVisible():
        room = window.how_view.room
        drawn = plane_sample() if why_not_drawable(data) else data
        yield "the lesson's bags", np.array_equal(room.sketch.original.matrix, drawn.matrix)
        yield "the lesson on the stage", room.stage.lesson in (None, room.lesson)


def _column(table: SortableTable, place: int) -> list[str]:
    return [table.rows.columns[place].text(row) for row in range(len(table.rows.bags))]


def _predicted(table: BagTable) -> dict[int, str]:
    titles = [column.title for column in table.rows.columns]
    if "Predicted" not in titles:
        return {}
    cells = zip(table.rows.bags.tolist(), _column(table, titles.index("Predicted")), strict=True)
    return {bag: text.removesuffix(" ✗") for bag, text in cells if text}


def _predictions(run: Run | None) -> dict[int, str]:
    if run is None:
        return {}
    bags = run.result.bags
    column = prediction_column("", run.result, bags)
    return {bag: column.text(row).removesuffix(" ✗") for row, bag in enumerate(bags.tolist())}
