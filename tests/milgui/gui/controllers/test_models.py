import pytest

from engine.evaluation.protocols import GivenSplits, KFold
from engine.storage.model_file import load_model
from milgui.gui.tabs.inspect.view import KEYS, SUSPECTS, WHY
from tests.milgui.gui.chemist import write_molecules


@pytest.mark.slow
@pytest.mark.parametrize("with_examples", [False, True])
def test_inspect_says_what_needs_the_examples(
    user, window, molecules, another_user, tmp_path, with_examples
):
    window.models.examples_action.setChecked(with_examples)
    path = user.pick(window.file_menu, window.models.save_action, tmp_path / "m.milmodel")
    assert ("with their names" if with_examples else "without names") in window.notice.text
    other = another_user()
    shown, inspect = other.window, other.window.inspect_view
    other.pick(shown.file_menu, shown.models.classify_action, path)
    assert bool(len(shown.bag_list.table.rows.bags)) == with_examples
    other.show_tab(inspect)
    other.click(shown.notice.offer_button)
    other.answer_file_dialog(write_molecules(tmp_path / "new.csv", n_bags=10, seed=1))
    other.show_tab(inspect)
    shown.session.select([0])
    for page in (KEYS, WHY):
        other.click(inspect.buttons[page])
        other.wait()
    other.qtbot.waitUntil(lambda: not inspect.tasks.unfinished, timeout=120_000)
    assert "is predicted to be" in inspect.sentence.text
    assert inspect.map.canvas.projection is not None
    assert inspect.page is (inspect.votes if with_examples else inspect.decision)
    assert inspect.buttons[SUSPECTS].isEnabled() == with_examples
    assert ("--with-examples" in inspect.notice.text) != with_examples


def test_save_model_follows_the_split(user, window, tmp_path):
    parts = ("train", "train", "val", "test")
    rows = [f"b{n},{parts[n // 2 % 4]},{n / 7 + k},{n % 2}" for n in range(24) for k in range(2)]
    (tmp_path / "d.csv").write_text("\n".join(["bag,split,a,label", *rows]))
    user.drop(tmp_path / "d.csv")
    for kind, count in ((KFold, 18), (GivenSplits, 12)):
        user.configure(protocol=kind)
        path = user.pick(
            window.file_menu, window.models.save_action, tmp_path / f"{count}.milmodel"
        )
        assert len(load_model(path).job.data) == count
        assert ("marked as test" in window.notice.text) == (kind is KFold)
