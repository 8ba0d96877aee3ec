import os
import time
from dataclasses import replace

import numpy as np
import pytest

from engine.evaluation import running
from engine.evaluation.forecast.estimate import Forecast
from engine.evaluation.study import filling
from engine.evaluation.study.design import PROGRESS
from engine.methods.registry import METHODS
from engine.runtime.cluster.address import ClusterError, JobFailed
from engine.storage import cell_folder
from engine.storage.project import Project, save_project
from milgui import (
    BagSet,
    Cancelled,
    Entry,
    GivenSplits,
    HoldOut,
    Job,
    KFold,
    LeaveOneOut,
    Monitor,
    SettingsError,
    StudyData,
    load_project,
    run,
    study,
)
from tests.engine.made_up import assert_same_answers, made_up

SETS = {"one": made_up(), "two": made_up(seed=1, groups=np.arange(36) // 3)}
METHODS_TRIED = ["falcon+", "stk:degree=3:threshold=balanced", "falcon+:tune"]


@pytest.fixture
def ran(monkeypatch):
    """The method of each job that is really run, once."""
    jobs = {}

    def noting(job, monitor):
        jobs[job] = job.method
        return run(job, monitor)

    monkeypatch.setattr(filling, "run", noting)
    return lambda: list(jobs.values())


def assert_same_cells(ours, theirs):
    assert list(ours.cells) == list(theirs.cells)
    for first, second in zip(ours.results, theirs.results, strict=True):
        assert_same_answers(first, second)
        for name in ("chosen", "thresholds", "warnings", "intervals"):
            assert getattr(first, name) == getattr(second, name)


def test_a_cell_equals_the_same_run_made_alone_and_a_column_shares_its_folds():
    found = study(SETS, METHODS_TRIED, KFold(3, 2), seed=4)
    for name, data in SETS.items():
        common = {"protocol": KFold(3, 2), "seed": 4}
        alone = [
            run(Job(data, **common)),
            run(Job(data, "stk", {"degree": 3}, threshold="balanced", **common)),
            run(Job(data, tune=True, **common)),
        ]
        for method, expected in zip(METHODS_TRIED, alone, strict=True):
            result = found.cells[name, method].result
            assert_same_answers(result, expected)
            assert result.intervals == expected.intervals
            assert np.array_equal(result.folds, alone[0].folds)


@pytest.mark.slow
def test_a_stopped_study_resumes_and_a_new_method_runs_only_its_cells(ran, tmp_path):
    class StopsAfterTwo(Monitor):
        def post(self, name, value):
            if name == PROGRESS and len(value.study.cells) == 2:
                self.cancel()

    with pytest.raises(Cancelled):
        study(SETS, METHODS_TRIED, KFold(3), monitor=StopsAfterTwo())
    resumed = study(SETS, METHODS_TRIED, KFold(3))
    assert len(ran()) == 6
    study(SETS, ["nsk", *METHODS_TRIED], KFold(3))
    assert ran()[6:] == ["nsk", "nsk"]
    assert_same_cells(resumed, study(SETS, METHODS_TRIED, KFold(3), folder=tmp_path))
    assert len(ran()) == 14


@pytest.mark.slow
def test_a_saved_cell_serves_only_its_own_job_data_and_code(ran, monkeypatch, scratch_cells):
    data = SETS["two"]
    usual = {"data": [data], "methods": ["stk"], "protocol": KFold(3)}
    study(**usual)
    study(**usual | {"data": {"renamed": replace(data, name="other")}})
    assert len(ran()) == 1
    nudged = BagSet.from_arrays(data.matrix + 1e-9, data.offsets, data.labels, ids=data.ids)
    changes = [
        {"seed": 1},
        {"protocol": KFold(3, 2)},
        {"protocol": LeaveOneOut()},
        {"methods": ["stk:cost=2"]},
        {"methods": ["stk:calibrate"]},
        {"data": [replace(nudged, groups=data.groups)]},
        {"data": [replace(data, labels=data.labels[::-1])]},
        {"data": [StudyData("two", data, grouped=False)]},
        {"data": [StudyData("two", data, positive_label="no")]},
        {"resume": False},
    ]
    for count, change in enumerate(changes, 2):
        study(**usual | change)
        assert len(ran()) == count, change
    for file in scratch_cells.iterdir():
        file.write_bytes(file.read_bytes()[:-40])
    assert study(**usual).results
    monkeypatch.setattr(cell_folder, "source_digest", lambda: "another release")
    study(**usual)
    assert len(ran()) == len(changes) + 3


def test_only_long_unused_cells_are_removed(scratch_cells):
    study(SETS, ["stk"], KFold(3))
    old, recent = scratch_cells.iterdir()
    (foreign := scratch_cells / "notes.txt").touch()
    for file in (old, foreign):
        os.utime(file, (0, time.time() - 61 * 86_400))
    cell_folder.CellFolder()
    assert set(scratch_cells.iterdir()) == {recent, foreign}


def test_failed_and_late_cells_say_why_and_the_rest_go_on(monkeypatch):
    tries = []

    def troubled(job, monitor):
        tries.append(job.method)
        while job.method == "nsk":
            monitor.check()
            time.sleep(0.005)
        return 1 / 0 if job.method == "migraph" else replace(running.run(job), seconds=0.01)

    run(Job(SETS["one"], "stk"))  # so that no library loads within the limit
    monkeypatch.setattr(filling, "run", troubled)
    sets = {"one": SETS["one"], "few": made_up(4)}
    found = study(sets, ["nsk", "migraph", "stk"], KFold(3), time_limit=0.1)
    assert found.cells["one", "nsk"].error == "It ran out of time, at the limit of 0.1 s."
    assert found.cells["one", "migraph"].error.startswith("ZeroDivisionError")
    assert "Use fewer folds" in found.cells["few", "stk"].error
    assert found.results == [found.cells["one", "stk"].result]
    for limit, again in ((0.1, ["migraph"]), (0.15, ["nsk", "migraph"])):
        tries.clear()
        study(sets, ["nsk", "migraph", "stk"], KFold(3), time_limit=limit)
        assert tries == again


def test_a_study_whose_cells_cannot_be_saved_goes_on_and_says_so(monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    monitor = Monitor()
    assert len(study(SETS, ["stk"], KFold(3), monitor=monitor).results) == 2
    (note,) = monitor.notes
    assert "cannot resume" in note
    assert "No space left" in note


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"methods": ["falcon", "falcon:R=2"]}, "twice"),
        ({"methods": ["stk:colour=2"]}, "no setting 'colour'"),
        ({"methods": ["stk:degree=two"]}, "whole number"),
        ({"methods": ["svm"]}, "must be one of"),
        ({"methods": []}, "at least one"),
        ({"protocol": HoldOut()}, "KFold"),
        ({"protocol": KFold(1)}, "Folds"),
        ({"time_limit": -1}, "Seconds per cell"),
        ({"data": ["bags.csv"]}, "BagSets"),
    ],
)
def test_a_bad_design_is_refused_before_any_work(ran, arguments, words):
    arguments = {"data": SETS, "methods": ["stk"]} | arguments
    with pytest.raises(SettingsError, match=words):
        study(**arguments)
    assert ran() == []


