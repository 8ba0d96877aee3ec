"""What the window sets up when a sample, other data or a recent project is opened."""

import pytest
from PySide6.QtGui import QPalette

from engine.methods.registry import METHODS
from milgui import GivenSplits, HoldOut, KFold, NewBags, save
from milgui.gui.controllers.opening import RECENT_FILES
from milgui.gui.widgets.theme import colour
from milgui.samples import SAMPLES
from tests.engine.made_up import made_up


def test_a_sample_sets_up_the_run_on_its_card(user, window):
    user.open_sample("digits")
    job = window.form.job()
    assert (job.method, job.protocol) == ("misvm-bag", KFold(5))
    user.configure("falcon", references=7)
    user.click(window.form.tune)
    menu = window.opening.samples_menu
    user.pick(menu, next(each for each in menu.actions() if each.text() == "Musk1"))
    user.wait()
    job = window.form.job()
    assert (job.method, job.protocol, job.tune) == ("falcon", HoldOut(), False)
    assert job.settings == METHODS["falcon"].complete({})


@pytest.mark.slow
def test_the_cards_fit_a_small_window(window):
    assert window.welcome.height() <= window.welcome.parentWidget().height()
    for button in window.welcome.sample_buttons.values():
        assert button.width() >= button.sizeHint().width()


def test_the_cards_name_their_methods_rightly():
    for sample in SAMPLES.values():
        assert METHODS[sample.run.method].label == sample.run.method_title


@pytest.mark.slow_after_first
@pytest.mark.parametrize(
    ("kind", "choices", "expected"),
    [
        (GivenSplits, {}, KFold()),
        (NewBags, {}, KFold()),
        (HoldOut, {"index": 5}, HoldOut()),
        (KFold, {"folds": 25}, KFold()),
        (KFold, {"folds": 3}, KFold(3)),
    ],
)
def test_new_data_drops_what_was_chosen_for_the_last(user, tmp_path, kind, choices, expected):
    save(made_up(60, bag_columns={"split": ["train", "train", "test"] * 20}), tmp_path / "a.npz")
    save(made_up(24), tmp_path / "b.npz")
    user.drop(tmp_path / "a.npz")
    user.configure(protocol=kind, **choices)
    user.drop(tmp_path / "b.npz")
    assert user.window.form.job().protocol == expected


def test_a_recent_project_opens_from_the_welcome_page(user, window, another_user, tmp_path):
    assert not window.welcome.projects_card.isVisible()
    user.open_sample("musk1")
    window.project_files.save_to(path := tmp_path / "my & thesis.milgui")
    user.wait()
    for number in range(RECENT_FILES):
        window.opening.remember(tmp_path / f"{number}.csv")
    other = another_user()
    projects = other.window.welcome.projects
    assert projects.count() == 1
    other.click_cell(projects, 0)
    other.wait()
    assert other.window.project_files.path == path


def test_the_theme_reaches_widgets_that_are_on_show(user, window):
    themes = window.view_menu.themes
    for name in ("dark", "light"):
        user.pick(themes[name].parent(), themes[name])
        assert window.palette().color(QPalette.ColorRole.Window) == colour("window")
        assert window.toolbar.grab().toImage().pixelColor(1200, 5) == colour("card")
