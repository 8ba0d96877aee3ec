"""Projects whose data files have moved, or are gone."""

from dataclasses import replace

import pytest

from engine.evaluation.result import Race
from engine.storage.origin import Origin
from engine.storage.project import (
    Dataset,
    MissingData,
    Project,
    SavedRun,
    load_available,
    save_project,
)
from milgui import (
    HoldOut,
    Job,
    KFold,
    Monitor,
    NewBags,
    load,
    load_project,
    run,
    save,
    search,
    study,
)
from tests.engine.made_up import assert_same_answers, made_up

FILES = ("one/bags.npz", "two/bags.npz", "two/new.npz")


@pytest.fixture
def project(tmp_path):
    """Saved as `p`. The third file holds new bags for the first."""
    datasets = []
    for seed, path in enumerate(tmp_path / "old" / name for name in FILES):
        path.parent.mkdir(parents=True, exist_ok=True)
        save(made_up(12, seed=seed), path)
        options = {"like": datasets[0].bags} if seed == 2 else {}
        datasets.append(Dataset(load(path, **options), Origin(path, options=options)))
    first, second, new = (each.bags for each in datasets)
    raced = Race(tuple(run(Job(first, name, protocol=HoldOut())) for name in ("heap", "falcon+")))
    runs = [
        SavedRun(1, raced.results[1], raced),
        SavedRun(2, run(Job(second, "stk", protocol=HoldOut()))),
    ]
    runs.append(SavedRun(3, run(Job(first, "stk", protocol=NewBags(new)))))
    grids = tuple(search(Job(e, "stk", protocol=KFold(2)), {"cost": [1]}) for e in (first, second))
    studied = study({"first": first, "second": second}, "stk", KFold(2))
    project = Project(tuple(datasets), tuple(runs), grids=grids, study=studied)
    save_project(project, tmp_path / "p", embed=False)
    return project


def test_one_move_finds_the_other_files_even_if_they_share_a_name(project, tmp_path):
    old, new = tmp_path / "old", (tmp_path / "old").rename(tmp_path / "new")
    with pytest.raises(MissingData, match="no longer there"):
        load_available(tmp_path / "p", {}, Monitor())
    opened, moves = load_available(tmp_path / "p", {old / FILES[0]: new / FILES[0]}, Monitor())
    assert moves == {old / name: new / name for name in FILES}
    assert (len(opened.runs), opened.blocked) == (3, None)
    with pytest.raises(MissingData, match="no longer there"):
        load_project(tmp_path / "p", moved={old / FILES[0]: new / FILES[0]})


@pytest.mark.parametrize(("lost", "left"), [(0, [2]), (1, [1, 3]), (2, [1, 2])])
def test_a_missing_file_blocks_its_own_work_and_saving_keeps_that(project, tmp_path, lost, left):
    path, copy = tmp_path / "old" / FILES[lost], tmp_path / "old" / "copy"
    hidden = path.rename(tmp_path / "hidden")
    opened, _ = load_available(tmp_path / "p", {}, Monitor())
    assert [each.number for each in opened.runs] == left
    assert [each.path for each in opened.blocked.missing] == [path]
    assert len(opened.grids) == len(opened.study.cells) == (2 if lost == 2 else 1)
    # Other numbers for the data sets, and only those that the runs on show need.
    used = {each.result.queried for each in opened.runs} | {e.job.data for e in opened.grids}
    listed = (Dataset(made_up(4)), *(each for each in opened.datasets if each.bags in used))
    save_project(replace(opened, datasets=listed), copy, embed=lost == 1)
    hidden.rename(path)
    whole = load_project(copy)
    runs = sorted(whole.runs, key=lambda each: each.number)
    for ours, theirs in zip(runs, project.runs, strict=True):
        assert_same_answers(ours.result, theirs.result)
        assert (ours.result.queried.matrix == theirs.result.queried.matrix).all()
    assert runs[0].race.results[1] is runs[0].result
    assert len({grid.job.data for grid in whole.grids}) == 2
    for place, cell in project.study.cells.items():
        assert_same_answers(whole.study.cells[place].result, cell.result)
