"""The container that projects, models and a study's cells share."""

import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import IO, Any, TypeAlias

import numpy as np

from engine.data.streams import Stream, blocks, is_on_disk
from engine.formats.arrays.npy import read_array, read_header
from engine.formats.arrays.on_disk import RawMatrix
from engine.formats.errors import naming_file, refuse_pointer
from engine.formats.unpack_limit import BLOCK_BYTES, UnpackLimit
from engine.runtime.arrays import Array, frozen
from engine.runtime.errors import DataError, MilError
from engine.runtime.limits import OverLimit, check_memory
from engine.runtime.monitor import Monitor
from engine.runtime.safe_write import PathLike, replacing
from .document import TOO_DEEP, check_values
from .label_codec import get_objects, put_objects
from .migrations import upgraded

Json: TypeAlias = dict[str, Any]

VERSION = 3  # of the format that is written
_DOCUMENTS = {kind: f"milgui-{kind}.json" for kind in ("project", "model", "cell")}
_NAME_OFFSET = 30  # where a zip file holds the name of its first member
_BYTES_PER_CHARACTER = 30  # that parsed JSON can take
_TOO_LARGE = "Close other programs, or open it on a machine with more memory."


class Writer:
    """Collects the arrays that a document refers to."""

    def __init__(self) -> None:
        self.arrays: dict[str, Array | Stream] = {}

    def put(self, array: Array | Stream | None) -> Any:
        """What stands for the array in the document. A stream is read as it is written."""
        if array is None:
            return None
        if not isinstance(array, Stream) and array.dtype == object:
            return put_objects(array, self.put)
        names = (f"arrays/{number}.npy" for number in count(len(self.arrays)))
        name = next(name for name in names if name not in self.arrays)  # some may be carried over
        self.arrays[name] = array
        return name

    def write(self, path: PathLike, kind: str, document: Json, monitor: Monitor) -> None:
        text = as_json({"version": VERSION, **document})
        total, done = sum(array.nbytes for array in self.arrays.values()) or 1, 0
        with (
            replacing(path) as file,
            zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        ):
            monitor.report(f"Saving {Path(path).name}", 0)
            archive.writestr(_DOCUMENTS[kind], text)
            for name, array in self.arrays.items():
                # A plain `ZipInfo` is not compressed, so that it can be read in place.
                entry = zipfile.ZipInfo(name) if is_on_disk(array) else name
                with archive.open(entry, "w", force_zip64=array.nbytes > 2**30) as member:
                    for size in _write_array(member, array):
                        done += size
                        monitor.report(f"Saving {Path(path).name}", done / total)


def _write_array(file: IO[bytes], array: Array | Stream) -> Iterator[int]:
    """As a .npy file. Gives the size of each piece once it is written."""
    if not isinstance(array, Stream):
        np.lib.format.write_array(file, array, allow_pickle=False)
        yield array.nbytes
        return
    header = {
        "descr": array.dtype.str,
        "fortran_order": False,
        "shape": tuple(map(int, array.shape)),
    }
    np.lib.format.write_array_header_1_0(file, header)
    for _, block in blocks(array):
        file.write(block.data)
        yield block.nbytes


