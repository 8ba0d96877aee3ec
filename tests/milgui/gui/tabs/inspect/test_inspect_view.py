import csv
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QApplication, QToolTip

from engine.evaluation.job import Job
from engine.evaluation.protocols import HoldOut, KFold, LeaveOneOut, NewBags
from engine.evaluation.running import run
from milgui.gui.state.scheduler import SCHEDULER
from milgui.gui.state.session import Source
from milgui.gui.tabs.inspect.state import InspectTask
from milgui.gui.tabs.inspect.view import KEYS, MAP, STEPS, SUSPECTS, WHY
from milgui.gui.targets.classes.confusion_view import ConfusionView
from milgui.samples import load_sample
from tests.milgui.gui.tabs.inspect.viewer import cells, line, place_of, toy
from tests.milgui.gui.user import LEFT, PLAIN


def test_a_click_in_the_list_selects_everywhere_and_shows_the_votes_of_the_run(viewer):
    result = viewer.show(toy(), "falcon", {"scaling": "zscore"}, KFold(3))
    viewer.click_in_list(5)
    viewer.assert_selected_everywhere([5])
    assert len(viewer.map.arrows) == result.answers.votes[5].sum()
    viewer.turn_to(WHY)
    table, shown = viewer.view.votes.table, [0, 0]
    for label, votes in zip(cells(table, "Label"), cells(table, "Votes"), strict=True):
        shown[int(label)] += int(votes or 0)
    assert shown == result.answers.votes[5].tolist()


