"""A survival analysis in the window, with the mouse alone."""

import numpy as np
import pandas as pd
import pytest

from engine.data.outcomes import times_and_events
from engine.storage.project import load_project
from milgui import KFold, LeaveOneOut, NewBags, load_model
from milgui.gui.tabs.inspect.view import KEYS, MAP, WHY
from tests.engine.followed import followed
from tests.milgui.gui.tabs.inspect.viewer import Viewer
from tests.milgui.gui.user import row_texts


def write_cohort(path, n_bags=90, seed=0):
    data = followed(n_bags, seed, slides=2)
    owners = np.repeat(np.arange(len(data)), data.sizes)
    times, events = times_and_events(data.labels)
    table = pd.DataFrame(
        {
            "slide": [f"slide {seed}-{each}" for each in owners],
            "patient": [f"patient {seed}-{each}" for each in data.groups[owners]],
            "OS_MONTHS": times[owners],
            "OS_STATUS": np.where(events[owners], "1:DECEASED", "0:LIVING"),
        }
    )
    table[["f1", "f2", "f3", "f4"]] = data.matrix
    table.to_csv(path, index=False)
    return path


@pytest.mark.slow_after_first
@pytest.mark.parametrize("method", ["falcon+", "auto", "famer"])
def test_from_a_clinical_table_to_curves_a_report_and_a_model(user, window, tmp_path, method):
    user.drop(write_cohort(tmp_path / "cohort.csv"))
    form, results = window.form, window.results_view
    assert window.data_view.labels.title.text() == "Survival"
    assert form.decisions.isHidden()
    user.click(form.method)
    assert form.method.popup.list.isRowHidden(form.method.findData("emdd"))
    form.method.hidePopup()
    user.select(form.method, method)
    user.click(form.protocol.buttons[KFold])
    result = user.run()
    assert (result.task.name, result.job.protocol.grouped) == ("survival", True)

    user.show_tab(results)
    assert results.panel.tiles["c_index"].figure.text() == f"{result.scores.c_index:.3f}"
    assert results.panel.curves.isVisible()
    curves = results.panel.curves.figure.curves
    assert [each.label for each in curves] == ["Low risk", "High risk"]
    assert sum(each.at_risk[0] for each in curves) == 45
    risk = result.answers.predictions[0]
    assert row_texts(results.table, 0)[1:4] == [
        str(result.labels[0]),
        f"{risk:+.3f}",
        "high" if risk > 0 else "low",
    ]
    user.show_page(page := results.panel.pages["Risk groups"])
    assert f"χ² = {result.scores.log_rank.statistic:.2f}" in page.summary.text()

    viewer = Viewer(user)
    viewer.click_in_list(0)
    for page in (WHY, KEYS, MAP):
        viewer.turn_to(page)
    report = user.export(window.exporting.report, tmp_path / "report.html").read_text("utf-8")
    assert "Number at risk" in report
    assert "Higher speaks for a higher risk" in report
    model = user.pick(window.file_menu, window.models.save_action, tmp_path / "m.milmodel")

    user.click(form.protocol.buttons[NewBags])
    user.click(form.protocol.choose_button)
    user.answer_file_dialog(write_cohort(tmp_path / "new.csv", 40, seed=1))
    on_new = user.run()
    saved = load_model(model).classify(on_new.queried)
    assert saved.answers.predictions == pytest.approx(on_new.answers.predictions)

    user.click_tool(window.project_files.save_action)
    user.answer_file_dialog(tmp_path / "work.milgui")
    first = load_project(tmp_path / "work.milgui").runs[-1].result
    assert (first.scores.c_index, first.scores.log_rank) == (
        result.scores.c_index,
        result.scores.log_rank,
    )


@pytest.mark.slow
def test_folds_of_one_patient_have_no_score_of_their_own(user, window, tmp_path):
    user.drop(write_cohort(tmp_path / "cohort.csv", 20))
    user.select(window.form.method, "pooled")
    user.click(window.form.protocol.buttons[LeaveOneOut])
    assert user.run().scores.c_index is not None
    user.show_tab(window.live_view)
    assert "too small" in window.live_view.panel.accuracy.note.text()
