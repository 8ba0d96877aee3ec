"""Fuzzes our own parsers with atheris, which runs on Linux and macOS only.

A finding is an exception other than `MilError`, a crash, a hang or a blow-up of memory. Each is
saved and the run goes on. A second run in the same folder continues the first.
"""

import faulthandler
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import traceback
import warnings
from argparse import SUPPRESS, ArgumentParser
from importlib import import_module
from pathlib import Path
from time import process_time
from typing import Any, NoReturn

import psutil

import engine
from engine.runtime.errors import MilError

TARGETS = (
    "tables",
    "arff",
    "sparse",
    "arrays",
    "tensors",
    "packed",
    "stored",
    "splits",
    "material",
)
HANG_SECONDS = 5  # of CPU time, on an input of a few kilobytes
BLOW_UP_BYTES = 1 << 29
_NATIVE_HANG_SECONDS = 90  # by the clock, since only Python code can be interrupted
_LONGEST_INPUT = 8192
# Only what reading files needs, since numba rejects instrumented bytecode.
_INSTRUMENTED = ("data.", "evaluation.given.", "formats.", "runtime.limits", "sources.", "storage.")


class Hang(BaseException):
    """Not an `Exception`, which readers would report as damage."""


class Campaign:
    """One target's corpus, findings and totals, in a folder."""

    def __init__(self, root: Path, target: str) -> None:
        self.target, self.folder = target, root / target
        self.corpus, self.findings = self.folder / "corpus", self.folder / "findings"
        self.log, self._totals = self.folder / "log.txt", self.folder / "totals.json"
        for folder in (self.corpus, self.findings):
            folder.mkdir(parents=True, exist_ok=True)

    def totals(self) -> tuple[float, int]:
        """CPU seconds spent fuzzing, and executions."""
        saved = json.loads(self._totals.read_text()) if self._totals.exists() else (0.0, 0)
        return saved[0], saved[1]

    def save_totals(self, seconds: float, executions: int) -> None:
        self._totals.write_text(json.dumps([seconds, executions]))

    def record(self, name: str, data: bytes) -> None:
        """Keeps the shortest input of each kind."""
        path = self.findings / name
        if not path.exists() or len(data) < path.stat().st_size:
            path.write_bytes(data)

    def row(self) -> list[Any]:
        seconds, executions = self.totals()
        edges = re.findall(rb"cov: (\d+)", self.log.read_bytes()) if self.log.exists() else []
        found = len(list(self.findings.iterdir()))
        return [self.target, f"{seconds / 60:.1f}", executions, int((edges or [0])[-1]), found]


def fault_in(target: Any, data: bytes) -> BaseException | None:
    def interrupt(*_: Any) -> NoReturn:
        raise Hang

    signal.signal(signal.SIGPROF, interrupt)
    with tempfile.TemporaryDirectory() as folder:
        signal.setitimer(signal.ITIMER_PROF, HANG_SECONDS)
        try:
            target.run(data, Path(folder))
        except MilError as refusal:  # which may stand for an allocation that failed
            cause: BaseException | None = refusal
            while cause is not None and not isinstance(cause, MemoryError):
                cause = cause.__cause__
            return cause
        except (Exception, Hang) as error:
            return error
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
    return None


def _name_of(fault: BaseException) -> str:
    frames = traceback.extract_tb(fault.__traceback__)
    ours = [frame for frame in frames if frame.filename.startswith(engine.__path__[0])] or frames
    return f"{type(fault).__name__}-{Path(ours[-1].filename).stem}-{ours[-1].name.strip('<>')}"


def _peak_bytes() -> int:
    import resource

    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit


def _prepared(name: str) -> Any:
    """The target, warmed up, in a process that cannot take the machine's memory."""
    import resource

    warnings.simplefilter("ignore")
    target = import_module(f"{__package__}.fuzzing.{name}")
    for seed in target.seeds():
        with tempfile.TemporaryDirectory() as folder:
            target.run(seed, Path(folder))
    if sys.platform == "linux":
        most = psutil.Process().memory_info().vms + 4 * BLOW_UP_BYTES
        resource.setrlimit(resource.RLIMIT_AS, (most, resource.getrlimit(resource.RLIMIT_AS)[1]))
    return target


