"""The window that shows the manual: its contents and a search beside the page."""

from typing import NamedTuple

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QFont, QKeySequence
from PySide6.QtWidgets import QLineEdit, QListWidget, QListWidgetItem, QMenuBar, QWidget

from milgui.gui.state.errors import explain
from milgui.gui.state.scheduler import TaskQueue, libraries_loaded
from milgui.gui.widgets.actions import action
from milgui.gui.widgets.basics import small_button
from milgui.gui.widgets.layout import hbox, vbox
from milgui.gui.widgets.prompts import ReadingDialog
from . import manual
from .manual import Entry, Place
from .markdown import escaped
from .own_pages import keys_page, settings_page
from .reader import Reader
from .search import Hit, hits_page, search
from .topics import KEYS, SETTINGS

_SIZE = QSize(1120, 760)
_SEARCH = Place("search")
_OWN_ENTRIES = (
    Entry("This window", "", 0),
    Entry("All settings", SETTINGS.page, 1),
    Entry("Keyboard", KEYS.page, 1),
)
_TYPING_MS = 200  # the pause after which the search starts
_MOST_VISITS = 100
_PAGE = Qt.ItemDataRole.UserRole
_Key = QKeySequence.StandardKey


class _Visit(NamedTuple):
    place: Place
    words: str = ""  # that were searched for
    top: int | None = None  # the position in the text at which the user left it


class HelpWindow(ReadingDialog):
    def __init__(self, parent: QWidget, menus: QMenuBar) -> None:
        contents, reader = QListWidget(), Reader("Help text")
        words = QLineEdit(placeholderText="Search", clearButtonEnabled=True)
        back = small_button("←", "Back", lambda: self._step(-1))
        forward = small_button("→", "Forward", lambda: self._step(1))
        vbox(hbox(back, forward, (words, 1), gap=4), contents, on=(side := QWidget()))
        super().__init__(parent, "milgui help", _SIZE, (hbox(side, (reader, 1)), 1))
        self.contents, self.reader, self.words = contents, reader, words
        self.back_button, self.forward_button = back, forward
        self.tasks, self._menus = TaskQueue(self), menus
        self._visits: list[_Visit] = []
        self._at = -1  # the visit on show
        self._typing = QTimer(self, singleShot=True, interval=_TYPING_MS)
        words.setAccessibleName("Search the manual")
        for each in self.buttons.buttons():
            each.setProperty("autoDefault", False)  # or Enter in the search would close the window
        self._list_contents()
        side.setFixedWidth(min(contents.sizeHintForColumn(0) + 16, self.width() // 3))
        self._connect()

    @property
    def place(self) -> Place:
        return self._visits[self._at].place

    def show_place(self, place: Place) -> None:
        self.show()  # first, since the page is made for the window's width
        self.raise_()
        self.activateWindow()
        self.reader.setFocus()
        self._go(_Visit(place))

    def _connect(self) -> None:
        self.contents.currentItemChanged.connect(self._open_entry)
        self.reader.link_followed.connect(self._follow)
        self.words.textEdited.connect(lambda _: self._typing.start())
        self.words.returnPressed.connect(self._open_first_hit)
        self._typing.timeout.connect(self._search)
        self.addAction(action(self, "Back", self.back_button.click, _Key.Back))
        self.addAction(action(self, "Forward", self.forward_button.click, _Key.Forward))
        self.addAction(action(self, "Search", self._focus_search, _Key.Find))

    def _list_contents(self) -> None:
        self.contents.setAccessibleName("Contents")
        self.contents.setProperty("role", "flat")
        self.contents.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.contents.ensurePolished()  # or the rows get no padding
        bold = QFont()
        bold.setBold(True)
        for title, page, depth in (*_listed_entries(), *_OWN_ENTRIES):
            item = QListWidgetItem("    " * depth + title, self.contents)
            item.setData(_PAGE, page)
            if depth == 0:
                item.setFont(bold)
            if not page:
                item.setFlags(Qt.ItemFlag.NoItemFlags)

    def _open_entry(self, item: QListWidgetItem | None) -> None:
        page = item.data(_PAGE) if item and self._visits else ""
        if page and page != self.place.page:
            self._go(_Visit(Place(page)))

    def _follow(self, link: str) -> None:
        words = self._visits[self._at].words if self.place == _SEARCH else ""
        self._go(_Visit(self.place.follow(link), words))

    def _focus_search(self) -> None:
        self.words.setFocus()
        self.words.selectAll()

    def _search(self) -> None:
        """One search takes the place of the last, so that Back does not go letter by letter."""
        self._typing.stop()
        words = self.words.text().strip()
        if self.place != _SEARCH:
            if words:
                self._go(_Visit(_SEARCH, words))
        elif words:
            self._visits[self._at :] = [_Visit(_SEARCH, words)]
            self._show_visit()
        else:
            self._step(-1)

    def _open_first_hit(self) -> None:
        self._search()
        if self.place == _SEARCH and (links := self.reader.links()):
            self._follow(links[0])

    def _go(self, visit: _Visit) -> None:
        self._leave()
        self._visits = [*self._visits[: self._at + 1], visit][-_MOST_VISITS:]
        self._at = len(self._visits) - 1
        self._show_visit()

    def _step(self, by: int) -> None:
        if 0 <= self._at + by < len(self._visits):
            self._leave()
            self._at += by
            self._show_visit()

    def _leave(self) -> None:
        if self._visits:
            self._visits[self._at] = self._visits[self._at]._replace(top=self.reader.top)

    def _show_visit(self) -> None:
        place, words, top = self._visits[self._at]
        self.tasks.stop()
        self.back_button.setEnabled(self._at > 0)
        self.forward_button.setEnabled(self._at < len(self._visits) - 1)
        listed = [self.contents.item(row).data(_PAGE) for row in range(self.contents.count())]
        self.contents.setCurrentRow(listed.index(place.page) if place.page in listed else -1)
        self.reader.read(
            self._markdown(place.page, words), manual.file_of(place.page).parent, words
        )
        self.reader.scroll_to(self.reader.headings.get(place.anchor, 0) if top is None else top)

    def _markdown(self, page: str, words: str) -> str:
        try:
            if page == _SEARCH.page:
                return hits_page(words, self._hits(words))
            if page == KEYS.page:
                return keys_page(self._menus)
            if page == SETTINGS.page:
                return settings_page() if libraries_loaded.is_set() else self._load_methods()
            return manual.read(page)
        except OSError as error:
            return escaped(f"Could not read {error.filename}: {error.strerror}.")

    def _hits(self, words: str) -> list[Hit]:
        own = [KEYS.page, SETTINGS.page] if libraries_loaded.is_set() else [KEYS.page]
        return search(words, {page: self._markdown(page, "") for page in (*manual.pages(), *own)})

    def _load_methods(self) -> str:
        self.tasks.start(
            "Loading",
            lambda _: None,  # every task loads them first
            lambda _: self._show_visit(),
            lambda error: self.reader.read(escaped(explain(error)), manual.file_of("")),
        )
        return "Loading the methods…"


def _listed_entries() -> tuple[Entry, ...]:
    """Empty if the manual is missing, which any of its pages then says."""
    try:
        return manual.contents()
    except OSError:
        return ()
