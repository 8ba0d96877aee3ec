"""Survival and several labels, chosen with the mouse."""

import pytest

from engine.formats import load
from engine.formats.options import Role
from tests.engine.formats.cohort import (
    EVENT,
    GENES,
    KRAS,
    OTHER_EVENT,
    OTHER_TIME,
    TIME,
    TP53,
    assert_genes,
    assert_survival,
    in_label_table,
    in_table,
)
from tests.milgui.gui.forms.importing.test_importing import Importer


@pytest.fixture(params=[in_table, pytest.param(in_label_table, marks=pytest.mark.slow)])
def importing(request, user, window, tmp_path):
    def start(columns):
        path, options = request.param(tmp_path, columns)
        window.opening.import_path(path, **options)
        return Importer(user)

    return start


def column(importer, name):
    model = importer.dialog.preview.columns
    return model.order.index(model.attempt.names.index(name))


def assert_options_give(window, data):
    again = load(window.session.source.path, **window.opening._options_of(data))
    assert again.labels.tolist() == data.labels.tolist()


def test_an_end_point_and_the_value_of_its_event_are_chosen_from_lists(importing, window):
    importer = importing(
        {"os_days": TIME, "os_censor": 1 - EVENT, "pfs_days": OTHER_TIME, "pfs": OTHER_EVENT}
    )
    assert "--" not in importer.dialog.message.text
    importer.answer("time", "os_days")
    assert "the value that means that it happened" in importer.dialog.message.text
    importer.answer("event", "os_censor=0")
    tile = importer.dialog.tiles["Classes"]
    assert (tile.title.text(), tile.figure.text()) == ("Events", str(EVENT.sum()))
    importer.set_role(column(importer, "pfs"), Role.IGNORE)
    data = importer.open()
    assert_survival(data)
    assert_options_give(window, data)


def test_a_time_and_an_event_are_chosen_by_their_roles(importing, window):
    importer = importing({"label": KRAS, "span": TIME, "arrest": EVENT})
    importer.set_role(column(importer, "span"), Role.TIME)
    importer.set_role(column(importer, "arrest"), Role.EVENT)
    assert importer.counts()[2:] == ["3", str(EVENT.sum())]
    importer.set_role(column(importer, "span"), Role.LABEL)
    assert importer.dialog.attempt.bags.labels.tolist() == TIME.tolist()
    importer.set_role(column(importer, "arrest"), Role.EVENT)
    importer.set_role(column(importer, "span"), Role.TIME)
    data = importer.open()
    assert_survival(data)
    assert_options_give(window, data)


def test_all_labels_take_one_click(importing, user, window):
    importer = importing(GENES)
    user.click(importer.dialog.message.offer_button)
    importer.wait()
    tile = importer.dialog.tiles["Classes"]
    assert (tile.title.text(), tile.figure.text()) == ("Labels", "3")
    assert f"TP53: {TP53.sum()}" in tile.remark.text()
    data = importer.open()
    assert_genes(data)
    assert_options_give(window, data)


def test_labels_are_added_and_taken_away_one_by_one(importing, user):
    importer = importing(GENES)
    importer.answer("label", "TP53")
    preview = importer.dialog.preview
    for name in ("KRAS", "EGFR"):
        user.click_cell(preview, 0, column(importer, name))
        user.click(preview.menu, preview.menu.actionGeometry(preview.add_label_action).center())
        importer.wait()
    assert importer.roles().count("Label") == 3
    importer.set_role(column(importer, "EGFR"), Role.IGNORE)
    assert_genes(importer.open(), {"TP53": TP53, "KRAS": KRAS})
