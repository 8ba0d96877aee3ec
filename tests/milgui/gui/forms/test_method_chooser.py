import pytest
from PySide6.QtCore import Qt

from engine.methods.registry import METHODS


def on_offer(box):
    rows = [row for row in range(box.count()) if not box.popup.list.isRowHidden(row)]
    return [box.itemData(row) for row in rows if box.itemData(row)]


def test_the_list_leads_with_the_main_methods_and_says_when_to_use_each(user, window):
    user.open_sample("musk1")
    user.click(box := window.form.method)
    assert on_offer(box)[:6] == ["original", "heap", "falcon", "falcon+", "famer", "auto"]
    assert sorted(on_offer(box)) == sorted(METHODS)
    for method in METHODS.all():
        row = box.findData(method.name)
        assert box.itemData(row, Qt.ItemDataRole.AccessibleDescriptionRole) == method.use != ""
    texts = [box.itemText(box.findData(name)).casefold() for name in METHODS]
    assert len(set(texts)) == len(texts)  # capitals alone tell no two methods apart
    assert box.popup.height() < 720
    user.click_cell(box.popup.list, 0)  # a heading
    assert box.popup.isVisible()
    user.click_cell(box.popup.list, box.findData("stk"))
    assert (box.currentData(), box.popup.isVisible()) == ("stk", False)
    assert window.form.method_help.text().endswith(f"Use it i{METHODS['stk'].use[1:]}")


def test_the_search_box_finds_methods_by_name_or_purpose(user, window, qtbot):
    user.open_sample("musk1")
    user.click(box := window.form.method)
    user.type(search := box.popup.search, "no such thing")
    qtbot.keyClick(search, Qt.Key.Key_Return)
    assert box.popup.no_match.isVisible()
    user.type(search, "TUMOUR rare")
    assert on_offer(box) == ["misvm-bag"]
    user.click_cell(box.popup.list, box.findData("misvm-bag"))
    assert box.currentText() == "MI-SVM on key instances"
    user.click(box)
    assert len(on_offer(box)) == len(METHODS)
    user.type(search, "falcon")
    qtbot.keyClick(search, Qt.Key.Key_Down)
    qtbot.keyClick(search, Qt.Key.Key_Return)
    assert box.currentData() == "falcon+"


@pytest.mark.slow
def test_the_keys_skip_the_headings(user, window, qtbot):
    user.open_sample("musk1")
    box, visited = window.form.method, []
    qtbot.keyClick(box, Qt.Key.Key_Home)
    for _ in METHODS:
        visited.append(box.currentData())
        qtbot.keyClick(box, Qt.Key.Key_Down)
    assert sorted(visited) == sorted(METHODS)
