"""Places that cannot be written, and Ctrl-C."""

import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest

import milgui
from milgui.cli import main, outputs
from tests.engine.made_up import made_up
from tests.milgui.unwritable import unwritable

CTRL_C_AT_IMPORT = """
import signal, sys
def interrupt(event, details):
    if event == "import" and details[0] == module:
        try:
            signal.raise_signal(signal.SIGINT)
        except KeyboardInterrupt:
            raise ImportError("as an extension module would")
module = sys.argv.pop()
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.addaudithook(interrupt)
from milgui.cli import main
sys.exit(main())
"""
SMALL_DISK = """
import resource, sys
from engine.exports.tables import write_table
from engine.runtime.errors import DataError
resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
try:
    write_table(sys.argv[1], [[number] for number in range(2000)])
except DataError as error:
    print(error)
"""


def python(script, *words):
    command = [sys.executable, "-B", "-c", script, *words]
    environment = os.environ | {"QT_QPA_PLATFORM": "offscreen"}
    return subprocess.run(command, capture_output=True, text=True, env=environment, timeout=120)


@pytest.mark.parametrize(
    "command",
    [
        "train absent.csv -o locked/model",
        "convert absent.csv locked/bags.npz",
        "evaluate absent.csv --save-scores locked/s.csv",
        "evaluate absent.csv --save-geojson locked",
        "classify absent.csv new.csv --save-geojson locked/tiles",
        "study absent.csv --methods stk --save-table locked/t.md",
        "study absent.csv --methods stk --folder locked",
        "self-test --screenshot locked/window.png",
    ],
)
def test_an_output_is_checked_before_anything_is_read(command, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    unwritable(tmp_path / "locked", monkeypatch)
    assert main(command.split()) == 2
    assert "cannot be written: Permission denied" in capsys.readouterr().err


@pytest.mark.parametrize(
    "command",
    [
        "evaluate bags.npz --save-scores 1.csv --save-folds 2.csv --save-predictions 3.csv",
        "study bags.npz --methods stk --save-table 1.md --save-table 2.md --save-table 3.csv",
    ],
)
def test_failed_exports_are_all_named_and_skip_no_other(command, tmp_path, monkeypatch, capsys):
    def replace(path, target):
        if target.stem in ("1", "2"):
            raise OSError(errno.ENOSPC, "No space left on device")
        return real(path, target)

    real = Path.replace
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Path, "replace", replace)
    milgui.save(made_up(12), "bags.npz")
    assert main([*command.split(), "--cv", "2"]) == 2
    printed = capsys.readouterr()
    assert printed.err.count("cannot be written: No space left") == 2
    assert "accuracy" in printed.out.lower()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["3.csv", "bags.npz"]


def test_an_unexpected_failure_skips_no_export_either():
    written = []
    exports = [lambda *_, **__: 1 / 0, lambda path, monitor: written.append(path)]
    with pytest.raises(ZeroDivisionError):
        outputs.write_each(zip("ab", exports, strict=True))
    assert written == ["b"]


def test_a_failed_workbook_is_one_message(tmp_path):
    pytest.importorskip("resource")
    done = python(SMALL_DISK, tmp_path / "table.xlsx")
    assert "table.xlsx cannot be written" in done.stdout
    assert (done.stderr, list(tmp_path.iterdir())) == ("", [])


@pytest.mark.slow
@pytest.mark.parametrize("words", [["info", "x", "numpy"], ["PySide6"]])
def test_ctrl_c_during_the_start_prints_no_traceback(words):
    done = python(CTRL_C_AT_IMPORT, *words)
    assert (done.returncode, done.stderr.strip()) == (130, "milgui: Stopped.")
