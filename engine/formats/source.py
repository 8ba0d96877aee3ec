"""A file or folder being read, with its compression undone."""

from __future__ import annotations

import bz2
import gzip
import io
import lzma
import zipfile
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import IO, Any

from ..errors import DataError
from ..monitor import Monitor
from .decoding import as_utf8
from .options import Options
from .problems import damaged

HEAD_BYTES = 1 << 16
_BLOCK_BYTES = 1 << 27  # a file of one block is never copied
_UNPACKED_BLOCK_BYTES = 1 << 24
_COMPRESSIONS: dict[bytes, Any] = {b"\x1f\x8b": gzip, b"BZh": bz2, b"\xfd7zXZ": lzma}
_PACKED_SUFFIXES = (".gz", ".bz2", ".xz", ".zip")


@dataclass(eq=False)
class Source:
    path: Path
    options: Options
    monitor: Monitor
    notices: list[str] = field(default_factory=list)

    def beside(self, path: Path, options: Options | None = None) -> Source:
        """Another file that belongs to the same data."""
        return Source(path, options or self.options, self.monitor, self.notices)

    @cached_property
    def is_folder(self) -> bool:
        return self.path.is_dir()

    @cached_property
    def _compression(self) -> Any:
        with self.path.open("rb") as file:
            start = file.read(8)
        return next((kind for mark, kind in _COMPRESSIONS.items() if start.startswith(mark)), None)

    @cached_property
    def head(self) -> bytes:
        """The first bytes, by which binary formats are recognised."""
        if self.is_folder:
            return b""
        with self.open() as file:
            return file.read(HEAD_BYTES)

    @cached_property
    def content(self) -> bytes:
        blocks = []
        with self.path.open("rb") as file, damaged("compressed file"):
            size = max(self.path.stat().st_size, 1)
            stream = self._compression.open(file) if self._compression else file
            step = _UNPACKED_BLOCK_BYTES if self._compression else min(size, _BLOCK_BYTES)
            while block := stream.read(step):
                blocks.append(block)
                self.monitor.report(f"Opening {self.path.name}", min(file.tell() / size, 1.0))
        return b"".join(blocks)

    @cached_property
    def text(self) -> bytes:
        """The content as UTF-8, with lines ending in LF or CRLF; empty for a folder."""
        if self.is_folder:
            return b""
        text = as_utf8(self.content, self.options.encoding, self.notices)
        if not text or text.isspace():
            raise DataError("The file is empty.")
        return text

    def open(self) -> IO[bytes]:
        return io.BytesIO(self.content) if self._compression else self.path.open("rb")

    @cached_property
    def members(self) -> list[str]:
        """The files inside, if this is a zip archive, as .npz and .xlsx files are too."""
        if not self.head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            return []
        with self.open() as file, damaged("archive"), zipfile.ZipFile(file) as archive:
            names = [name for name in archive.namelist() if not name.endswith("/")]
        names = [name for name in names if not any(map(is_hidden, PurePosixPath(name).parts))]
        if not names:
            raise DataError("The archive is empty.")
        return names


def is_hidden(name: str) -> bool:
    """Whether an operating system or a spreadsheet left this file, rather than the user."""
    return name.startswith((".", "~$", "__MACOSX"))


def unpacked_name(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in _PACKED_SUFFIXES else path


def suffix_of(path: Path) -> str:
    return unpacked_name(path).suffix.lower()


def stem_of(path: Path) -> str:
    return unpacked_name(path).stem