class Reader:
    def __init__(self, archive: zipfile.ZipFile, document: Json, monitor: Monitor) -> None:
        self._archive, self.document, self.monitor = archive, document, monitor

    @property
    def array_names(self) -> set[str]:
        return {name for name in self._archive.namelist() if name.startswith("arrays/")}

    def get(self, stored: Any) -> Any:
        """The inverse of `Writer.put`."""
        if stored is None:
            return None
        if isinstance(stored, list):
            return frozen(np.array(stored, object))
        if isinstance(stored, dict):
            return frozen(get_objects(stored, self._get_array))
        return self._get_array(stored)

    def _get_array(self, stored: str) -> Array:
        size = self._archive.getinfo(stored).file_size
        with self._archive.open(stored) as member:
            return read_array(member, size, lambda _: self.monitor.check(), _TOO_LARGE)

    def get_dense(self, stored: str) -> Any:
        """As `get`, but a model's large matrix stays in the file.

        A project's does not, since saving the project again replaces its file.
        """
        # These load pandas, which the window must start without.
        from engine.formats.arrays.streaming import is_too_large_to_load
        from engine.formats.readers.numpy_files import member_start

        archive, info = self._archive, self._archive.getinfo(stored)
        can_stay = (
            _DOCUMENTS["model"] in archive.namelist() and info.compress_type == zipfile.ZIP_STORED
        )
        if not (can_stay and is_too_large_to_load(info.file_size)):
            return self.get(stored)
        with archive.open(info) as member:
            header = read_header(member, info.file_size)
            while member.read(BLOCK_BYTES):  # reaching the end verifies the checksum
                self.monitor.check()
        if header.fortran or header.dtype.kind != "f":
            raise ValueError(f"{stored} is no matrix of instances")
        path, (rows, width) = Path(str(archive.filename)), header.shape
        with path.open("rb") as file:
            start = member_start(file, info) + header.length
        return RawMatrix(path, (rows, width), header.dtype, start)


def kind_of(path: PathLike) -> str | None:
    """Such as "project", or None. By the first bytes, so that a cut-off file is recognised."""
    try:
        if not Path(path).is_file():
            return None
        with Path(path).open("rb") as file:
            head = file.read(2 * _NAME_OFFSET)
        if not head.startswith(b"PK"):
            return None
        for kind, name in _DOCUMENTS.items():
            if head.startswith(name.encode(), _NAME_OFFSET):
                return kind
        with zipfile.ZipFile(path) as archive:  # another program may have repacked it
            return next((k for k, name in _DOCUMENTS.items() if name in archive.namelist()), None)
    except (OSError, ValueError, NotImplementedError, zipfile.BadZipFile):
        return None


class Refusal(DataError):
    """About a sound file, and so not to be reported as damage."""


@contextmanager
def reading(path: PathLike, kind: str, monitor: Monitor) -> Iterator[Reader]:
    """Whatever goes wrong inside is reported as damage to the file."""
    try:
        with Path(path).open("rb") as file:
            start = file.read(_NAME_OFFSET)
    except OSError as error:
        raise DataError(f"{path} cannot be read: {error.strerror or error}.") from error
    with naming_file(str(path)):
        refuse_pointer(start)
    if (found := kind_of(path)) != kind:
        other = f"a milgui {found}, not a {kind}" if found else f"not a milgui {kind}"
        raise DataError(f"{path} is {other}{'' if found else ', or is damaged'}.")
    monitor.report(f"Opening {Path(path).name}")
    try:
        with zipfile.ZipFile(path) as archive:
            UnpackLimit(Path(path).stat().st_size).add_members(archive, monitor)
            entry = archive.getinfo(_DOCUMENTS[kind])
            check_memory(entry.file_size * _BYTES_PER_CHARACTER, "Opening it", _TOO_LARGE)
            with archive.open(entry) as member:
                document = json.loads(member.read(entry.file_size + 1))
            if document["version"] > VERSION:
                raise Refusal(
                    f"{path} was saved by a newer milgui, in {kind} format "
                    f"{document['version']}. This one reads up to {VERSION}: update it."
                )
            check_values(document)
            yield Reader(archive, upgraded(document, kind), monitor)
    except Refusal:
        raise
    except OverLimit as error:
        raise Refusal(f"{path}: {error}") from error
    except MemoryError as error:
        raise Refusal(f"{path}: There is not enough memory for it. {_TOO_LARGE}") from error
    except Exception as error:  # damaged bytes can raise anything
        cause = str(error) if isinstance(error, MilError) else repr(error)
        cause = TOO_DEEP if isinstance(error, RecursionError) else cause
        raise DataError(f"{path} is damaged and cannot be opened: {cause}") from error


def as_json(value: Any) -> str:
    return json.dumps(value, indent=1, default=_plain)


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, Path):
        return str(value)
    raise DataError(f"A value of type {type(value).__name__} cannot be saved: {value!r}.")
