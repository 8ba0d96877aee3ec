"""The "How it works" tab, worked with the mouse."""

from xml.etree import ElementTree

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication

from engine.evaluation.protocols import HoldOut, KFold
from engine.runtime.counters import CONDITIONS
from milgui import BagSet, load, load_sample
from milgui.gui.state.session import Source
from milgui.gui.state.skip_words import RULES, arithmetic
from milgui.gui.tabs.how.falcon_drawing import skipped_pairs
from milgui.gui.tabs.how.famer_lesson import Part
from milgui.gui.tabs.inspect.view import STEPS
from tests.milgui.gui.tabs.inspect.viewer import Viewer, toy
from tests.milgui.gui.user import LEFT, PATIENCE_MS


class Lecturer:
    def __init__(self, user):
        self.user, self.qtbot, self.view = user, user.qtbot, user.window.how_view
        user.open_sample("plane")
        self.room, self.stage = self.view.room, self.view.room.stage
        self.wait()

    @property
    def bags(self):
        return self.room.sketch.bags

    @property
    def words(self):
        self.stage.repaint()
        return self.stage.accessibleDescription()

    def wait(self):
        self.qtbot.waitUntil(lambda: not self.view.tasks.busy, timeout=PATIENCE_MS)
        QApplication.processEvents()

    def open(self, bags):
        self.user.window.session.open(Source(bags))
        self.user.show_tab(self.view)
        self.wait()

    def turn_to(self, lesson):
        self.user.click(self.room.buttons[lesson])
        self.wait()
        return lesson

    def at(self, x, y):
        return QPoint(*self.stage.plane.viewport.pixels(np.array([x, y])).round().astype(int))

    def on(self, instance):
        return self.stage.plane.points[instance].toPoint()

    def drag(self, start, end):
        self.qtbot.mousePress(self.stage, LEFT, pos=start)
        for at in ((start + end) / 2, end):
            self.qtbot.mouseMove(self.stage, at)
            self.stage.repaint()
        self.qtbot.mouseRelease(self.stage, LEFT, pos=end)

    def double_click(self, at):
        self.qtbot.mouseDClick(self.stage, LEFT, pos=at)

    def raise_by_one(self, control):
        slider = control.slider
        self.user.click(slider, QPoint(slider.width() - 12, slider.height() // 2))


@pytest.fixture
def lecturer(user):
    return Lecturer(user)


def test_edits_change_the_vote_at_once_and_never_the_open_data(lecturer, user, window):
    assert window.tabs.currentWidget() is lecturer.view
    assert not window.form.isVisible()
    assert "A is voted positive, 5 to 3" in lecturer.words
    lecturer.drag(lecturer.on(0), lecturer.at(3.2, 6.3))
    assert lecturer.bags[0][0] == pytest.approx([3.2, 6.3], abs=0.05)
    assert "A is voted negative" in lecturer.words
    lecturer.drag(lecturer.at(12.5, 7.85), lecturer.at(12.5, 6.85))  # all of bag H
    assert lecturer.bags[7] == pytest.approx(load_sample("plane")[7] - [0, 1], abs=0.05)
    lecturer.double_click(lecturer.at(6.3, 8.6))
    lecturer.double_click(lecturer.on(2))
    assert lecturer.bags.sizes[:3].tolist() == [5, 7, 6]
    edited = lecturer.bags
    user.click(lecturer.room.reset_button)
    assert "5 to 3" in lecturer.words
    user.click(lecturer.room.undo_button)
    assert lecturer.bags is edited
    for _ in range(4):  # a whole drag is one edit
        user.click(lecturer.room.undo_button)
    assert not lecturer.room.undo_button.isEnabled()
    for bags in (lecturer.bags, window.session.source.bags):
        assert np.array_equal(bags.matrix, load_sample("plane").matrix)
    lecturer.turn_to(lecturer.room.falcon)
    user.show_tab(window.data_view)
    QApplication.processEvents()
    assert window.form.isVisible()
    assert window.tabs.width() == window.tabs.parentWidget().width()  # it does not scroll


@pytest.mark.slow
def test_edits_outlast_other_data_and_the_window_and_can_be_saved(another_user, tmp_path):
    first = Lecturer(another_user())
    first.drag(first.on(0), QPoint(-500, -500))
    assert first.stage.plane.viewport.rect.contains(first.on(0))
    edited = first.bags.matrix
    first.open(BagSet.from_bags([[[0, 0]], [[1, 0]], [[5, 5], [6, 6]]], [0, 0, 1]))
    assert len(first.bags) == 3
    first.double_click(first.on(0))
    assert first.bags.n_instances == 4  # a bag's last instance stays
    first.open(toy())
    assert "toy has 4 features" in first.room.hint.text()
    assert np.array_equal(first.bags.matrix, edited)
    first.user.window.close_without_asking()
    second = Lecturer(another_user())
    second.user.click(second.room.save_button)
    second.user.answer_file_dialog(tmp_path / "edited.csv")
    assert np.array_equal(load(tmp_path / "edited.csv").matrix, edited)


def test_citation_knn_explains_a_clicked_bag_as_r_and_c_move(lecturer, user):
    controls = lecturer.room.controls
    user.click(lecturer.stage, lecturer.on(30))
    assert "A4 and F1 set the distance, 1.82" in lecturer.words
    assert "F is no reference" in lecturer.words
    lecturer.raise_by_one(controls.references)
    assert "F is a reference" in lecturer.words
    user.click(lecturer.stage, lecturer.on(42))
    assert "H does not cite it" in lecturer.words
    for _ in range(3):
        lecturer.raise_by_one(controls.citers)
    assert "H cites it" in lecturer.words


def test_falcon_reaches_each_condition_and_the_early_stop_by_a_click(lecturer, user):
    falcon = lecturer.turn_to(lecturer.room.falcon)
    for condition in CONDITIONS:
        user.click(falcon.condition_buttons[condition])
        assert falcon.moment.skip.condition == condition
        assert RULES[condition] in lecturer.words
        assert arithmetic(falcon.moment.skip) in lecturer.words
    user.click(falcon.condition_buttons[CONDITIONS[4]])
    skip, bound = falcon.moment.skip, falcon.moment.skip.bound
    assert sorted([skip.first, skip.second]) in skipped_pairs(falcon.moment).tolist()
    user.click(falcon.zoom)
    lecturer.drag(lecturer.on(skip.first), lecturer.on(skip.first) + QPoint(-8, 0))
    assert (falcon.moment.skip.first, falcon.moment.skip.second) == (skip.first, skip.second)
    assert falcon.moment.skip.bound != bound
    user.click(falcon.stop_button)
    assert falcon.moment.is_pushed_out
    assert "drops out of the heap" in lecturer.words
    stop = falcon.slider.value()
    user.click(falcon.back_button)
    assert falcon.slider.value() == stop - 1
    falcon.slider.seconds = 0.2
    user.click(falcon.slider.play_button)
    user.qtbot.waitUntil(lambda: not falcon.slider.playing)
    assert "in place of 1,620" in lecturer.words


def test_famer_goes_from_cells_to_scores(lecturer, user):
    famer = lecturer.turn_to(lecturer.room.famer)
    user.click(famer.part_buttons[Part.HISTOGRAMS])
    assert famer.comparison.share > 0  # it opens on a hash that has something to show
    user.click(lecturer.stage, lecturer.on(12))
    assert "between A and C" in lecturer.words
    user.click(famer.part_buttons[Part.MANY_HASHES])
    for control in (famer.gamma, famer.bits, famer.n_hashes):
        before = famer.famer.kernel[0, 2]
        lecturer.raise_by_one(control)
        assert famer.famer.kernel[0, 2] != before
        assert f"{famer.famer.kernel[0, 2]:.3f}" in lecturer.words
    user.click(famer.part_buttons[Part.SCORES])
    before = lecturer.stage.grab().toImage()
    lecturer.drag(lecturer.on(30), lecturer.at(8, 5))
    far_corner = lecturer.at(15, 9.5)
    assert lecturer.stage.grab().toImage().pixel(far_corner) != before.pixel(far_corner)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("bags", "labels"),
    [
        ([[[1, 1]], [[1, 1], [1, 1]], [[1, 1]]], [0, 1, 1]),
        ([[[0, 0], [1e6, 1e-3]], [[5e5, 0]], [[2e5, 2e-3]], [[7, 0]]], ["<b>", "b", "c", None]),
        ([[[each, 3], [each + 0.4, 3]] for each in range(7)], np.arange(7) / 10),
    ],
)
def test_every_picture_of_an_awkward_set_can_be_drawn(lecturer, user, bags, labels):
    lecturer.open(BagSet.from_bags(bags, labels))
    room = lecturer.room
    assert "sample" not in room.hint.text()
    for depth in (0, 7):
        for control in (room.controls.references, room.controls.citers):
            control.slider.setValue(depth)
        lecturer.turn_to(room.citation).pick(1)
        assert "set the distance" in lecturer.words
        falcon = lecturer.turn_to(room.falcon)
        for stop in range(0, falcon.slider.maximum() + 1, 1 + len(bags) // 2):
            falcon.slider.setValue(stop)
            assert "nan" not in lecturer.words
            assert " inf" not in lecturer.words
    famer = lecturer.turn_to(room.famer)
    for part in Part:
        user.click(famer.part_buttons[part])
        assert "nan" not in lecturer.words


def test_a_step_is_saved_as_png_and_svg_with_its_sentence(lecturer, user, tmp_path):
    falcon = lecturer.turn_to(lecturer.room.falcon)
    user.click(falcon.condition_buttons[CONDITIONS[2]])
    for name in ("step.png", "step.svg"):
        user.click(lecturer.room.picture_button)
        user.answer_file_dialog(tmp_path / name)
    assert QImage(str(tmp_path / "step.png")).width() > 3 * lecturer.stage.width()
    assert "Condition 3" in "".join(ElementTree.parse(tmp_path / "step.svg").getroot().itertext())


@pytest.mark.slow
def test_the_text_size_enlarges_the_whole_window_and_is_remembered(another_user):
    user = another_user()
    lecturer, window = Lecturer(user), user.window
    widgets = (lecturer.stage, lecturer.room.hint, window.tabs.tabBar(), window.bag_list.table)
    before = np.array([each.fontMetrics().height() for each in widgets])
    action = window.view_menu.text_sizes["projector"]
    user.pick(window.view_menu.text_size_menu, action)
    for lesson in lecturer.room.buttons:
        lecturer.turn_to(lesson)
        assert lecturer.room.width() <= window.width() == 1280
    user.show_tab(window.data_view)
    assert ([each.fontMetrics().height() for each in widgets] > 1.3 * before).all()
    menu = another_user().window.view_menu
    assert menu.text_sizes["projector"].isChecked()
    menu.text_sizes["normal"].trigger()
    assert lecturer.stage.fontMetrics().height() == before[0]


def test_nothing_is_cut_off_when_the_text_grows_for_a_projector(user, window):
    user.open_sample("musk1")
    user.run()
    table, plot = window.results_view.table, window.live_view.panel.conditions
    row, names = table.rowHeight(0), plot.item.getAxis("left").width()
    user.pick(window.view_menu.text_size_menu, window.view_menu.text_sizes["projector"])
    user.show_tab(window.live_view)
    user.qtbot.waitUntil(lambda: plot.item.getViewBox().height() > 5 * plot.fontMetrics().ascent())
    distance = window.form.parameters.controls["distance"]
    assert distance.width() > distance.fontMetrics().horizontalAdvance(distance.currentText()) + 26
    assert window.tabs.width() <= window.tabs.parent().width()
    assert table.rowHeight(0) > 1.2 * row
    assert plot.item.getAxis("left").width() > 1.2 * names
    window.view_menu.text_sizes["normal"].trigger()


def test_step_through_shows_a_triangle_or_leads_to_famers_lesson(user, window):
    viewer, data = Viewer(user), load_sample("musk1")[:30]
    viewer.show(BagSet.from_bags(data, np.arange(30) % 2), "falcon", {}, HoldOut(0), page=STEPS)
    page = viewer.view.steps
    while not (page.canvas.skip and page.canvas.skip.is_triangle):
        user.click(page.step_button)
    page.repaint()
    skip = page.canvas.skip
    known = np.linalg.norm(data.matrix[[skip.first, skip.second]] - data.matrix[skip.pivot], axis=1)
    assert known == pytest.approx([skip.to_first, skip.to_second])
    assert f"Landmark {page.canvas.names.instance(skip.pivot)}" in page.story.text()
    assert arithmetic(skip) in page.story.text()
    viewer.show(toy(), "famer", {"n_hashes": 8}, KFold(2), page=STEPS)
    user.click(viewer.view.signpost.lesson_button)
    assert window.how_view.room.famer.isVisible()


@pytest.mark.slow
def test_keys_edit_the_bags(lecturer, user):
    for key in (Qt.Key.Key_Space, Qt.Key.Key_Up):
        user.qtbot.keyClick(lecturer.stage, key)
    assert lecturer.bags[0][1, 1] > load_sample("plane")[0][1, 1]
    user.qtbot.keyClick(lecturer.stage, Qt.Key.Key_Insert)
    assert lecturer.bags.sizes[0] == 7
    user.qtbot.keyClick(lecturer.stage, Qt.Key.Key_Delete)
    assert lecturer.bags.sizes[0] == 6
