"""A per-user disk cache for kernels that neither goes stale nor stops the program.

numba keys its own cache on the kernel's file alone, so it misses a change in a callee. Ours is
keyed on all the sources that a kernel may draw on: its own sub-package, this one, and the counters.
"""

import hashlib
import inspect
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from numba.core import caching
from platformdirs import user_cache_path

_ENGINE = Path(__file__).resolve().parents[1]
_ALWAYS_USED = ("compiled", "counters.py", "monitor.py")


def cache_folder() -> Path:
    return Path(os.environ.get("MILGUI_CACHE_DIR") or user_cache_path("milgui", False)) / "kernels"


@cache
def _digest(package: str) -> str:
    digest = hashlib.sha256()
    for name in (package, *_ALWAYS_USED):
        root = _ENGINE / name
        for source in [root] if root.is_file() else sorted(root.rglob("*.py")):
            digest.update(source.read_bytes())
    return digest.hexdigest()[:16]


class _Locator(caching._CacheLocator):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any], file: str) -> None:
        self._py_file = file  # numba quotes it in warnings
        self._module = function.__module__
        source = Path(inspect.getfile(function)).resolve()
        if source.is_relative_to(_ENGINE):
            package = source.relative_to(_ENGINE).parts[0]
            self._stamp = f"{package}-{_digest(package)}"
        else:
            self._stamp = _digest(str(source))

    @classmethod
    def from_function(cls, function: Callable[..., Any], file: str) -> "_Locator":
        return cls(function, file)

    def get_cache_path(self) -> str:
        return str(cache_folder() / self._stamp)

    def get_source_stamp(self) -> str:
        return self._stamp

    def get_disambiguator(self) -> str:
        return self._module


class _Storage(caching.CompileResultCacheImpl):  # type: ignore[misc]
    _locator_classes = (_Locator,)


class KernelCache(caching.FunctionCache):  # type: ignore[misc]
    """Compiles afresh where the cache is damaged, and does without where it cannot be written."""

    _impl_class = _Storage

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            # numba's public method first loads all that its compiler knows, which takes 0.2 s
            # and which finished code without reference counting does not need.
            return self._load_overload(signature, context)
        except Exception:  # unpickling damaged bytes can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(Exception):
            super().save_overload(signature, result)
