import threading

import numpy as np
import pytest
from PySide6.QtWidgets import QWidget

import engine.formats
from engine.evaluation.protocols import NewBags
from milgui.gui.state.scheduler import SCHEDULER
from milgui.samples import SAMPLES


def write_bags(path, n_bags, n_features=3, labelled=True):
    instances = np.random.default_rng(n_bags).normal(size=(2 * n_bags, n_features))
    labels = {"y": np.arange(n_bags) % 2} if labelled else {}
    np.savez(path, X=instances, offsets=np.arange(n_bags + 1) * 2, **labels)
    return path


def bags_shown(window):
    return window.data_view.bags.figure.text()


@pytest.mark.slow
def test_a_sample_opens_with_its_credit(user, window):
    assert not window.commands.run.isEnabled()
    user.open_sample("musk2")
    assert bags_shown(window) == "102"
    assert SAMPLES["musk2"].credit in window.data_view.credit.text()


def test_files_open_by_dialog_drop_and_the_recent_list(user, window, tmp_path):
    user.click_tool(window.opening.open_action)
    user.answer_file_dialog(write_bags(tmp_path / "this & that.npz", 6))
    assert bags_shown(window) == "6"
    user.drop(write_bags(tmp_path / "second.npz", 8))
    assert bags_shown(window) == "8"
    window.opening.recent_menu.actions()[1].trigger()
    user.wait()
    assert bags_shown(window) == "6"


@pytest.mark.slow_after_first
@pytest.mark.parametrize("content", [None, b"", b"PK\x03\x04\x00\xff not an archive"])
def test_a_bad_file_is_named_and_what_was_open_stays(user, window, tmp_path, content):
    user.open_sample("musk1")
    result, path = user.run(), tmp_path / "broken.npz"
    if content is not None:
        path.write_bytes(content)
    user.drop(path)
    assert "broken.npz" in window.notice.text
    assert window.session.run.result is result
    assert bags_shown(window) == "92"
    assert window.live_view.panel.isVisible()
    assert window.opening.recent_menu.isEmpty()


def test_no_part_of_the_window_takes_a_dropped_file_for_itself(user, window):
    user.open_sample("musk1")
    user.run()
    assert [each for each in window.findChildren(QWidget) if each.acceptDrops()] == []


@pytest.mark.slow
def test_opening_can_be_stopped(user, window, qtbot, tmp_path, monkeypatch):
    real, release = engine.formats.load, threading.Event()

    def slow(path, *, monitor, **options):
        monitor.report("Reading slowly", 0.5)
        release.wait(30)
        return real(path)

    monkeypatch.setattr(engine.formats, "load", slow)
    window.opening.open_path(write_bags(tmp_path / "slow.npz", 6))
    qtbot.waitUntil(lambda: "Reading slowly" in window.status.message.text())
    assert window.status.progress.value() * 2 == window.status.progress.maximum()
    user.click_tool(window.commands.stop)
    release.set()
    assert SCHEDULER.wait_for_workers(30)
    qtbot.wait(60)
    assert window.session.source is None


def test_a_second_file_without_labels_is_classified(user, window, tmp_path):
    user.drop(write_bags(tmp_path / "known.npz", 10))
    user.configure(protocol=NewBags)
    user.click(window.form.protocol.choose_button)
    user.answer_file_dialog(write_bags(tmp_path / "new.npz", 4, labelled=False))
    assert len(user.run().bags) == 4
    assert window.bag_list.table.model().rowCount() == 4
    assert window.results_view.panel.accuracy.figure.text() == "–"
    assert bags_shown(window) == "10"
