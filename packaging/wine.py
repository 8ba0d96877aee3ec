"""Tries the Windows version on Linux. Needs wine, micromamba, binutils and, to build, nsis.

python3 packaging/wine.py test [ARGUMENTS]     the tests; the arguments go to pytest
python3 packaging/wine.py build                the app and its installer, in `dist`
python3 packaging/wine.py check                installs that, runs its self-test, and uninstalls it
python3 packaging/wine.py python [ARGUMENTS]   Windows's Python

The first use sets up Wine and Python in `build/wine`. Delete that folder to start afresh.
"""

import os
import shutil
import subprocess
import sys
import time
import tomllib
from pathlib import Path

from bootstrap import CONSTRAINTS, EVERY_TIER, FOR_TESTS, ROOT, SOURCES, step
from checking import expect, expect_every_source
from installer import INSTALLER, make_installer

HOME = ROOT / "build" / "wine"
PYTHON = HOME / "python"
PACKAGES = PYTHON / "Lib" / "site-packages"
# Later Qt needs an ICU that Wine 8 lacks. pip reads markers for Linux, and so misses the others.
_ALSO_NEEDED = ("PySide6-Essentials==6.9.*", "colorama", "pefile", "pywin32-ctypes", "tzdata")
_END_HUNG_TESTS = ("-o", "faulthandler_timeout=400", "-o", "faulthandler_exit_on_timeout=true")
_NO_PROMPTS = "mscoree=;mshtml=;winemenubuilder.exe="
_CLASSES = r"HKCU\Software\Classes"
_UNINSTALL = r"HKCU\Software\Microsoft\Windows\CurrentVersion\Uninstall\milgui"


def windows_path(path: Path) -> str:
    return "Z:" + str(path).replace("/", "\\")


def set_up() -> None:
    os.environ.update(
        WINEPREFIX=str(HOME / "prefix"), WINEDEBUG="-all", WINEDLLOVERRIDES=_NO_PROMPTS
    )
    done = PACKAGES / "milgui.pth"
    if not done.is_file():
        HOME.mkdir(parents=True, exist_ok=True)
        step("Setting up Wine", "wineboot", "--init")
        _add_random_numbers()
        step(
            "Installing Python for Windows",
            *("micromamba", "create", "--quiet", "--yes", "--prefix", str(PYTHON)),
            *("--platform", "win-64", "--channel", "conda-forge"),
            "python=3.11",  # 3.12 crashes Wine 8
        )
        pip, wheels = (sys.executable, "-m", "pip", "--quiet"), str(HOME / "wheels")
        step(
            "Making a wheel of FlowIO",  # for another system, pip takes nothing but wheels
            *(*pip, "wheel", "--no-deps", "--wheel-dir", wheels),
            *("--constraint", str(CONSTRAINTS), "flowio"),
        )
        step(
            "Installing the libraries",
            *(*pip, "install", "--target", str(PACKAGES), "--find-links", wheels),
            *("--platform", "win_amd64", "--python-version", "3.11", "--only-binary", ":all:"),
            *("--no-compile", "--upgrade", "--constraint", str(CONSTRAINTS)),
            *_requirements(),
        )
        shutil.copy(PYTHON / "LICENSE_PYTHON.txt", PYTHON / "LICENSE.txt")  # its usual name
        done.write_text(windows_path(ROOT))
    os.environ.update(
        WINEDLLOVERRIDES=f"{_NO_PROMPTS};ucrtbase=n,b",
        # Wine drops variables that start with QT_, and takes the prefix off these.
        WINEQT_QPA_PLATFORM="offscreen",
        WINEQT_QPA_FONTDIR=windows_path(Path("/usr/share/fonts/truetype/dejavu")),
    )


def _add_random_numbers() -> None:
    """safetensors and hf_xet, being Rust, call this part of Windows 10, which Wine 8 lacks."""
    exports = HOME / "bcryptprimitives.def"
    exports.write_text("EXPORTS\nProcessPrng = advapi32.SystemFunction036\n")
    library = HOME / "prefix" / "drive_c" / "windows" / "system32" / "bcryptprimitives.dll"
    options = ("-m", "i386pep", "--shared", "--entry", "0")
    step("Adding bcryptprimitives.dll", "ld", *options, "-o", str(library), str(exports))


def _requirements() -> list[str]:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = project["optional-dependencies"]
    # Not Dask: its clock waits for Windows's coarse ticks, and under Wine can wait for ever.
    optional = (each for name in ("build", "parquet", "r", *SOURCES) for each in extras[name])
    testing = (each for each in extras["dev"] if each.startswith("pytest"))
    return [*project["dependencies"], *optional, *testing, *_ALSO_NEEDED]


def wine(*words: str | Path, **variables: str) -> tuple[int, str]:
    """Prints the output as it comes. Python under Wine needs a pipe, and fails on a file."""
    lines = []
    with subprocess.Popen(
        ["wine", *words],
        cwd=ROOT,
        env={**os.environ, **variables},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
    ) as process:
        for line in process.stdout or ():
            print(line, end="", flush=True)
            lines.append(line)
    return process.returncode, "".join(lines)


def python(*words: str) -> int:
    libraries = ";".join(map(windows_path, (PYTHON, PYTHON / "Library" / "bin")))
    return wine(PYTHON / "python.exe", *words, WINEPATH=libraries, **FOR_TESTS)[0]


def check_installer() -> None:
    expect(wine(INSTALLER, "/S")[0] == 0, "the installer runs")
    (folder,) = (HOME / "prefix" / "drive_c" / "users").glob("*/AppData/Local/Programs/milgui")
    keys = (rf"{_CLASSES}\.milgui", rf"{_CLASSES}\milgui.project", _UNINSTALL)
    entries = "".join(wine("reg", "query", key, "/s")[1] for key in keys)
    wanted = ("REG_SZ    milgui.project", r'\milgui.exe" "%1"', "UninstallString")
    expect(all(words in entries for words in wanted), "it registers .milgui files and itself")
    # Wine's own C library lacks functions that NumPy calls, and that of Windows 10 has.
    library = Path(shutil.copy(PYTHON / "ucrtbase.dll", folder))
    code, report = wine(folder / "milgui.com", "self-test")
    library.unlink()
    expect(code == 0 and "Self-test passed" in report, "the installed app passes its self-test")
    expect_every_source(report)
    wine(folder / "uninstall.exe", "/S")
    deadline = time.monotonic() + 120  # it hands over to a copy of itself
    while folder.exists() and time.monotonic() < deadline:
        time.sleep(0.5)
    expect(not folder.exists(), "uninstalling removes the folder")
    expect(all(wine("reg", "query", key)[0] for key in keys), "and the registry's entries")


def main(task: str = "", *arguments: str) -> int:
    if task not in ("test", "build", "check", "python"):
        sys.exit(__doc__)
    set_up()
    if task == "test":
        options = "-n2", "--dist=worksteal", *EVERY_TIER, *_END_HUNG_TESTS
        return python("-m", "pytest", *options, *arguments)
    if task == "python":
        return python(*arguments)
    if task == "check":
        check_installer()
        return 0
    return python("packaging/build_app.py", *arguments) or make_installer()


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
