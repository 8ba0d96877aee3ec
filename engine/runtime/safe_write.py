"""Writes a file so that a crash or a full disk leaves the previous one whole."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, TypeAlias

from .errors import DataError

PathLike: TypeAlias = str | os.PathLike[str]


@contextmanager
def replacing(path: PathLike) -> Iterator[IO[bytes]]:
    """A new file, which takes the place of `path` once it is complete and on the disk."""
    target = _replaceable(path)
    with _scratch_file(target.parent, path) as unfinished:
        with unfinished.open("xb") as file:
            with suppress(OSError):
                shutil.copymode(target, unfinished)
            yield file
            file.flush()
            os.fsync(file.fileno())
        unfinished.replace(target)


def require_writable(path: PathLike, *, folder: bool = False) -> None:
    """Check before long work, by writing a trial file. Permissions would not show a full disk.

    A `folder` is one that is to be filled, and made if need be.
    """
    inside = folder and os.path.isdir(path)  # noqa: PTH112  # which never raises
    with _scratch_file(Path(path) if inside else _replaceable(path).parent, path) as trial:
        trial.write_bytes(b"?")


def _replaceable(path: PathLike) -> Path:
    target = Path(os.path.realpath(path))  # a link stays a link
    with _explained(path):
        if target.exists() and not target.is_file():
            raise DataError(f"{path} cannot be written: it is not a regular file.")
        if target.exists() and not os.access(target, os.W_OK):
            raise DataError(f"{path} cannot be written: it is read-only.")
    return target


@contextmanager
def _scratch_file(folder: Path, wanted: PathLike) -> Iterator[Path]:
    scratch = folder / f".{uuid.uuid4().hex}.part"
    try:
        with _explained(wanted):
            yield scratch
    finally:
        with suppress(OSError):
            scratch.unlink()


@contextmanager
def _explained(path: PathLike) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise DataError(f"{path} cannot be written: {error.strerror or error}.") from error
