"""Shows how a source will cut up its files, such as a picture under its grid of patches."""

from functools import partial
from pathlib import Path

from engine.data.schema import UsedSource
from engine.sources.previews import sketch_of
from engine.sources.source import Preview
from milgui.gui.state.errors import explain
from milgui.gui.state.scheduler import Policy, TaskQueue
from milgui.gui.state.wording import count
from milgui.gui.widgets.basics import Card, Line, label, small_button
from milgui.gui.widgets.pixels import ImageView


class SketchCard(Card):
    def __init__(self) -> None:
        super().__init__()
        self.tasks = TaskQueue(self, Policy.INTERACTIVE)
        self._used: UsedSource | None = None
        self._files: list[Path] = []
        self._shown = 0
        self.view, self.caption = ImageView("How the file is cut up"), Line(role="muted")
        self.place = label(role="small")
        self.previous_button = small_button("←", "Show the previous file", partial(self._turn, -1))
        self.next_button = small_button("→", "Show the next file", partial(self._turn, 1))
        controls = [self.previous_button, self.place, self.next_button]
        self.add((self.view, 1), self.caption, controls=controls)

    def show_files(self, used: UsedSource, files: list[Path]) -> None:
        """There are none if they came out of an archive."""
        self._used, self._files = used, files
        self.caption.setText("Unpack the archive to see its files, here and in the results.")
        self._turn(0)

    def _turn(self, by: int) -> None:
        if self._used is None or not self._files:
            return
        self._shown = (self._shown + by) % len(self._files)
        file = self._files[self._shown]
        self.title.setText(file.name)
        self.place.setText(f"{count(self._shown + 1)} of {count(len(self._files))}")
        self.caption.setText("Drawing…")
        draw = partial(sketch_of, self._used, file)
        self.tasks.start("Drawing", draw, self._show, lambda e: self._show(Preview(explain(e))))

    def _show(self, sketch: Preview) -> None:
        self.view.show_pixels(sketch.image)
        self.caption.setText(sketch.text)
