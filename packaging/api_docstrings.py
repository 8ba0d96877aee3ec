"""Gives the site's API reference the docstrings that `help()` shows.

Griffe reads the source without running it, so it misses what is made on import: the estimators'
lists of settings, and the docstrings of wrapped functions.
"""

import inspect
from typing import Any

import griffe

import milgui


class RunTimeDocstrings(griffe.Extension):
    def on_package(self, *, pkg: griffe.Module, loader: griffe.GriffeLoader, **_: Any) -> None:
        if pkg.name != milgui.__name__:
            return
        for name in milgui.__all__:
            real, described = getattr(milgui, name), pkg[name].final_target
            if inspect.isfunction(real) and not described.is_function:
                pkg[name].target = loader.modules_collection[f"{real.__module__}.{real.__name__}"]
                continue
            described.docstring = griffe.Docstring(
                real.__doc__,
                parent=described,
                parser=loader.docstring_parser,
                parser_options=loader.docstring_options,
            )
