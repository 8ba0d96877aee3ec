"""Keeps what sources have made, named after the content that it was made from.

This makes a second opening quick, and lets a stopped one resume.
"""

import hashlib
import json
import os
import re
import zipfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from platformdirs import user_cache_path

from engine.runtime.errors import DataError
from engine.runtime.messages import Option
from engine.runtime.monitor import Monitor
from engine.runtime.notices import Gravity, Notice
from engine.runtime.safe_write import replacing
from engine.runtime.user_folders import writable_folder
from .source import FileInstances

FOLDER_VARIABLE = "MILGUI_INSTANCES_DIR"
MAX_BYTES = 10 * 10**9
_NAME = re.compile(r"[0-9a-f]{64}\.npz")
_BLOCK_BYTES = 1 << 22


def content_digest(path: Path, monitor: Monitor) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(_BLOCK_BYTES):
            monitor.check()
            digest.update(block)
    return digest.hexdigest()


def cached(key: Any, make: Callable[[], FileInstances]) -> FileInstances:
    """What `make` gave before for this key, which is plain data and says all that decides it.

    A source may also call this for the parts of one long file, so that it resumes within it.
    """
    folder = cache_folder()
    if folder is None:
        return make()
    name = hashlib.sha256(json.dumps(key, sort_keys=True).encode()).hexdigest()
    file = folder / f"{name}.npz"
    with suppress(OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
        found = _read(file)
        os.utime(file)
        return found
    made = make()
    with suppress(DataError, TypeError):  # a full disk, or values that are no plain data
        _write(file, made)
    return made


def trim() -> None:
    """Removes the least recently used entries beyond `MAX_BYTES`."""
    if (folder := cache_folder()) is None:
        return
    with suppress(OSError):  # another program may be trimming too
        entries = [(p.stat(), p) for p in folder.iterdir() if _NAME.fullmatch(p.name)]
        total = 0
        for status, path in sorted(entries, key=lambda entry: -entry[0].st_mtime):
            total += status.st_size
            if total > MAX_BYTES:
                path.unlink()


def cache_folder() -> Path | None:
    def usual() -> Path:
        chosen = os.environ.get(FOLDER_VARIABLE)
        return Path(chosen or user_cache_path("milgui", False) / "instances")

    return writable_folder(usual, "instances")


def _write(file: Path, made: FileInstances) -> None:
    features: Any = made.features
    if hasattr(features, "tocsr"):
        rows = features.tocsr()
        arrays = {"data": rows.data, "indices": rows.indices, "indptr": rows.indptr}
    else:
        arrays = {"features": np.asarray(features)}
    if made.coordinates is not None:
        arrays["coordinates"] = np.asarray(made.coordinates)
    document = {
        "shape": np.shape(features),
        "warnings": [_put_warning(each) for each in made.warnings],
        "fields": {
            "feature_names": made.feature_names,
            "names": made.names,
            "tile_size": made.tile_size,
            "carried": dict(made.carried),
            "bags": made.bags,
            "bag_columns": dict(made.bag_columns),
        },
    }
    arrays["document"] = np.frombuffer(json.dumps(document, default=_plain).encode(), np.uint8)
    with replacing(file) as stream:
        np.savez(stream, **arrays)


def _read(file: Path) -> FileInstances:
    with file.open("rb") as stream, np.load(stream) as arrays:
        document = json.loads(arrays["document"].tobytes())
        if "features" in arrays:
            features = arrays["features"]
        else:
            from scipy.sparse import csr_matrix

            parts = arrays["data"], arrays["indices"], arrays["indptr"]
            features = csr_matrix(parts, shape=document["shape"])
        return FileInstances(
            features,
            coordinates=arrays.get("coordinates"),
            warnings=[_get_warning(each) for each in document["warnings"]],
            **document["fields"],
        )


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    raise TypeError(f"{type(value).__name__} is no plain data")


def _put_warning(warning: str) -> Any:
    if isinstance(warning, Notice):
        return [warning.code, warning.values, warning.gravity, warning.parts]
    return warning


def _get_warning(saved: Any) -> str:
    if isinstance(saved, str):
        return saved
    code, values, gravity, parts = saved
    words = (part if isinstance(part, str) else Option(*part) for part in parts)
    return Notice(code, values, Gravity(gravity), *words)
