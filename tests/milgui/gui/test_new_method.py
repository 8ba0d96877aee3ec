"""A method that the window has never heard of, and that gives as little as it can."""

from dataclasses import KW_ONLY, replace
from typing import Any, NamedTuple

import numpy as np
import pytest

from engine.evaluation.protocols import HoldOut, KFold
from engine.methods.contract.estimator import DecisionClassifier
from engine.methods.contract.fields import setting, with_settings
from engine.methods.contract.method import Method, Tuning
from engine.runtime.parameters import Parameter
from milgui.gui.forms.grid_dialog import GridDialog
from milgui.gui.state.session import Source
from milgui.gui.tabs.inspect.view import KEYS, SUSPECTS, WHY
from milgui.gui.tabs.live.general_panel import GeneralPanel
from milgui.gui.tabs.report_figures import report_figures
from tests.milgui.gui.tabs.inspect.viewer import Viewer, cells, toy
from tests.milgui.gui.tabs.tune.test_tuning import fill_in_grid
from tests.milgui.gui.user import row_texts

SHIFT = Parameter("shift", "Shift", "Added to the decision.", float, 0.0, flags=("--shift",))


class Plane(NamedTuple):
    normal: Any
    offset: float

    def decide(self, bags, workers):
        return np.array([[bag.mean(axis=0) @ self.normal + self.offset] for bag in bags])


@with_settings
class Means(DecisionClassifier):
    _: KW_ONLY
    shift: float = setting(SHIFT)
    positive_label: Any = None
    n_jobs: int | None = -1
    random_state: Any = 0

    def _learn(self, training):
        means = np.array([bag.mean(axis=0) for bag in training.bags])
        first, second = (means[training.target.codes == code].mean(axis=0) for code in (0, 1))
        return Plane(second - first, self.shift - (second - first) @ (first + second) / 2)


class ScoringMeans(Means):
    def instance_scores(self, X, label=None, *, monitor=None):
        return [bag[:, 0] for bag in X]


MEANS = Method(
    name="means",
    label="Means",
    help="The nearer class mean.",
    family="Means",
    estimator=Means,
    parameters=Means.parameters,
    tuning=Tuning(lambda *_: {"shift": (-0.5, 0.0, 0.5)}),
)


@pytest.fixture
def start(user, register_method):
    def start(**changes):
        register_method(replace(MEANS, **changes))
        user.window.session.open(Source(toy()))
        user.configure("means", KFold, folds=3)

    return start


def test_it_runs_live_and_is_scored_compared_and_reported(start, user, window):
    start()
    assert window.form.method.currentText() == "Means"
    assert not window.race_button.isEnabled()
    result, panel = user.run(), window.live_view.panel
    assert isinstance(panel, GeneralPanel)
    assert not panel.distances.isVisible()
    right, folds = result.answers.codes == result.truth, result.splits.folds[0]
    progress, dots = panel.accuracy.dots.getData()
    np.testing.assert_allclose(dots, [100 * right[folds == fold].mean() for fold in range(3)])
    assert progress[-1] == 100
    assert window.results_view.panel.accuracy.figure.text() == f"{right.mean():.1%}"
    assert [each.title for each in report_figures(result, None)] == ["Accuracy as folds finish"]
    user.configure(shift=0.5)
    user.run()
    user.show_tab(window.compare_view.runs)
    row = row_texts(window.compare_view.runs.table, 0)
    assert (row[1], row[6]) == ("Means (shift 0.5)", "–")
    assert window.compare_view.runs.comparison is not None
    user.configure(protocol=HoldOut)
    assert f"{user.run().scores.accuracy:.0f} of 1 right" in panel.accuracy.note.text()


@pytest.mark.slow
def test_what_it_cannot_do_is_not_offered_or_is_refused_before_any_work(start, user, window):
    start()
    user.run()
    assert not window.exporting.matrix.isEnabled()
    window.models.save_action.trigger()
    assert "cannot be saved" in window.form.problem.text
    viewer = Viewer(user)
    viewer.turn_to(SUSPECTS)
    assert viewer.view.suspects.suspects is not None


@pytest.mark.slow
def test_without_a_rule_of_its_own_each_instance_is_scored_as_a_bag(start, user):
    start()
    result, viewer = user.run(), Viewer(user)
    viewer.turn_to(WHY)
    viewer.click_in_list(4)
    assert "as a bag of its own" in viewer.view.decision.sum.text()
    assert viewer.state.decision.instances.mean() == pytest.approx(result.answers.scores[4, 1])


@pytest.mark.slow
def test_a_grid_of_one_axis_is_drawn_and_adopted(start, user, window):
    start()
    window.commands.search.trigger()
    user.wait()
    heat_map = window.tune_view.grid_maps.maps[0]
    assert np.array_equal(heat_map.cells.scores, [window.session.grid.accuracy])
    user.click_heat_map(heat_map, 0, 2)
    assert window.form.job().settings == {"shift": 0.5}
    assert len(user.run(window.tune_view.nested_button).chosen) == 3


@pytest.mark.slow
def test_without_a_grid_a_search_and_a_tuned_run_ask_for_one(start, user, window):
    start(tuning=Tuning(lambda *_: {}))
    window.commands.search.trigger()
    window.findChild(GridDialog).reject()
    assert not window.busy
    user.click(window.form.tune)
    assert user.run() is None
    fill_in_grid(user, shift="0, 0.5")
    user.wait()
    assert window.session.run.result.job.tune == {"shift": (0.0, 0.5)}


@pytest.mark.slow
def test_scoring_instances_is_enough_for_the_page_of_key_instances(start, user, window):
    start(estimator=ScoringMeans)
    data, viewer = user.run().job.data, Viewer(user)
    viewer.turn_to(KEYS)
    viewer.click_in_list(4)
    assert np.array_equal(viewer.view.keys.canvas.keys.scores, np.sort(data[4][:, 0])[::-1])
    assert len(cells(viewer.view.keys.table, "Score")) == 3
    assert "speaks for" in viewer.view.keys.meaning.text()
