"""The steps of docs/how-to/pictures.md with the mouse alone, and a slide under its heat map."""

import base64
import io
import re

import h5py
import huggingface_hub.constants
import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPoint

from engine.evaluation.protocols import KFold
from engine.formats.options import Role
from milgui.generated_leaves import leaf
from milgui.gui.self_test_slide import GLASS, TISSUE, write_slide
from milgui.gui.state.scheduler import SCHEDULER
from milgui.gui.tabs.inspect.view import KEYS, WHY
from tests.engine.sources.test_encoders import downloads, own_encoder  # noqa: F401
from tests.milgui.gui.forms.importing.test_importing import Importer
from tests.milgui.gui.user import PATIENCE_MS


def write_leaves(folder, numbers):
    for number in numbers:
        path = folder / ("healthy", "rust")[number % 2] / f"leaf{number}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(leaf(number, number % 2)).save(path, compress_level=1)
    return folder


def settle(user):
    """Until all that is on show has been drawn."""
    for _ in range(2):
        user.window.grab()
        user.qtbot.waitUntil(lambda: not SCHEDULER.busy, timeout=PATIENCE_MS)


def inspect(user, page, bag):
    window = user.window
    window.session.select([bag])
    user.show_tab(window.inspect_view)
    user.click(window.inspect_view.buttons[page])
    settle(user)
    return window.inspect_view


def has_rust(pixels):
    return bool((pixels[..., 0].astype(int) - pixels[..., 1] > 25).sum() > 5)


def pixels_of(image):
    return np.array(
        [
            [image.pixelColor(x, y).getRgb()[:3] for x in range(image.width())]
            for y in range(image.height())
        ]
    )


