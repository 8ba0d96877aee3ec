import csv
import json
from dataclasses import replace

import numpy as np
import pytest

import milgui
from engine.evaluation.fold_models import FoldModels
from engine.exports import tables
from engine.inspection.inspector import Inspector
from engine.runtime.errors import Cancelled
from engine.storage.project import Project, SavedRun, save_project
from milgui import BagSet, DataError, Job, KFold, Monitor, NewBags, SettingsError, run


def slides(n=12, seed=0, classes=2, **details):
    random = np.random.default_rng(seed)
    bags = [random.normal(bag % classes * 0.7, 1, (4, 3)) for bag in range(n)]
    corners = np.tile([[1024, 512], [1280, 512], [1024, 768], [1280, 768]], (n, 1))
    details = {"ids": [f"s{bag}" for bag in range(n)], "coordinates": corners, **details}
    return BagSet.from_bags(bags, np.arange(n) % classes, **details)


def read(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def by_own_fold(result, repeat=0):
    """The slow twin: a fit for every bag."""
    data, folds = result.queried[result.bags], result.folds[repeat]
    estimator = result.job.estimator().set_params(random_state=result.job.seed + repeat)
    for bag, fold in enumerate(folds):
        yield estimator.fit(data[folds != fold]).instance_scores(data[[bag]])[0]


@pytest.mark.slow_after_first
@pytest.mark.parametrize(("method", "classes"), [("falcon+", 2), ("famer", 2), ("mind", 3)])
def test_each_instance_is_scored_and_ranked_by_the_fold_that_held_it_out(method, classes, tmp_path):
    data = slides(13, classes=classes)
    data = replace(data, labels=np.array([None, *data.labels[1:].tolist()]))
    result = run(Job(data, method, protocol=KFold(3)))
    milgui.export_instances(result, tmp_path / "i.csv")
    rows = read(tmp_path / "i.csv")
    assert len(rows) == 48
    for bag, scores in enumerate(by_own_fold(result)):
        own = rows[4 * bag : 4 * bag + 4]
        wanted = 1 if classes == 2 else result.answers.predictions[bag]
        assert {(row["bag"], int(row["fold"]), int(row["score_for"])) for row in own} == {
            (f"s{bag + 1}", result.folds[0, bag], wanted)
        }
        assert [float(row["score"]) for row in own] == pytest.approx(scores)
        assert [int(row["rank"]) for row in own] == [(scores >= each).sum() for each in scores]
        assert [(row["instance"], float(row["x"])) for row in own[:2]] == [("1", 1024), ("2", 1280)]


def test_predictions_name_the_top_instance_of_each_repeat_after_the_old_columns(tmp_path):
    result = run(Job(slides(instance_ids=list("abcd") * 12), "famer", protocol=KFold(3, 2)))
    milgui.export_predictions(result, tmp_path / "plain.csv", top_instances=False)
    milgui.export_predictions(result, tmp_path / "top.csv")
    plain, rows = read(tmp_path / "plain.csv"), read(tmp_path / "top.csv")
    assert list(rows[0]) == [*plain[0], "top_instance", "top_position", "top_score", "x", "y"]
    scored = [*by_own_fold(result), *by_own_fold(result, 1)]
    for before, row, scores in zip(plain, rows, scored, strict=True):
        assert before.items() <= row.items()
        assert row["top_instance"] == "abcd"[scores.argmax()]
        assert float(row["top_score"]) == pytest.approx(scores.max())


def test_carried_columns_go_with_their_instances_and_displace_none_of_ours(tmp_path):
    smiles = np.array([f"C{row}" for row in range(12)])
    new = slides(
        3,
        seed=1,
        carried={
            "SMILES": smiles,
            "rank": smiles,
            "label": smiles,
            "fold": np.repeat(list("abc"), 4),
        },
    )
    result = run(Job(slides(), protocol=NewBags(new)))
    milgui.export_instances(result, tmp_path / "i.csv")
    milgui.export_predictions(result, tmp_path / "p.csv")
    instances, predictions = read(tmp_path / "i.csv"), read(tmp_path / "p.csv")
    assert [row["SMILES"] for row in instances] == smiles.tolist()
    best = [row["carried_rank"] for row in instances if row["rank"] == "1"]
    assert [row["SMILES"] for row in predictions] == best
    assert [row["carried_label"] for row in predictions] == best
    assert [row["label"] for row in predictions] == ["0", "1", "0"]
    assert [name for name in predictions[0] if "fold" in name] == ["fold", "carried_fold"]
    assert [(row["fold"], row["carried_fold"]) for row in predictions] == [("0", c) for c in "abc"]


def test_predictions_of_very_many_folds_have_top_instances_only_on_request(tmp_path):
    result = run(Job(slides(202), protocol=milgui.LeaveOneOut()))
    for asked in (None, True):
        milgui.export_predictions(result, tmp_path / "p.csv", top_instances=asked)
        assert ("top_instance" in read(tmp_path / "p.csv")[0]) == bool(asked)


def test_the_folds_are_fitted_once_for_all_exports(tmp_path, monkeypatch):
    result, fits, learn = run(Job(slides(), "stk", protocol=KFold(3))), [], milgui.STK._learn
    result = replace(result, fold_models=FoldModels())  # as when it comes from a project
    monkeypatch.setattr(milgui.STK, "_learn", lambda *given: fits.append(1) or learn(*given))
    milgui.export_predictions(result, tmp_path / "plain.csv", top_instances=False)
    assert fits == []
    milgui.export_predictions(result, tmp_path / "p.csv")
    milgui.export_instances(result, tmp_path / "i.xlsx")
    milgui.export_geojson(result, tmp_path)
    assert len(fits) == 3


@pytest.mark.slow
@pytest.mark.parametrize("method", ["famer", "auto"])
def test_a_model_scores_the_instances_itself_also_in_a_project(method, tmp_path, monkeypatch):
    milgui.save_model(milgui.train(Job(slides(), method, protocol=KFold(2))), tmp_path / "m")
    model, new = milgui.load_model(tmp_path / "m"), slides(3, seed=1)
    learner = next(kind for kind in type(model.estimator).__mro__ if "_learn" in vars(kind))
    monkeypatch.setattr(learner, "_learn", lambda *_: pytest.fail("It was trained."))
    result, expected = model.classify(new), model.estimator.instance_scores(new)
    save_project(Project((), (SavedRun(1, result),)), tmp_path / "p")
    for each in (result, milgui.load_project(tmp_path / "p").runs[0].result):
        assert np.allclose(milgui.instance_scores(each), expected)
        decision = Inspector(each).decision(2, Monitor())
        assert decision.value == pytest.approx(result.answers.scores[2, 1])


@pytest.mark.parametrize(("given", "size"), [(None, 256), (100, 100)])
def test_tiles_are_written_as_qupath_reads_them(given, size, tmp_path):
    new = slides(2, seed=1)
    new = replace(new, coordinates=np.r_[new.coordinates[:-1], [[np.nan, 0]]])
    result = run(Job(slides(), protocol=NewBags(new)))
    paths = milgui.export_geojson(result, tmp_path / "tiles", tile_size=given)
    assert paths == [tmp_path / "tiles" / f"s{bag}.geojson" for bag in (0, 1)]
    first, second = (json.loads(path.read_text()) for path in paths)
    assert first["type"] == "FeatureCollection"
    assert (len(first["features"]), len(second["features"])) == (4, 3)
    scores, right, bottom = milgui.instance_scores(result)[0], 1024 + size, 512 + size
    assert first["features"][0] == {
        "type": "Feature",
        "geometry": {
            "type": "Polygon",
            "coordinates": [
                [[1024, 512], [right, 512], [right, bottom], [1024, bottom], [1024, 512]]
            ],
        },
        "properties": {
            "objectType": "tile",
            "measurements": {"score": scores[0], "rank": (scores >= scores[0]).sum()},
        },
    }


def test_any_bag_gets_a_safe_file_of_its_own(tmp_path):
    names = {
        "a/b": "a_b (4)",
        "a_b": "a_b",
        "a_b (2)": "a_b (2)",
        "A_B": "A_B (3)",
        "../up": "_._up",
        "NUL.svs": "_NUL.svs",
        "": "_",
        "é": "é",
        "e\u0301": "e\u0301 (2)",
        "β" * 300: "β" * 100,
        "β" * 301: "β" * 100 + " (2)",
        "TCGA-01.A 1": "TCGA-01.A 1",
    }
    result = run(Job(slides(ids=list(names)), protocol=KFold(2)))
    paths = milgui.export_geojson(result, tmp_path)
    assert [path.stem for path in paths] == list(names.values())
    assert sorted(tmp_path.iterdir()) == sorted(paths)


def test_what_cannot_be_written_is_refused_and_leaves_no_file(tmp_path, monkeypatch):
    result = run(Job(slides(), protocol=KFold(2)))
    with pytest.raises(DataError, match="no coordinates"):
        milgui.export_geojson(run(Job(slides(coordinates=None), protocol=KFold(2))), tmp_path / "a")
    with pytest.raises(SettingsError, match="tile size"):
        milgui.export_geojson(result, tmp_path / "a", tile_size=0)
    with pytest.raises(DataError, match="cannot be made"):
        milgui.export_geojson(result, tmp_path / "a" / "b")
    stopped = Monitor()
    stopped.cancel()
    with pytest.raises(Cancelled):
        milgui.export_instances(result, tmp_path / "i.csv", monitor=stopped)
    monkeypatch.setattr(tables, "_MOST_ROWS", 48)
    with pytest.raises(DataError, match="too large for a worksheet"):
        milgui.export_instances(result, tmp_path / "i.xlsx", monitor=stopped)
    assert list(tmp_path.iterdir()) == []
