import numpy as np
import pytest
from PySide6.QtCore import Qt

from engine.evaluation.protocols import NewBags
from engine.formats import Question, load
from engine.formats.options import Role
from milgui.gui.forms.importing.advice import with_remedy, without_flags
from milgui.gui.forms.importing.dialog import ImportDialog
from tests.engine.formats.test_give_aways import MOLAR, POTENCY
from tests.engine.formats.test_groups_and_facts import PEOPLE, table
from tests.engine.formats.test_tables import CELLS, CLEAN, with_line, workbook
from tests.engine.formats.toy import BAGS, LABELS, X, assert_is_toy, text, written


class Importer:
    """A user in front of the import dialog."""

    def __init__(self, user):
        self.user = user
        (self.dialog,) = dialogs(user.window)
        self.wait()

    def wait(self):
        self.user.qtbot.waitUntil(lambda: not self.dialog.tasks.busy, timeout=30_000)

    def counts(self):
        return [tile.figure.text() for tile in self.dialog.tiles.values()]

    def roles(self):
        model = self.dialog.preview.model()
        return [model.index(0, j).data().rstrip(" ▾") for j in range(model.columnCount())]

    def set_role(self, column, role):
        preview = self.dialog.preview
        self.user.click_cell(preview, 0, column)
        self.user.click(
            preview.menu, preview.menu.actionGeometry(preview.role_actions[role]).center()
        )
        self.wait()

    def choose(self, option, value):
        self.user.choose(self.dialog.form.boxes[option], value)
        self.wait()

    def answer(self, option, value):
        self.user.choose(self.dialog.form.column_boxes[option], value)
        self.wait()

    def open(self):
        self.user.click(self.dialog.open_button)
        return self.user.window.session.source.bags


def dialogs(window):
    return [each for each in window.findChildren(ImportDialog) if each.isVisible()]


def checked(user):
    view = user.window.data_view
    user.qtbot.waitUntil(lambda: not view.tasks.busy, timeout=30_000)
    return view


def test_a_clear_file_opens_at_once_with_its_statistics(user, window, tmp_path):
    user.drop(written(tmp_path, CLEAN))
    assert dialogs(window) == []
    statistics = checked(user).statistics
    assert [statistics.model().index(1, j).data() for j in (0, 2)] == ["b", f"{X[:, 1].max():.5g}"]
    statistics.sortByColumn(4, Qt.SortOrder.DescendingOrder)
    assert statistics.model().index(0, 0).data() == "abc"[X.std(axis=0).argmax()]


@pytest.mark.slow
def test_the_data_view_warns(user, tmp_path):
    user.drop(written(tmp_path, CLEAN.replace("\n", ",7\n").replace("c,7", "c,<b>d</b>")))
    assert "constant, and so of no use: '<b>d</b>'" in checked(user).warnings.text


def test_an_unclear_file_asks_and_counts_as_roles_change(user, window, tmp_path):
    user.drop(written(tmp_path, text("NB*L", "probe,serial,a,b,c,label")))
    importer = Importer(user)
    assert "unclear" in importer.dialog.message.text
    assert "--" not in importer.dialog.message.text
    assert not importer.dialog.open_button.isEnabled()
    importer.set_role(0, Role.BAG)
    assert importer.counts() == ["6", "17", "4", "2"]
    importer.set_role(1, Role.BAG)
    assert importer.roles() == ["Ignore", "Bag", "Feature", "Feature", "Feature", "Label"]
    importer.set_role(5, Role.IGNORE)
    assert importer.counts() == ["6", "17", "3", "0"]
    importer.set_role(5, Role.LABEL)
    assert window.session.source is None
    assert_is_toy(importer.open())


@pytest.mark.slow
def test_a_left_out_column_has_a_way_back_that_is_remembered(user, window, tmp_path):
    user.drop(written(tmp_path, text("BI*L")))
    assert "Left column 2 out" in window.data_view.notices.text
    user.click(window.data_view.import_button)
    importer = Importer(user)
    assert importer.roles()[1] == "Instance id"
    importer.set_role(1, Role.FEATURE)
    assert importer.open().n_features == 4
    user.click(window.data_view.import_button)
    importer = Importer(user)
    assert importer.counts()[2] == "4"
    user.click(importer.dialog.reset_button)
    importer.wait()
    assert importer.counts()[2] == "3"
    user.click(importer.dialog.cancel_button)
    assert window.session.source.bags.n_features == 4


@pytest.mark.slow
def test_missing_values_are_named_and_three_ways_offered(user, tmp_path):
    user.drop(written(tmp_path, with_line(5, "2,0,1.5,,3")))
    importer = Importer(user)
    assert "line 5: A value is missing in column 'b'" in importer.dialog.message.text
    for way, counts in (
        ("drop-rows", ["16", "3"]),
        ("drop-features", ["17", "2"]),
        ("fill", ["17", "3"]),
    ):
        importer.choose("missing", way)
        assert importer.counts()[1:3] == counts
    assert importer.open().has_missing


@pytest.mark.slow
def test_choosing_a_sheet_from_the_menu(user, window, tmp_path):
    workbook(tmp_path / "a.xlsx", old=CELLS[:5], new=CELLS)
    window.opening.import_action.trigger()
    user.answer_file_dialog(tmp_path / "a.xlsx")
    importer = Importer(user)
    importer.choose("sheet", "new")
    assert_is_toy(importer.open())


