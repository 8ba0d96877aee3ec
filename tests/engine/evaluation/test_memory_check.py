"""How close the forecast of memory is, and how its refusal is overruled."""

import zipfile
from dataclasses import replace

import numpy as np
import pytest

import milgui
from benchmarks import memory
from benchmarks.generated import Recipe
from engine.exports.matrix import bag_matrix
from engine.methods.famer import settings
from engine.methods.stk import STK
from engine.runtime import limits
from engine.runtime.limits import MayNotFit
from milgui import BagSet, Job, KFold, forecast, run, search
from milgui.cli import main
from milgui.log_file import OUT_OF_MEMORY
from tests.engine.made_up import made_up


@pytest.fixture
def no_memory(monkeypatch):
    """Less is free than any forecast, but enough to read a small file."""
    monkeypatch.setattr(limits, "_UNCHECKED_BYTES", 0)
    monkeypatch.setattr(limits, "available_memory", lambda: 10**6)


def use_of(data, method):
    run(memory.one_split(data[:15], method))  # loads the code
    return memory.use_of(memory.one_split(data, method))


def test_the_forecast_is_one_to_two_times_the_peak():
    assert 1 <= use_of(Recipe(1500, 2, 16).in_memory(), "pooled").ratio <= 2


@pytest.mark.slow
@pytest.mark.parametrize("shape", memory.SHAPES)
def test_so_it_is_for_auto_on_every_shape(shape, tmp_path):
    use = use_of(memory.SHAPES[shape](tmp_path), "auto")
    assert use.is_well_forecast, use


def test_auto_on_many_small_bags_is_forecast_under_a_gigabyte():
    data = BagSet.from_arrays(
        np.ones((200_000, 32), np.float32), np.arange(0, 200_001, 10), np.arange(20_000) % 2
    )
    assert Job(data, "auto", n_jobs=2).estimator().memory_needed(data, 18_000) < 10**9


def test_a_job_overrules_every_forecast_in_and_after_its_run(no_memory, monkeypatch):
    monkeypatch.setattr(settings, "MOST_KERNEL_BAGS", 4)
    job = Job(made_up(), "famer", {"solver": "kernel"}, KFold(2))
    for attempt in (
        forecast,
        run,
        bag_matrix,
        lambda job: search(job, {"cost": [1, 2]}),
        lambda job: job.estimator().fit(job.data),
    ):
        with pytest.raises(MayNotFit, match="memory_check=False"):
            attempt(job)
        attempt(replace(job, memory_check=False))
    result = run(replace(job, memory_check=False))
    result.fold_models._models.clear()  # so that the folds are fitted again
    assert len(milgui.instance_scores(result)) == len(job.data)


def test_overruling_keeps_the_notices_and_is_in_no_file(tmp_path):
    data = made_up()
    job = Job(replace(data, groups=np.arange(len(data)) % 3), "stk")
    overruled = job._without_memory_check()
    assert overruled.notices == job.notices != ()
    milgui.save_model(milgui.train(overruled), path := tmp_path / "a.milmodel")
    assert milgui.load_model(path).job.memory_check
    with zipfile.ZipFile(path) as archive:
        assert not any(b"memory_check" in archive.read(name) for name in archive.namelist())


@pytest.mark.parametrize(
    "words",
    [
        "evaluate a.npz --method stk",
        "classify a.npz a.npz --method stk",
        "train a.npz --method stk --output a.milmodel",
        "study a.npz --methods stk --folder cells",
    ],
)
def test_each_command_names_the_flag_and_takes_it(words, no_memory, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    milgui.save(made_up(), "a.npz")
    assert main(words.split()) == 2
    assert "--no-memory-check" in capsys.readouterr().err
    assert main([*words.split(), "--no-memory-check"]) == 0


def test_running_out_after_all_is_said_plainly(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(STK, "_learn", lambda *_: np.empty(2**62, np.uint8))
    milgui.save(made_up(), path := tmp_path / "a.npz")
    assert main(["evaluate", str(path), "--method", "stk", "--no-memory-check"]) == 1
    assert OUT_OF_MEMORY in capsys.readouterr().err
