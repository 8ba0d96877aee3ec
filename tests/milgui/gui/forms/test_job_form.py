import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QApplication

from engine.evaluation.protocols import HoldOut, KFold, LeaveOneOut, NewBags
from engine.methods.registry import METHODS
from engine.runtime.parameters import Parameter
from milgui.gui.forms.parameter_form import ParameterForm


@pytest.mark.slow
def test_every_method_shows_its_own_controls_with_help_and_defaults(user, window):
    user.open_sample("musk1")
    for name, method in METHODS.items():
        user.configure(name)
        controls = window.form.parameters.controls
        assert list(controls) == [each.name for each in method.parameters]
        assert all(each.toolTip() and each.accessibleName() for each in controls.values())
        assert window.form.job().settings == method.complete({})


def test_settings_survive_a_change_of_variant(user, window):
    user.open_sample("musk1")
    user.configure("falcon", references=7, landmark_density=0.3)
    user.configure("heap")
    assert window.form.job().settings["references"] == 7
    user.configure("falcon")
    assert window.form.job().settings["landmark_density"] == 0.3


@pytest.mark.slow_after_first
@pytest.mark.parametrize("text", ["7", "abc", "", "nan"])
def test_a_bad_setting_is_named_below_its_control_and_the_result_stays(user, window, text):
    user.open_sample("musk1")
    result, form = user.run(), window.form.parameters
    user.configure(landmark_density=text)
    assert user.run() is None
    QApplication.processEvents()
    assert "Instances sampled must be a number from 0.001 to 1" in form.problem.text
    assert 0 < form.problem.y() - form.controls["landmark_density"].y() < 40
    assert window.session.run.result is result
    user.configure(landmark_density="0,5")
    assert not form.problem.isVisible()
    assert user.run().job.settings["landmark_density"] == 0.5


def test_jobs_that_do_not_fit_the_data_are_explained(user, window):
    user.open_sample("musk1")
    user.configure(protocol=KFold, folds=80)
    assert user.run() is None
    assert "the largest has 47" in window.form.protocol.folds.problem.text
    user.configure(protocol=NewBags)
    assert user.run() is None
    assert "Choose the file" in window.form.problem.text


@pytest.mark.slow
def test_leave_one_out_with_scaling_is_warned_of(user, window):
    user.open_sample("musk1")
    user.configure(protocol=LeaveOneOut)
    assert not window.form.caution.isVisible()
    user.configure(scaling="zscore")
    assert "92 times" in window.form.caution.text
    user.configure(protocol=KFold)
    assert not window.form.caution.isVisible()


@pytest.mark.slow
def test_a_held_out_position_beyond_smaller_data_starts_again_at_the_first_bag(user, window):
    user.open_sample("digits")
    user.configure(index=150)
    window.opening.open_sample("musk1")
    user.wait()
    assert window.form.job().protocol == HoldOut(0)


@pytest.mark.slow
def test_scrolling_past_a_control_leaves_it_alone(user, window):
    user.open_sample("musk1")
    spin, at = window.form.parameters.controls["citers"], QPointF(5, 5)
    keys = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier
    wheel = QWheelEvent(
        at, at, QPoint(), QPoint(0, 120), *keys, Qt.ScrollPhase.NoScrollPhase, False
    )
    QApplication.sendEvent(spin, wheel)
    assert spin.value() == 4


@pytest.mark.usefixtures("no_leaks")
@pytest.mark.parametrize(
    ("kind", "value"), [(int, 1), (float, 1.2345678e-9), (bool, False), (str, "b")]
)
def test_each_kind_of_parameter_can_be_automatic_or_given(kind, value):
    choices = (("a", "A"), ("b", "B")) if kind is str else ()
    form = ParameterForm([Parameter("it", "It", "", kind, None, choices=choices, minimum=1)])
    assert form.values() == {"it": None}
    form.set_values({"it": value})
    assert form.values() == {"it": value}
    form.deleteLater()


@pytest.mark.usefixtures("no_leaks")
@pytest.mark.parametrize(("text", "value"), [("0,125", 0.125), ("2,5", 2.5), ("1,000", "1,000")])
def test_a_comma_is_a_decimal_mark_unless_it_could_mark_thousands(text, value):
    form = ParameterForm([Parameter("it", "It", "", float, 1.0)])
    form.controls["it"].setText(text)
    assert form.values() == {"it": value}
    form.deleteLater()
