"""A file or folder being read, with its compression undone."""

from __future__ import annotations

import bz2
import gzip
import io
import lzma
import zipfile
from collections import ChainMap
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import IO, Any, TypeVar

from engine.data.schema import EVERY_FILE, Schema, UsedSource
from engine.runtime import limits
from engine.runtime.errors import DataError
from engine.runtime.messages import advised
from engine.runtime.monitor import Monitor
from .errors import NoRows, check_free_memory, damaged, refuse_pointer
from .inventory import Inventory
from .options import Options, training_schema
from .text.cell_values import MISSING_WORDS
from .text.decoding import as_utf8, detect_encoding
from .unpack_limit import BLOCK_BYTES, UnpackLimit, UnpackPace

T = TypeVar("T")

HEAD_BYTES = 1 << 16
_COMPRESSIONS: dict[bytes, Any] = {b"\x1f\x8b": gzip, b"BZh": bz2, b"\xfd7zXZ": lzma}
_PACKED_SUFFIXES = (".gz", ".bz2", ".xz", ".zip")
_ENCRYPTED = 1  # among the flags of a zip file's member
_LISTED_MISSING_WORDS = sorted(MISSING_WORDS)


@dataclass
class Findings:
    """What the readers find out about the input. It becomes part of the `Schema`."""

    decisions: dict[str, dict[str, Any]] = field(default_factory=dict)  # see `Input.decide`
    index_base: int | None = None
    unit: str = ""
    centred: bool = False
    source: UsedSource | None = None
    original: Schema | None = None


