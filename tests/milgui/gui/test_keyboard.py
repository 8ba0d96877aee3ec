"""The window without a mouse, and as a screen reader finds it."""

import re
from collections import Counter

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QAccessible, QAction, QKeySequence
from PySide6.QtWidgets import QApplication, QDialog, QMenu, QPushButton, QWidget

from engine.evaluation.protocols import HoldOut, KFold
from engine.methods.registry import METHODS
from milgui.gui.state.session import Source
from milgui.gui.tabs.inspect.view import CELLS, FRAGMENTS, KEYS, MAP, STEPS, WHY
from milgui.gui.widgets.focus import tab_stops
from tests.milgui.gui.chemist import write_molecules
from tests.milgui.gui.tabs.inspect.viewer import Viewer, toy

Key, CTRL = Qt.Key, Qt.KeyboardModifier.ControlModifier
SHIFT, ALT = Qt.KeyboardModifier.ShiftModifier, Qt.KeyboardModifier.AltModifier


def activate(window, qtbot):
    window.activateWindow()
    qtbot.waitUntil(window.isActiveWindow)


def name_of(widget):
    return QAccessible.queryAccessibleInterface(widget).text(QAccessible.Text.Name)


def nameless(window):
    """Hidden controls too. Those inside another control are known by its name."""
    found = []
    for widget in window.findChildren(QWidget):
        takes_focus = widget.focusPolicy() & Qt.FocusPolicy.TabFocus and not widget.focusProxy()
        offers_nothing = isinstance(widget, QPushButton) and widget.isHidden() and not widget.text()
        in_popup = widget.window().windowType() == Qt.WindowType.Popup
        if takes_focus and not (offers_nothing or in_popup or re.search(r"\w\w", name_of(widget))):
            found.append(f"{type(widget).__name__} in {type(widget.parentWidget()).__name__}")
    return found


@pytest.mark.slow
def test_every_control_has_a_name_shows_its_focus_and_is_reached_by_tab(
    user, window, qtbot, tmp_path
):
    viewer = Viewer(user)
    viewer.show(toy(), "falcon", {}, KFold(3))
    window.form.set_job(window.session.run.result.job)
    window.session.select([3])
    window.commands.search.trigger()
    user.wait()
    window.form.more.setChecked(True)
    window.form.parameters.more.setChecked(True)
    window.live_view.prepare(METHODS["famer"])
    activate(window, qtbot)
    seen = set()

    def walk(area):
        QApplication.processEvents()
        stops = [each for each in tab_stops(area) if each not in seen]
        seen.update(stops)
        for stop in stops:
            order = tab_stops(window)
            order[order.index(stop) - 1].setFocus()
            before = stop.grab().toImage()
            qtbot.keyClick(window.focusWidget(), Key.Key_Tab)
            assert window.focusWidget() is stop, name_of(stop)
            assert stop.grab().toImage() != before, f"{name_of(stop)} does not show its focus"

    for place in range(window.tabs.count()):
        window.tabs.setCurrentIndex(place)
        walk(window)
    for page in window.inspect_view.buttons:
        if page not in (FRAGMENTS, CELLS):  # which only molecules and tubes have
            viewer.turn_to(page)
            walk(window.inspect_view)
    assert len(seen) > 50
    order, form = tab_stops(window), window.form
    expected = [form.method, *form.parameters.controls.values(), form.tune, window.run_button]
    expected += [window.tabs.tabBar(), window.bag_list.search, window.history.list]
    assert [each for each in order if each in expected] == expected

    window.help_menu.contents.trigger()
    window.help_menu.about.trigger()
    window.opening.import_path(write_molecules(tmp_path / "molecules.csv"))
    assert len(window.findChildren(QDialog)) == 3
    assert nameless(window) == []
    window.bag_list.search.setAccessibleName("")
    assert nameless(window) == ["QLineEdit in BagList"]


def test_no_shortcut_or_mnemonic_means_two_things(user, window):
    window.session.open(Source(toy()))
    bar = window.menuBar()
    keys = [key.toString() for action in window.findChildren(QAction) for key in action.shortcuts()]
    for action in bar.actions():
        keys.append(QKeySequence.mnemonic(action.text()).toString())
    assert {"Ctrl+O", "Ctrl+R", "Ctrl+7", "F6"} <= set(keys)
    assert [key for key, uses in Counter(filter(None, keys)).items() if uses > 1] == []
    listings = (window.opening.samples_menu, window.opening.recent_menu, window.exporting.plot_menu)
    menus = [bar]
    for menu in menus:
        entries = [each for each in menu.actions() if not each.isSeparator()]
        letters = [re.findall("&(.)", each.text().lower()) for each in entries]
        assert all(len(each) == 1 for each in letters), [each.text() for each in entries]
        assert len({each[0] for each in letters}) == len(entries), letters
        menus += [m for m in map(QMenu.menuInAction, entries) if m and m not in listings]