@pytest.mark.slow
def test_the_map_selects_by_click_and_by_band(viewer):
    viewer.show(toy(), protocol=LeaveOneOut())
    viewer.user.click(viewer.map, viewer.on_map(7))
    viewer.assert_selected_everywhere([7])
    viewer.qtbot.mouseClick(viewer.map, LEFT, Qt.KeyboardModifier.ControlModifier, viewer.on_map(9))
    viewer.assert_selected_everywhere([7, 9])
    viewer.user.click(viewer.view.next_button)
    viewer.wait()
    assert viewer.view.sentence.text.startswith("b9 is predicted to be class ")
    viewer.session.select([])
    viewer.wait()
    corner = QPoint(viewer.map.width() // 2, viewer.map.height() - 1)
    inside = np.flatnonzero(viewer.map.pixels(viewer.map.projection.bags)[:, 0] <= corner.x())
    viewer.drag(QPoint(1, 1), corner, Qt.KeyboardModifier.ShiftModifier)
    assert 1 < len(inside) < 24
    viewer.assert_selected_everywhere(inside)


@pytest.mark.slow
def test_the_map_pans_zooms_names_bags_and_shows_instances(viewer):
    viewer.show(toy(ids=[f"<b>{bag}" for bag in range(24)]), protocol=LeaveOneOut())
    before, other = viewer.on_map(3), viewer.on_map(4)
    viewer.drag(QPoint(100, 100), QPoint(110, 95))
    at = viewer.on_map(3)
    assert at == before + QPoint(10, -5)
    assert len(viewer.session.selection) == 0
    wheel = QPoint(), QPoint(0, 240), Qt.MouseButton.NoButton, PLAIN, Qt.ScrollPhase.NoScrollPhase
    QApplication.sendEvent(viewer.map, QWheelEvent(QPointF(at), QPointF(at), *wheel, False))
    assert (viewer.on_map(3) - at).manhattanLength() <= 2
    assert (viewer.on_map(4) - at).manhattanLength() > 1.4 * (other - before).manhattanLength()
    viewer.user.click(viewer.view.map.fit_button)
    assert viewer.on_map(3) == before
    viewer.qtbot.mouseMove(viewer.map, before)
    viewer.qtbot.waitUntil(lambda: "Bag &lt;b&gt;3" in QToolTip.text())
    viewer.user.click(viewer.view.map.instances)
    viewer.wait()
    row = int(viewer.map.projection.instances[:, 0].argmax())
    place = viewer.map.pixels(viewer.map.projection.instances)[row]
    viewer.user.click(viewer.map, QPointF(*place).toPoint())
    viewer.assert_selected_everywhere([row // 3])


@pytest.mark.slow
def test_a_click_in_the_confusion_matrix_selects_everywhere(viewer, window):
    result = viewer.show(toy(), protocol=LeaveOneOut())
    viewer.user.show_tab(window.results_view)
    viewer.user.click_cell(window.findChild(ConfusionView).table, 1, 0)
    missed = np.flatnonzero((result.truth == 1) & (result.answers.codes == 0))
    viewer.assert_selected_everywhere(missed)
    assert viewer.view.sentence.text.endswith("But its label is 1.")


@pytest.mark.slow
def test_a_click_in_the_kernel_heat_map_selects_its_two_bags(viewer, window):
    viewer.show(toy(), "famer", {"n_hashes": 16}, KFold(3))
    viewer.user.show_tab(window.live_view)
    window.repaint()
    heat = window.live_view.panel.kernel
    cell = heat.canvas.mapFromScene(heat.item.getViewBox().mapViewToScene(QPointF(2.5, 11.5)))
    viewer.user.click(heat.canvas.viewport(), cell)
    assert heat.marks.getData()[0].tolist() == [2.5, 11.5]
    viewer.assert_selected_everywhere(sorted(int(heat.picture.ids[at][1:]) for at in (2, 11)))


def test_a_voter_shows_its_pair_and_another_bag_why_it_does_not_cite(viewer):
    viewer.show(toy(), protocol=LeaveOneOut(), page=WHY)
    viewer.click_in_list(5)
    page = viewer.view.votes
    viewer.user.click(page.diagram, page.diagram.places()[1].toPoint())
    viewer.wait()
    assert page.table.currentIndex().row() == 1
    assert f"distance {cells(page.table, 'Distance')[1]}:" in page.pair.title.text()
    assert sum(bar.value for bar in page.pair.features.bars) == pytest.approx(1)
    viewer.user.click_cell(page.table, 8)
    viewer.wait()
    name, rank = cells(page.table, "Bag")[8], int(cells(page.table, "Citer")[8])
    assert page.pair.citing.text().startswith(
        f"Bag {name} does not cite bag b5: {rank - 1} bags are closer to it (b"
    )


@pytest.mark.slow
def test_moving_r_and_c_needs_no_background_work(viewer):
    viewer.show(toy(), protocol=LeaveOneOut(), page=WHY)
    viewer.click_in_list(5)
    depths, before = viewer.view.votes.depths, viewer.view.sentence.text
    viewer.view.set_paused(True)
    viewer.qtbot.keyClick(depths.references, Qt.Key.Key_Up)
    viewer.user.type(depths.citers, 12)
    other = run(Job(toy(), settings={"references": 3, "citers": 12}, protocol=LeaveOneOut()))
    assert viewer.state.vote.tally.tolist() == other.answers.votes[5].tolist()
    assert viewer.view.sentence.text.startswith("With R = 3 and C = 12, bag b5 would be")
    viewer.user.click(depths.reset_button)
    assert viewer.view.sentence.text == before


@pytest.mark.slow
@pytest.mark.parametrize(
    ("references", "citers", "words"),
    [
        (1, 0, "class 0, on a tie at 1 vote each, which goes to the negative class, from 2 "
         "references (equally distant bags all count) and 0 citers"),
        (1, 1, "of which 2 are both and vote twice"),
        (0, 0, "no bag votes, so the nearest decides"),
    ],
)  # fmt: skip
def test_ties_and_double_votes_are_said(viewer, references, citers, words):
    settings = {"references": references, "citers": citers}
    viewer.show(line([0, -1, 1, 9, 10], [1, 0, 1, 0, 1]), "heap", settings, HoldOut(0), page=WHY)
    assert words in viewer.view.sentence.text
    assert [text[:2] for text in cells(viewer.view.votes.table, "Ref.")[:2]] == ["=1", "=1"]


@pytest.mark.slow
def test_with_one_bag_held_out_any_other_is_compared_with_it(viewer):
    viewer.show(toy(), protocol=HoldOut(2), page=WHY)
    viewer.click_in_list(9)
    assert viewer.view.votes.pair.title.text().endswith(": bags b2 and b9")


@pytest.mark.slow_after_first
@pytest.mark.parametrize("method", ["heap", "falcon+"])
def test_stepping_and_playing_end_in_the_verdict(viewer, method):
    viewer.show(toy(), method, protocol=HoldOut(2), page=STEPS)
    page = viewer.view.steps
    assert ("so this is FALCON’s" in page.variant.text()) == (method == "falcon+")
    marks = ["✓" in text for text in cells(page.table, "Citer")]
    for cites, verdict in ((False, "does not vote on it."), (True, "so this bag votes on it.")):
        viewer.user.click_cell(page.table, marks.index(cites))
        viewer.wait()
        viewer.user.click(page.step_button)
        assert page.progress.text().startswith("2 of ")
        assert "Closer so far" in page.story.text()
        page.slider.seconds = 600
        viewer.user.click(page.slider.play_button)
        viewer.user.click(page.slider.play_button)
        assert not page.slider.playing
        page.slider.seconds = 0.05
        viewer.user.click(page.slider.play_button)
        viewer.qtbot.waitUntil(lambda: not page.slider.playing)
        page.repaint()
        assert page.story.text().endswith(verdict)


def test_famer_shows_the_decision_value_of_the_run(viewer):
    result = viewer.show(toy(), "famer", {"n_hashes": 16}, KFold(3), page=WHY)
    viewer.click_in_list(4)
    page = viewer.view.decision
    assert viewer.view.page is page
    assert page.sum.text().endswith(
        f"{abs(result.answers.scores[4, 1]):.3f}, the decision value for class 1."
    )
    assert len(page.bars.bars) == 3 + 1
    assert "b4" not in cells(page.support, "Bag")
    assert any("feature" in text for text in cells(page.bins, "Bin"))


@pytest.mark.slow
def test_a_second_file_is_explained_by_the_training_bags(viewer):
    new = replace(toy(6, seed=1, ids=list("uvwxyz")), labels=None)
    result = viewer.show(toy(), protocol=NewBags(new))
    viewer.user.click(viewer.map, viewer.on_map(24 + 4))
    viewer.assert_selected_everywhere([4])
    assert viewer.state.vote.tally.tolist() == result.answers.votes[4].tolist()
    viewer.turn_to(KEYS)
    assert viewer.view.keys.ranking.title.text() == "Bag y"


def test_key_instances_are_drawn_at_their_coordinates_and_exported(viewer, tmp_path):
    names = [f"=cell{row}" for row in range(72)]
    data = toy(instance_ids=names, coordinates=np.arange(144).reshape(72, 2))
    viewer.show(data, protocol=KFold(3), page=KEYS)
    viewer.click_in_list(1)
    page = viewer.view.keys
    assert page.canvas.isHidden()
    viewer.user.click(page.heat_map, QPointF(*page.heat_map.middles(2)).toPoint())
    assert page.table.currentIndex().row() == 2
    (x,) = [each for each in page.table.rows.columns if each.title == "x"]
    assert [x.text(row) for row in range(3)] == [str(2 * row) for row in page.canvas.keys.rows]
    viewer.user.click(page.export_button)
    viewer.user.answer_file_dialog(tmp_path / "keys.csv")
    viewer.wait()
    with (tmp_path / "keys.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert sorted((row["instance"], float(row["x"])) for row in rows) == [
        ("'=cell3", 6),
        ("'=cell4", 8),
        ("'=cell5", 10),
    ]


@pytest.mark.slow
def test_digits_are_shown_as_pictures_with_an_auc(viewer):
    viewer.show(load_sample("digits")[:60], protocol=KFold(3), page=KEYS)
    page = viewer.view.keys
    viewer.user.click(page.all_bags)
    viewer.wait()
    assert page.canvas.mode == "pictures"
    assert page.canvas.keys.auc > 0.8
    assert page.auc.text() == f"Instance-level AUC: {page.canvas.keys.auc:.3f}, over 60 bags"
    viewer.user.click(page.canvas, place_of(page.canvas, 1))
    viewer.assert_selected_everywhere([page.canvas.keys.bags[1]])


def test_a_suspect_label_is_listed_and_selects_its_bag(viewer):
    data = line([0, 1, 2, 3, 4, 50, 51, 52, 53, 54], [0, 0, 1, 0, 0, 1, 1, 1, 1, 1])
    viewer.show(data, protocol=LeaveOneOut(), page=SUSPECTS)
    table = viewer.view.suspects.contradicted
    assert (cells(table, "Bag"), cells(table, "Voters say")) == (["2"], ["0"])
    viewer.user.click_cell(table, 0)
    viewer.assert_selected_everywhere([2])


@pytest.mark.slow
@pytest.mark.parametrize("page", [MAP, WHY, STEPS, KEYS, SUSPECTS])
def test_every_page_follows_to_other_runs_and_data(viewer, page):
    for data, method in ((toy(40), "heap"), (toy(12), "famer"), (toy(12), "falcon+")):
        viewer.show(data, method, protocol=KFold(3))
        viewer.click_in_list(len(data) - 1)
        if viewer.view.buttons[page].isEnabled():
            viewer.turn_to(page)
        viewer.assert_selected_everywhere([len(data) - 1])
        assert viewer.view.notice.text == ""
    viewer.session.open(Source(toy(5)))
    viewer.turn_to(MAP)
    assert viewer.view.sentence.text.startswith("Press Run")
    assert len(viewer.map.projection.bags) == 5


@pytest.mark.slow
def test_nothing_is_worked_on_while_hidden_or_beside_a_job(viewer, window):
    viewer.show(toy(), protocol=HoldOut(0))
    viewer.user.show_tab(window.results_view)
    larger = Source(toy(40))
    viewer.session.open(larger)
    viewer.session.record(larger, run(Job(larger.bags, protocol=LeaveOneOut())))
    viewer.user.click_cell(window.bag_list.table, 35)
    assert not viewer.view.tasks.busy
    assert viewer.state.near is None
    viewer.assert_selected_everywhere([35])

    def endless(monitor):
        while True:
            monitor.check()

    viewer.state.start(InspectTask.PREPARATION, endless, print)
    viewer.qtbot.waitUntil(lambda: viewer.view.tasks.seconds > 0.05)
    monitor = viewer.view.tasks.monitor
    viewer.user.click(window.run_button)
    viewer.user.show_tab(viewer.view)
    assert monitor.cancelled
    assert viewer.view.tasks.busy != window.running.tasks.busy
    viewer.user.wait()
    viewer.wait()
    assert SCHEDULER.wait_for_workers(60)
