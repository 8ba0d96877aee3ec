"""Projects whose data files have moved, grown or changed, or are gone."""

import json
import random
import shutil
import zipfile
from dataclasses import replace

import numpy as np
import pytest

import milgui
from engine.data.fingerprint import fingerprint
from engine.evaluation.result import Race
from engine.runtime.errors import DataError
from engine.storage.migrations.without_outline import NAMES_UNKNOWN
from engine.storage.origin import Origin
from engine.storage.project import (
    Dataset,
    Project,
    SavedRun,
    load_and_search,
    save_project,
)
from milgui import (
    HoldOut,
    Job,
    KFold,
    LeaveOneOut,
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


def open_without_data(path, match):
    with pytest.warns(UserWarning) as said:  # noqa: PT030  # there may be several
        project = load_project(path)
    assert match in str(said[0].message)
    return project


def assert_same_results(opened, project):
    ours, theirs = ([e.result for e in p.runs] + p.study.results for p in (opened, project))
    for one, other in zip(ours, theirs, strict=True):
        assert_same_answers(one, other)
        assert one.scores.accuracy == other.scores.accuracy
        assert one.intervals == other.intervals
        assert one.ids.tolist() == other.ids.tolist()
    assert [e.accuracy.tolist() for e in opened.grids] == [
        e.accuracy.tolist() for e in project.grids
    ]


def test_one_move_finds_the_other_files_even_if_they_share_a_name(project, tmp_path):
    old, new = tmp_path / "old", (tmp_path / "old").rename(tmp_path / "new")
    assert len(load_and_search(tmp_path / "p", {}, Monitor())[0].missing) == 3
    opened, moves = load_and_search(tmp_path / "p", {old / FILES[0]: new / FILES[0]}, Monitor())
    assert moves == {old / name: new / name for name in FILES}
    assert opened.missing == []


@pytest.mark.parametrize("lost", range(3))
def test_results_outlive_a_file_and_saving_again_loses_nothing(project, tmp_path, lost):
    path, copy = tmp_path / "old" / FILES[lost], tmp_path / "old" / "copy"
    hidden = path.rename(tmp_path / "hidden")
    opened = open_without_data(tmp_path / "p", "no longer there")
    assert [each.path for each in opened.missing] == [path]
    assert_same_results(opened, project)
    # The data sets get other numbers, and those that are not listed are found through the runs.
    save_project(replace(opened, datasets=(Dataset(made_up(4)),)), copy, embed=lost == 1)
    assert_same_results(open_without_data(copy, "no longer there"), project)
    hidden.rename(path)
    whole = load_project(copy)
    assert_same_results(whole, project)
    for ours, theirs in zip(whole.runs, project.runs, strict=True):
        assert (ours.result.queried.matrix == theirs.result.queried.matrix).all()
    assert whole.runs[0].race.results[1] is whole.runs[0].result


def test_exports_need_no_values_and_a_new_run_says_what_it_lacks(project, tmp_path):
    shutil.rmtree(tmp_path / "old")
    opened = open_without_data(tmp_path / "p", "no longer there")
    for name, each in (("before", project), ("after", opened)):
        top = False if each is project else None
        milgui.export_predictions(
            each.study.results[0], tmp_path / f"{name}.csv", top_instances=top
        )
        milgui.export_study(each.study, tmp_path / f"{name}.md")
    for suffix in ("csv", "md"):
        before, after = (
            (tmp_path / f"{name}.{suffix}").read_bytes() for name in ("before", "after")
        )
        assert before == after
    milgui.write_report(opened.runs[0].result, tmp_path / "report.html")
    saved = fingerprint(project.datasets[0].bags, Monitor())
    assert saved in (tmp_path / "report.html").read_text("utf-8")
    result = opened.runs[0].result
    with pytest.raises(DataError, match=r"needs the feature values.*no longer there"):
        run(result.job)
    with pytest.raises(DataError, match=r"needs the feature values.*no longer there"):
        milgui.export_instances(result, tmp_path / "instances.csv")


def table_rows(bags=range(12)):
    """Three instances for each bag, with two bags for each patient."""
    rows = []
    for bag in bags:
        for values in np.random.default_rng(bag).normal(bag % 2, size=(3, 2)).round(3):
            site = "north" if bag % 3 else "south"
            rows.append([f"s{bag}", ("no", "yes")[bag % 2], f"p{bag // 2}", site, *values])
    return rows


def write_table(path, rows):
    lines = ["bag,label,patient,site,f1,f2", *(",".join(map(str, row)) for row in rows)]
    path.write_text("\n".join(lines))


def forget_outline(path):
    """Leaves the reference as formats 1 and 2 had it."""
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    document = json.loads(members["milgui-project.json"])
    for entry in document["datasets"]:
        del entry["outline"]
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in (members | {"milgui-project.json": json.dumps(document)}).items():
            archive.writestr(name, content)


@pytest.fixture
def saved(tmp_path):
    """A run on `t.csv`, saved as `p`."""
    write_table(tmp_path / "t.csv", table_rows())
    origin = Origin(tmp_path / "t.csv", options={"group": "patient"})
    data = load(origin.path, **origin.options)
    result = run(Job(data, "stk", protocol=LeaveOneOut(grouped=True)))
    project = Project((Dataset(data, origin),), (SavedRun(1, result),))
    save_project(project, tmp_path / "p", embed=False)
    return result


def test_a_table_may_gain_bags_and_be_shuffled(saved, tmp_path):
    rows = table_rows(range(15))
    random.Random(0).shuffle(rows)
    write_table(tmp_path / "t.csv", rows)
    for _ in range(2):
        with pytest.warns(UserWarning, match="now has 15 bags.*the 12") as said:
            opened = load_project(tmp_path / "p")
        assert len(said) == 1
        save_project(opened, tmp_path / "p", embed=False)
    job = opened.runs[0].result.job
    assert np.array_equal(job.data.matrix, saved.job.data.matrix)
    assert_same_answers(run(job), saved)


@pytest.mark.parametrize(
    ("column", "value", "cause"),
    [
        (0, "renamed", "lacks the bag 's0'"),
        (1, "yes", "label has changed for the bag 's0'"),
        (2, "p5", "group has changed for the bag 's0'"),
        (4, 0.5, "feature values have changed"),
        (4, "", "cannot be read"),
    ],
)
def test_changed_data_is_never_used(saved, tmp_path, column, value, cause):
    rows = table_rows(range(13))
    for row in rows[:3]:
        row[column] = value
    write_table(tmp_path / "t.csv", rows)
    data = open_without_data(tmp_path / "p", cause).runs[0].result.job.data
    assert data.groups.tolist() == saved.job.data.groups.tolist()
    assert data.bag_columns["site"].tolist() == saved.job.data.bag_columns["site"].tolist()
    with pytest.raises(DataError, match=cause):
        data[1]


def test_a_changed_bag_column_keeps_its_saved_values(saved, tmp_path):
    rows = table_rows()
    for row in rows[:3]:
        row[3] = "north"
    write_table(tmp_path / "t.csv", rows)
    with pytest.warns(UserWarning, match="'site' has changed"):
        data = load_project(tmp_path / "p").datasets[0].bags
    assert data.bag_columns["site"][0] == "south"


def test_without_an_outline_the_results_tell_what_they_can(saved, tmp_path):
    forget_outline(tmp_path / "p")
    hidden = (tmp_path / "t.csv").rename(tmp_path / "hidden")
    opened = open_without_data(tmp_path / "p", "no longer there")
    result = opened.runs[0].result
    assert NAMES_UNKNOWN.is_among(result.queried.warnings)
    assert (result.labels, result.scores.auc) == (saved.labels, saved.scores.auc)
    assert result.intervals == saved.intervals
    save_project(opened, tmp_path / "p")
    hidden.rename(tmp_path / "t.csv")
    result = load_project(tmp_path / "p").runs[0].result
    assert (result.ids.tolist(), result.intervals) == (saved.ids.tolist(), saved.intervals)


@pytest.mark.parametrize("bags", [[*range(14)], [0, 1, 2, 20, *range(3, 12)]])
def test_without_an_outline_added_bags_are_guessed(saved, tmp_path, bags):
    forget_outline(tmp_path / "p")
    write_table(tmp_path / "t.csv", table_rows(bags))
    with pytest.warns(UserWarning, match=f"now has {len(bags)} bags"):
        data = load_project(tmp_path / "p").datasets[0].bags
    assert np.array_equal(data.matrix, saved.job.data.matrix)