@pytest.mark.slow
def test_keys_do_what_the_mouse_does_for_citation_knn(user, window, qtbot):
    viewer, session = Viewer(user), window.session
    result = viewer.show(toy(), "falcon", {}, KFold(3))
    activate(window, qtbot)

    def press(*keys, on=None, holding=Qt.KeyboardModifier.NoModifier):
        if on:
            on.setFocus()
        for key in keys:
            qtbot.keyClick(window.focusWidget(), key, holding)
        if viewer.view.isVisible():
            viewer.wait()

    press(Key.Key_3, on=window.run_button, holding=CTRL)
    assert window.tabs.currentWidget() is window.results_view
    press(Key.Key_Tab, holding=CTRL)
    assert window.tabs.currentWidget() is window.inspect_view
    press(Key.Key_PageUp, holding=CTRL)
    assert window.tabs.currentWidget() is window.results_view
    press(Key.Key_F6)
    assert window.focusWidget() is window.bag_list.search
    press(Key.Key_F9)
    assert not window.bag_list.isVisible()
    press(Key.Key_F, holding=CTRL)
    assert window.bag_list.isVisible()
    assert window.focusWidget() is window.bag_list.search

    qtbot.keyClicks(window.bag_list.search, "b17")
    press(Key.Key_Return, Key.Key_Return)
    assert window.form.job().protocol == HoldOut(17)
    window.bag_list.search.clear()
    press(Key.Key_Right, Key.Key_Right)
    press(Key.Key_Down, holding=ALT)
    rows = window.bag_list.table.rows
    assert result.answers.codes[rows.order].tolist() == sorted(result.answers.codes, reverse=True)
    press(Key.Key_Down, holding=ALT)
    assert rows.order.tolist() == list(range(24))

    viewer.turn_to(MAP)
    places = viewer.map.projection.bags
    session.select([start := int(places[:, 0].argmin())])
    press(Key.Key_Left, on=viewer.map)
    assert session.selection.tolist() == [start]
    press(Key.Key_Right, Key.Key_Right, holding=SHIFT)
    assert len(session.selection) == 3
    session.select([23])
    press(Key.Key_PageDown, Key.Key_PageDown)
    assert session.selection.tolist() == [1]
    before = viewer.map.pixels(places)
    press(Key.Key_Right, holding=CTRL)
    assert np.allclose(viewer.map.pixels(places) - before, (-60, 0))
    press(*[Key.Key_Plus] * 4)
    press(Key.Key_A, holding=CTRL)
    assert 0 < len(session.selection) < 24
    press(Key.Key_Home)
    assert np.allclose(viewer.map.pixels(places), before)

    session.select([3])
    viewer.turn_to(WHY)
    votes = viewer.view.votes
    press(Key.Key_Right, on=votes.diagram)
    assert viewer.state.other == votes.diagram.voters[1].bag
    press(*[Key.Key_Up] * 2, *[Key.Key_Left] * 2, Key.Key_Down, on=votes.pair.picture)
    assert votes.pair.picture.accessibleDescription().startswith("Instances 2 and 1: ")
    viewer.turn_to(KEYS)
    press(Key.Key_Right, Key.Key_Right, on=viewer.view.keys.canvas)
    assert viewer.view.keys.table.currentIndex().row() == 1
    viewer.turn_to(STEPS)
    steps = viewer.view.steps
    press(Key.Key_Space, on=steps.slider)
    assert steps.slider.playing
    press(Key.Key_End)
    assert not steps.slider.playing
    assert steps.canvas.position == len(steps.canvas.test.steps) - 1

    user.show_tab(window.live_view)
    press(Key.Key_Home, Key.Key_Space, on=window.live_view.slider)
    assert (window.live_view.badge.text(), window.live_view.play_button.text()) == (
        "REPLAY",
        "Pause",
    )
    user.show_tab(window.results_view)
    press(Key.Key_Down, Key.Key_Right, Key.Key_Space, on=window.results_view.panel.confusion.table)
    right_ones = (result.truth == 1) & (result.answers.codes == 1)
    assert session.selection.tolist() == np.flatnonzero(right_ones).tolist()

    window.form.set_job(result.job)
    window.commands.search.trigger()
    user.wait()
    press(*[Key.Key_Down] * 10, Key.Key_Up, on=window.tune_view.grid_maps.maps[0])
    assert window.form.job().settings["references"] == 1


def test_keys_pick_a_cell_of_the_kernel_matrix(user, window, qtbot):
    Viewer(user).show(toy(), "stk", {}, KFold(3))
    user.show_tab(window.live_view)
    kernel = window.live_view.panel.kernel
    for key in (Key.Key_Right, Key.Key_Right, Key.Key_Down, Key.Key_Return):
        qtbot.keyClick(kernel, key)
    assert set(window.session.listed.ids[window.session.selection]) == set(kernel.picture.ids[1:3])
