"""What the checks of the build and of the installation share. Each stops at the first failure."""

import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

_PATIENCE_SECONDS = 1200


def expect(holds: bool, claim: str, details: str = "") -> None:
    if not holds:
        sys.exit(f"FAILED: {claim}\n{details}")
    print(f"ok: {claim}", flush=True)


def expect_every_source(report: str) -> None:
    """The self-test also passes where it had to leave one out."""
    found = all(f"\n{title}: " in report for title in ("Pictures", "Molecules", "Cytometry"))
    expect(found, "the self-test covered pictures, molecules and cytometry", report)


def output_of(
    *command: str | Path,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    code: int = 0,
) -> str:
    """Standard output, or standard error if the command is meant to fail with `code`."""
    done = subprocess.run(
        command,
        cwd=cwd,
        env=env,
        capture_output=True,
        text=True,
        errors="replace",
        timeout=_PATIENCE_SECONDS,
    )
    if done.returncode != code or "Traceback" in done.stderr:
        words = " ".join(map(str, command))
        sys.exit(f"FAILED: {words}\nIt exited with {done.returncode}.\n{done.stdout}{done.stderr}")
    return done.stderr if code else done.stdout
