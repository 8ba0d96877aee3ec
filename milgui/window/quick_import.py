"""Imports pyqtgraph without making all of Qt's classes, which is a fifth of the start.

PySide makes a class when it is first asked for, but pyqtgraph copies every name that `dir` gives
into mirrors of Qt's modules. So `dir` gives none meanwhile, and the mirrors look names up later.
"""

import sys
from collections.abc import Callable
from contextlib import ExitStack
from importlib import import_module
from types import ModuleType
from typing import Any


def import_pyqtgraph() -> None:
    if "pyqtgraph" in sys.modules:
        return
    with ExitStack() as afterwards:
        for name in ("QtCore", "QtGui", "QtWidgets"):
            original = import_module(f"PySide6.{name}")
            if names := vars(original).get("__dir__"):  # PySide sets it where classes are lazy
                mirror = ModuleType(f"pyqtgraph.Qt.{name}")
                vars(mirror)["__getattr__"] = _on_demand(original, mirror)
                sys.modules[mirror.__name__] = mirror
                vars(original)["__dir__"] = list
                afterwards.callback(vars(original).update, __dir__=names)
        import_module("pyqtgraph")


def _on_demand(original: ModuleType, mirror: ModuleType) -> Callable[[str], Any]:
    def look_up(name: str) -> Any:
        value = vars(mirror)[name] = getattr(original, name)
        return value

    return look_up
