"""The real files in the window, and the questions that only pipelines' files raise there."""

import pytest
from PySide6.QtWidgets import QInputDialog

from engine.evaluation.protocols import GivenSplits, KFold
from engine.formats.options import Role
from tests.engine.exports.test_tile_places import in_micrometres
from tests.engine.formats.real_answers import assert_is_right, cases_in, first_tile
from tests.engine.formats.test_pipelines import NAMES, WORDS, slides, table
from tests.engine.formats.toy import BAGS, LABELS
from .test_importing import Importer, dialogs


def as_options(folder, arguments):
    options = {}
    for flag, value in zip(arguments[::2], arguments[1::2], strict=True):
        name = flag.removeprefix("--").replace("-", "_")
        if name == "labels":
            options.setdefault(name, []).append(folder / value)
        else:
            options[name] = float(value) if name == "microns_per_pixel" else value
    return options


@pytest.mark.parametrize("collection", ["pipelines", "cases", "formats"])
def test_every_real_file_gives_its_labels_and_values(collection, real_data, user, window, tmp_path):
    for name, folder, (path, *arguments), expect in cases_in(real_data, collection):
        options = as_options(folder, arguments)
        split, before = options.pop("splits", None), window.session.source
        window.opening.open_path(folder / path, **options)
        user.wait()
        importer = Importer(user) if dialogs(window) else None
        if expect.get("refused"):
            said = (importer.dialog.message if importer else window.notice).text
            assert expect["naming"].replace("--label", "Label") in said, name
            assert window.session.source is before
            if importer:
                importer.dialog.reject()
            continue
        if importer:  # raw material is previewed
            assert importer.dialog.attempt.draft.found.source, name
            user.click(importer.dialog.open_button)
            user.qtbot.waitUntil(lambda: not dialogs(window), timeout=30_000)
            user.wait()
        assert_is_right(window.session.source.bags, name, folder, expect)
        if split:
            user.configure("stk", GivenSplits)
            chosen = folder / split
            window.form.protocol.splits.open_files([*chosen.glob("*")] or [chosen])
            user.run()
            assert sorted(window.session.run.result.ids.tolist()) == expect["test_bags"], name
        if "first_tile" in expect:
            user.configure("stk", KFold, folds=2)
            user.run()
            user.export(window.exporting.geojson, tmp_path)
            assert first_tile(tmp_path, expect["bag"]) == expect["first_tile"], name
            for file in tmp_path.glob("*.geojson"):
                file.unlink()


def test_the_export_asks_for_the_scale_of_micrometres(user, window, tmp_path):
    labels = table(tmp_path, slide=NAMES, label=LABELS)
    window.opening.open_path(in_micrometres(tmp_path), labels=labels)
    user.wait()
    user.configure("stk", KFold, folds=2)
    user.run()
    user.export(window.exporting.geojson)
    for answer in ("0", "0,5"):
        (prompt,) = [each for each in window.findChildren(QInputDialog) if each.isVisible()]
        prompt.setTextValue(answer)
        prompt.accept()
    user.answer_file_dialog(tmp_path)
    assert first_tile(tmp_path, "s0") == [1024, 1024, 1536, 1536]


def test_the_dialog_tells_a_label_tables_columns_from_the_features(user, window, tmp_path):
    labels = table(tmp_path, False, name=NAMES, margin=[*WORDS[:5], "--"], side=list("llrrlr"))
    window.opening.open_path(slides(tmp_path, [bag[0] for bag in BAGS]), labels=labels)
    user.wait()
    importer = Importer(user)
    importer.answer("label", "2")
    assert importer.dialog.attempt.bags.labels.tolist() == [*WORDS[:5], None]
    importer.choose("unknown", "none")
    assert importer.dialog.attempt.bags.labels.tolist() == [*WORDS[:5], "--"]
    importer.dialog.preview.role_chosen.emit([1], Role.LABEL)
    importer.wait()
    assert importer.open().n_features == 2
