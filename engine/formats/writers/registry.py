"""The formats that can be written. Reading one back gives the same bags, to the last bit."""

import gzip
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from engine.data.bags import BagSet
from engine.formats.inputs import suffix_of
from engine.runtime.errors import DataError
from engine.runtime.monitor import Monitor
from engine.runtime.safe_write import replacing
from . import arff, delimited, npz

WRITERS: dict[str, Callable[[BagSet, Any, Monitor], None]] = {
    ".arff": arff.write,
    ".csv": delimited.write,
    ".npz": npz.write,
}


def write(data: BagSet, target: Path, monitor: Monitor, like: BagSet | None = None) -> None:
    writer, packed = WRITERS.get(suffix_of(target)), target.suffix.lower() == ".gz"
    if writer is None or not (packed or target.suffix.lower() in WRITERS):
        raise DataError(f"{target.name}: The name must end in one of {', '.join(WRITERS)}.")
    if suffix_of(target) == ".arff":
        writer = partial(arff.write, like=like)
    with replacing(target) as file:
        if packed:
            with gzip.GzipFile(target.stem, "wb", 6, file) as stream:
                writer(data, stream, monitor)
        else:
            writer(data, file, monitor)
