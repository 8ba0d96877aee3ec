"""Where methods and sources of bags register: ours, and those of other installed packages.

A package names its own in the entry point group `milgui.plugins`. Each entry is `module:name` of a
`Method`, a `Source`, or a list of them. Ours are entry points too, but listed in the code, since a
standalone app has no package metadata.
"""

import logging
from collections.abc import Iterator, Mapping
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any, NamedTuple, Protocol, TypeVar

from engine.runtime.notices import Notice, NoticeKind

GROUP = "milgui.plugins"
NOT_LOADED = NoticeKind(
    "plugin_not_loaded", "The plug-in {name!r} of {package} is left out: {cause}"
)


class Plugin(Protocol):
    @property
    def name(self) -> str: ...


T = TypeVar("T", bound=Plugin)


class _Installed(NamedTuple):
    plugins: list[tuple[Any, EntryPoint]]
    failures: list[Notice]


class Registry(Mapping[str, T]):
    """The plug-ins of one kind, by name. One of ours is imported only when it is looked up."""

    def __init__(self, kind: str, ours: Mapping[str, str]) -> None:
        """`kind` is the `plugin_kind` of its members, and `ours` has each one's `module:name`."""
        self._kind = kind
        self._ours = {name: EntryPoint(name, place, GROUP) for name, place in ours.items()}
        self._loaded: dict[str, T] = {}
        self._packages: dict[str, str] = {}
        self._has_asked_packages = False

    def register(self, plugin: T, package: str = "") -> None:
        """For as long as the program runs."""
        if plugin.name in self._ours:
            raise ValueError(f"milgui has a {self._kind} called {plugin.name!r} already.")
        self._loaded[plugin.name], self._packages[plugin.name] = plugin, package

    def unregister(self, name: str) -> None:
        del self._loaded[name], self._packages[name]

    def is_ours(self, name: str) -> bool:
        return name in self._ours

    def package_of(self, name: str) -> str:
        """The installed package that added it. Empty for ours."""
        return self._packages.get(name, "")

    def all(self) -> list[T]:
        return list(self.values())

    def __getitem__(self, name: str) -> T:
        if name in self._ours and name not in self._loaded:
            self._loaded[name] = self._ours[name].load()
        elif name not in self._loaded:
            self._add_installed()
        return self._loaded[name]

    def __contains__(self, name: object) -> bool:
        return name in self._ours or name in list(self)

    def __iter__(self) -> Iterator[str]:
        self._add_installed()
        return iter([*self._ours, *self._packages])

    def __len__(self) -> int:
        return len(list(iter(self)))

    def _add_installed(self) -> None:
        if self._has_asked_packages:
            return
        self._has_asked_packages = True
        for plugin, entry in _installed().plugins:
            if plugin.plugin_kind != self._kind:
                continue
            if plugin.name in self._ours or plugin.name in self._packages:
                cause = f"there is a {self._kind} called {plugin.name!r} already."
                _installed().failures.append(_failure(entry, cause))
            else:
                self.register(plugin, _package(entry))


def failures() -> list[Notice]:
    """Names each installed plug-in that could not be loaded, and says why."""
    return list(_installed().failures)


@cache
def _installed() -> _Installed:
    found = _Installed([], [])
    for entry in entry_points(group=GROUP):
        try:
            loaded = entry.load()
        except (Exception, SystemExit) as error:  # another package's code can fail in any way
            logging.getLogger(__name__).info("The plug-in %s failed", entry.name, exc_info=True)
            found.failures.append(_failure(entry, f"{type(error).__name__}: {error}"))
            continue
        for plugin in loaded if isinstance(loaded, list | tuple) else [loaded]:
            if hasattr(plugin, "plugin_kind"):
                found.plugins.append((plugin, entry))
            else:
                found.failures.append(_failure(entry, "it is neither a Method nor a Source."))
    return found


def _package(entry: EntryPoint) -> str:
    return entry.dist.name if entry.dist else entry.module


def _failure(entry: EntryPoint, cause: str) -> Notice:
    return NOT_LOADED(name=entry.name, package=_package(entry), cause=cause)
