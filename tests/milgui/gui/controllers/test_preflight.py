import threading

import pytest

import engine.evaluation.forecast.estimate
from engine.evaluation import running
from engine.evaluation.forecast.estimate import Forecast
from engine.methods.famer.estimator import LINEAR_SOLVER
from engine.methods.stk import STK
from engine.runtime import limits
from engine.runtime.errors import DataError
from milgui.log_file import OUT_OF_MEMORY
from tests.milgui.gui.user import PATIENCE_MS


@pytest.fixture
def foresee(monkeypatch):
    """Sets what one method's forecast is. Returns the jobs that were asked about."""

    def set_forecast(method, outcome):
        def forecast(job, monitor):
            assert threading.current_thread() is not threading.main_thread()
            asked.append(job)
            if job.method == method and isinstance(outcome, Exception):
                raise outcome
            return outcome if job.method == method else Forecast(0)

        monkeypatch.setattr(engine.evaluation.forecast.estimate, "forecast", forecast)
        return asked

    asked = []
    return set_forecast


def test_what_cannot_fit_is_refused_before_anything_runs(user, window, molecules, foresee):
    result = user.run()
    foresee("falcon+", DataError("It needs 9 TB."))
    assert user.run() is None
    assert window.form.problem.text == "It needs 9 TB."
    window.form.problem.clear()
    window.commands.search.trigger()
    user.wait()
    assert (window.form.problem.text, window.session.grids) == ("It needs 9 TB.", [])
    assert user.run(window.race_button) is None
    assert window.form.problem.text == "FALCON+: It needs 9 TB."
    assert len(window.running.frames) == 1
    assert window.session.run.result is result


@pytest.fixture
def no_memory(molecules, monkeypatch):
    monkeypatch.setattr(limits, "_UNCHECKED_BYTES", 0)
    monkeypatch.setattr(limits, "available_memory", lambda: 10**6)


def test_what_may_not_fit_can_be_run_anyway(user, window, no_memory, monkeypatch):
    user.configure("stk")
    assert user.run() is None
    assert "1 MB are free" in user.question.text()
    assert "--" not in user.question.text()
    user.answer("Cancel")
    assert window.session.history == []
    user.run()
    user.answer("Run anyway")
    [kept] = window.session.history

    def run_out(*_):
        raise MemoryError

    monkeypatch.setattr(STK, "_learn", run_out)
    user.run()
    user.answer("Run anyway")
    assert OUT_OF_MEMORY in window.notice.text
    assert window.session.history == [kept]


@pytest.mark.slow
def test_so_can_a_race_a_search_a_training_and_a_study(user, window, no_memory, tmp_path):
    user.run(window.race_button)
    user.answer("Run anyway")
    assert len(window.session.run.race.results) > 1
    window.commands.search.trigger()
    user.wait()
    user.answer("Run anyway")
    assert window.session.grid is not None
    user.pick(window.file_menu, window.models.save_action, path := tmp_path / "a.milmodel")
    assert not path.exists()
    user.answer("Run anyway")
    assert path.exists()
    user.show_tab(window.studies.view)
    window.studies.editing.begin.trigger()
    user.click(window.studies.view.run_button)
    user.wait()
    assert not window.session.study.results
    user.answer("Run anyway")
    assert window.session.study.results


@pytest.mark.slow
def test_a_refusal_after_the_forecast_is_a_question_too(user, window, no_memory, foresee):
    foresee("falcon+", Forecast(10))
    assert user.run() is None
    user.answer("Run anyway")
    assert len(window.session.history) == 1


@pytest.mark.slow
def test_hours_of_work_are_asked_about_once(user, window, molecules, foresee):
    asked = foresee("falcon+", Forecast(10, 3 * 3600))
    assert user.run() is None
    assert "3 hours" in user.question.text()
    user.answer("Cancel")
    assert (window.session.history, window.run_button.text()) == ([], "Run")
    asked.clear()
    assert user.run(window.race_button) is None
    assert user.question.text().startswith("FALCON+: ")
    user.answer("Start anyway")
    assert asked == [each.job for each in window.session.run.race.results]
    window.commands.search.trigger()
    user.wait()
    assert asked[-1].tune
    user.answer("Start anyway")
    assert window.session.grid is not None


@pytest.mark.slow
def test_saving_a_model_looks_ahead_and_shows_the_notes(user, window, molecules, foresee, tmp_path):
    path, save = tmp_path / "slow.milmodel", (window.file_menu, window.models.save_action)
    user.configure("famer", n_hashes=8, solver="linear")
    foresee("famer", DataError("It needs 9 TB."))
    user.pick(*save, path)
    assert window.notice.text == "Could not save slow.milmodel. It needs 9 TB."
    foresee("famer", Forecast(10, 3 * 3600))
    user.pick(*save, path)
    assert not path.exists()
    user.answer("Start anyway")
    assert path.exists()
    assert LINEAR_SOLVER() in window.notice.text


@pytest.mark.slow
def test_the_estimate_shows_while_the_job_runs(user, window, molecules, foresee, monkeypatch):
    def held_up(job, monitor):
        seen.wait(60)
        return real(job, monitor)

    seen, real, expected = threading.Event(), running.run, Forecast(10, 120)
    monkeypatch.setattr(running, "run", held_up)
    foresee("falcon+", expected)
    user.click(window.run_button)
    user.qtbot.waitUntil(
        lambda: expected.summary in window.status.message.text(), timeout=PATIENCE_MS
    )
    seen.set()
    user.wait()
    assert "Estimated" not in window.status.message.text()