@pytest.mark.parametrize("method", METHODS)
def test_every_setting_survives_being_named_and_changes_the_title(method):
    entries = [Entry(method), Entry(method, calibrate=True, threshold="sensitivity=0.9")]
    for each in METHODS[method].parameters:
        values = {bool: [True, False], str: list(dict(each.choices))}.get(each.kind)
        for value in values or [each.kind(min(max(3.25, each.minimum), each.maximum))]:
            entries.append(Entry(method, {each.name: value}, tune=True))
    for entry in entries:
        assert Entry.parse(entry.name) == Entry.parse(entry.spelled(entry.settings)) == entry
    assert len({entry.title for entry in entries}) == len(set(entries))


@pytest.mark.slow
@pytest.mark.parametrize("protocol", [KFold(3, 2), GivenSplits(np.arange(36) // 12)])
def test_a_project_keeps_a_study(protocol, tmp_path):
    numbers = StudyData("numbers", made_up(labels=np.arange(36) / 7), task="regression")
    found = study([SETS["one"], SETS["two"], numbers], ["stk:cost=2", "apr:starts=1"], protocol)
    assert [each.name for each in found.data] == ["data", "data (2)", "numbers"]
    save_project(Project((), study=found), tmp_path / "p.milgui")
    loaded = load_project(tmp_path / "p.milgui").study
    assert_same_cells(loaded, found)
    assert loaded.entries == found.entries
    assert "predicts classes" in loaded.cells["numbers", "apr:n_starts=1"].error
    assert_same_answers(run(loaded.job(loaded.data[2], loaded.entries[0])), found.results[-1])


def test_a_cluster_that_is_lost_ends_the_study_but_a_cell_that_kills_workers_does_not(monkeypatch):
    def on_cluster(job, monitor):
        raise JobFailed("They died.") if job.method == "stk" else ClusterError("It is gone.")

    monkeypatch.setattr(filling, "run", on_cluster)
    assert study(SETS, ["stk"], KFold(3)).cells["two", "stk"].error == "They died."
    with pytest.raises(ClusterError, match="gone"):
        study(SETS, ["stk", "nsk"], KFold(3))


def test_a_long_cell_gets_a_warning_unless_there_is_a_limit(monkeypatch):
    monkeypatch.setattr(filling, "forecast", lambda *_: Forecast(0, 7200))
    for limit, count in ((None, 2), (600, 0)):
        study(SETS, ["stk"], KFold(3), time_limit=limit, resume=False, monitor=(seen := Monitor()))
        assert sum("roughly 2 hours" in note for note in seen.notes) == count
