"""Other programs' layouts, opened from the window."""

import json
from argparse import ArgumentParser

import pytest

from milgui.cli.load_options import add_load_options, origin_from
from tests.engine.formats.layouts import LAYOUTS, Truth
from tests.engine.formats.test_bag_facts import POTENCY, frame
from tests.engine.formats.test_layouts import assert_are_the_bags
from tests.engine.formats.toy import assert_is_toy
from tests.milgui.gui.forms.importing.test_importing import Importer, checked, dialogs


def counts(data):
    sizes = sorted(data.class_counts().values())
    return [len(data), data.n_instances, data.n_features, sizes]


def answer(importer, options):
    """As a user would, with the dialog's controls."""
    form = importer.dialog.form
    tables = options.get("labels", [])
    for number, table in enumerate(tables if isinstance(tables, list) else [tables]):
        importer.user.click(form.add_labels_button if number else form.labels_button)
        importer.user.answer_file_dialog(table)
        importer.wait()
    for option in ("subfolder", "padding", "missing", "bag", "label"):
        if option in options and (box := (form.boxes | form.column_boxes).get(option)):
            importer.user.choose(box, options[option])
            importer.wait()


def opened(user, path, options):
    user.drop(path)
    if options and not dialogs(user.window):
        user.window.opening.import_again()
    if not dialogs(user.window):
        return user.window.session.source.bags
    answer(importer := Importer(user), options)
    assert "--" not in importer.dialog.message.text
    return importer.open() if importer.dialog.open_button.isEnabled() else importer


@pytest.mark.slow_after_first
@pytest.mark.parametrize(
    "name", ["stamp", "trident", "matlab_with_several_labels", "padded_without_a_word"]
)
def test_the_dialog_answers_what_the_options_do(user, tmp_path, name):
    path, options = LAYOUTS[name](tmp_path, truth := Truth.drawn(1))
    assert_are_the_bags(opened(user, path, options), truth)


@pytest.mark.slow
def test_padding_is_offered_on_the_data_tab(user, tmp_path):
    user.drop(LAYOUTS["padded_without_a_word"](tmp_path, Truth.drawn(1))[0])
    assert "“Padding”" in checked(user).notices.text


def test_every_real_file_opens_or_asks(user, real_data):
    parser = ArgumentParser()
    parser.add_argument("file")
    add_load_options(parser)
    listed = json.loads((real_data / "expected" / "formats.json").read_text())
    entries = [(real_data / "formats" / n, {}, e) for n, e in listed.items() if "refused" not in e]
    for name, case in json.loads((real_data / "cases" / "index.json").read_text()).items():
        folder, arguments = real_data / "cases" / name, parser.parse_args(case["args"])
        options = dict(origin_from(arguments, arguments.file).options)
        options["labels"] = [folder / table for table in arguments.load_labels or []]
        options = {key: value for key, value in options.items() if value}
        entries.append((folder / arguments.file, options, case["expect"]))
    for path, options, expected in entries:
        found = opened(user, path, options)
        if expected.get("refused"):
            assert expected["naming"].strip("-") in found.dialog.message.text
            user.click(found.dialog.cancel_button)
        else:
            keys = ("bags", "instances", "features", "class_sizes")
            assert counts(found) == [expected[key] for key in keys], path


@pytest.mark.slow
def test_a_measurement_is_offered_and_can_be_cut(user, tmp_path):
    frame(pIC50=POTENCY).to_csv(tmp_path / "a.csv", index=False)
    user.drop(tmp_path / "a.csv")
    answer(importer := Importer(user), {"label": "pIC50"})
    user.qtbot.keyClicks(importer.dialog.form.label_above, "6,5")
    importer.wait()
    assert_is_toy(importer.open())
