"""Shows how a source will cut up its files, such as a picture under its grid of patches."""

from functools import partial
from pathlib import Path

from engine.data.bags import BagSet
from engine.runtime.monitor import Monitor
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
        self._bags: BagSet | None = None
        self._bag = 0
        self.view, self.caption = ImageView("How the file is cut up"), Line(role="muted")
        self.place = label(role="small")
        self.previous_button = small_button("←", "Show the previous file", partial(self._turn, -1))
        self.next_button = small_button("→", "Show the next file", partial(self._turn, 1))
        controls = [self.previous_button, self.place, self.next_button]
        self.add((self.view, 1), self.caption, controls=controls)

    def show_bags(self, bags: BagSet) -> None:
        self._bags = bags
        self._turn(0)

    def _turn(self, by: int) -> None:
        if (bags := self._bags) is None:
            return
        self._bag = bag = (self._bag + by) % len(bags)
        name = bags.ids[bag] if bags.files is None else Path(bags.files[bag]).name
        self.title.setText(str(name))
        self.place.setText(f"{count(bag + 1)} of {count(len(bags))}")
        self.caption.setText("Drawing…")

        def draw(monitor: Monitor) -> Preview:
            return sketch_of(bags, bag, monitor)

        self.tasks.start("Drawing", draw, self._show, lambda e: self._show(Preview(explain(e))))

    def _show(self, sketch: Preview) -> None:
        self.view.show_pixels(sketch.image)
        self.caption.setText(sketch.text)