@dataclass(eq=False)
class Input:
    path: Path
    options: Options
    monitor: Monitor
    notices: list[str] = field(default_factory=list)
    used_options: set[str] = field(default_factory=set)  # the options that applied to some file
    archives: tuple[Input, ...] = ()  # that it was unpacked from, the outermost first
    inventory: Inventory = field(default_factory=Inventory)
    found: Findings = field(default_factory=Findings)
    stored: Schema | None = None  # how the same data was read before, if it is to be read so again
    key: str = ""  # of this file in a schema's decisions
    bag_names: Collection[str] = ()  # if this is a table about bags that are already known

    @property
    def training_schema(self) -> Schema:
        return training_schema(self.options)

    def beside(self, path: Path, options: Options | None = None) -> Input:
        """Another file that belongs to the same data."""
        return replace(self, path=path, options=options or self.options, key=self._key_of(path))

    def aside(self, path: Path, options: Options | None = None) -> Input:
        """Another file, to be looked at without a trace in the notices or the inventory."""
        return Input(
            path,
            options or self.options,
            self.monitor,
            found=Findings(self.found.decisions),
            stored=self.stored,
            key=self._key_of(path),
        )

    def _key_of(self, path: Path) -> str:
        """It stays the same when the data is moved."""
        if path == self.path:
            return self.key
        if path in (tables := self.options.label_tables):
            return f"label table {tables.index(path) + 1}"
        if path.is_relative_to(self.path):
            return f"{self.key}/{path.relative_to(self.path).as_posix()}"
        return path.name

    def decide(
        self, name: str, guess: Callable[[], T], fits: Callable[[T], bool] = lambda _: True
    ) -> T:
        """What the stored schema says about this file, or else the guess. The new schema keeps it.

        A reader makes its guesses through here, so that better ones change no saved project.
        The value must be plain JSON. `fits` rejects a stored one that a changed file rules out.
        """
        stored = self.stored.decisions if self.stored else {}
        earlier = ChainMap(*(dict(stored.get(key, {})) for key in (self.key, EVERY_FILE)))
        value: T = earlier[name] if name in earlier and fits(earlier[name]) else guess()
        self.found.decisions.setdefault(self.key, {})[name] = value
        return value

    @cached_property
    def missing_words(self) -> frozenset[str]:
        """The cells of a table that hold no value, in whichever column."""
        return frozenset(self.decide("missing_words", lambda: _LISTED_MISSING_WORDS))

    def only_member(self) -> Input:
        """The one file in a zip archive, read in memory. Any other input is given as it is."""
        if len(self.members) != 1:
            return self
        member = replace(self)
        member.compression = _ZipMember(self.members[0])
        return member

    def advise(self, fact: str, option: str, advice: str) -> None:
        self.notices.append(advised(fact, option, advice))

    @cached_property
    def unpack_limit(self) -> UnpackLimit:
        if self.archives:
            return self.archives[0].unpack_limit
        return UnpackLimit(self.path.stat().st_size)

    @cached_property
    def is_folder(self) -> bool:
        return self.path.is_dir()

    @cached_property
    def compression(self) -> Any:
        """The module that unpacks it. Only a file without one can be read in parts."""
        with self.path.open("rb") as file:
            start = file.read(64)
        refuse_pointer(start)  # here, since every reader asks this first
        return next((kind for mark, kind in _COMPRESSIONS.items() if start.startswith(mark)), None)

    @cached_property
    def head(self) -> bytes:
        """The first bytes, by which binary formats are recognised."""
        if self.is_folder:
            return b""
        with self._streams() as (_, stream):
            return stream.read(HEAD_BYTES)

    @cached_property
    def content(self) -> bytes:
        return self._read(in_lines=False)

    @cached_property
    def text(self) -> bytes:
        """The content as UTF-8, with lines ending in LF or CRLF; empty for a folder."""
        if self.is_folder:
            return b""
        self.used_options.add("encoding")
        content, code_page = self._read(in_lines=True), self.training_schema.encoding
        encoding = self.decide(
            "encoding",
            lambda: self.options.encoding or detect_encoding(content, code_page, self.notices),
        )
        text = as_utf8(content, encoding)
        if not text or text.isspace():
            raise NoRows("The file is empty.")
        return text

    def free_memory(self) -> None:
        """Forget the content that has been read."""
        for name in ("content", "text"):
            vars(self).pop(name, None)

    @contextmanager
    def _streams(self) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
        """The file, and what it unpacks to."""
        with self.path.open("rb") as file, damaged("compressed file"):
            yield file, self.compression.open(file) if self.compression else file

    def _read(self, *, in_lines: bool) -> bytes:
        size, content, line = max(self.path.stat().st_size, 1), io.BytesIO(), 0
        check_free_memory(size)
        pace = UnpackPace(size)
        with self._streams() as (file, stream):
            # No line that lies inside one block is too long.
            while block := stream.read(min(BLOCK_BYTES, limits.MAX_LINE_BYTES)):
                if self.compression:
                    self.unpack_limit.add(len(block))
                    pace.check(content.tell() + len(block), file.tell())
                if in_lines:
                    line = _last_line_after(line, block)
                content.write(block)
                if content.tell() > size:  # the end is unknown, so leave room to go on
                    check_free_memory(content.tell() // 2)
                self.monitor.report(f"Opening {self.path.name}", min(file.tell() / size, 1.0))
        return content.getvalue()

    def open(self) -> IO[bytes]:
        return io.BytesIO(self.content) if self.compression else self.path.open("rb")

    @cached_property
    def members(self) -> list[str]:
        """The files inside, if this is a zip archive, as .npz and .xlsx files are too."""
        if not self.head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            return []
        with self.open() as file, damaged("archive"), zipfile.ZipFile(file) as archive:
            if any(member.flag_bits & _ENCRYPTED for member in archive.infolist()):
                raise DataError("The archive has a password. Unpack it first.")
            self.unpack_limit.add_members(archive, self.monitor)
            names = [name for name in archive.namelist() if not name.endswith("/")]
        names = [name for name in names if not any(map(is_hidden, PurePosixPath(name).parts))]
        if not names:
            raise DataError("The archive is empty.")
        return names


@dataclass(frozen=True)
class _ZipMember:
    """Unpacks one file of a zip archive, as the module `gzip` does a .gz file."""

    name: str

    def open(self, file: IO[bytes]) -> IO[bytes]:
        return zipfile.ZipFile(file).open(self.name)


def _last_line_after(length: int, block: bytes) -> int:
    """The length of the open line, which was `length` before this block."""
    end = b"\n" if b"\n" in block else b"\r"
    first = block.find(end)
    limits.check_line(length + (len(block) if first < 0 else first))
    return length + len(block) if first < 0 else len(block) - block.rfind(end) - 1


def is_hidden(name: str) -> bool:
    """Whether an operating system or a spreadsheet left this file, rather than the user."""
    return name != ".." and name.startswith((".", "~$", "__MACOSX"))


def unpacked_name(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in _PACKED_SUFFIXES else path


def suffix_of(path: Path) -> str:
    return unpacked_name(path).suffix.lower()


def stem_of(path: Path) -> str:
    return unpacked_name(path).stem
