import json
import os
import runpy
import subprocess
import sys
from pathlib import Path
from pkgutil import resolve_name

import pytest

from engine.runtime.compiled import ahead, helper
from milgui.locations import resource

pytestmark = pytest.mark.slow
SCRIPT = Path(__file__).parents[4] / "packaging" / "list_first_runs.py"
PROGRAM = """
import sys, time
from pathlib import Path
from engine.runtime.compiled import ahead
ahead.start_helper(Path(sys.argv[1]), ["settling"])
from engine.runtime.compiled.metering import settle_from_python
from engine.runtime.monitor import Monitor
while ahead._helpers and not any(Path(sys.argv[1]).parent.glob("kernels/*/*")):
    time.sleep(0.005)
settle_from_python(Monitor().meter(), 7)
print(len(ahead._helpers), len(settle_from_python.stats.cache_hits))
"""


@pytest.mark.parametrize("run", json.loads(resource("first_runs.json").read_text()))
def test_the_listing_names_what_the_runs_call(run):
    runpy.run_path(str(SCRIPT))["RUNS"][run]()
    calls = ahead.listed(resource("first_runs.json"), [run])
    assert calls
    for call in calls:
        signature = tuple(map(helper.type_from_json, call["arguments"]))
        assert signature in resolve_name(call["function"]).signatures, f"Run {SCRIPT.name}."
        assert list(map(helper.type_as_json, signature)) == call["arguments"]


def test_the_bootstrap_script_compiles_runs_that_are_listed():
    usual = runpy.run_path(str(SCRIPT.with_name("compile_first_runs.py")))["USUAL_RUNS"]
    assert all(ahead.listed(resource("first_runs.json"), [run]) for run in usual)


@pytest.mark.skipif(os.cpu_count() == 1, reason="needs a second core")
def test_the_program_waits_for_its_helper_and_starts_none_later(tmp_path):
    calls = ahead.listed(resource("first_runs.json"), ["auto"])
    settling = [call for call in calls if call["function"].endswith("settle_from_python")]
    (listing := tmp_path / "listing.json").write_text(json.dumps({"settling": settling}))
    environment = {**os.environ, "MILGUI_CACHE_DIR": str(tmp_path)}
    for expected in (["1", "1"], ["0", "1"]):
        command = [sys.executable, "-c", PROGRAM, listing]
        assert subprocess.check_output(command, env=environment, text=True).split() == expected
