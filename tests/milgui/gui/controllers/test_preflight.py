import threading

import pytest

import engine.evaluation.forecast.estimate
from engine.evaluation import running
from engine.evaluation.forecast.estimate import Forecast
from engine.methods.famer.estimator import LINEAR_SOLVER
from engine.runtime.errors import DataError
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
