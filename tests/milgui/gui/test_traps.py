"""Each trap gives the same honest answer in the window as in Python, and shows its doubts."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from PySide6.QtWidgets import QPushButton

import milgui
from engine.storage.project import save_project
from milgui import GivenSplits, Job, KFold, LeaveOneOut, NewBags, load, run
from milgui.cli import main
from milgui.gui.controllers.projects.snapshots import snapshot
from milgui.gui.forms.importing.dialog import ImportDialog
from milgui.gui.tabs.study.view import StudyView
from tests import traps
from tests.milgui.gui.user import row_texts


@pytest.fixture
def open_table(user, tmp_path):
    def opened(table, name="bags.csv", by=user):
        table.to_csv(path := tmp_path / name, index=False)
        by.drop(path)
        return path

    return opened


def column(table, title):
    model = table.model()
    titles = [each.title for each in table.rows.columns]
    return [model.index(row, titles.index(title)).data() for row in range(model.rowCount())]


def keep_together(window):
    return window.form.protocol.groups.controls["grouped"]


def reopened(user, another_user, tmp_path):
    save_project(snapshot(user.window.session, user.window.form), path := tmp_path / "work.milgui")
    other = another_user()
    other.drop(path)
    return other


TRAPS = {
    "patients": (traps.look_alike_patients(), KFold),
    "scaffolds": (traps.look_alike_patients("scaffold"), LeaveOneOut),
    "copies": (traps.scanned_twice(), KFold),
    "near copies": (traps.scanned_twice(noise=0.02), LeaveOneOut),
    "weak and wide": (traps.weak_and_wide(), LeaveOneOut),
    "identical": (traps.all_the_same(), KFold),
    "hospitals": (traps.two_hospitals(), KFold),
    "folds and test": (traps.folds_beside_a_test_set(), GivenSplits),
}


@pytest.mark.slow_after_first
@pytest.mark.parametrize("name", TRAPS)
def test_the_defaults_give_the_scores_and_warnings_of_python(name, user, window, open_table):
    table, kind = TRAPS[name]
    path = open_table(table)
    user.configure("falcon+", kind)
    shown = user.run()
    protocol = GivenSplits("fold") if kind is GivenSplits else kind()
    expected = run(Job(load(path), protocol=protocol))
    assert (shown.scores.accuracy, shown.scores.auc) == (
        expected.scores.accuracy,
        expected.scores.auc,
    )
    assert (shown.warnings, shown.intervals) == (expected.warnings, expected.intervals)
    view = window.results_view
    assert view.panel.auc.figure.text() == f"{expected.scores.auc:.3f}"
    said = f"{view.doubts.text}\n{view.warnings.text}"
    assert all(getattr(each, "fact", each) in said for each in expected.warnings)


@pytest.mark.slow
def test_the_label_in_another_unit_is_a_question(user, window, tmp_path):
    traps.potency_in_two_units().to_csv(path := tmp_path / "bags.csv", index=False)
    window.opening.open_path(path, label="pIC50")
    user.wait()
    assert window.session.source is None
    (dialog,) = window.findChildren(ImportDialog)
    user.qtbot.waitUntil(lambda: "IC50_nM" in dialog.message.text)
    dialog.reject()


def test_a_site_that_predicts_the_label_is_shown_wherever_the_score_is(user, window, open_table):
    open_table(traps.two_hospitals())
    user.configure("falcon+", KFold)
    result, view = user.run(), window.results_view
    (doubt,) = result.doubts
    assert doubt in window.live_view.answer.text
    assert "in doubt" in window.history.list.item(0).text()
    user.show_page(view.breakdown)
    assert view.within.isVisible()
    assert view.within.title.text() == "AUC within site"
    assert view.within.figure.text() == f"{result.by['site'].within['auc']:.3f}"
    assert view.doubts.shown_text == doubt
    assert row_texts(view.breakdown.tables["By site"], 0)[:2] == ["east", "100"]
    user.show_tab(page := window.compare_view.runs)
    assert row_texts(page.table, 0)[4].startswith("†")
    assert doubt in page.doubts.text

    user.show_page(view.panel.curves)
    roc = view.panel.curves.roc
    (x,), (y,) = roc.dot.getData()
    assert np.hypot(*(np.array(roc.pooled.getData()) - [[x], [y]])).min() < 1e-3

    user.show_tab(window.inspect_view)
    user.choose((page := window.inspect_view.map).colour, "site")
    assert page.canvas.colouring.codes.tolist() == [0] * 100 + [1] * 100
    assert "west" in page.legend.text()


@pytest.mark.slow
def test_a_doubt_is_shown_in_the_race_the_search_and_the_study(user, window, open_table):
    open_table(traps.look_alike_patients(patients=8))
    user.configure("falcon+", KFold, folds=3)
    user.click(keep_together(window))
    (doubt,) = user.race().results[0].doubts
    assert window.compare_view.race.doubts.text == f"† {doubt}"
    assert row_texts(window.compare_view.race.table, 0)[-1].startswith("†")
    window.commands.search.trigger()
    user.wait()
    assert doubt in window.tune_view.doubts.text
    (view,) = window.findChildren(StudyView)
    user.show_tab(view)
    user.click(view.currentWidget().findChild(QPushButton))
    user.click(view.run_button)
    user.wait()
    user.qtbot.waitUntil(lambda: doubt in view.doubts.text)
    assert row_texts(view.table, 0)[1].startswith("†")


@pytest.mark.slow
def test_many_warnings_leave_room_for_the_table(user, window, open_table):
    open_table(traps.two_hospitals())
    user.configure("falcon+", KFold)
    result = user.run()
    notes = tuple(f"{letter * 5} is worth a long remark. " * 9 for letter in "abcdefgh")
    window.session.record(window.session.source, replace(result, warnings=result.warnings + notes))
    user.show_tab(view := window.results_view)
    user.qtbot.wait(50)
    assert view.table.visibleRegion().boundingRect().height() > 120
    assert view.warnings.all_button.isVisible()


@pytest.mark.slow
def test_scores_by_a_column_and_a_test_site_are_restored(user, open_table, another_user, tmp_path):
    table, form = traps.look_alike_patients(patients=12), user.window.form
    table.insert(0, "site", np.where(np.arange(len(table)) < 56, "east", "west"))
    path = open_table(table)
    user.configure("falcon+", GivenSplits)
    user.choose(form.protocol.splits.source, "site")
    user.choose(form.protocol.splits.test_on, "east")
    user.pick(form.by.menu, form.by.columns["site"])
    whole = user.run()
    expected = run(Job(load(path), protocol=GivenSplits.test_on("site", "east"), by="site"))
    assert (whole.job.by, whole.warnings) == (("site",), expected.warnings)
    assert np.array_equal(whole.answers.scores, expected.answers.scores)
    user.click(keep_together(user.window))
    assert user.run().doubts[0].code == "split_groups"

    job = reopened(user, another_user, tmp_path).window.form.job()
    assert job.by == ("site",)
    assert list(job.protocol.sources) == GivenSplits.test_on("site", "east", grouped=False).sources
    form.by.set_names(())
    form.set_job(whole.job)
    assert (form.job().by, form.job().protocol.sources) == (("site",), whole.job.protocol.sources)


@pytest.mark.slow
def test_copies_are_split_only_on_request(user, window, open_table, another_user, tmp_path):
    open_table(traps.scanned_twice())
    window.form.set_job(Job(window.session.source.bags, protocol=KFold(grouped=False)))
    choices = window.form.choices()  # as an older project has them for data without groups
    del choices["splits_copies"]
    assert keep_together(window).isChecked()
    window.form.set_choices(choices | {"values": choices["values"] | {"grouped": False}})
    assert keep_together(window).isChecked()
    user.click(keep_together(window))
    assert user.run().doubts[0].code == "split_copies"
    assert reopened(user, another_user, tmp_path).window.form.job().protocol.grouped is False


def test_new_bags_are_flagged_and_get_an_interval(user, window, open_table):
    table = traps.potency_in_two_units().drop(columns="IC50_nM").rename(columns={"pIC50": "label"})
    open_table(table)
    new = table.iloc[:6].drop(columns="label")
    new.iloc[3:, 1:] += 50
    window.session.set_new_bags(load(new))
    user.configure("pooled", NewBags)
    result, view = user.run(), window.results_view
    assert column(view.table, "Unfamiliar") == ["no", "yes"]
    ends = column(view.table, "90% interval")[0].split(" to ")
    assert list(map(float, ends)) == pytest.approx(result.prediction_intervals[0], rel=1e-3)
    window.session.set_new_bags(load(new.iloc[3:]))
    user.run()
    assert "90% interval" in view.summary.text
    assert "unlike the training bags" in view.summary.text


def slides_of_two_kinds():
    labels = np.arange(30) % 2
    bags = np.random.default_rng(0).normal(size=(30, 4, 5))
    bags[:, 0] += 6 * labels[:, None]
    return traps.as_table(bags, label=np.array(["MSS", "MSI"])[labels])


@pytest.mark.slow
def test_a_positive_class_is_asked_for_and_remembered(user, window, open_table, another_user):
    open_table(slides_of_two_kinds())
    user.configure("falcon+", KFold, folds=3)
    assert user.run().job.positive_label is None
    user.show_tab(view := window.inspect_view)
    user.click(view.buttons["Key instances"])
    for bag in (0, 1):
        window.session.select([bag])
        wanted = f"for {window.session.run.result.answers.predictions[bag]}, the predicted class."
        user.qtbot.waitUntil(lambda wanted=wanted: view.keys.meaning.text().endswith(wanted))
    positive = window.form.positive
    user.choose(window.form.decisions.kind.controls["threshold"], "sensitivity")
    assert positive.problem.text.endswith("Is that 'MSI' or 'MSS'?")
    assert user.run() is None
    user.configure(positive="MSI")
    assert positive.problem.isHidden()
    assert user.run().job.positive_label == "MSI"
    other = another_user()
    open_table(slides_of_two_kinds(), "other.csv", other)
    assert other.window.form.job().positive_label == "MSI"


def test_without_a_positive_class_the_exports_name_the_predicted_one(tmp_path):
    data = load(slides_of_two_kinds())
    data = replace(data, coordinates=np.tile([[0, 0], [0, 1], [1, 0], [1, 1]], (30, 1)))
    result = run(Job(data, protocol=KFold(3)))
    predicted = result.answers.predictions.tolist()
    assert set(predicted) == {"MSI", "MSS"}
    milgui.export_predictions(result, tmp_path / "bags.csv")
    assert pd.read_csv(tmp_path / "bags.csv")["top_score_for"].tolist() == predicted
    tiles = [json.loads(each.read_text()) for each in milgui.export_geojson(result, tmp_path / "q")]
    names = [each["features"][0]["properties"]["name"] for each in tiles]
    assert names == [f"Score for {each}" for each in predicted]


@pytest.mark.slow
@pytest.mark.parametrize("flags", [[], ["--no-grouped"]])
def test_a_commands_project_opens_with_its_grouping(flags, user, window, tmp_path):
    traps.look_alike_patients().to_csv(path := tmp_path / "bags.csv", index=False)
    project = tmp_path / "p.milgui"
    assert main(["evaluate", str(path), "--cv", "2", *flags, "--save-project", str(project)]) == 0
    user.drop(project)
    assert keep_together(window).isChecked() == (not flags)
