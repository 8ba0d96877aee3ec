"""A pathologist's and a chemist's work, from their own files to what is published."""

import json

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QPointF

from engine.formats.options import Role
from milgui import GivenSplits, KFold, NewBags
from milgui.gui.tabs.inspect.view import KEYS, MAP, SUSPECTS, WHY
from tests.milgui.gui.forms.importing.test_importing import Importer, checked
from tests.milgui.gui.own_files import BEST, TILE, write_conformers, write_slides
from tests.milgui.gui.tabs.inspect.viewer import Viewer


@pytest.mark.slow
def test_the_pathologist(user, window, tmp_path):
    cohort = write_slides(tmp_path / "cohort", 12, seed=1)
    user.drop(write_slides(tmp_path / "study", 48))
    form = window.form
    user.click(form.protocol.split_offer.offer_button)
    user.select(form.method, "auto")
    user.click(form.decisions.calibration.controls["calibrate"])
    user.select(form.decisions.kind.controls["threshold"], "sensitivity")
    result = user.run()
    assert isinstance(result.job.protocol, GivenSplits)
    assert (len(result.bags), result.scores.auc) == (12, 1)
    codes = [each.code for each in result.warnings]
    assert codes == ["too_few_for_threshold", "feature_gives_label_away"]
    assert "--ignore" not in window.results_view.doubts.text
    assert "6 tested groups" in window.results_view.more_scores.text()

    viewer, tumour = Viewer(user), int(result.bags[result.labels.index("tumour")])
    viewer.click_in_list(tumour)
    viewer.turn_to(KEYS)
    assert viewer.view.keys.heat_map.isVisible()
    (tiles := tmp_path / "qupath").mkdir()
    user.export(window.exporting.geojson, tiles)
    assert len(json.loads(next(tiles.glob("*.geojson")).read_text())["features"]) == 36
    instances = pd.read_csv(user.export(window.exporting.instances, tmp_path / "tiles.csv"))
    top = instances[(instances["bag"] == result.queried.ids[tumour]) & (instances["rank"] <= 4)]
    assert (top[["x", "y"]] < 2 * TILE).all(axis=None)
    report = user.export(window.exporting.report, tmp_path / "report.html").read_text("utf-8")
    assert "the validation bags, which were too few to promise a sensitivity of 90%" in report

    user.click(form.protocol.buttons[NewBags])
    user.click(form.protocol.folder_button)
    user.answer_file_dialog(cohort)
    assert user.run().scores.auc == 1


@pytest.mark.slow
def test_the_chemist(user, window, tmp_path):
    user.drop(write_conformers(tmp_path / "mol.csv", 45))
    importer = Importer(user)
    importer.set_role(7, Role.LABEL)
    user.select(importer.dialog.form.boxes["missing"], "fill")
    importer.wait()
    importer.set_role(1, Role.GROUP)
    importer.open()
    assert "predicted as numbers" in checked(user).warnings.text
    form, results = window.form, window.results_view
    user.select(form.method, "auto")
    user.click(form.protocol.buttons[KFold])
    assert form.decisions.isHidden()
    result = user.run()
    assert result.job.protocol.grouped
    assert result.scores.r2 > 0.8

    user.show_tab(results)
    assert results.panel.tiles["r2"].figure.text() == f"{result.scores.r2:.3f}"
    plot, worst = (
        results.panel.predicted,
        int(np.abs(result.answers.predictions - result.numbers).argmax()),
    )
    at = plot.item.getViewBox().mapViewToScene(QPointF(*plot.points[worst]))
    user.click(plot.canvas.viewport(), plot.canvas.mapFromScene(at))
    assert window.session.selection.tolist() == [worst]
    viewer = Viewer(user)
    for page in (MAP, KEYS, WHY):
        viewer.turn_to(page)
        assert f"Its label is {result.labels[worst]:g}. " in viewer.view.sentence.text
    assert not viewer.view.buttons[SUSPECTS].isEnabled()

    user.pick(window.file_menu, window.models.save_action, model := tmp_path / "mol.milmodel")
    user.pick(window.file_menu, window.models.classify_action, model)
    user.click(window.notice.offer_button)
    user.answer_file_dialog(write_conformers(tmp_path / "new.csv", 9, seed=1, measured=False))
    best = pd.read_csv(user.export(window.exporting.predictions, tmp_path / "best.csv"))
    assert best.nlargest(3, "predicted")["top_instance"].tolist() == [BEST] * 3
    assert best["smiles"][2] == "CCCO"
    assert best["predicted"].between(4, 10).all()


def test_every_view_takes_a_regression_and_a_project_keeps_it(user, window, tmp_path):
    window.opening.open_path(
        write_conformers(tmp_path / "mol.csv", 30), label="pIC50", missing="fill"
    )
    user.wait()
    user.configure("falcon+", KFold, folds=3)
    race = user.race()
    assert race.identical
    viewer = Viewer(user)
    viewer.click_in_list(4)
    viewer.turn_to(WHY)
    assert " voters. Its label is" in viewer.view.sentence.text
    user.configure("famer")
    result = user.run()
    user.show_tab(window.compare_view.runs)
    assert "R²" in window.compare_view.runs.verdict.text()
    user.show_tab(window.tune_view)
    user.click(window.tune_view.first_search_button)
    user.wait()
    assert window.tune_view.best.figure.text().startswith("R² ")
    user.select(window.form.task.controls["task"], "classification")
    assert window.form.job(NewBags(result.job.data)).prediction_task.name == "classification"
    window.project_files.save_to(tmp_path / "p.milgui")
    user.wait()
    user.drop(tmp_path / "p.milgui")
    assert window.session.run.result is not result
    assert window.session.run.result.scores == result.scores
    assert window.form.task.task == "classification"
