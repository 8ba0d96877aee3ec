import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from milgui import log_file
from milgui.cli import info, main
from milgui.log_file import log_path, record, where_logged
from tests.milgui.gui.chemist import write_molecules

CRASH = """
import faulthandler, sys
from milgui import cli
from milgui.cli import self_test
def crashing_step(arguments):
    faulthandler._sigsegv()
self_test._self_test, sys.argv = crashing_step, ["milgui", "self-test"]
sys.stdout = sys.stderr = None
cli.main()
"""


def test_the_log_stays_small_and_keeps_the_latest():
    for number in range(60):
        record(ValueError("x" * 100_000 + f"\udcff number {number}"))
        assert log_path().stat().st_size <= log_file.MOST_BYTES
    text = log_path().read_text()
    assert [f"number {number}\n" in text for number in (0, 55, 59)] == [False, True, True]


@pytest.mark.skipif(sys.platform == "win32", reason="sets XDG_RUNTIME_DIR")
def test_the_log_falls_back_and_then_does_without(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("MILGUI_LOG_DIR", str(tmp_path / "file" / "log"))
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path))
    record(ValueError("kept"))
    assert log_path().is_relative_to(tmp_path)
    assert "kept" in log_path().read_text()
    log_path.cache_clear()
    (tmp_path / "milgui").rename(tmp_path / "moved")
    (tmp_path / "milgui").touch()
    assert "lost" in record(ValueError("lost"))
    assert where_logged() == "No log could be written."


def test_a_command_that_fails_unexpectedly_names_the_log(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(info, "print_json", lambda _: 1 / 0)
    path = write_molecules(tmp_path / "a.csv")
    assert main(["info", str(path), "--group", "scaffold", "--json"]) == 1
    said = capsys.readouterr().err
    assert "ZeroDivisionError" in said
    assert str(log_path()) in said
    assert "Traceback" not in said
    assert "Traceback" in log_path().read_text()


def test_commands_need_no_console(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "stdout", None)
    monkeypatch.setattr(sys, "stderr", None)
    source, target = write_molecules(tmp_path / "a.csv"), tmp_path / "b.npz"
    assert main(["convert", str(source), str(target), "--group", "scaffold"]) == 0
    assert target.exists()
    assert main(["info", str(tmp_path / "absent.csv")]) == 2
    sys.stdout.close()
    sys.stderr.close()


@pytest.mark.skipif(os.name != "posix", reason="the exit code differs")
def test_a_hard_crash_leaves_its_stack_in_the_log():
    done = subprocess.run([sys.executable, "-c", CRASH], cwd=Path(__file__).parents[2], timeout=300)
    assert done.returncode == -signal.SIGSEGV
    assert "crashing_step" in log_path().read_text()


def test_only_the_exceptions_that_windows_handled_are_forgotten():
    stack = b'\r\n\r\nStack (most recent call first):\r\n  File "a.py", line 1 in run\r\n'
    handled = b"Windows fatal exception: code 0x8001010d" + stack
    crash = b"Windows fatal exception: access violation" + stack
    log_path().write_bytes(handled + crash + handled + b"An error\n")
    log_file.forget_handled_exceptions()
    assert log_path().read_bytes() == crash + b"An error\n"


HANDLED = """
import contextlib, ctypes
from milgui import log_file
log_file.log_crashes()
with contextlib.suppress(OSError):
    ctypes.windll.kernel32.RaiseException(0x8001010D, 0, 0, None)
print(log_file.log_path().read_text())
"""


@pytest.mark.skipif(os.name != "nt", reason="about Windows's exceptions")
def test_a_handled_exception_is_gone_from_the_log_at_the_end():
    assert b"0x8001010d" in subprocess.check_output([sys.executable, "-c", HANDLED], timeout=300)
    assert log_path().read_text() == ""
