"""Which page the window asks for. `test_manual` checks the pages themselves."""

import sys

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QApplication

from engine.evaluation.protocols import KFold
from engine.methods.registry import METHODS
from milgui.gui.forms.grid_dialog import GridDialog
from milgui.gui.forms.importing.dialog import ImportDialog
from milgui.gui.help import topics
from milgui.gui.help.dialogs import AboutBox, LicencesWindow
from milgui.gui.help.menu import LICENCES
from milgui.gui.help.window import HelpWindow
from milgui.gui.panels.tabs import Tab
from milgui.gui.tabs.inspect.view import KEYS
from milgui.log_file import log_path
from tests.milgui.gui.chemist import write_molecules
from tests.milgui.gui.user import PATIENCE_MS


def help_on_show(window):
    (helper,) = (each for each in window.findChildren(HelpWindow) if each.isVisible())
    return helper


def press_f1(user, focused):
    """The help's place, which must be one that it can show."""
    focused.activateWindow()
    focused.setFocus()
    user.qtbot.waitUntil(lambda: QApplication.activeWindow() is focused.window())
    user.qtbot.keyClick(focused, Qt.Key.Key_F1)
    helper = help_on_show(user.window)
    assert helper.reader.headings
    assert helper.place.anchor in ("", *helper.reader.headings)
    return helper.place


def open_sample(user, name):
    user.window.opening.open_sample(name)
    user.wait()


def test_f1_follows_the_tab_and_the_card_in_focus(user, window):
    assert press_f1(user, window.welcome.open_button) == topics.WELCOME
    open_sample(user, "musk1")
    for tab in set(Tab) - {Tab.HOW_IT_WORKS, Tab.INSPECT}:  # which start work of their own
        window.tabs.setCurrentIndex(tab)
        assert press_f1(user, window.tabs.tabBar()).page == topics.OF_TAB[tab].page
    assert press_f1(user, window.form.method).page == "ideas/citation-knn.md"
    assert press_f1(user, window.form.protocol.buttons[KFold]) == topics.EVALUATION
    window.form.set_method("famer")
    window.form.help_buttons[0].click()
    assert help_on_show(window).place == (topics.SETTINGS.page, "famer")
    assert "ideas/famer.md#" in help_on_show(window).reader.links()


@pytest.mark.slow
def test_the_menu_names_the_method_the_source_and_the_kind_of_label(user, window):
    def offered():
        menu.aboutToShow.emit()
        return [e.text() for e in (menu.method, menu.source, menu.label_kind) if e.isVisible()]

    menu = window.help_menu
    assert offered() == []
    open_sample(user, "survival")
    assert offered() == ["The &method: Auto", "The &prediction: Survival"]
    window.tabs.setCurrentIndex(Tab.RESULTS)
    assert press_f1(user, window.tabs.tabBar()).page == "how-to/survival.md"
    open_sample(user, "leaves")
    assert offered() == ["The &method: Auto", "The &data: Pictures"]
    menu.source.trigger()
    assert help_on_show(window).place.page == "how-to/pictures.md"
    user.configure("stk", KFold, folds=2)
    window.run_button.click()
    user.wait()
    window.tabs.setCurrentIndex(Tab.INSPECT)
    window.inspect_view.buttons[KEYS].click()
    assert press_f1(user, window.tabs.tabBar()) == topics.OF_INSPECTION_PAGE[KEYS]
    assert set(topics.OF_INSPECTION_PAGE) == set(window.inspect_view.buttons)
    window.tabs.setCurrentIndex(Tab.HOW_IT_WORKS)
    window.how_view.show_famer()
    assert "famer" in press_f1(user, window.tabs.tabBar()).anchor


@pytest.mark.slow
def test_a_dialog_has_help_that_it_does_not_block(user, window, tmp_path):
    open_sample(user, "musk1")
    window.help_menu.contents.trigger()
    window.commands.edit_grid.trigger()
    dialog = window.findChild(GridDialog)
    assert press_f1(user, dialog.restore_button) == topics.TUNING
    assert help_on_show(window).parent() is dialog
    dialog.reject()
    window.opening.import_path(write_molecules(tmp_path / "molecules.csv"))
    dialog = window.findChild(ImportDialog)
    assert press_f1(user, dialog.cancel_button) == topics.IMPORT
    user.qtbot.waitUntil(lambda: not dialog.tasks.busy, timeout=PATIENCE_MS)
    dialog.reject()
    (tmp_path / "few.smi").write_text("CCO a\nCCN b\nc1ccccc1O c\n")
    window.opening.import_path(tmp_path / "few.smi")
    (dialog,) = (each for each in window.findChildren(ImportDialog) if each.isVisible())
    user.qtbot.waitUntil(lambda: not dialog.tasks.busy, timeout=PATIENCE_MS)
    user.click(dialog.help_button)
    assert help_on_show(window).place.page == "how-to/molecules.md"


def test_the_help_covers_every_setting_and_shortcut_and_cites_both_papers(user, window):
    user.click(window.welcome.help_button)
    helper = help_on_show(window)
    assert helper.place == topics.BAGS
    window.help_menu.show_place(topics.SETTINGS)
    user.qtbot.waitUntil(lambda: not helper.tasks.busy, timeout=PATIENCE_MS)
    settings = helper.reader.toPlainText()
    for method in METHODS.values():
        assert all(each.help in settings for each in (method, *method.parameters))
        position = helper.reader.headings[topics.settings_of(method).anchor]
        assert helper.reader.document().findBlock(position).text() == method.title
    window.help_menu.show_place(topics.KEYS)
    assert f"{window.commands.race.shortcut().toString()}\nRace" in helper.reader.toPlainText()
    assert not window.help_menu.licences.isVisible()
    window.help_menu.about.trigger()
    about = window.findChild(AboutBox).reader.toPlainText()
    assert "FALCON: A Fast Drop-In Replacement of Citation KNN for Multiple Instance" in about
    assert "FAMER: Making Multi-Instance Learning Better and Faster" in about


@pytest.mark.slow
@pytest.mark.parametrize(("programs", "texts"), [("", ""), ("MacOS", "Resources")])
def test_the_licences_and_the_log_are_found(another_user, tmp_path, monkeypatch, programs, texts):
    (tmp_path / texts).mkdir(exist_ok=True)
    (tmp_path / texts / LICENCES).write_text("<b>Qt</b>: LGPL")
    opened = []
    monkeypatch.setattr(sys, "executable", str(tmp_path / programs / "milgui"))
    monkeypatch.setattr(QDesktopServices, "openUrl", opened.append)  # which reads as a failure
    window = another_user().window
    assert window.help_menu.licences.isVisible()
    window.help_menu.licences.trigger()
    assert window.findChild(LicencesWindow).text.toPlainText() == "<b>Qt</b>: LGPL"
    window.help_menu.log.trigger()
    assert [url.toLocalFile() for url in opened] == [log_path().parent.as_posix()]
    assert str(log_path()) in window.notice.text
