"""Shows how a file is being read, and lets the user change that."""

from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import QDialog, QProgressBar, QWidget

from engine.data.label_counts import label_counts
from engine.data.schema import MICROMETRES
from engine.formats.errors import NeedsDownload
from engine.formats.option_kinds import SHARED_ROLES
from engine.formats.options import (
    LABELLING_ROLES,
    LOAD_OPTIONS,
    NO_COLUMN,
    SINGLE_ROLES,
    SURVIVAL_ROLES,
    Role,
)
from engine.sources.source import DownloadFailed
from milgui.gui.state.errors import explain
from milgui.gui.state.scheduler import TaskQueue
from milgui.gui.state.wording import bag_sizes, count
from milgui.gui.widgets.basics import Line, Notice, Offer, Tile, button, offer_help, tile_row
from milgui.gui.widgets.focus import move_focus
from milgui.gui.widgets.layout import GAP, SPACE, hbox, vbox
from .advice import with_remedy, without_flags
from .attempt import (
    Attempt,
    attempt,
    by_name,
    column_key,
    named_columns,
    read_in_full,
    rivals_of,
    role_options,
    with_plain_numbers,
)
from .preview import Preview
from .reading_form import ReadingForm
from .sketch import SketchCard

_MOST_NOTICES = 4


class ImportDialog(QDialog):
    """Every change is tried in the background; "Open" hands over the bags that were counted."""

    imported = Signal(object, object)  # the BagSet, and the options that gave it

    def __init__(self, parent: QWidget, path: Path, options: dict[str, Any]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Import with options")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.tasks = TaskQueue(self)
        self.attempt: Attempt | None = None
        self._path = path
        self._passed_on = {n: options[n] for n in ("like", "splits") if options.get(n) is not None}
        self._roles = {r.value: options[r] for r in (*SINGLE_ROLES, *SHARED_ROLES) if r in options}
        self._edited: dict[int, Role] = {}
        self.form, self.preview = ReadingForm(options, path.parent), Preview()
        self.sketch = SketchCard()
        self.tiles = {name: Tile(name) for name in ("Bags", "Instances", "Features", "Classes")}
        self.message, self.stage = Notice(offer_beside=True), Line(role="muted")
        self.download = Notice(offer_beside=True)
        self.progress = QProgressBar(textVisible=False)
        self.progress.setFixedWidth(120)
        self.reset_button = button("Guess again", self._guess_again)
        self.help_button = offer_help(self)
        self.cancel_button = button("Cancel", self.reject)
        self.open_button = button("Open", self._open, "primary")
        self.open_button.setDefault(True)
        self._lay_out()
        self.form.changed.connect(self._reread)
        self.form.column_chosen.connect(self._name_column)
        self.form.give_aways_settled.connect(self._settle_give_aways)
        self.preview.role_chosen.connect(self._set_role)
        self.tasks.changed.connect(self._show_state)
        self.tasks.polled.connect(self._show_progress)
        self.finished.connect(self.tasks.stop)
        self.finished.connect(self.sketch.tasks.stop)
        self._try()

    def focusNextPrevChild(self, forwards: bool) -> bool:
        return move_focus(self, forwards) or super().focusNextPrevChild(forwards)

    def _lay_out(self) -> None:
        hint = "Click the role above a column to change it. Right-click changes a selection."
        top = (Line(self._path.name, "heading"), self.form)
        self._material = hbox((vbox(self.form.source_settings, SPACE), 2), (self.sketch, 3))
        self.sketch.hide()
        answers = (self.help_button, self.cancel_button, self.open_button)
        buttons = hbox(self.reset_button, self.progress, (self.stage, 1), *answers)
        bottom = (tile_row(*self.tiles.values()), self.message, self.download, buttons)
        middle = (self._material, Line(hint, "muted"), (self.preview, 1))
        self._layout = vbox(*top, *middle, *bottom, on=self, margin=2 * GAP)
        self.resize(self.screen().availableSize().boundedTo(QSize(1080, 720)))

    def _try(self) -> None:
        options = {**self.form.options(), **self._roles}
        options |= self._passed_on
        work = partial(attempt, self._path, options, self.attempt)
        self.tasks.start("Reading", work, self._show_attempt, self._show_failure)

    def _reread(self) -> None:
        other_columns = self.attempt is not None and any(
            self.attempt.options.get(name) != self.form.options().get(name)
            for name, option in LOAD_OPTIONS.items()
            if option.changes_columns
        )
        # A source's settings can change its columns too, which edited roles know by number.
        other_columns |= bool(self._edited) and any(
            self.attempt is not None and self.attempt.options.get(name, value) != value
            for name, value in self.form.source_settings.values().items()
        )
        if other_columns:
            self._guess_again()
        else:
            self._try()

    def _guess_again(self) -> None:
        self._roles, self._edited = {}, {}
        self._try()

    def _name_column(self, option: str, key: str) -> None:
        """The answer to a question, which may come before there is a table to show."""
        tried = self.attempt
        if option in SURVIVAL_ROLES:  # it may name a value too, and completes what is given
            self._edited = {j: r for j, r in self._edited.items() if r not in LABELLING_ROLES}
            if option == Role.TIME:  # the event may be that of another time
                self._roles = {r: k for r, k in self._roles.items() if r not in LABELLING_ROLES}
            self._roles[option] = key
            self._try()
        elif tried and self._edited and (positions := named_columns(tried, key, option)):
            self._set_role(positions, Role(option))
        else:
            self._edited = {j: given for j, given in self._edited.items() if given != option}
            self._roles[option] = key
            self._try()

    def _take_all_labels(self, keys: tuple[str, ...]) -> None:
        tried = self.attempt
        assert tried is not None
        positions = [j for key in keys for j in named_columns(tried, key, Role.LABEL)]
        if self._edited:
            self._set_role(positions, Role.LABEL)
        else:
            self._roles |= with_plain_numbers(tried, {"label": [j + 1 for j in positions]})
            self._try()

    def _settle_give_aways(self, option: str, keys: tuple[str, ...]) -> None:
        if (tried := self.attempt) is not None and tried.draft is not None:
            positions = [j for key in keys for j in named_columns(tried, key, option)]
            self._set_role(positions, Role(option))

    def _set_role(self, positions: list[int], role: Role) -> None:
        assert self.attempt is not None
        self._edited = {j: r for j, r in self._edited.items() if r not in rivals_of(role)}
        if role == Role.EVENT and getattr(self.attempt.problem, "option", "") == role:
            # The question was whether the label is a survival time.
            labels = [j for j, shown in enumerate(self.attempt.roles) if shown == Role.LABEL]
            if Role.TIME not in self.attempt.roles:
                self._edited |= dict.fromkeys(labels[:1], Role.TIME)
        self._edited |= dict.fromkeys(positions, role)
        kept = self._roles.get(Role.FEATURE, [])
        for position, shown in enumerate(self.attempt.roles):
            keys = {position + 1, column_key(self.attempt, position + 1)}
            if shown == Role.FEATURE and isinstance(kept, list) and keys.intersection(kept):
                self._edited.setdefault(position, shown)
        unused = {name: key for name, key in self._roles.items() if key == NO_COLUMN}
        if role in SURVIVAL_ROLES:
            unused = {name: key for name, key in unused.items() if name not in LABELLING_ROLES}
        roles = role_options(self.attempt.roles, self._edited, self.attempt.asides)
        if isinstance(event := self._roles.get(Role.EVENT), str) and role != Role.EVENT:
            numbers = [j + 1 for j in named_columns(self.attempt, event, Role.EVENT)]
            if numbers == [roles.get(Role.EVENT)]:
                roles[Role.EVENT.value] = event  # with the value that it may name
        self._roles = unused | with_plain_numbers(self.attempt, roles)
        self._try()

    def _show_attempt(self, attempt: Attempt) -> None:
        self.attempt = attempt
        self.preview.columns.show_attempt(attempt)
        self._show_counts()
        self._show_sketch(attempt)
        if attempt.draft is not None:
            self.form.show_source(attempt.draft.found.source)
            for option, choices in attempt.draft.table.choices.items():
                self.form.offer(option, choices)
            self.form.ask_for_scale(attempt.draft.found.unit == MICROMETRES)
        if attempt.bags is not None:
            notices = [without_flags(notice) for notice in attempt.bags.warnings]
            self.message.say("\n".join(notices[:_MOST_NOTICES]))
            return
        if attempt.problem is None or isinstance(attempt.problem, NeedsDownload):
            self.message.clear()
            return
        option = getattr(attempt.problem, "option", "")
        self.form.offer(option, getattr(attempt.problem, "choices", ()))
        offer = None
        if together := getattr(attempt.problem, "together", ()):
            offer = f"Predict all {len(together):,}", partial(self._take_all_labels, together)
        self.message.say(with_remedy(attempt.problem), "warning" if option else "error", offer)

    def _show_sketch(self, attempt: Attempt) -> None:
        if attempt.draft is not None:
            self.sketch.setVisible(attempt.is_sketch)
            self._layout.setStretchFactor(self._material, 3 * attempt.is_sketch)
        if attempt.is_sketch and (draft := attempt.draft) and draft.found.source:
            files = () if draft.table.files is None else draft.table.files[:: draft.table.stand_ins]
            self.sketch.show_files(draft.found.source, list(map(Path, files)))
        self.open_button.setText("Download and open" if attempt.download else "Open")
        words = attempt.download and f"This needs {attempt.download.what}. It is downloaded once."
        self.download.say(words or "", "info", self._instead())

    def _instead(self) -> Offer | None:
        """The settings that need no download."""
        download = self.attempt.download if self.attempt else None
        if download is None or not download.instead or "like" in self._passed_on:
            return None

        def switch() -> None:
            self.form.source_settings.set_values(download.instead)
            self._try()

        return f"Use {', '.join(map(str, download.instead.values()))} instead", switch

    def _show_failure(self, error: BaseException) -> None:
        self._show_attempt(Attempt({}))
        self.message.say(explain(error), "error")

    def _show_counts(self) -> None:
        data = self.attempt.bags if self.attempt else None
        if data is None:
            for tile in self.tiles.values():
                tile.set("–")
            return
        self.tiles["Bags"].set(count(len(data)), f"{count(int(data.labelled.sum()))} labelled")
        self.tiles["Instances"].set(count(data.n_instances), bag_sizes(data.sizes))
        self.tiles["Features"].set(count(data.n_features), "sparse" if data.is_sparse else "dense")
        if self.attempt and self.attempt.is_sketch:
            for name in ("Instances", "Features"):
                self.tiles[name].set("–", "counted when opened")
        self._show_labels(label_counts(data))

    def _show_labels(self, counts: dict[str, Any]) -> None:
        tile = self.tiles["Classes"]
        if survival := counts.get("survival"):
            times = f"times from {survival['shortest_time']:g} to {survival['longest_time']:g}"
            remark = f"{count(survival['censored'])} censored,  {times}"
            tile.set(count(survival["events"]), remark, "Events")
            return
        several = {name: each["yes"] for name, each in counts.get("labels", {}).items()}
        found = several or counts["classes"]
        shares = [f"{name}: {count(bags)}" for name, bags in list(found.items())[:20]]
        tile.set(count(len(found)), ",  ".join(shares), "Labels" if several else "Classes")

    def _show_state(self) -> None:
        busy = self.tasks.busy
        tried = self.attempt
        is_ready = tried is not None and (
            tried.bags is not None or isinstance(tried.problem, NeedsDownload)
        )
        self.open_button.setEnabled(not busy and is_ready)
        self.progress.setVisible(busy)
        self.stage.setText("Reading…" if busy else "")

    def _show_progress(self) -> None:
        if monitor := self.tasks.monitor:
            self.stage.setText(monitor.stage)
            self.progress.setMaximum(0 if monitor.fraction is None else 100)
            self.progress.setValue(int(100 * (monitor.fraction or 0)))

    def _open(self) -> None:
        assert self.attempt is not None
        if self.attempt.is_sketch or self.attempt.download:
            work = partial(read_in_full, self._path, self.attempt)
            self.tasks.start("Reading", work, self._hand_over, self._show_failure)
        else:
            self._hand_over(self.attempt)

    def _hand_over(self, read: Attempt) -> None:
        if read.bags is not None:
            self.imported.emit(read.bags, by_name(read))
            self.accept()
        elif isinstance(read.problem, DownloadFailed):  # the sketch stands, for another try
            self.download.say(with_remedy(read.problem), "error", self._instead())
        else:  # by name, since a sketch has other columns
            self._roles = {role: read.options[role] for role in self._roles if role in read.options}
            self._edited = {}
            self._show_attempt(read)
