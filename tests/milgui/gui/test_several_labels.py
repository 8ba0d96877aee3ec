"""Several labels in the window, with the mouse alone."""

import numpy as np
import pandas as pd
import pytest

from milgui import HoldOut, KFold, NewBags, instance_scores
from milgui.gui.tabs.inspect.view import KEYS, MAP, STEPS, WHY
from tests.engine.targets.label_sets.made_up import bags_of, table
from tests.milgui.gui.forms.importing.test_importing import Importer
from tests.milgui.gui.tabs.inspect.viewer import Viewer
from tests.milgui.gui.user import row_texts

GENES = ["BRAF", "KRAS", "EGFR"]


def write_slides(path, n_labels, n_bags=48, seed=0):
    values = table(n_bags, unknown=0, seed=seed)[:, :n_labels]
    data = bags_of(values, seed=seed)
    owners = np.repeat(np.arange(n_bags), data.sizes)
    frame = pd.DataFrame({"slide": [f"slide {seed}-{each}" for each in owners]})
    frame[[f"f{number}" for number in range(data.n_features)]] = data.matrix
    frame[GENES[:n_labels]] = pd.DataFrame(values[owners]).astype("Int64")
    frame.to_csv(path, index=False)
    return path


def open_all_labels(user, path):
    user.drop(path)
    importer = Importer(user)
    user.click(importer.dialog.message.offer_button)
    importer.wait()
    return importer.open()


@pytest.mark.slow_after_first
@pytest.mark.parametrize(("method", "n_labels"), [("falcon+", 2), ("auto", 3), ("famer", 2)])
def test_from_a_table_of_mutations_to_a_report(user, window, tmp_path, method, n_labels):
    open_all_labels(user, write_slides(tmp_path / "slides.csv", n_labels))
    form, results = window.form, window.results_view
    assert form.positive.isHidden()
    assert not form.decisions.kind.isHidden()
    user.select(form.method, method)
    user.click(form.protocol.buttons[KFold])
    result = user.run()
    assert list(result.scores.labels) == GENES[:n_labels]

    panel = results.panel
    user.show_page(panel.labels)
    assert panel.tiles["auc"].figure.text() == f"{result.scores.auc:.3f}"
    kras = result.scores.labels["KRAS"].auc
    assert row_texts(panel.labels.table, 1)[2].startswith(f"{kras:.3f} (")
    user.click_cell(panel.labels.table, 1)
    user.show_page(panel.curves)
    [curve] = panel.curves.plots[0].curves
    assert (curve.label, curve.area) == ("KRAS", pytest.approx(kras))

    viewer, inspect = Viewer(user), window.inspect_view
    viewer.turn_to(MAP)
    viewer.click_in_list(0)
    for label, gene in enumerate(GENES[:2]):
        user.select(inspect.label, gene)
        for page in (MAP, WHY, KEYS):
            viewer.turn_to(page)
        assert f"have {gene}, with a score" in inspect.sentence.text
        assert inspect.map.canvas.bag_index.classes == (gene, f"not {gene}")
        assert inspect.state.decision.value == pytest.approx(result.answers.scores[0, label])
        wanted = np.sort(instance_scores(result, label=gene)[0])[::-1]
        assert inspect.keys.canvas.keys.scores == pytest.approx(wanted)
        assert inspect.keys.meaning.text().endswith(f"Higher speaks for {gene}.")
    assert inspect.buttons[STEPS].isEnabled() == (method == "famer")
    assert not inspect.notice.text

    report = user.export(window.exporting.report, tmp_path / "report.html").read_text("utf-8")
    assert f"Label KRAS: AUC {kras:.3f}" in report


@pytest.mark.slow
def test_one_bag_and_new_bags(user, window, tmp_path):
    open_all_labels(user, write_slides(tmp_path / "slides.csv", 3))
    form = window.form
    user.select(form.method, "falcon")
    user.click(form.protocol.buttons[HoldOut])
    assert len(user.run().bags) == 1
    assert "is predicted to have" in window.live_view.answer.text
    user.click(form.protocol.buttons[NewBags])
    user.click(form.protocol.choose_button)
    user.answer_file_dialog(write_slides(tmp_path / "new.csv", 3, 20, seed=1))
    assert list(user.run().scores.labels) == GENES
    viewer = Viewer(user)
    viewer.click_in_list(3)
    viewer.turn_to(WHY)
    assert "have BRAF" in window.inspect_view.sentence.text
