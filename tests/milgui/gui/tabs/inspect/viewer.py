"""Works the Inspect tab."""

import numpy as np
from PySide6.QtCore import QPointF

from engine.data.bags import BagSet
from engine.evaluation.job import Job
from engine.evaluation.running import run
from milgui.gui.state.session import Source
from milgui.gui.tabs.inspect.view import MAP
from tests.milgui.gui.user import LEFT, PATIENCE_MS, PLAIN


def toy(n=24, seed=0, **details):
    random = np.random.default_rng(seed)
    bags = [random.normal(bag % 2 * 0.4, 1, (3, 4)) for bag in range(n)]
    details = {"ids": [f"b{bag}" for bag in range(n)], **details}
    return BagSet.from_bags(bags, np.arange(n) % 2, name="toy", **details)


def line(points, labels):
    return BagSet.from_bags(np.reshape(points, (-1, 1, 1)), labels)


class Viewer:
    def __init__(self, user):
        self.user, self.qtbot = user, user.qtbot
        self.session, self.view = user.window.session, user.window.inspect_view
        self.state, self.map = self.view.state, self.view.map.canvas

    def wait(self):
        self.qtbot.waitUntil(lambda: not self.view.tasks.unfinished, timeout=PATIENCE_MS)
        self.view.repaint()

    def show(self, data, *job, page=MAP, **more):
        source, result = Source(data), run(Job(data, *job, **more))
        self.session.open(source)
        self.session.record(source, result)
        self.turn_to(page)
        return result

    def turn_to(self, page):
        self.user.show_tab(self.view)
        self.user.click(self.view.buttons[page])
        self.wait()

    def click_in_list(self, bag):
        self.user.click_cell(self.user.window.bag_list.table, bag)
        self.wait()

    def on_map(self, bag):
        return QPointF(*self.map.pixels(self.map.projection.bags)[bag]).toPoint()

    def drag(self, start, end, modifier=PLAIN):
        self.qtbot.mousePress(self.map, LEFT, modifier, start)
        self.qtbot.mouseMove(self.map, end)
        self.qtbot.mouseRelease(self.map, LEFT, modifier, end)
        self.wait()

    def assert_selected_everywhere(self, bags):
        self.turn_to(MAP)
        table, first = self.user.window.bag_list.table, self.state.bag_index.first_queried
        listed = sorted(map(table.bag_at, table.selectionModel().selectedRows()))
        assert listed == self.session.selection.tolist() == list(bags)
        assert (self.map.selected - first).tolist() == list(bags)
        name = self.session.listed.ids[bags[0]]
        assert self.view.sentence.text.startswith(
            f"Bag {name} is" if name.isdigit() else f"{name} is"
        )


def place_of(canvas, entry):
    entries, places = canvas._hits
    return QPointF(*places[entries == entry][0]).toPoint()


def cells(table, title):
    (column,) = [each for each in table.rows.columns if each.title == title]
    return [column.text(row) for row in table.rows.order]
