"""The manual, as the help window shows it."""

import re
from pathlib import Path

import pytest
from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices, QImage
from PySide6.QtWidgets import QMainWindow

from engine.methods.registry import METHODS
from engine.sources.registry import SOURCES
from milgui.gui.help import manual, topics
from milgui.gui.help.manual import Place
from milgui.gui.help.markdown import escaped, sections
from milgui.gui.help.typesetting import blocks, runs
from milgui.gui.help.window import HelpWindow
from milgui.gui.panels.tabs import Tab
from milgui.gui.targets.registry import VIEWS
from milgui.gui.widgets.theme import apply_theme, colour

FILLER = "Words to scroll past.\n\n" * 60
SMALL_MANUAL = {
    "mkdocs.yml": "nav:\n  - Home: index.md\n  - Guides:\n      - guides/γ.md\nother:\n  - x.md\n",
    "docs/index.md": f"# Start\n\n{FILLER}[On](guides/γ.md#what-γ-does-1)\n\n{FILLER}",
    "docs/guides/γ.md": (
        f"# Widths\n\n![Wide](../wide.png)\n\n## What `γ` does\n\n{FILLER}"
        f"## What γ does\n\nA zebra crossing.\n\n```\n# no heading\n```\n\n{FILLER}"
    ),
}


@pytest.fixture
def helper(no_leaks):
    apply_theme("light")
    window = QMainWindow()
    yield HelpWindow(window, window.menuBar())
    window.deleteLater()


@pytest.fixture
def small_manual(tmp_path, monkeypatch):
    for name, text in SMALL_MANUAL.items():
        (tmp_path / name).parent.mkdir(exist_ok=True, parents=True)
        (tmp_path / name).write_text(text, encoding="utf-8", newline="\r\n")
    QImage(3000, 1500, QImage.Format.Format_Mono).save(str(tmp_path / "docs" / "wide.png"))
    monkeypatch.setattr(manual, "shipped", tmp_path.joinpath)
    manual.contents.cache_clear()
    yield tmp_path
    manual.contents.cache_clear()


def first_line(reader):
    return reader.document().findBlock(reader.top).text()


def test_every_place_that_the_window_can_ask_for_exists():
    assert set(topics.OF_TAB) == set(Tab)
    assert set(topics.OF_METHOD) <= set(METHODS)
    assert topics.of_method(METHODS["dd"]) == ("reference/methods.md", "classic-methods")
    places = {each for each in vars(topics).values() if isinstance(each, Place)}
    places |= {*topics.OF_TAB.values(), *map(topics.of_source, SOURCES)}
    places |= {*topics.OF_INSPECTION_PAGE.values(), *topics.OF_LESSON.values()}
    places |= {topics.of_method(each) for each in METHODS.all() if METHODS.is_ours(each.name)}
    places |= {Place(view.manual_page) for view in VIEWS.values() if view.manual_page}
    for page, anchor in places - {topics.SETTINGS, topics.KEYS}:
        assert page in manual.pages()
        assert anchor in ("", *(each.anchor for each in sections(manual.read(page)))), page


def test_every_page_shows_whole_and_its_links_resolve(helper):
    reader, headings, links = helper.reader, {}, []
    folder = manual.file_of("")
    for page in (each.relative_to(folder).as_posix() for each in folder.rglob("*.md")):
        helper.show_place(Place(page))
        markdown, shown = manual.read(page), reader.toPlainText()
        headings[page] = list(reader.headings)
        links += [(page, each) for each in reader.links() if QUrl(each).isRelative()]
        assert headings[page] == [each.anchor for each in sections(markdown)], page
        assert reader.missing_pictures() == [], page
        unseen = r"!\[[^\]]*\]\([^)]*\)|\]\([^)]*\)|```.*|(?s:<!--.*?-->)|<br>|options: {.*"
        words = re.findall(r"[a-z]{4,}", re.sub(unseen, " ", markdown))
        assert {word for word in set(words) if word not in shown} == set(), page
        every_run = (run for block in blocks(reader.document()) for run in runs(block))
        prose = "".join(e.selectedText() for e in every_run if not e.charFormat().fontFixedPitch())
        assert re.findall(r".{,30}(?:\*\*|\]\(|`|\|-|</?[a-z]+[ >])", prose) == [], page
    assert set(manual.pages()) <= set(headings)
    assert len(links) > len(headings)
    for page, link in links:
        target = Place(page).follow(link)
        assert not target.page.startswith(".."), f"{page}: {link} is not shipped"
        assert manual.read(target.page)
        assert not target.anchor or target.anchor in headings[target.page], f"{page}: {link}"


