"""Wraps the Windows app in `dist` in an installer. NSIS does this on Windows or on Linux."""

import shutil
import subprocess
import sys
import tomllib

from bootstrap import ROOT

_VERSION = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["version"]
INSTALLER = ROOT / "dist" / f"milgui-{_VERSION}-windows-setup.exe"


def make_installer() -> int:
    INSTALLER.unlink(missing_ok=True)
    program = shutil.which("makensis") or shutil.which("C:/Program Files (x86)/NSIS/makensis.exe")
    if program is None:
        sys.exit("The installer needs NSIS, but makensis was not found.")
    values = {
        # NSIS for Windows comes with only 32-bit stubs, which a 64-bit Wine cannot run.
        "TARGET": "x86-unicode" if sys.platform == "win32" else "amd64-unicode",
        "VERSION": _VERSION,
        "APP": ROOT / "dist" / "milgui",
        "ICON": ROOT / "build" / "milgui" / "milgui.ico",
        "INSTALLER": INSTALLER,
    }
    defines = (f"-D{name}={value}" for name, value in values.items())
    return subprocess.call([program, "-V2", *defines, ROOT / "packaging" / "installer.nsi"])


if __name__ == "__main__":
    sys.exit(make_installer())
