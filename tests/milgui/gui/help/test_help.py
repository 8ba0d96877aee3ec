import sys

import pytest
from PySide6.QtGui import QDesktopServices

from engine.methods.registry import METHODS
from milgui.gui.help.dialogs import AboutBox, HelpWindow, LicencesWindow
from milgui.gui.help.menu import LICENCES
from milgui.gui.help.pages import KEYS, SETTINGS, TITLES
from milgui.log_file import log_path
from tests.milgui.gui.user import PATIENCE_MS


def test_the_help_covers_every_setting_and_shortcut_and_cites_both_papers(user, window):
    user.click(window.welcome.help_button)
    helper, pages = window.findChild(HelpWindow), {}
    for title in TITLES:
        window.help_menu.show_page(title)
        user.qtbot.waitUntil(lambda: not helper.tasks.busy, timeout=PATIENCE_MS)
        pages[title] = helper.reader.toPlainText()
        assert pages[title].startswith(title)
    for method in METHODS.values():
        assert all(each.help in pages[SETTINGS] for each in (method, *method.parameters))
    assert f"{window.commands.race.shortcut().toString()}\nRace" in pages[KEYS]
    window.form.help_buttons[0].click()
    assert window.findChildren(HelpWindow) == [helper]
    assert helper.reader.toPlainText() == pages[SETTINGS]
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