def test_links_back_and_the_contents(small_manual, helper, qtbot):
    reader = helper.reader
    assert manual.contents() == (
        ("Home", "index.md", 0),
        ("Guides", "", 0),
        ("Widths", "guides/γ.md", 1),
    )
    helper.show_place(topics.HOME)
    link = reader.document().find("On", 0, reader.document().FindFlag.FindWholeWords)
    reader.scroll_to(link.selectionStart())
    link.setPosition(link.selectionStart() + 1)
    qtbot.mouseClick(reader.viewport(), Qt.LeftButton, pos=reader.cursorRect(link).center())
    assert list(reader.headings) == ["widths", "what-γ-does", "what-γ-does-1"]
    assert reader.top == reader.headings["what-γ-does-1"]
    assert helper.contents.currentRow() == 2
    helper.back_button.click()
    assert (first_line(reader), helper.back_button.isEnabled()) == ("On", False)
    helper.forward_button.click()
    assert reader.top == reader.headings["what-γ-does-1"]
    helper.contents.setCurrentRow(0)
    assert (first_line(reader), helper.forward_button.isEnabled()) == ("Start", False)


def test_the_search(small_manual, helper, qtbot):
    helper.show_place(topics.HOME)
    qtbot.keyClicks(helper.words, "[*<b>(")
    qtbot.waitUntil(lambda: "“[*<b>(”: none" in helper.reader.toPlainText())
    helper.words.setText("Crossing zebra")
    qtbot.keyClick(helper.words, Qt.Key.Key_Return)
    assert helper.isVisible()
    assert helper.place == Place("guides/γ.md", "what-γ-does-1")
    marked = helper.reader.extraSelections()
    assert [each.cursor.selectedText() for each in marked] == ["crossing", "zebra"]
    helper.back_button.click()
    assert "Widths: What γ does \nA zebra crossing." in helper.reader.toPlainText()
    helper.back_button.click()
    assert helper.place == topics.HOME


def test_pictures_follow_the_width_and_colours_the_theme(small_manual, helper, qtbot):
    def looks(text):
        block = next(each for each in blocks(reader.document()) if each.text() == text)
        return runs(block)[0].charFormat()

    reader = helper.reader
    helper.show_place(Place("guides/γ.md", "what-γ-does"))
    for width in (1000, 600):
        helper.resize(width, 500)
        qtbot.waitUntil(
            lambda: 0 < reader.viewport().width() - looks("\ufffc").toImageFormat().width() < 60
        )
        assert reader.horizontalScrollBar().maximum() == 0
        assert first_line(reader) == "What γ does"
    helper.show_place(topics.HOME)
    apply_theme("dark")
    assert looks("On").foreground().color() == colour("accent")
    apply_theme("light")


def test_text_stays_text_and_only_web_links_leave(helper, monkeypatch):
    opened, text = [], "a | *b* <i> [c](d) `e` &amp; \\ _f_ ~g~"
    monkeypatch.setattr(QDesktopServices, "openUrl", opened.append)
    helper.reader.read(escaped(text), Path())
    assert helper.reader.toPlainText() == text
    for link in ("https://example.org/a", "file:///a"):
        helper.reader.anchorClicked.emit(QUrl(link))
    assert opened == [QUrl("https://example.org/a")]


def test_a_missing_page_is_named(small_manual, helper):
    helper.show_place(Place("gone.md"))
    assert f"Could not read {small_manual / 'docs' / 'gone.md'}" in helper.reader.toPlainText()
