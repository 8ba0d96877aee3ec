"""The soak's actions within the views: turning pages, dragging, and reading the manual."""

from PySide6.QtCore import Qt, QUrl
from PySide6.QtTest import QTest

from milgui.gui.tabs.inspect.view import CELLS, FRAGMENTS, KEYS
from .soak_input import LEFT, PLAIN, User, is_usable, pause
from .soak_sights import open_manual

_SEARCHES = ("folds", "positive class", "heat map", "FALCON", "no such words")


class BrowsingUser(User):
    """Each action returns whether the window allowed it."""

    def switch_tab(self) -> bool:
        return self.show_tab(self.random.randrange(self.window.tabs.count()))

    def turn_page(self) -> bool:
        """Within the tab on show."""
        bars = self.page_bars()
        bar = self.random.choice(bars) if bars else None
        return bar is not None and self.show_tab(self.random.randrange(bar.count()), bar)

    def show_top_instances(self) -> bool:
        view = self.window.results_view
        self.show_view(view)
        return self.click(view.top_instances) and self.click_a_row(view.table)

    def turn_inspection_page(self) -> bool:
        view = self.window.inspect_view
        self.show_view(view)
        buttons = [each for each in view.buttons.values() if is_usable(each)]
        return bool(buttons) and self.click(self.random.choice(buttons))

    def inspect_instances(self) -> bool:
        """Those of one bag, or the fragments or cells of all."""
        view = self.window.inspect_view
        self.click_a_row(self.window.bag_list.table)
        self.show_view(view)
        buttons = [view.buttons[name] for name in (KEYS, FRAGMENTS, CELLS)]
        usable = list(filter(is_usable, buttons))
        return bool(usable) and self.click(self.random.choice(usable))

    def explore_inspection_page(self) -> bool:
        view = self.window.inspect_view
        if self.window.session.run is None:
            return False
        self.show_view(view)
        if view.page is view.map:
            self.random.choice([self.turn_inspection_page, self.inspect_instances])()
        if not len(self.window.session.selection):
            self.click_a_row(self.window.bag_list.table)
        if self.random.random() < 0.5 and self.move_heat_map():
            return True
        return self.use_a_control(view)

    def move_heat_map(self) -> bool:
        heat_map = self.window.inspect_view.keys.heat_map
        if is_usable(heat_map):
            QTest.keyClick(heat_map, self.random.choice([Qt.Key.Key_Plus, Qt.Key.Key_Minus]))
        return self.drag(heat_map, heat_map.rect().center())

    def turn_lesson(self) -> bool:
        view = self.window.how_view
        return self.show_view(view) and self.click(
            self.random.choice([*view.room.buttons.values()])
        )

    def drag_in_lesson(self) -> bool:
        """An instance is dragged, or now and then removed or given a neighbour."""
        if not self.show_view(self.window.how_view):
            return False
        stage = self.window.how_view.room.stage
        if stage.lesson is None:
            return False
        instance = self.random.choice(stage.plane.points).toPoint()
        self.drag(stage, instance)
        if self.random.random() < 0.3:
            QTest.mouseDClick(stage, LEFT, PLAIN, self.random.choice(stage.plane.points).toPoint())
            QTest.keyClick(stage, Qt.Key.Key_Insert)
        return True

    def adjust_lesson(self) -> bool:
        view = self.window.how_view
        return self.show_view(view) and self.use_a_control(view)

    def read_manual(self) -> bool:
        """From the Help menu to another page, along a link, through a search, and back."""
        menu = self.window.help_menu
        entries = [menu.this_view, menu.method, menu.source, menu.label_kind, menu.contents]
        if not self.pick(self.random.choice(entries)) or not (helper := open_manual(self.window)):
            return False
        helper.resize(self.random.randrange(700, 1200), 700)
        self.click_a_row(helper.contents)
        pause(0)
        if links := [each for each in map(QUrl, helper.reader.links()) if each.isRelative()]:
            helper.reader.anchorClicked.emit(self.random.choice(links))
        helper.words.selectAll()
        QTest.keyClicks(helper.words, self.random.choice(_SEARCHES))
        QTest.keyClick(helper.words, Qt.Key.Key_Return)
        pause(0)
        return self.click(helper.back_button)

    def close_manual(self) -> bool:
        if helper := open_manual(self.window):
            QTest.keyClick(helper, Qt.Key.Key_Escape)
        return helper is not None
