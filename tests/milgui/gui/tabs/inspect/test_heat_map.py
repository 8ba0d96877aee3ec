import json

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QImage, QWheelEvent
from PySide6.QtWidgets import QApplication, QFileDialog

import milgui
from engine.data.bags import BagSet
from engine.evaluation.protocols import KFold
from engine.inspection.key_instances import KeyInstances
from milgui.gui.tabs.inspect.view import KEYS
from milgui.gui.widgets.plots.plot_images import as_png, as_svg, plots_on_show
from milgui.gui.widgets.theme import colour
from tests.engine.exports.test_instances import read, slides
from tests.milgui.gui.user import LEFT, PLAIN


@pytest.fixture
def page(viewer):
    viewer.show(slides(), "stk", protocol=KFold(2), page=KEYS)
    viewer.click_in_list(1)
    return viewer.view.keys


def middle(heat_map, entry):
    return QPointF(*heat_map.middles(entry)).toPoint()


def ink(heat_map, at):
    return heat_map.grab().toImage().pixelColor(at)


def show_scores(page, corners, scores):
    data = BagSet.from_bags([np.zeros((len(scores), 1))], coordinates=corners)
    classes = page._state.result.classes
    page._show(KeyInstances.ranked(data, np.array([0]), [scores], np.array([1]), classes), 256)


