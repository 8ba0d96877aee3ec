"""Runs the self-test and some tests with the lowest versions that pyproject.toml allows.

python3 packaging/check_lowest.py [ARGUMENTS]    arguments for pytest replace the short list

The environment is `build/lowest`.
"""

import os
import subprocess
import sys

from bootstrap import EVERY_TIER, FOR_TESTS, PYTHON, ROOT, step

_ENVIRONMENT = ROOT / "build" / "lowest"
_PYTHON = str(_ENVIRONMENT / PYTHON.parent.name / PYTHON.name)
# What leans on the insides of numba and LLVM, beyond what the self-test compiles.
_SHORT_LIST = (
    "tests/engine/runtime/compiled/test_cache.py",
    "tests/engine/methods/compute/test_eight_bit.py::"
    "test_every_path_gives_the_distances_between_the_rounded_instances",
)


def main(arguments: list[str]) -> int:
    step("Making the environment", sys.executable, "-m", "venv", str(_ENVIRONMENT))
    step(
        "Installing the lowest versions",
        *(_PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"),
        *("--no-compile", "--constraint", str(ROOT / "packaging" / "constraints-lowest.txt")),
        *("--editable", f"{ROOT}[dev]"),
    )
    os.environ.update(FOR_TESTS)
    step("Running the self-test", _PYTHON, "-m", "milgui", "self-test")
    return subprocess.call(
        [_PYTHON, "-m", "pytest", *EVERY_TIER, *(arguments or _SHORT_LIST)], cwd=ROOT
    )


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
