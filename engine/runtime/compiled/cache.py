"""A per-user disk cache for compiled functions that neither goes stale nor stops the program.

numba's public hook, NUMBA_CACHE_LOCATOR_CLASSES, could supply the key of `cache_folders`. But it
applies to every library in the process, and keeps numba's own files and loader: see `CodeCache`.
"""

import hashlib
import inspect
import pickle
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, serialize
from numba.core.compiler import CompileResult

from engine.runtime.safe_write import replacing
from .ahead import wait_for_helper
from .cache_folders import SHIPPED, folder_of, source_of, stamp_of

_CHECKSUM_BYTES = hashlib.sha256().digest_size


class CodeCache(caching.NullCache):  # type: ignore[misc]
    """Compiles again if a file is damaged, and works without a cache if none can be written.

    Each signature has one file, with a checksum. numba's own files have none, so damaged machine
    code would be run. Its index can also give two signatures one file when two processes write.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        if function.__closure__:
            raise TypeError("A closure cannot be compiled: the cache would not tell two apart.")
        self._name = f"{function.__module__}.{function.__qualname__}"
        file = source_of(function.__module__)
        self._stamp = stamp_of(file if file.is_file() else Path(inspect.getfile(function)))

    def load_overload(self, signature: Any, context: Any) -> Any:
        # numba would first load all that its compiler knows, which finished code without reference
        # counting does not need. A cached FALCON run would take 0.30 s of CPU, not 0.07 s.
        with suppress(Exception):
            path = SHIPPED / self._stamp / self._file_name(signature, context.codegen())
            if not path.is_file():
                path = self.path(signature, context.codegen())
                wait_for_helper(path)
            content = path.read_bytes()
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
            path = self.path(signature, result.codegen)
            payload = serialize.dumps((signature, result._reduce()))
            path.parent.mkdir(exist_ok=True)
            with replacing(path) as file:
                file.write(hashlib.sha256(payload).digest() + payload)

    def path(self, signature: Any, codegen: Any) -> Path:
        folder = folder_of(self._stamp)
        if folder is None:
            raise FileNotFoundError("There is no cache folder.")
        return folder / self._file_name(signature, codegen)

    def _file_name(self, signature: Any, codegen: Any) -> str:
        versions = numba.__version__, sys.implementation.cache_tag
        triple, processor, features = codegen.magic_tuple()
        # On macOS the triple ends in the system's release, which the code does not depend on.
        system = re.sub(r"[\d.]+$", "", triple)
        key = repr((self._name, signature, (system, processor, features), versions))
        digest = hashlib.sha256(key.encode()).hexdigest()[:24]
        return f"{self._name.rpartition('.')[2]}-{digest}.nbc"