@pytest.mark.slow
def test_closing_the_dialog_stops_its_reading(window, tmp_path):
    window.opening.import_path(written(tmp_path, CLEAN))
    (dialog,) = dialogs(window)
    monitor = dialog.tasks.monitor
    dialog.reject()
    assert monitor.cancelled
    assert window.session.source is None


@pytest.mark.slow
def test_a_label_table_asks_for_its_folder(user, window, tmp_path):
    (tmp_path / "bags").mkdir()
    for index, bag in enumerate(BAGS):
        np.save(tmp_path / "bags" / f"s{index}.npy", bag)
    user.drop(
        written(tmp_path, "slide_id,label\n" + "".join(f"s{n},{LABELS[n]}\n" for n in range(6)))
    )
    user.click(window.notice.offer_button)
    user.answer_file_dialog(tmp_path / "bags")
    assert_is_toy(window.session.source.bags)


@pytest.mark.slow
def test_unclear_new_bags_go_through_the_dialog_too(user, window, tmp_path):
    user.drop(written(tmp_path, CLEAN))
    user.configure(protocol=NewBags)
    user.click(window.form.protocol.choose_button)
    user.answer_file_dialog(written(tmp_path, "bag,a,b,c\nn,1,2,3\nn,1,,3\n", "new.csv"))
    importer = Importer(user)
    importer.choose("missing", "drop-rows")
    assert_is_toy(importer.open())
    assert window.session.new_bags[0].tolist() == [[1, 2, 3]]


@pytest.mark.slow_after_first
@pytest.mark.parametrize(("typed", "name"), [("out", "out.arff"), ("out.csv", "out.csv")])
def test_save_data_as(user, window, tmp_path, typed, name):
    assert not window.opening.save_action.isEnabled()
    user.drop(written(tmp_path, CLEAN))
    window.opening.save_action.trigger()
    user.answer_file_dialog(tmp_path / typed)
    assert_is_toy(load(tmp_path / name))
    assert name in window.notice.text


def test_notices_lose_only_their_command_line_advice(tmp_path):
    path = written(tmp_path, text("BLU*", "bag,label,A. Use --b,a,b,c"))
    notices = load(path, sheet="x").warnings
    assert notices[-1].endswith(" To keep it, pass --keep 3.")
    assert list(map(without_flags, notices)) == [
        "“Sheet or file” was not used: it applies only to workbooks, and zip archives with a file "
        "of that name.",
        "Left column 'A. Use --b' out of the features: it never repeats within a bag, so it names "
        "the instances.",
    ]
    (guessed,) = load(written(tmp_path, text("LB*"))).warnings
    assert without_flags(guessed) == "Took column 2 as the bag and column 1 as the label."


def test_a_question_names_a_control_in_place_of_a_flag(tmp_path):
    with pytest.raises(Question, match="--decimal") as asked:
        load(written(tmp_path, "bag;label;a\n1;1;1.234\n2;0;5\n"))
    assert with_remedy(asked.value).endswith("thousands. Say which under “Decimal mark”.")


@pytest.mark.slow
@pytest.mark.parametrize("columns", [(0, 2, 3, 4), (2, 4, 3, 0), (1, 0, 2, 3, 4)])
def test_a_second_files_columns_mean_what_the_user_said_of_the_first(
    user, window, tmp_path, columns
):
    rows = [["compound", "outcome", "batch", "a", "b"]]
    rows += [[f"m{i // 2}", "xy"[i // 2 % 2], f"s{i // 6}", i / 7, -i / 3] for i in range(24)]
    first, second = tmp_path / "first.csv", tmp_path / "second.csv"
    for path, order in ((first, range(5)), (second, columns)):
        path.write_text("\n".join(";".join(str(row[j]) for j in order) for row in rows))
    window.opening.import_path(first)
    importer = Importer(user)
    importer.set_role(1, Role.LABEL)
    importer.set_role(2, Role.GROUP)
    data = importer.open()
    window.opening.open_new_bags(second)
    user.wait()
    new = window.session.new_bags
    assert new.ids.tolist() == data.ids.tolist()
    assert new.groups.tolist() == data.groups.tolist()
    assert new.class_counts() == ({"x": 6, "y": 6} if 1 in columns else {})
    user.configure("falcon+", NewBags, references=1, citers=0)
    assert user.run().answers.predictions.tolist() == data.labels.tolist()  # each finds itself


@pytest.mark.slow
def test_roles_of_the_first_file_do_not_upset_a_second_of_another_format(
    user, window, molecules, tmp_path
):
    data = window.session.source.bags
    window.opening.save_as(tmp_path / "new.npz")
    user.wait()
    window.opening.open_new_bags(tmp_path / "new.npz")
    user.wait()
    assert window.session.new_bags.labels.tolist() == data.labels.tolist()


@pytest.mark.slow_after_first
@pytest.mark.parametrize(
    ("group", "twin", "n_features"), [("origin", "ignore", 4), ("none", "keep", 5)]
)
def test_a_possible_group_and_a_give_away_are_asked(user, tmp_path, group, twin, n_features):
    table(label=POTENCY, origin=PEOPLE, IC50=MOLAR).to_csv(tmp_path / "a.csv", index=False)
    user.drop(tmp_path / "a.csv")
    importer = Importer(user)
    importer.set_role(7, Role.FEATURE)  # another column's role is no answer
    assert "Choose one under “Group”" in importer.dialog.message.text
    importer.answer("group", group)
    assert "'IC50'" in importer.dialog.message.text
    importer.answer("ignore", twin)
    data = importer.open()
    assert (data.n_features, data.groups is None) == (n_features, group == "none")
