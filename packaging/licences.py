"""Writes the third-party licences of the files that a build really holds."""

import os
import platform
import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from importlib import metadata
from pathlib import Path

from contents import ROOT
from packaging.utils import canonicalize_name

from milgui.samples import SAMPLES

Section = tuple[str, str]  # title and text

_LICENCE_FILE = re.compile(r"licen[cs]e|copying|notice", re.IGNORECASE)
_CODE = {".py", ".pyc", ".pyi"}
_QT_PACKAGES = {"pyside6_essentials", "shiboken6"}  # their wheels hold no licence text
_QT_NOTICE = """\
Copyright The Qt Company Ltd. and other contributors. Qt, PySide6 and Shiboken6 are used unchanged,
under version 3 of the GNU Lesser General Public License, which follows with the GNU General Public
License that it builds on. They are separate files, in the folders PySide6 and shiboken6, and you
may replace them with your own builds.

Their source: https://download.qt.io/official_releases/
The libraries inside Qt, and their licences: https://doc.qt.io/qt-6/licenses-used-in-qt.html
"""
_ICU_NOTICE = """\
Copyright Unicode, Inc. and others, under the Unicode licence: https://www.unicode.org/copyright.html
Its source, with the full notices: https://github.com/unicode-org/icu
"""
# What a package's own licence files leave unsaid.
_NOTICES = {
    "openslide-bin": """\
OpenSlide and the libraries inside it are used unchanged. OpenSlide, GLib and Cairo are under
version 2.1 of the GNU Lesser General Public License, which follows. They are one separate file, in
the folder openslide_bin, and you may replace it with your own build.

Their source: https://github.com/openslide/openslide-bin/releases
""",
    "openslide-python": """\
OpenSlide Python is used unchanged, under version 2.1 of the GNU Lesser General Public License,
which follows. Its files are in the folder openslide, and you may replace them with your own.

Its source: https://github.com/openslide/openslide-python
""",
    "rdkit": """\
RDKit's wheel also holds libraries of others, such as Boost, Cairo and FreeType, but not their
licences. Cairo is under version 2.1 of the GNU Lesser General Public License, which is given under
openslide-bin, or version 1.1 of the Mozilla Public License.

How the wheel is built, and from which sources: https://github.com/kuelumbus/rdkit-pypi
""",
}


def licence_text(sources: Iterable[str]) -> str:
    """`sources` are the paths from which the bundled files were taken."""
    files = {Path(each).resolve() for each in sources if os.path.isabs(each)}  # noqa: PTH117
    packages, rest = _packages_holding(files)
    libraries = {each for each in rest if not each.is_relative_to(ROOT) and not _is_python(each)}
    sections = [
        _samples(),
        (f"Python {platform.python_version()}", _python_licence()),
        *(_package(each) for each in packages if each.name.lower() not in _QT_PACKAGES),
        *_qt(files),
        *_system_libraries(libraries),
    ]
    index = "\n".join(f"- {title}" for title, _ in sections)
    rule = "=" * 100
    bodies = (f"{rule}\n{title}\n{rule}\n\n{text.strip()}\n" for title, text in sections)
    return "\n\n".join([f"milgui comes with these works of others:\n\n{index}\n", *bodies])


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace")


def _files_of(package: metadata.Distribution) -> list[Path]:
    home = Path(str(package.locate_file(""))).resolve()
    return [home / each for each in package.files or ()]


def _packages_holding(files: set[Path]) -> tuple[list[metadata.Distribution], set[Path]]:
    """The installed packages that own any of the files, and the files that none owns."""
    owners, rest = [], set(files)
    for package in metadata.distributions():
        owned = rest.intersection(_files_of(package))
        if owned and package.name != "milgui":
            owners.append(package)
        rest -= owned
    return sorted(owners, key=lambda package: package.name.lower()), rest


def _package(package: metadata.Distribution) -> Section:
    home = Path(str(package.locate_file(""))).resolve()
    texts = [
        f"--- {name.as_posix()} ---\n\n{_read(path).strip()}"
        for path in _files_of(package)
        if _LICENCE_FILE.search(str(name := path.relative_to(home))) and path.suffix not in _CODE
    ]
    if not texts:
        sys.exit(f"{package.name} is bundled, but has no licence file. Add it in {__file__}.")
    notice = _NOTICES.get(canonicalize_name(package.name), "")
    return f"{package.name} {package.version}", "\n\n".join([notice, *texts])


def _qt(files: set[Path]) -> Iterator[Section]:
    folder = ROOT / "packaging" / "qt-licences"
    texts = [_QT_NOTICE, _read(folder / "LGPL-3.0.txt"), _read(folder / "GPL-3.0.txt")]
    yield f"Qt, PySide6 and Shiboken6 {metadata.version('shiboken6')}", "\n\n".join(texts)
    if any(each.name.startswith("libicu") for each in files):
        yield "ICU, which comes with Qt", _ICU_NOTICE


def _samples() -> Section:
    credits = "\n".join(f"{each.title}: {each.credit}" for each in SAMPLES.values())
    return "The sample data", f"{credits}\n\n{_read(ROOT / 'resources/samples/README.md')}"


def _is_python(path: Path) -> bool:
    home = Path(sys.base_prefix).resolve()
    # /usr and a conda prefix hold other libraries too, so the rest of the prefix does not count.
    folders = (Path(sysconfig.get_path("stdlib")).resolve(), home / "DLLs")
    named = path.name.lower().startswith(("libpython", "python"))
    return named or any(path.is_relative_to(folder) for folder in folders)


def _python_licence() -> str:
    folders = (sysconfig.get_path("stdlib"), sys.base_prefix)
    for path in (Path(folder, "LICENSE.txt") for folder in folders):
        if path.is_file():
            return _read(path)
    sys.exit(f"Python's LICENSE.txt is in none of {folders}.")


def _system_libraries(libraries: set[Path]) -> Iterator[Section]:
    owners = _debian_owners(libraries)
    common: set[str] = set()
    for package in sorted(set(owners.values())):
        names = ", ".join(sorted(path.name for path, owner in owners.items() if owner == package))
        notice = Path("/usr/share/doc", package, "copyright")
        text = _read(notice)
        common.update(re.findall(r"/usr/share/common-licenses/([\w.+-]*\w)", text))
        yield f"{package} ({names})", text
    for path in (Path("/usr/share/common-licenses", name) for name in sorted(common)):
        if path.is_file():
            yield f"{path}, to which the notices above refer", _read(path)
    if unknown := sorted(path.name for path in libraries - owners.keys()):
        print(f"WARNING: no licence was found for {', '.join(unknown)}.", file=sys.stderr)
        yield "Other system libraries, whose licences the build did not find", "\n".join(unknown)


def _debian_owners(libraries: set[Path]) -> dict[Path, str]:
    if not libraries or not shutil.which("dpkg-query"):
        return {}
    # By pattern, since dpkg knows some files of /usr/lib only by their old place in /lib.
    patterns = [f"*{str(path).removeprefix('/usr')}" for path in libraries]
    found = subprocess.run(["dpkg-query", "--search", *patterns], capture_output=True, text=True)
    rows = (line.partition(": ") for line in found.stdout.splitlines())
    owners = {Path(path).resolve(): package.split(":")[0] for package, _, path in rows}
    return {path: package for path, package in owners.items() if path in libraries}
