"""Keeps each set's edits: while other data is open, and in the settings until the next start."""

import hashlib
import json
from contextlib import suppress

from PySide6.QtCore import QSettings

from engine.data.bags import BagSet
from engine.runtime.errors import MilError
from milgui.gui.state.saved_settings import stored_json
from .sketch import Sketch

_KEY = "sketches"
_MOST_SAVED = 20


class SketchBook:
    def __init__(self, settings: QSettings) -> None:
        self._settings = settings
        self._sketches: dict[str, Sketch] = {}

    def sketch_of(self, bags: BagSet) -> Sketch:
        """Sets with the same content share one."""
        sketch = Sketch(bags)
        key = _digest(sketch.original)
        if key not in self._sketches:
            self._sketches[key] = sketch
            with suppress(KeyError, TypeError, ValueError, MilError):  # none saved, or damaged
                sketch.restore(BagSet.from_bags(stored_json(self._settings, _KEY)[key]))
        return self._sketches[key]

    def save(self) -> None:
        before = stored_json(self._settings, _KEY)
        saved = {key: each for key, each in before.items() if key not in self._sketches}
        for key, sketch in self._sketches.items():
            if sketch.is_edited:
                saved[key] = [bag.tolist() for bag in sketch.bags]
        if saved != before:
            self._settings.setValue(_KEY, json.dumps(dict(list(saved.items())[-_MOST_SAVED:])))


def _digest(bags: BagSet) -> str:
    words = repr((bags.ids.tolist(), str(bags.labels), bags.feature_names, bags.offsets.tolist()))
    return hashlib.sha256(bags.matrix.tobytes() + words.encode()).hexdigest()[:16]
