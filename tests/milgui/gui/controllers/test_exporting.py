import base64
import csv
import json
import re
import shlex
import sys
from xml.etree import ElementTree

import numpy as np
import openpyxl
import pytest
from PySide6.QtCore import QByteArray, Qt
from PySide6.QtGui import QContextMenuEvent, QGuiApplication, QImage, QPainter
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication

from engine.evaluation.protocols import KFold
from engine.formats.options import Role
from milgui.cli import main
from milgui.gui.widgets.plots.plot_images import as_png, as_svg, plots_on_show
from milgui.gui.widgets.theme import colour
from tests.milgui.gui.chemist import ACTIVE, ODD_NAMES, write_molecules
from tests.milgui.gui.forms.importing.test_importing import Importer


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def pixels(image):
    small = image.scaled(40, 30, mode=Qt.TransformationMode.SmoothTransformation)
    small = small.convertToFormat(QImage.Format.Format_RGB32)
    return np.frombuffer(small.constBits(), np.uint8).astype(float)


@pytest.mark.slow
def test_the_chemist_tunes_compares_saves_reopens_and_exports(
    user, window, another_user, tmp_path, capsys
):
    user.drop(write_molecules(tmp_path / "it's my $data; v0.2.csv"))
    window.opening.import_again()
    importer = Importer(user)
    importer.set_role(1, Role.GROUP)
    assert importer.open().groups is not None
    user.configure("falcon+", KFold, folds=3)
    user.show_tab(window.tune_view)
    user.click(window.tune_view.first_search_button)
    user.wait()
    nested = user.run(window.tune_view.nested_button)
    user.click_heat_map(window.tune_view.grid_maps.maps[0], 5, 1)
    adopted = user.run()
    user.show_tab(window.compare_view.runs)
    verdict = window.compare_view.runs.verdict.text()
    assert "Run 2 is optimistic" in verdict
    user.click_tool(window.project_files.save_action)
    user.answer_file_dialog(tmp_path / "study.milgui")
    assert window.close()

    user = another_user()
    window, exports = user.window, user.window.exporting
    user.drop(tmp_path / "study.milgui")
    assert window.tune_view.nested.figure.text() == f"{nested.scores.accuracy:.1%}"
    user.show_tab(window.compare_view.runs)
    assert window.compare_view.runs.verdict.text() == verdict
    sheet = openpyxl.load_workbook(user.export(exports.predictions, tmp_path / "p.xlsx")).active
    assert [cell.value for cell in sheet["A"][1:7]] == ODD_NAMES
    assert {cell.data_type for cell in sheet["A"]} == {"s"}
    assert len(rows(user.export(exports.folds, tmp_path / "folds.csv"))) == 37
    assert len(rows(user.export(exports.matrix, tmp_path / "matrix.csv"))) == 37
    assert len(rows(user.export(exports.grid, tmp_path / "grid.csv"))) >= 243
    assert "optimistic" in user.export(exports.scores, tmp_path / "scores.csv").read_text("utf-8")
    page = user.export(exports.report, tmp_path / "report.html").read_text("utf-8")
    assert page.count("data:image/png") >= 6
    assert "optimistic" in page
    assert ACTIVE not in page
    assert "&lt;i&gt;active" in page

    user.export(exports.command)
    command = QGuiApplication.clipboard().text()
    if sys.platform == "win32":  # PowerShell doubles a quote
        command = command.replace("''", r"'\''")
    assert main([*shlex.split(command)[1:], "--json"]) == 0
    repeated = json.loads(capsys.readouterr().out)["predictions"]
    assert [each["predicted"] for each in repeated] == adopted.answers.predictions.tolist()
    user.export(exports.python)
    script = {}
    exec(QGuiApplication.clipboard().text(), script)
    assert np.array_equal(script["result"].answers.votes, adopted.answers.votes)


@pytest.mark.slow
@pytest.mark.parametrize("method", ["falcon+", "famer"])
def test_every_plot_looks_the_same_as_png_and_as_svg(user, window, molecules, method):
    user.show_tab(window.tune_view)
    user.click(window.tune_view.first_search_button)
    user.wait()
    user.configure(method)
    user.race()
    user.show_page(window.results_view.panel.curves)
    titles = []
    for place in range(window.tabs.count()):
        user.show_tab(window.tabs.widget(place))
        user.qtbot.waitUntil(lambda: not window.inspect_view.tasks.busy, timeout=120_000)
        QApplication.processEvents()
        for plot in plots_on_show(window):
            drawing, picture = as_svg(plot), QImage.fromData(as_png(plot, 1))
            words = "".join(ElementTree.fromstring(drawing).itertext())
            assert plot.title in words
            drawn = QImage(picture.size(), QImage.Format.Format_RGB32)
            with QPainter(drawn) as painter:
                QSvgRenderer(QByteArray(drawing)).render(painter)
            assert np.corrcoef(pixels(drawn), pixels(picture))[0, 1] > 0.9, plot.title
            titles.append(plot.title)
    assert len(titles) >= 11


def test_a_plot_is_saved_from_the_menu_or_by_a_right_click(user, window, molecules, tmp_path):
    user.run()
    menu, plot = window.exporting.plot_menu, window.live_view.panel.distances
    window.exporting.menu.aboutToShow.emit()
    user.pick(menu, menu.actions()[0], tmp_path / "plot.png")
    assert QImage(str(tmp_path / "plot.png")).width() > 2 * plot.width()
    viewport = plot.canvas.viewport()
    at = viewport.rect().center()
    event = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, at, viewport.mapToGlobal(at))
    QApplication.sendEvent(viewport, event)
    popup = QApplication.activePopupWidget()
    user.pick(popup, popup.actions()[0], tmp_path / "plot.svg")
    assert ElementTree.parse(tmp_path / "plot.svg").getroot().tag.endswith("svg")


@pytest.mark.slow
@pytest.mark.parametrize("method", ["famer", "nsk", "weka"])
def test_each_family_has_a_light_report_even_from_a_dark_window(
    user, window, molecules, tmp_path, method
):
    window.view_menu.themes["dark"].trigger()
    user.configure(method)
    user.run()
    page = user.export(window.exporting.report, tmp_path / "report.html").read_text("utf-8")
    pictures = re.findall(r"data:image/png;base64,([^\"']+)", page)
    assert pictures
    for each in pictures:
        assert QImage.fromData(base64.b64decode(each)).pixelColor(1, 1).lightness() == 255
    assert colour("card").lightness() < 60


@pytest.mark.slow
def test_only_what_the_run_has_can_be_exported(user, window):
    exports = window.exporting
    user.open_sample("musk1")
    assert not exports.predictions.isEnabled()
    user.run()
    assert (exports.folds.isEnabled(), exports.grid.isEnabled()) == (False, False)
    user.export(exports.command)
    assert "sample:musk1" in QGuiApplication.clipboard().text()
