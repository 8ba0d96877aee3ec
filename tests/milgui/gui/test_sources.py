"""A source of bags in the window: opening, its settings, and the preview of an instance."""

from dataclasses import replace

import numpy as np

from engine.evaluation.protocols import KFold
from milgui import Preview
from milgui.gui.tabs.inspect.view import KEYS
from tests.engine.sources.test_sources import SENTENCES, install, write_reviews  # noqa: F401
from tests.milgui.gui.forms.importing.test_importing import Importer


def test_text_files_are_opened_and_a_sentence_is_shown(user, window, tmp_path, install):  # noqa: F811
    def with_picture(instance):
        return Preview(instance.carried["sentence"], np.full((3, 5, 3), (255, 0, 0), np.uint8))

    install(replace(SENTENCES, preview=with_picture))
    user.drop(write_reviews(tmp_path / "reviews"))
    importer = Importer(user)
    assert importer.counts() == ["12", "24", "256", "2"]
    importer.dialog.form.source_settings.controls["word_features"].setValue(32)
    importer.wait()
    assert importer.counts() == ["12", "24", "32", "2"]
    importer.open()
    assert window.form.method.currentData() == "auto"
    user.configure("stk", KFold, folds=2)
    user.run()
    view = window.inspect_view
    user.show_tab(view)
    user.click(view.buttons[KEYS])
    window.session.select([7])
    preview = view.keys.preview
    user.qtbot.waitUntil(preview.isVisible, timeout=60_000)
    shown = set()
    for row in range(2):
        user.click_cell(view.keys.table, row)
        user.qtbot.waitUntil(lambda: not preview.runner.busy)
        shown.add(preview.text.toPlainText())
    assert shown == {"I bought very very very many.", "It works well!"}
    assert preview.image.image.pixelColor(1, 1).name() == "#ff0000"
