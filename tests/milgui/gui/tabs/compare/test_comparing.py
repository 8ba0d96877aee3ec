import numpy as np
import pytest

from engine.evaluation.comparison import compare
from engine.evaluation.protocols import HoldOut, LeaveOneOut
from tests.milgui.gui.user import row_texts


def two_runs(user):
    first = user.run()
    user.configure(references=1, citers=0)
    return first, user.run()


def test_two_runs_get_the_engines_test_and_their_disagreements_feed_the_selection(
    user, window, molecules
):
    user.configure(repeats=3)
    first, second = two_runs(user)
    view = window.compare_view.runs
    user.show_tab(view)
    row, scores = row_texts(view.table, 0), second.scores
    assert (row[1], row_texts(view.table, 1)[1]) == ("FALCON+ (R 1, C 0)", "FALCON+")
    assert row[4] == f"{scores.accuracy:.1%} ± {100 * scores.spread.accuracy:.1f}"
    assert row[5] == f"{scores.auc:.3f} ± {scores.spread.auc:.3f}"
    assert row_texts(view.table, 1)[6] == f"{first.work.distance_calculations:,}"
    assert "t-test" in view.test.text()
    assert view.verdict.text() == compare(first, second).summary
    differing = np.flatnonzero(first.answers.codes != second.answers.codes).tolist()
    assert differing
    user.click(view.select_button)
    assert window.session.selection.tolist() == differing
    user.click_cell(view.bags, 0)
    assert window.session.selection.tolist() == differing[:1]


@pytest.mark.slow
def test_runs_on_other_bags_are_refused_or_restored_first(user, window):
    user.open_sample("musk1")
    user.configure("falcon+", LeaveOneOut)
    first, _ = two_runs(user)
    window.opening.open_sample("digits")
    user.wait()
    user.configure(protocol=HoldOut)
    user.run()
    view = window.compare_view.runs
    user.show_tab(view)
    assert "McNemar" in view.test.text()
    assert not view.bags.isVisible()
    user.click(view.elsewhere.offer_button)
    assert window.session.listed is first.queried
    assert view.bags.isVisible()
    view.second.setCurrentIndex(0)
    assert view.comparison is None
    assert "different bags" in view.verdict.text()


@pytest.mark.slow
def test_a_run_can_be_restored_or_removed_and_its_number_is_not_reused(user, window, molecules):
    first, _ = two_runs(user)
    view = window.compare_view.runs
    user.show_tab(view)
    user.click_cell(view.table, 1)
    user.click(view.restore_button)
    assert window.form.job().settings == first.job.settings
    user.click_cell(view.table, 0)
    user.click(view.remove_button)
    assert window.session.run.result is first
    user.run()
    assert [run.number for run in window.session.history] == [3, 1]


@pytest.mark.slow
def test_a_long_history_loses_no_run(user, window, molecules):
    result = user.run()
    for _ in range(60):
        window.session.record(window.session.source, result)
    user.show_tab(window.compare_view.runs)
    assert window.compare_view.runs.table.model().rowCount() == window.history.list.count() == 61
