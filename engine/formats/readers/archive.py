"""Zip archives: of one data file, of three side by side, or of a folder of bags."""

import shutil
import tempfile
import zipfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from engine.formats.errors import damaged, naming_file, which_one
from engine.formats.inputs import Input, suffix_of
from engine.formats.inventory import Part
from engine.formats.text.table import Table
from engine.runtime import limits
from . import raw_material, three_files
from .folders.listing import files_under
from .folders.survey import BAG_SUFFIXES

_COMPANIONS = (".names", ".md", ".pdf", ".html", ".info")


def read_unpacked(source: Input, read: Callable[[Input], Table]) -> Table:
    """`read` is the reader of whatever is inside."""
    if len(source.archives) == limits.MAX_NESTED_ARCHIVES:
        raise limits.OverLimit(
            f"Archives are nested more than {limits.MAX_NESTED_ARCHIVES} deep, the limit."
        )
    inside = replace(source, archives=(*source.archives, source))
    with tempfile.TemporaryDirectory() as temporary:
        root = Path(temporary, "unpacked")
        with source.open() as file, damaged("archive"), zipfile.ZipFile(file) as archive:
            _check_disk(sum(member.file_size for member in archive.infolist()), temporary)
            for count, name in enumerate(source.members):
                source.monitor.report(f"Unpacking {name}", count / len(source.members))
                archive.extract(name, root)  # keeps every member inside `root`
        source.free_memory()
        while len(entries := list(root.iterdir())) == 1 and entries[0].is_dir():
            root = entries[0]
        files = list(files_under(root, source))
        source.inventory.holds_files(files, root)
        paths = [path for path in files if suffix_of(path) not in _COMPANIONS]
        names = [path.relative_to(root).as_posix() for path in paths]
        wanted = source.options.sheet
        if wanted in names or len(paths) == 1:
            path = paths[names.index(wanted) if wanted in names else 0]
            options = replace(source.options, sheet=None if wanted in names else wanted)
            if wanted in names:
                source.used_options.add("sheet")
            source.inventory.uses(Part.FILE, *paths)
            with naming_file(path.name):
                return read(inside.beside(path, options))
        whole = inside.beside(root)
        many = sum(suffix_of(path) in BAG_SUFFIXES for path in paths) > 3
        if many or not paths or raw_material.source_for(whole) or three_files.recognises(whole):
            return read(whole)
        raise which_one("It holds {}.", "sheet", names)


def _check_disk(size: int, folder: str) -> None:
    if size > (free := shutil.disk_usage(folder).free):
        raise limits.OverLimit(
            f"It unpacks to {limits.in_units(size)}, and the folder for temporary files has "
            f"{limits.in_units(free)} free. Unpack it elsewhere first."
        )
