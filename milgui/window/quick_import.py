"""Imports pyqtgraph without making all of Qt's classes, which is a fifth of the start.

PySide makes a class when it is first asked for, but pyqtgraph copies every name that `dir` gives
into mirrors of Qt's modules. So `dir` gives none meanwhile, and the mirrors look names up
when asked.
"""

import sys
from collections.abc import Callable
from importlib import import_module
from types import ModuleType
from typing import Any

_MIRRORED = ("QtCore", "QtGui", "QtWidgets")


def import_pyqtgraph() -> None:
    if "pyqtgraph" in sys.modules:
        return
    originals = [import_module(f"PySide6.{name}") for name in _MIRRORED]
    for name, original in zip(_MIRRORED, originals, strict=True):
        mirror = ModuleType(f"pyqtgraph.Qt.{name}")
        vars(mirror)["__getattr__"] = _on_demand(original, mirror)
        sys.modules[mirror.__name__] = mirror
        vars(original)["__dir__"] = list
    try:
        import_module("pyqtgraph")
    finally:
        for original in originals:
            del vars(original)["__dir__"]


def _on_demand(original: ModuleType, mirror: ModuleType) -> Callable[[str], Any]:
    def look_up(name: str) -> Any:
        value = vars(mirror)[name] = getattr(original, name)
        return value

    return look_up
