"""Builds the standalone app and its archive in `dist`. `bootstrap.py build` prepares for it."""

import platform
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

from contents import PROJECT, ROOT

HERE, DIST, WORK = ROOT / "packaging", ROOT / "dist", ROOT / "build"
FOLDER = DIST / "milgui"
LICENCES = "THIRD-PARTY-LICENSES.txt"
_SYSTEM = {"win32": "windows", "darwin": "macos"}.get(sys.platform, sys.platform)
_STEM = f"milgui-{PROJECT['version']}-{_SYSTEM}-{platform.machine().lower()}"
ARCHIVE = DIST / f"{_STEM}.{'zip' if _SYSTEM == 'windows' else 'tar.gz'}"


def main(options: list[str]) -> int:
    ARCHIVE.unlink(missing_ok=True)  # a failed build must not leave an older one to be checked
    places = ["--distpath", str(DIST), "--workpath", str(WORK)]
    command = [sys.executable, "-m", "PyInstaller", "--noconfirm", "--log-level", "WARN"]
    if code := subprocess.call([*command, *places, *options, str(HERE / "milgui.spec")]):
        return code
    beside = [WORK / "milgui" / LICENCES]
    if _SYSTEM == "linux":
        beside += [ROOT / "resources" / "icons" / "milgui.svg", *(HERE / "linux").iterdir()]
    for path in beside:
        shutil.copy(path, FOLDER)
    _pack([DIST / "milgui.app", FOLDER / LICENCES] if _SYSTEM == "macos" else [FOLDER])
    print(f"Built {FOLDER} and {ARCHIVE}")
    return 0


def _pack(members: list[Path]) -> None:
    if _SYSTEM == "windows":
        shutil.make_archive(str(DIST / _STEM), "zip", DIST, FOLDER.name)
        return
    # Unlike zip, tar keeps links and permissions. Higher levels take far longer and save little.
    with tarfile.open(ARCHIVE, "w:gz", compresslevel=4) as archive:
        for member in members:
            archive.add(member, member.name, filter=_without_owner)


def _without_owner(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid = member.gid = 0
    member.uname = member.gname = ""
    return member


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
