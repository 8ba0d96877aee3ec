import json

import pytest
from PySide6.QtCore import QByteArray, QPoint

from engine.evaluation.protocols import HoldOut, KFold
from engine.methods.registry import METHODS
from milgui.gui.state.session import Source
from tests.milgui.gui.tabs.inspect.viewer import toy


def started(another_user, bags=24):
    user = another_user()
    user.window.session.open(Source(toy(bags)))
    return user, user.window


def assert_as_at_a_first_start(window):
    job = window.form.job()
    assert (job.method, job.settings) == ("falcon", METHODS["falcon"].complete({}))
    assert (job.protocol, job.seed, job.n_jobs, job.tune) == (HoldOut(0), 0, -1, False)
    assert job.scheduler is None
    assert window.view_menu.themes["system"].isChecked()
    assert all(window.view_menu.wanted_panels().values())
    assert window.form.isVisible()


def test_choices_come_back_until_they_are_reset(another_user, qtbot):
    user, window = started(another_user)
    assert_as_at_a_first_start(window)
    window.form.more.click()
    user.configure("heap", citers=7, random_state=5)
    user.configure("famer", KFold, folds=4, cost=2.5)
    user.type(window.form.cluster.controls["scheduler"], "no such thing")
    assert user.run() is None
    assert "tcp://host:8786" in window.form.cluster.problem.text
    user.type(window.form.cluster.controls["scheduler"], " tcp://127.0.0.1:1 ")
    assert "127.0.0.1" not in json.dumps(window.form.choices())  # which projects store
    window.view_menu.themes["dark"].trigger()
    window.workspace.bags_panel.setSizes([200, 400])
    rows = window.workspace.bags_panel.sizes()
    window.view_menu.panels["job_panel"].trigger()
    window.move(50_000, 50_000)
    window.close()

    user, window = started(another_user)
    job = window.form.job()
    assert (job.method, job.settings["cost"], job.protocol, job.seed) == ("famer", 2.5, KFold(4), 5)
    assert job.scheduler == "tcp://127.0.0.1:1"
    assert window.status.cluster.isVisible()
    assert window.view_menu.themes["dark"].isChecked()
    assert not window.form.isVisible()
    assert window.screen().geometry().intersects(window.geometry())
    qtbot.waitUntil(lambda: window.workspace.bags_panel.sizes() == pytest.approx(rows, abs=6))
    window.form.set_method("falcon")
    assert window.form.job().settings["citers"] == 7

    window.view_menu.reset_action.trigger()
    user.answer("Reset")
    assert_as_at_a_first_start(window)
    assert not window.status.cluster.isVisible()
    assert window.form.protocol.k_fold() == KFold()


@pytest.mark.slow
def test_damaged_values_fall_back_one_by_one(another_user, settings):
    bad = {"references": -1, "citers": 2**40, "distance": ["max"], "landmark_density": 10**400}
    job = {
        "method": {},
        "tune": "yes",
        "evaluation": [],
        "folds": {"folds": 1, "repeats": 3},
        "options": {"random_state": 1.5, "n_jobs": 0},
        "parameters": {"falcon": bad, "famer": 3},
    }
    for key, value in {
        "job": json.dumps(job),
        "layout": json.dumps({"columns": [2**40, -1, "a"], "rows": 7, "job_panel": "no"}),
        "geometry": QByteArray(b"\x01\xd9\xd0\xcb\x00\x03\xff"),
        "theme": QPoint(1, 2),
        "scheduler": ["a", "b"],
    }.items():
        settings.setValue(key, value)
    _, window = started(another_user)
    assert_as_at_a_first_start(window)
    assert window.form.protocol.k_fold() == KFold(10, 3)
    for key in ("job", "layout", "geometry", "scheduler"):
        settings.setValue(key, "[" * 100_000)
    assert_as_at_a_first_start(started(another_user)[1])


@pytest.mark.slow
@pytest.mark.parametrize(("bags", "protocol"), [(24, KFold(10)), (6, HoldOut(0))])
def test_folds_that_the_next_data_cannot_fill_give_way(another_user, settings, bags, protocol):
    settings.setValue("job", json.dumps({"evaluation": "k-fold", "folds": {"folds": 20}}))
    assert started(another_user, bags)[1].form.job().protocol == protocol


@pytest.mark.slow
def test_settings_from_a_grid_are_forgotten_since_their_score_would_pass_for_fair(another_user):
    user, window = started(another_user)
    user.configure(protocol=KFold, folds=3)
    window.commands.search.trigger()
    user.wait()
    user.click_heat_map(window.tune_view.grid_maps.maps[0], 7, 1)
    assert window.form.job().settings["references"] == 7
    window.close_without_asking()
    job = started(another_user)[1].form.job()
    assert (job.settings["references"], job.protocol) == (2, KFold(3))
