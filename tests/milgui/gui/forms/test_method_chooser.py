from PySide6.QtCore import Qt

from engine.methods.registry import METHODS, families


def test_the_list_is_grouped_says_when_to_use_each_method_and_fits_the_window(user, window):
    user.open_sample("musk1")
    box = window.form.method
    rows = [box.itemData(row) or box.itemText(row) for row in range(box.count())]
    listed = [[family, *(each.name for each in methods)] for family, methods in families().items()]
    assert rows == [name for family in listed for name in family]
    for method in METHODS.all():
        row = box.findData(method.name)
        assert box.itemData(row, Qt.ItemDataRole.AccessibleDescriptionRole) == method.use != ""
    box.showPopup()
    assert box.view().height() < 720
    user.click_cell(box.view(), box.findData("stk"))
    box.hidePopup()
    assert box.currentData() == "stk"
    assert window.form.method_help.text().endswith(f"Use it i{METHODS['stk'].use[1:]}")


def test_the_keys_skip_the_headings(user, window, qtbot):
    user.open_sample("musk1")
    box, visited = window.form.method, []
    qtbot.keyClick(box, Qt.Key.Key_Home)
    for _ in METHODS:
        visited.append(box.currentData())
        qtbot.keyClick(box, Qt.Key.Key_Down)
    assert sorted(visited) == sorted(METHODS)
