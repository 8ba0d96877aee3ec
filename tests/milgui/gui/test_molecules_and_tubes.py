"""From dropping SMILES or FCS files to a report and a saved model, with no typing but names."""

import pandas as pd
import pytest

from engine.formats.options import Role
from milgui import KFold
from milgui.gui.tabs.inspect.view import CELLS, FRAGMENTS, KEYS
from tests.engine.sources.material import (
    cells,
    molecules,
    write_molecules,
    write_tube,
    write_tubes,
)
from tests.milgui.gui.forms.importing.test_importing import Importer
from tests.milgui.gui.tabs.inspect.viewer import Viewer, toy
from tests.milgui.gui.tabs.inspect.viewer import cells as column
from tests.milgui.gui.user import PATIENCE_MS

NITRO = "*[N+](=O)[O-]"


def run_auto(user):
    result = user.run()
    assert (result.job.method, type(result.job.protocol)) == ("auto", KFold)
    return result


def classify_with_a_saved_model(user, new, tmp_path):
    window, model = user.window, tmp_path / "saved.milmodel"
    user.pick(window.file_menu, window.models.save_action, model)
    user.pick(window.file_menu, window.models.classify_action, model)
    user.click(window.form.protocol.folder_button if new.is_dir() else window.notice.offer_button)
    user.answer_file_dialog(new)
    return pd.read_csv(user.export(window.exporting.predictions, tmp_path / "answers.csv"))


def drawn(user, drawing):
    user.qtbot.waitUntil(lambda: not drawing.runner.busy, timeout=PATIENCE_MS)
    assert drawing.isVisible()
    assert "<ellipse" in drawing.svg  # a coloured atom
    return drawing.caption.partition(":")[0]


@pytest.mark.slow
def test_from_smiles_to_a_model(user, window, tmp_path):
    rows = [(*row, 100.5 + number % 7) for number, row in enumerate(molecules())]
    user.drop(write_molecules(tmp_path / "assay.csv", rows, "name,smiles,result,weight"))
    importer = Importer(user)
    user.select(importer.dialog.form.column_boxes["label"], "result")
    importer.wait()
    assert importer.counts() == ["32", "64", "24", "2"]
    importer.open()
    result = run_auto(user)
    assert (result.job.protocol.grouped, result.scores.auc) == (True, 1)

    viewer = Viewer(user)
    viewer.turn_to(FRAGMENTS)
    page = viewer.view.fragments
    user.select(page.scored_for, 1)  # nothing says which of safe and toxic is the positive one
    viewer.wait()
    assert viewer.view.buttons[CELLS].isHidden()
    assert set(column(page.table, "Fragment")[:2]) == {NITRO, "*C[N+](=O)[O-]"}
    assert column(page.table, "Share\ntoxic")[:2] == ["100%", "100%"]
    user.click_cell(page.table, column(page.table, "Fragment").index(NITRO))
    viewer.wait()
    assert window.session.selection.tolist() == list(range(0, 32, 4))
    assert drawn(user, page.drawing) == "m1"
    ranking = tmp_path / "fragments.csv"
    user.click(page.export_button)
    user.answer_file_dialog(ranking)
    assert pd.read_csv(ranking)["molecules"][:2].tolist() == [8, 8]
    viewer.click_in_list(4)
    viewer.turn_to(KEYS)
    assert drawn(user, viewer.view.keys.molecule) == "m5"
    report = user.export(window.exporting.report, tmp_path / "report.html").read_text("utf-8")
    assert f"<td>{NITRO}</td><td>8</td>" in report
    assert report.count("data:image/svg+xml") == 2 * 12

    (new := tmp_path / "new.smi").write_text("O=[N+]([O-])c1ccccn1 first\nCCOc1cccs1 second\n")
    answers = classify_with_a_saved_model(user, new, tmp_path)
    assert answers["predicted"].tolist() == ["toxic", "safe"]
    assert answers["top_instance"][0] == NITRO


def test_the_dialog_asks_which_column_holds_the_molecules(user, tmp_path):
    rows = [(smiles, "CCCCCO", label) for _, smiles, label in molecules()]
    user.drop(write_molecules(tmp_path / "assay.csv", rows, "product,solvent,label"))
    importer = Importer(user)
    user.select(importer.dialog.form.setting_boxes["smiles"], "product")
    importer.wait()
    assert importer.counts() == ["32", "64", "24", "2"]
    importer.set_role(1, Role.CARRY)
    user.select(importer.dialog.form.source_settings.controls["parts"], "conformers")
    importer.wait()
    assert importer.open().instance_ids[0] == "conformer 1"


def test_dropping_all_the_tubes_of_a_folder_opens_it(user, tmp_path):
    user.drop(*(write_tubes(tmp_path, 6) / "ill").iterdir())
    assert Importer(user).counts()[0] == "3"


@pytest.mark.slow
def test_from_tubes_to_a_model(user, window, tmp_path):
    user.drop(write_tubes(tmp_path / "tubes", 20, op="Ada Operator"))
    importer = Importer(user)
    assert "arcsinh(x / 150)" in importer.dialog.message.text
    importer.open()
    assert run_auto(user).scores.auc == 1

    viewer = Viewer(user)
    viewer.turn_to(CELLS)
    page = viewer.view.cells
    assert page.profile.bars[0].name == page.across.currentText() == "CD56"
    shares = zip(column(page.shares, "Label"), column(page.shares, "Top cells"), strict=True)
    assert {label for label, n_top in shares if n_top != "0"} == {"ill"}
    user.select(page.upwards, 3)
    user.click_cell(page.shares, 0)
    user.click(page.only_selected)
    (tube,) = window.session.selection
    dots = [y for layer in page.plot.layers.values() for y in layer.getData()[1]]
    assert sorted(dots) == sorted(window.session.listed[tube][:, 3])
    report = user.export(window.exporting.report, tmp_path / "report.html").read_text("utf-8")
    for words in ("<td>CD56</td>", "0% in healthy", "arcsinh(x / 150)", "<td>donor01</td>"):
        assert words in report
    assert "Operator" not in report

    write_tube(tmp_path / "new/first.fcs", cells(50, n_rare=4))
    write_tube(tmp_path / "new/second.fcs", cells(51))
    answers = classify_with_a_saved_model(user, tmp_path / "new", tmp_path)
    assert answers["predicted"].tolist() == ["ill", "healthy"]
    viewer.turn_to(CELLS)
    assert column(page.shares, "Donor") == ["first", "second"]


def test_other_data_shows_its_text_and_unusual_features(user):
    data = toy(carried={"note": [f"<b>{row}</b>" for row in range(72)]})
    viewer = Viewer(user)
    viewer.show(data, "stk", page=KEYS)
    viewer.click_in_list(0)
    facts, keys = viewer.view.keys.facts, viewer.view.keys.canvas.keys
    user.qtbot.waitUntil(facts.isVisible, timeout=PATIENCE_MS)
    top = int(keys.rows[0])
    deviations = (data.matrix[top] - data.matrix.mean(axis=0)) / data.matrix.std(axis=0)
    assert facts.text.toPlainText() == f"note: <b>{top}</b>"
    assert (
        column(facts.features, "Unusual\nfeature")[0] == f"feature {abs(deviations).argmax() + 1}"
    )
    assert viewer.view.buttons[FRAGMENTS].isHidden()