def test_tiles_fill_their_squares_in_the_colours_of_the_bar(page):
    heat_map = page.heat_map
    show_scores(page, [[0, 0], [256, 0], [0, 256]], np.array([2.0, 0, -2]))
    hot, zero, cold = (middle(heat_map, entry) for entry in range(3))
    side = zero.x() - hot.x()
    assert cold.y() - hot.y() == pytest.approx(side, abs=1)
    corner = QPoint(side // 2 - 2, side // 2 - 2)
    for at, role in ((hot, "orange"), (zero, "border"), (cold, "blue")):
        assert ink(heat_map, at - corner) == ink(heat_map, at + corner) == colour(role)
    assert ink(heat_map, QPoint(zero.x(), cold.y())) == colour("card")
    assert heat_map.reach == 2


@pytest.mark.slow
def test_one_hot_tile_shows_among_more_tiles_than_pixels(page):
    corners, scores = np.indices((500, 500)).reshape(2, -1).T * 256, np.full(250_000, -1.0)
    scores[123_456] = 1
    show_scores(page, corners, scores)
    assert ink(page.heat_map, middle(page.heat_map, 0) - QPoint(1, 1)) == colour("orange")


@pytest.mark.slow
def test_the_mouse_pans_zooms_about_the_pointer_and_picks(page, viewer, qtbot):
    heat_map = page.heat_map
    before, other = middle(heat_map, 2), middle(heat_map, 3)
    qtbot.mousePress(heat_map, LEFT, PLAIN, before)
    qtbot.mouseMove(heat_map, at := before + QPoint(10, -5))
    qtbot.mouseRelease(heat_map, LEFT, PLAIN, at)
    assert (middle(heat_map, 2), heat_map.chosen) == (at, None)
    wheel = QPoint(), QPoint(0, 240), Qt.MouseButton.NoButton, PLAIN, Qt.ScrollPhase.NoScrollPhase
    QApplication.sendEvent(heat_map, QWheelEvent(QPointF(at), QPointF(at), *wheel, False))
    assert (middle(heat_map, 2) - at).manhattanLength() <= 2
    assert (middle(heat_map, 3) - at).manhattanLength() > 1.4 * (other - before).manhattanLength()
    viewer.user.click(heat_map, at)
    assert page.table.currentIndex().row() == heat_map.chosen == 2
    viewer.user.click(page.fit_button)
    assert middle(heat_map, 2) == before


@pytest.mark.slow
def test_the_keys_go_by_place_and_by_rank_and_tell_the_score(page, qtbot):
    heat_map, key = page.heat_map, Qt.Key
    qtbot.keyClick(heat_map, key.Key_PageDown)
    qtbot.keyClick(heat_map, key.Key_PageDown)
    assert page.table.currentIndex().row() == 1
    assert heat_map.accessibleDescription().endswith("rank 2")
    for keys, corner in (("Left Up", [1024, 512]), ("Right", [1280, 512]), ("Down", [1280, 768])):
        for name in keys.split():
            qtbot.keyClick(heat_map, key[f"Key_{name}"])
        assert heat_map.corners[heat_map.chosen].tolist() == corner
    fitted = heat_map.middles(heat_map.entries)
    for pressed in ((key.Key_Minus,), (key.Key_Left, Qt.KeyboardModifier.ControlModifier)):
        qtbot.keyClick(heat_map, *pressed)
        assert not np.allclose(heat_map.middles(heat_map.entries), fitted)
        qtbot.keyClick(heat_map, key.Key_Home)
        assert np.allclose(heat_map.middles(heat_map.entries), fitted)


@pytest.mark.slow
def test_the_colours_can_be_scaled_by_all_bags(page, viewer):
    scores = np.abs(milgui.instance_scores(viewer.state.result))
    assert page.heat_map.reach == scores[1].max() < scores.max()
    viewer.user.click(page.one_scale)
    viewer.wait()
    assert page.heat_map.reach == scores.max()


@pytest.mark.slow
def test_it_is_saved_as_a_picture(page, window):
    [picture] = plots_on_show(window)
    assert picture.title == "Heat map of s1"
    image = QImage.fromData(as_png(picture, scale=1))
    hottest = ink(page.heat_map, middle(page.heat_map, 0)).rgb()
    assert (np.frombuffer(image.constBits(), np.uint32) == hottest).sum() > 5_000
    assert b"<image" in as_svg(picture)


@pytest.mark.slow
def test_a_chosen_tile_size_is_drawn_exported_and_saved(page, user, window, tmp_path):
    assert (page.tile_size.text(), page.heat_map.tile_size) == ("Automatic: 256", 256)
    user.type(page.tile_size, 128)
    user.qtbot.keyClick(page.tile_size, Qt.Key.Key_Return)
    assert page.heat_map.tile_size == 128
    (folder := tmp_path / "tiles").mkdir()
    user.export(window.exporting.geojson, folder)
    tile = json.loads((folder / "s1.geojson").read_text())["features"][0]
    assert tile["geometry"]["coordinates"][0][2] == [1152, 640]
    user.export(window.exporting.geojson, folder)
    assert "replace 12 files" in user.question.text()
    user.answer("Cancel")
    window.project_files.save_to(tmp_path / "p.milgui")
    user.wait()
    window.opening.open_sample("musk1")
    user.wait()
    assert window.session.tile_size is None
    window.opening.open_path(tmp_path / "p.milgui")
    user.wait()
    assert window.session.tile_size == page.tile_size.value() == 128


@pytest.mark.slow
def test_the_exports_and_the_results_table_name_the_top_instance_of_the_page(page, user, tmp_path):
    window, top = user.window, page.heat_map.keys.name(0)
    rows = read(user.export(window.exporting.instances, tmp_path / "i.csv"))
    assert [row["instance"] for row in rows if (row["bag"], row["rank"]) == ("s1", "1")] == [top]
    rows = read(user.export(window.exporting.predictions, tmp_path / "p.csv"))
    assert rows[1]["top_instance"] == top
    view = window.results_view
    user.show_tab(view)
    plain = len(view.table.rows.columns)
    user.click(view.top_instances)
    user.qtbot.waitUntil(lambda: len(view.table.rows.columns) > plain)
    column = view.table.rows.columns[plain]
    assert (column.title, column.text(1)) == ("Top instance", top)
    user.run()
    assert not view.top_instances.isChecked()
    assert "Top instance" not in [each.title for each in view.table.rows.columns]


@pytest.mark.slow
def test_predictions_can_be_exported_without_top_instances(page, user, window, tmp_path):
    user.export(window.exporting.predictions)
    (dialog,) = window.findChildren(QFileDialog)
    dialog.selectNameFilter(dialog.nameFilters()[-1])
    user.answer_file_dialog(tmp_path / "p.csv")
    assert list(read(tmp_path / "p.csv")[0])[-1] == "fold"
