import threading

import pytest

from benchmarks.soak import Reading, Soak, check_growth
from benchmarks.soak_input import SoakFailure, wait_until
from engine.evaluation.protocols import KFold

pytestmark = pytest.mark.usefixtures("no_leaks")


@pytest.mark.slow
def test_a_short_soak(tmp_path):
    soak = Soak(tmp_path, seed=1, methods=("original", "heap", "falcon", "falcon+", "famer"))
    assert [reading.actions for reading in soak.run(40)] == [25, 40]
    assert {"run", "open_data", "open_and_run"} <= set(soak.done)
    assert soak.runs


@pytest.mark.slow
def test_the_tour_shows_every_view(tmp_path):
    soak = Soak(tmp_path, seed=0)
    assert len(list(soak.revisit(1))) == 1  # which raises if one was not shown
    soak.user.close()


def test_the_soak_finds_what_is_planted(tmp_path):
    def run():
        assert user.run()
        wait_until(lambda: not window.busy)

    soak = Soak(tmp_path, seed=0)
    user, window = soak.user, soak.user.window
    release = threading.Event()
    leak = threading.Thread(target=release.wait, name="forgotten")
    try:
        user.act()
        run()
        soak.check()
        with pytest.raises(SoakFailure, match=r"Never shown: the Citation KNN lesson, .* manual"):
            soak.check_sights()
        leak.start()
        with pytest.raises(SoakFailure, match="leaked threads: forgotten"):
            soak.take_reading()
        window.session.run_changed.disconnect(window.results_view._refresh)
        window.form.protocol.set_kind(KFold)
        run()
        with pytest.raises(SoakFailure, match="stale: the results' heading, the results' pred"):
            soak.check()
        user.may_record = False
        window.commands.run.trigger()
        wait_until(lambda: not window.busy)
        with pytest.raises(SoakFailure, match="was stopped has landed"):
            soak.check()
        window.running.failed.emit(KeyError("planted"))
        with pytest.raises(SoakFailure, match="unexpected error"):
            soak.check()
    finally:
        release.set()
        user.abandon()
    leak.join()


def readings(megabytes, compiled=lambda done: 0):
    return [Reading(done, megabytes(done), 9, 900, compiled(done)) for done in range(25, 501, 25)]


def test_a_late_step_passes_only_if_compiling_explains_it():
    def is_late(done):
        return int(done > 325)

    check_growth(readings(lambda done: 300 + 190 * is_late(done), is_late))
    with pytest.raises(SoakFailure, match="190 megabytes"):
        check_growth(readings(lambda done: 300 + 190 * is_late(done)))
    with pytest.raises(SoakFailure, match="megabytes"):
        check_growth(readings(lambda done: 300 + done // 5, is_late))


def test_steady_growth_fails_and_an_early_step_does_not():
    check_growth(readings(lambda done: 300 + min(done, 100)))
    with pytest.raises(SoakFailure, match="megabytes"):
        check_growth(readings(lambda done: 300 + done // 5))
