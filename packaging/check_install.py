"""Installs the last commit from a wheel and from a git URL, and runs it outside the checkout.

python3 packaging/check_install.py

It makes three new environments, and so takes minutes and needs the package index.
"""

import json
import os
import sys
import tarfile
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

from bootstrap import CONSTRAINTS, ROOT, SOURCES
from checking import expect, output_of

_PROGRAMS = "Scripts" if os.name == "nt" else "bin"


def install(environment: Path, requirement: str | Path) -> Path:
    """Returns the folder of the new environment's programs."""
    output_of(sys.executable, "-m", "venv", environment)
    options = ("--quiet", "--no-compile", "--prefer-binary", "--constraint", CONSTRAINTS)
    output_of(environment / _PROGRAMS / "pip", "install", *options, requirement)
    return environment / _PROGRAMS


def checked_wheel(scratch: Path) -> Path:
    """`build` makes the wheel from the sdist, so a gap in either shows."""
    clone, built = scratch / "clone", scratch / "built"
    output_of("git", "clone", "--quiet", ROOT, clone)
    tracked = set(output_of("git", "ls-files", cwd=clone).splitlines())
    python = install(scratch / "tools", "build") / "python"
    output_of(python, "-m", "build", "--outdir", built, clone, cwd=scratch)
    (sdist,), (wheel,) = built.glob("*.tar.gz"), built.glob("*.whl")

    with tarfile.open(sdist) as sources:
        held = {name.partition("/")[2] for name in sources.getnames()} - {"PKG-INFO"}
    expect(
        held == tracked, f"the sdist holds the {len(tracked)} tracked files", f"{held ^ tracked}"
    )

    wanted = {name for name in tracked if name.startswith(("engine/", "milgui/"))}
    data = ("resources/", "docs/", "mkdocs.yml")
    wanted |= {f"milgui/{name}" for name in tracked if name.startswith(data)}
    with zipfile.ZipFile(wheel) as packages:
        held = {name for name in packages.namelist() if ".dist-info/" not in name}
    expect(
        held == wanted, "the wheel holds just the code, resources and manual", f"{held ^ wanted}"
    )
    return wheel


def check_installed(kind: str, requirement: str | Path, scratch: Path) -> None:
    milgui = install(scratch / kind, requirement) / "milgui"
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    variables["MILGUI_CACHE_DIR"] = str(scratch / "cache")
    report = output_of(milgui, "self-test", cwd=scratch, env=variables)
    expect("Self-test passed" in report, f"from {kind}, the self-test passes", report)
    extras = (f"Install the extra '{name}'" for name in SOURCES)
    expect(all(words in report for words in extras), "it names the extras that it lacks", report)
    report = output_of(milgui, "evaluate", "sample:musk1", "--json", cwd=scratch, env=variables)
    expect(len(json.loads(report)["predictions"]) == 92, f"from {kind}, it classifies Musk1")


def main() -> None:
    with TemporaryDirectory() as folder:
        scratch = Path(folder)
        check_installed("wheel", checked_wheel(scratch), scratch)
        check_installed("git", f"git+{(scratch / 'clone').as_uri()}", scratch)


if __name__ == "__main__":
    main()