def _work(campaign: Campaign, seconds: float) -> None:
    """Fuzz in this process until the time is up or the process is spoilt."""
    import atheris

    root = Path(engine.__path__[0])
    names = [".".join(path.relative_to(root).with_suffix("").parts) for path in root.rglob("*.py")]
    others = [f"engine.{name}" for name in names if not name.startswith(_INSTRUMENTED)]
    with atheris.instrument_imports(include=["engine"], exclude=others):
        target = _prepared(campaign.target)
    for number, seed in enumerate(target.seeds()):
        (campaign.corpus / f"seed-{number}").write_bytes(seed)
    words = campaign.folder / "words.txt"
    escaped = ("".join(f"\\x{byte:02x}" for byte in word) for word in target.WORDS)
    words.write_text("".join(f'"{word}"\n' for word in escaped))
    spent, executions = campaign.totals()
    start, usual_peak = process_time() - spent, _peak_bytes()

    def execute(data: bytes) -> None:
        nonlocal spent, executions
        if fault := fault_in(target, data):
            campaign.record(_name_of(fault), data)
        if blown_up := _peak_bytes() > usual_peak + BLOW_UP_BYTES:  # a peak cannot be reset
            campaign.record(f"memory-{executions}", data)
        executions += 1
        if (now := process_time() - start) > spent + 1 or now >= seconds or blown_up:
            campaign.save_totals(spent := now, executions)
        if spent >= seconds or blown_up:
            os._exit(0)

    flags = {
        "max_len": _LONGEST_INPUT,
        "len_control": 20,  # runs are slow, so let inputs grow soon
        "timeout": _NATIVE_HANG_SECONDS,
        "report_slow_units": _NATIVE_HANG_SECONDS,
        "rss_limit_mb": 0,
        "dict": words,
        "artifact_prefix": f"{campaign.findings}/",
    }
    arguments = [f"-{flag}={value}" for flag, value in flags.items()]
    atheris.Setup([sys.argv[0], *arguments, str(campaign.corpus)], execute)
    atheris.Fuzz()


def _supervise(campaign: Campaign, seconds: float) -> None:
    command = [sys.executable, "-m", "benchmarks.fuzz", campaign.target, "--worker"]
    command += ["--seconds", str(seconds), "--folder", str(campaign.folder.parent)]
    while (before := campaign.totals())[0] < seconds:
        with campaign.log.open("ab") as log:
            subprocess.run(command, stdout=log, stderr=log, check=False)
        if campaign.totals() == before:
            sys.exit(f"The fuzzer makes no progress: see {campaign.log}.")


def _replay(campaign: Campaign) -> int:
    """Run the findings and the corpus again, and count those that still fail."""
    faulthandler.enable()
    target, failures = _prepared(campaign.target), 0
    for path in [*sorted(campaign.findings.iterdir()), *sorted(campaign.corpus.iterdir())]:
        peak = _peak_bytes()
        fault = fault_in(target, path.read_bytes())
        if fault or _peak_bytes() > peak + BLOW_UP_BYTES:
            failures += 1
            print(path, *(traceback.format_exception(fault, limit=-4) if fault else []), sep="\n")
    print(f"{campaign.target}: {failures} inputs still fail.")
    return failures


def main() -> int:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="+", choices=TARGETS)
    parser.add_argument("--seconds", type=float, default=600, help="CPU time for each, in all")
    parser.add_argument("--folder", type=Path, default=Path("build", "fuzz"))
    parser.add_argument("--replay", action="store_true", help="only run the saved inputs again")
    parser.add_argument("--worker", action="store_true", help=SUPPRESS)
    arguments = parser.parse_args()
    campaigns = [Campaign(arguments.folder, target) for target in arguments.targets]
    if arguments.replay:
        return int(sum(map(_replay, campaigns)) > 0)
    for campaign in campaigns:
        (_work if arguments.worker else _supervise)(campaign, arguments.seconds)
    from .harness import print_table  # not above: it imports what a worker must instrument

    rows = [campaign.row() for campaign in campaigns]
    print_table("Fuzzing", ["Target", "CPU minutes", "Executions", "Edges", "Findings"], rows)
    return int(any(row[-1] for row in rows))


if __name__ == "__main__":
    sys.exit(main())
