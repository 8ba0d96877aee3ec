"""Zip archives: of one data file, of three side by side, or of a folder of bags."""

import tempfile
import zipfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from . import three_files
from .folder import files_under
from .problems import Question, blamed_on, damaged, listed
from .source import Source, suffix_of
from .table import Table

_COMPANIONS = (".names", ".md", ".pdf", ".html", ".info")
_PER_BAG = (".h5", ".hdf5", ".npy", ".npz", ".csv", ".tsv", ".txt")


def read_unpacked(source: Source, read: Callable[[Source], Table]) -> Table:
    """`read` is the reader of whatever is inside."""
    with tempfile.TemporaryDirectory() as temporary:
        root = Path(temporary, "unpacked")
        with source.open() as file, damaged("archive"), zipfile.ZipFile(file) as archive:
            for count, name in enumerate(source.members):
                source.monitor.report(f"Unpacking {name}", count / len(source.members))
                archive.extract(name, root)  # keeps every member inside `root`
        while len(entries := list(root.iterdir())) == 1 and entries[0].is_dir():
            root = entries[0]
        paths = [path for path in files_under(root, source) if suffix_of(path) not in _COMPANIONS]
        names = [path.relative_to(root).as_posix() for path in paths]
        wanted = source.options.sheet
        if wanted in names or len(paths) == 1:
            path = paths[names.index(wanted) if wanted in names else 0]
            options = replace(source.options, sheet=None if wanted in names else wanted)
            with blamed_on(path.name):
                return read(source.beside(path, options))
        whole = source.beside(root)
        many = sum(suffix_of(path) in _PER_BAG for path in paths) > 3
        if many or not paths or three_files.recognises(whole):
            return read(whole)
        raise Question(f"It holds {listed(names)}. Choose one with --sheet.", "sheet", names)
