"""A per-user disk cache for kernels that neither goes stale nor stops the program.

numba keys its own cache on the kernel's file alone, so it misses a change in a callee. Ours is
keyed on all the sources that a kernel may draw on: its own sub-package, this one, and the counters.
Only their content counts, so moving or reinstalling the program compiles nothing again.
"""

import hashlib
import inspect
import os
import pickle
import re
import shutil
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, serialize
from numba.core.compiler import CompileResult
from platformdirs import user_cache_path

from ..atomic import replacing
from ..user_folders import writable_folder

UNUSED_DAYS = 60  # by age, since other installed versions have folders here too
_ENGINE = Path(__file__).resolve().parents[1]
_ALWAYS_USED = ("compiled", "counters", "monitor")
_STAMP = re.compile(r"\w+-[0-9a-f]{16}")
_CHECKSUM_BYTES = hashlib.sha256().digest_size


@cache
def cache_folder() -> Path | None:
    """None if there is nowhere safe to write."""
    return writable_folder(_usual_folder, "kernels")


def _usual_folder() -> Path:
    chosen = os.environ.get("MILGUI_CACHE_DIR")
    return (Path(chosen).absolute() if chosen else user_cache_path("milgui", False)) / "kernels"


def _stamp_of(function: Callable[..., Any]) -> str:
    """By the module's name: a frozen build's code can name its file relative to nothing."""
    top, _, rest = function.__module__.partition(".")
    if top == __name__.partition(".")[0]:
        package = rest.partition(".")[0]
        return f"{package}-{_digest(_ENGINE / package)}"
    return f"other-{_digest(Path(inspect.getfile(function)).with_suffix(''))}"


@cache
def _digest(module: Path) -> str:
    digest = hashlib.sha256()
    for root in (module, *(_ENGINE / name for name in _ALWAYS_USED)):
        file = root.with_name(f"{root.name}.py")
        sources = [file] if file.is_file() else sorted(root.rglob("*.py"))
        for source in sources or [Path(sys.executable)]:  # which holds them, if it is frozen
            digest.update(source.read_bytes())
    return digest.hexdigest()[:16]


@cache
def _folder_of(stamp: str) -> Path | None:
    """Marks it as in use, and removes those that have not been for long."""
    root = cache_folder()
    if root is None:
        return None
    with suppress(OSError):
        os.utime(root / stamp)
    with suppress(OSError):
        for folder in root.iterdir():
            idle_days = (time.time() - folder.lstat().st_mtime) / 86_400
            if _STAMP.fullmatch(folder.name) and idle_days > UNUSED_DAYS:
                shutil.rmtree(folder, ignore_errors=True)
    return root / stamp


class KernelCache(caching.NullCache):  # type: ignore[misc]
    """Compiles afresh where the cache is damaged, and does without where it cannot be written.

    Each signature has one file, with a checksum. numba's own files have none, so damaged machine
    code would be run, and two processes can give one number in their index to two signatures.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        if function.__closure__:
            raise TypeError("A kernel cannot be a closure: the cache would not tell two apart.")
        self._name = f"{function.__module__}.{function.__qualname__}"
        self._stamp = _stamp_of(function)

    def load_overload(self, signature: Any, context: Any) -> Any:
        # numba would first load all that its compiler knows, which takes 0.2 s and which finished
        # code without reference counting does not need.
        with suppress(Exception):
            content = self._path(signature, context.codegen()).read_bytes()
            checksum, payload = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
            if hashlib.sha256(payload).digest() == checksum:
                saved_signature, parts = pickle.loads(payload)
                if saved_signature == signature:
                    return CompileResult._rebuild(context, *parts)
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:  # addresses that hold only in this process
            return
        with suppress(Exception):
            path = self._path(signature, result.codegen)
            payload = serialize.dumps((signature, result._reduce()))
            path.parent.mkdir(exist_ok=True)
            with replacing(path) as file:
                file.write(hashlib.sha256(payload).digest() + payload)

    def _path(self, signature: Any, codegen: Any) -> Path:
        folder = _folder_of(self._stamp)
        if folder is None:
            raise FileNotFoundError("There is no cache folder.")
        versions = numba.__version__, sys.implementation.cache_tag
        key = repr((self._name, signature, codegen.magic_tuple(), versions))
        digest = hashlib.sha256(key.encode()).hexdigest()[:24]
        return folder / f"{self._name.rpartition('.')[2]}-{digest}.nbc"
