import numpy as np
import pytest

from engine.evaluation.protocols import KFold
from engine.inspection.bag_index import BagIndex
from engine.methods.contract.explanations import AS_A_BAG_OF_ONE, EXACT_SHARES, Decision
from engine.methods.registry import METHODS
from milgui.gui.tabs.inspect.decision_page import START
from milgui.gui.tabs.inspect.sentences import what_decided
from milgui.gui.tabs.inspect.view import KEYS, WHY
from milgui.gui.widgets.plots.drawing import term
from tests.milgui.gui.tabs.inspect.viewer import cells, toy


@pytest.mark.slow_after_first
@pytest.mark.parametrize("method", METHODS)
def test_every_method_explains_the_answer_of_its_run_and_ranks_the_instances(viewer, method):
    result = viewer.show(toy(16), method, protocol=KFold(2), page=WHY)
    viewer.click_in_list(3)
    answers, state, sentence = result.answers, viewer.state, viewer.view.sentence.text
    assert sentence.startswith(f"b3 is predicted to be class {answers.predictions[3]}")
    if state.vote:
        assert state.vote.tally.tolist() == answers.votes[3].tolist()
    elif answers.votes is not None:
        assert f"with {answers.votes[3, answers.codes[3]]} of {answers.votes[3].sum()} " in sentence
    else:
        assert f"a score of {answers.probabilities[3, 1]:.2f} for class 1" in sentence
        bars = viewer.view.decision.bars.bars
        assert (START in [bar.name for bar in bars]) == state.decision.rule.adds_up
        if state.decision.rule.adds_up:
            assert sum(bar.value for bar in bars) == pytest.approx(answers.scores[3, 1])
    viewer.turn_to(KEYS)
    training = result.folds[0] != result.folds[0, 3]
    fitted = result.job.estimator().fit(result.queried[training])
    [expected] = fitted.instance_scores(result.queried[[3]])
    assert cells(viewer.view.keys.table, "Score") == [term(s) for s in np.sort(expected)[::-1]]
    assert viewer.view.notice.text == ""


@pytest.mark.slow
def test_the_members_of_a_blend_add_up_to_its_score(viewer):
    result = viewer.show(toy(), "auto", protocol=KFold(2), page=WHY)
    viewer.click_in_list(3)
    members = viewer.view.decision.members
    assert members.isVisible()
    assert sum(bar.value for bar in members.bars) == pytest.approx(result.answers.scores[3, 1])


@pytest.mark.parametrize(
    ("instances", "start", "rule", "words"),
    [
        (
            [-0.016, 0.2, 0.1],
            -1.143,
            EXACT_SHARES,
            "the decision value starts at −1.143",
        ),
        ([0.1, -0.9, 0.2], -0.3, EXACT_SHARES, "comes from instance 2 (−0.900)"),
        ([0.3, 0.4, 0.3], -0.2, EXACT_SHARES, "together (+1.000), led by instance 2 (+0.400)"),
        ([0.4, 0.1, 0.1], 0.5, EXACT_SHARES, "together (+0.600), led by instance 1 (+0.400)"),
        ([-3.0, -2.0, -0.5], 0, AS_A_BAG_OF_ONE, "for class 1 is that of instance 3 (−0.500)"),
    ],
)
def test_the_headline_names_what_decided(instances, start, rule, words):
    value, bag_index = sum(instances) + start, BagIndex.of(toy())
    bag_index.predicted[0] = value > 0
    assert words in what_decided(bag_index, Decision(0, 1, value, np.array(instances), rule))