@pytest.mark.slow
def test_from_dropped_pictures_to_a_report_and_a_model(user, window, tmp_path, monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    folder = write_leaves(tmp_path / "leaves", range(20))
    rows = [f"leaf{n}.png,{('healthy', 'rust')[n % 2]},bush {n // 2}" for n in range(20)]
    (folder / "labels.csv").write_text("\n".join(["file,class,shrub", *rows]))
    user.drop(folder)
    importer = Importer(user)
    dialog = importer.dialog
    settle(user)
    assert dialog.sketch.caption.text() == "320 × 160 pixels: 50 patches of 32 pixels"
    names = [dialog.attempt.names[j] for j in dialog.preview.columns.order]
    importer.set_role(names.index("shrub"), Role.GROUP)
    assert importer.counts() == ["20", "–", "–", "2"]

    assert dialog.open_button.text() == "Download and open"
    user.click(dialog.open_button)
    importer.wait()
    assert "no network" in dialog.download.text
    assert window.session.source is None
    settle(user)
    user.click(dialog.download.offer_button)
    importer.wait()
    user.click(dialog.open_button)
    user.qtbot.waitUntil(lambda: window.session.source is not None, timeout=PATIENCE_MS)
    bags = window.session.source.bags
    assert (bags.n_instances, bags.n_features, len(set(bags.groups))) == (1000, 42, 10)
    result = user.run()
    assert (result.job.method, result.job.protocol.folds) == ("auto", 5)
    assert result.class_scores.auc > 0.75

    user.show_tab(window.results_view)
    user.click(window.results_view.top_instances)
    settle(user)
    assert window.results_view.top_instances.gallery.count() == 16
    rusty = bags.labels.tolist().index("rust")
    assert inspect(user, WHY, rusty).decision.gallery.count() == 8
    keys = inspect(user, KEYS, rusty).keys
    assert has_rust(pixels_of(keys.preview.image.image))
    tinted = keys.heat_map.grab().toImage()
    user.click(keys.opacity, QPoint(2, keys.opacity.height() // 2))
    assert keys.heat_map.opacity < 0.6
    assert keys.heat_map.grab().toImage() != tinted
    for box in (keys.gallery_button, keys.all_bags):
        user.click(box)
        settle(user)
    assert [keys.top.which.itemText(at) for at in range(2)] == ["Most for rust", "Most for healthy"]
    assert has_rust(pixels_of(keys.top.gallery.item(0).icon().pixmap(64).toImage()))
    for control in (keys.back_button, keys.all_bags):
        user.click(control)

    page = user.export(window.exporting.report, tmp_path / "report.html").read_text("utf-8")
    gallery = re.search(r'<div class="gallery">.*?</div>', page, re.S)[0]
    pngs = [base64.b64decode(each) for each in re.findall(r'base64,([^"]+)', gallery)]
    assert len(pngs) == 20
    assert has_rust(np.asarray(Image.open(io.BytesIO(pngs[0]))))

    model = user.pick(window.file_menu, window.models.save_action, tmp_path / "leaves.milmodel")
    user.drop(model)
    if user.question:
        user.answer("Discard")
    user.click(window.notice.second_offer_button)
    user.answer_file_dialog(write_leaves(tmp_path / "new", range(30, 36)))
    result = window.session.run.result
    assert result.queried.ids[0] == "leaf30"
    assert result.class_scores.auc > 0.75
    assert inspect(user, KEYS, 5).keys.heat_map.picture.overview


def test_the_download_waits_for_the_user(user, window, tmp_path, downloads):  # noqa: F811
    user.drop(write_leaves(tmp_path / "leaves", range(4)))
    importer = Importer(user)
    assert "ResNet-18 (47 MB)" in importer.dialog.download.text
    assert not downloads
    user.click(importer.dialog.open_button)
    user.qtbot.waitUntil(lambda: window.session.source is not None, timeout=PATIENCE_MS)
    assert len(downloads) == 1
    assert window.session.source.bags.schema.source.settings["encoder"] == "resnet18"


@pytest.mark.slow
def test_a_moved_encoder_is_found_again(user, window, tmp_path):
    first, moved = tmp_path / "own.onnx", tmp_path / "moved.onnx"
    folder = write_leaves(tmp_path / "leaves", range(4))

    def open_with(path):
        importer = Importer(user)
        box = importer.dialog.form.source_settings.controls["encoder"]
        box.setCurrentIndex(box.count() - 1)
        box.activated.emit(box.count() - 1)
        user.answer_file_dialog(path)
        importer.wait()
        user.click(importer.dialog.open_button)

    own_encoder(first, ["n", 3, 8, 8])
    user.drop(folder)
    open_with(first)
    user.qtbot.waitUntil(lambda: window.session.source is not None)
    first.rename(moved)
    window.opening.open_new_bags(folder)
    user.wait()
    assert "no longer there" in Importer(user).dialog.message.text
    open_with(moved)
    user.qtbot.waitUntil(lambda: window.session.new_bags is not None)
    assert window.session.new_bags.n_features == 3


@pytest.mark.slow
def test_the_sample_shows_the_deciding_pair(user, window):
    user.open_sample("leaves")
    assert window.form.method.currentData() == "auto"
    user.configure("falcon+", KFold, folds=2)
    user.run()
    gallery = inspect(user, WHY, 0).votes.pair.gallery
    assert [gallery.item(at).icon().isNull() for at in range(gallery.count())] == [False, False]


@pytest.mark.slow
def test_ready_made_features_zoom_into_their_slides(user, window, tmp_path):
    for name in ("features/a", "features/b", "slides"):
        (tmp_path / name).mkdir(parents=True)
    corners = np.array([(x, y) for x in (4096, 4352) for y in (4096, 4352)])
    for number in range(4):
        with h5py.File(tmp_path / "features" / "ab"[number // 2] / f"s{number}.h5", "w") as file:
            file["features"] = np.random.default_rng(number).random((4, 3))
            file["coords"] = corners
    write_slide(tmp_path / "slides" / "s0.svs", 8192, (4096, 4608))
    window.opening.import_path(tmp_path / "features")
    importer = Importer(user)
    user.click(importer.dialog.form.slides_button)
    user.answer_file_dialog(tmp_path / "slides")
    importer.wait()
    importer.open()
    user.configure("stk", KFold, folds=2)
    user.run()
    keys = inspect(user, KEYS, 0).keys
    heat_map = keys.heat_map
    assert heat_map.picture.overview.image.pixelColor(5, 5).getRgb()[:3] == GLASS
    heat_map.pan(heat_map.area.center() - QPoint(*heat_map.middles(0).astype(int).tolist()))
    heat_map.zoom(17, heat_map.area.center())
    keys.opacity.setValue(0)
    settle(user)
    image, place = heat_map.picture.detail
    assert image.width() == place.width() < 1000  # the slide's own pixels
    middle = heat_map.grab().toImage().pixelColor(heat_map.area.center().toPoint())
    assert middle.getRgb()[:3] == pytest.approx(TISSUE, abs=31)
    assert "not known" in inspect(user, KEYS, 1).keys.picture_problem.text
