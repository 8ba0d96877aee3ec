import os
import subprocess
import sys

PROGRAM = """
from engine.compiled.metering import settle_from_python
from engine.monitor import Monitor
monitor = Monitor()
settle_from_python(monitor.meter(), 7)
print(monitor.snapshot().trace[-1, 0], len(settle_from_python.stats.cache_hits))
"""


def answer_and_cache_hits(folder):
    environment = {**os.environ, "MILGUI_CACHE_DIR": str(folder)}
    return subprocess.check_output(
        [sys.executable, "-c", PROGRAM], env=environment, text=True
    ).split()


def test_the_cache_is_used_and_heals_when_damaged(tmp_path):
    assert answer_and_cache_hits(tmp_path) == ["7", "0"]
    assert answer_and_cache_hits(tmp_path) == ["7", "1"]
    for file in tmp_path.rglob("*.nb[ic]"):
        file.write_bytes(b"damaged")
    assert answer_and_cache_hits(tmp_path) == ["7", "0"]
    assert answer_and_cache_hits(tmp_path) == ["7", "1"]


def test_a_cache_that_cannot_be_written_is_done_without(tmp_path):
    (tmp_path / "file").touch()
    assert answer_and_cache_hits(tmp_path / "file") == ["7", "0"]
