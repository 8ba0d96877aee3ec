"""Sets up milgui in `.venv` and starts it. Needs only Python 3.11 or later.

python3 packaging/bootstrap.py run [ARGUMENTS]    the window, or any milgui command
python3 packaging/bootstrap.py test [ARGUMENTS]   the tests; the arguments go to pytest
python3 packaging/bootstrap.py build              the standalone app and its archive, in `dist`
python3 packaging/bootstrap.py docs               the manual as a web site, in `build/site`
python3 packaging/bootstrap.py setup              only installs what the other tasks need
"""

from __future__ import annotations

import ctypes
import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
CONSTRAINTS = ROOT / "packaging" / "constraints.txt"
# Each process gets a run of neighbouring tests, so that little is compiled twice. There is one
# more than the cores, since the window's tests spend much of their time waiting.
SIDE_BY_SIDE = (f"--numprocesses={min((os.cpu_count() or 1) + 1, 4)}", "--dist=worksteal")
# A library's idle threads would spin on the other processes' cores, and without bytecode every
# process that a test starts would parse the program anew.
FOR_TESTS = {
    "OPENBLAS_THREAD_TIMEOUT": "4",
    "OMP_WAIT_POLICY": "passive",
    "PYTHONDONTWRITEBYTECODE": "",
}
EVERY_TIER = ("-m", "slow or not slow")  # pytest leaves out the slow tests by default
EXTRAS = {
    "run": set(),
    "test": {"dev"},
    "build": {"build"},
    "docs": {"docs"},
    "setup": {"build", "dev", "docs"},
}
SOURCES = {"chem", "images"}  # the extras that every task gets

# The libraries that Qt's wheels leave to the system, with their Debian packages.
ALWAYS_NEEDED = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libxkbcommon.so.0": "libxkbcommon0",
}
NEEDED_FOR_X11 = {
    "libX11-xcb.so.1": "libx11-xcb1",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-image.so.0": "libxcb-image0",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-randr.so.0": "libxcb-randr0",
    "libxcb-render-util.so.0": "libxcb-render-util0",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-xkb.so.1": "libxcb-xkb1",
}


def main(words: list[str]) -> int:
    if not words or words[0] not in EXTRAS:
        print(__doc__, file=sys.stderr)
        return 0 if words[:1] in (["-h"], ["--help"]) else 2
    if sys.version_info[:2] < (3, 11):  # noqa: UP036  # older ones can start this script
        sys.exit(f"milgui needs Python 3.11 or later, but this is {sys.version.split()[0]}.")
    task, arguments = words[0], words[1:]
    if sys.platform == "linux":
        provide_system_packages(missing_for(task, arguments))
    provide_environment(EXTRAS[task] | SOURCES)
    if task in ("run", "setup"):
        compile_first_runs()
    if task == "setup":
        return 0
    if task == "test":
        os.environ.update(FOR_TESTS)
        return subprocess.call([PYTHON, "-m", "pytest", *SIDE_BY_SIDE, *arguments], cwd=ROOT)
    if task == "build":
        return subprocess.call([PYTHON, ROOT / "packaging" / "build_app.py", *arguments], cwd=ROOT)
    if task == "docs":  # a broken link or anchor fails it
        return subprocess.call([PYTHON, "-m", "zensical", "build", "--clean", "--strict"], cwd=ROOT)
    # -P keeps the working directory's files from hiding our packages.
    return subprocess.call([PYTHON, "-P", "-m", "milgui", *arguments])


def missing_for(task: str, arguments: list[str]) -> list[str]:
    if "build" in EXTRAS[task]:
        # The app gets only the libraries that are installed here. objdump finds them.
        return missing_packages(for_x11=True) + ([] if shutil.which("objdump") else ["binutils"])
    if task == "docs":
        return []
    # Commands other than self-test use no Qt, and all but `methods` have more than one word.
    is_command = arguments == ["methods"] or any(word[:1] == "-" for word in arguments)
    opens_window = len(arguments) < 2 and not is_command
    if task == "test" or opens_window or arguments[0] == "self-test":
        return missing_packages(for_x11=task == "run" and bool(os.environ.get("DISPLAY")))
    return []


def missing_packages(for_x11: bool) -> list[str]:
    needed = {**ALWAYS_NEEDED, **(NEEDED_FOR_X11 if for_x11 else {})}
    missing = [package for library, package in needed.items() if not can_load(library)]
    if shutil.which("apt-get") and not any(Path("/usr/share/fonts").rglob("*.[ot]t[fc]")):
        missing.append("fonts-dejavu-core")
    return missing


def can_load(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def provide_system_packages(missing: list[str]) -> None:
    if not missing:
        return
    if not shutil.which("apt-get") or os.geteuid() != 0:
        sys.exit(
            "milgui needs system packages that are missing. On Debian or Ubuntu, run:\n\n"
            f"    sudo apt-get update && sudo apt-get install -y {' '.join(missing)}\n\n"
            "On another distribution, install its packages for the same libraries."
        )
    os.environ["DEBIAN_FRONTEND"] = "noninteractive"
    # One unreachable source fails the update, yet the packages may still be there.
    subprocess.call(["apt-get", "update", "-qq"], stdout=sys.stderr)
    step(
        "Installing system packages",
        "apt-get",
        "install",
        "-y",
        "-qq",
        "--no-install-recommends",
        *missing,
    )


def provide_environment(extras: set[str]) -> None:
    """Installs again only when the requirements have changed, or the project has moved."""
    recipe = (ROOT / "pyproject.toml").read_bytes() + CONSTRAINTS.read_bytes() + bytes(ROOT)
    digest = hashlib.sha256(recipe).hexdigest()
    stamp = ENVIRONMENT / "milgui-installed"
    installed = stamp.read_text().split() if stamp.is_file() and PYTHON.exists() else []
    if digest in installed:
        if extras <= set(installed):
            return
        extras = extras | (set(installed) & EXTRAS["setup"])
    # Also adds pip to an environment that uv made.
    if not installed:
        step("Making the environment", sys.executable, "-m", "venv", str(ENVIRONMENT))
    target = f"{ROOT}[{','.join(sorted(extras))}]" if extras else str(ROOT)
    step(
        "Installing milgui and its libraries",
        *(str(PYTHON), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"),
        # The newest that the constraints allow, of those that have a wheel for this system.
        *("--prefer-binary", "--upgrade", "--upgrade-strategy", "eager"),
        *("--constraint", str(CONSTRAINTS), "--editable", target),
    )
    stamp.write_text(" ".join([digest, *sorted(extras)]))


def compile_first_runs() -> None:
    """Once after each installation. If it fails, milgui compiles what it needs on first use."""
    stamp = ENVIRONMENT / "milgui-installed"
    installed = stamp.read_text()
    if "compiled" in installed.split():
        return
    print("Compiling, so that the first runs start quickly...", file=sys.stderr, flush=True)
    script = ROOT / "packaging" / "compile_first_runs.py"
    if subprocess.call([PYTHON, "-P", script], stdout=sys.stderr) != 0:
        print("Some code is left to be compiled when it is first needed.", file=sys.stderr)
    stamp.write_text(f"{installed} compiled")


def step(description: str, *command: str) -> None:
    print(f"{description}...", file=sys.stderr, flush=True)
    if subprocess.call(command, stdout=sys.stderr) != 0:
        sys.exit(f"{description} failed; the reason is above.")


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
