"""The first five minutes, and a window whose size no content can set."""

from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QSize
from PySide6.QtWidgets import QApplication, QPlainTextEdit

from engine.evaluation.protocols import HoldOut, KFold, LeaveOneOut
from milgui import BagSet, load_sample
from milgui.gui.state.session import Source
from milgui.gui.state.wording import merged_warnings
from milgui.gui.widgets.basics import Tile


@pytest.mark.slow
def test_the_first_run_leads_with_the_answer_and_offers_the_next_step(user, window):
    user.open_sample("musk1")
    picker = window.form.protocol.hold_out.bags
    user.type(picker.lineEdit(), "MUSK-2")
    picker.completer().popup().hide()
    assert user.run() is None
    assert "No bag is named “MUSK-2”" in window.form.protocol.hold_out.problem.text
    user.type(picker.lineEdit(), "MUSK-211")
    picker.completer().popup().hide()
    result, answer = user.run(), window.live_view.answer
    assert result.job.protocol == HoldOut(2)
    assert answer.text.startswith("MUSK-211 is predicted to be musk, which is correct.")
    assert answer.text.endswith(
        f"It took {result.work.distance_calculations:,} of 110,174 distances."
    )
    assert not [
        each for each in window.findChildren(Tile) if each.isVisible() and "%" in each.figure.text()
    ]
    whole = user.run(answer.offer_button)
    assert (whole.job.method, whole.job.protocol) == ("falcon", KFold(10))
    assert answer.text.startswith(f"{whole.scores.accuracy:.1%} of the 92 bags got the right label")
    user.click(answer.offer_button)
    assert window.tabs.currentWidget() is window.results_view

    form = window.form.parameters
    user.configure("famer")
    shown = [name for name, control in form.controls.items() if not control.isHidden()]
    assert (shown, form.more.text()) == (["gamma", "n_hashes", "n_bits"], "▸ 10 more settings")
    user.configure(n_hashes=64, cost=2)
    user.click(form.more)
    assert form.more.text() == "▸ 10 more settings, 1 changed"
    user.show_tab(window.live_view)
    assert user.run().job.settings["cost"] == 2
    assert window.live_view.panel.codes.remark.text() == "0.28× NSK’s pairs"
    assert [each.title.text() for each in window.findChildren(Tile) if not each.toolTip()] == []


def test_named_samples_are_the_same_bags_and_the_plain_ones_keep_their_labels():
    for name, positive in (("musk1", "musk"), ("musk2", "musk"), ("digits", "nine")):
        plain, named = load_sample(name), load_sample(f"{name}-named")
        assert set(plain.labels.tolist()) == {0, 1}
        assert np.array_equal(named.labels == positive, plain.labels == 1)
        assert np.array_equal(named.matrix, plain.matrix)
        assert len(set(named.ids)) == len(plain)
        if positive == "musk":
            assert np.array_equal(np.char.startswith(named.ids, "MUSK-"), plain.labels == 1)


def test_only_warnings_that_are_alike_are_merged():
    many = [f"slide_{n}.csv: {n} rows of “{'x' * n}” were dropped." for n in range(2, 155)]
    two = ["The column 'a' is constant.", "The column 'b' is constant."]
    assert merged_warnings([*many, *two]) == [f"{many[0]} (and 152 more like it)", *two]


@pytest.mark.slow
def test_no_content_sets_the_size_of_the_window(user, window):
    random, long = np.random.default_rng(0), "w" * 400
    bags = BagSet.from_bags(
        random.normal(size=(60, 2, 3)),
        [f"{long}{n % 2}" for n in range(60)],
        ids=[f"{long}{n}" for n in range(60)],
        groups=np.arange(60) // 2,
        name=long,
    )
    notes = tuple(f"Note {'abcdefghij'[n % 10] * (n + 1)}" for n in range(153))
    window.session.open(Source(replace(bags, warnings=notes)))
    user.configure("falcon+", LeaveOneOut, scaling="zscore")
    assert "held-out group, so leave-one-out trains anew up to 30 times" in window.form.caution.text
    user.configure(scaling="none")
    assert user.run()
    window.notice.say("\n".join(notes), "warning")
    for size in (QSize(1280, 720), QSize(960, 540)):  # the second is 1920 x 1080 at 200%
        window.resize(size)
        for tab in range(window.tabs.count()):
            window.tabs.setCurrentIndex(tab)
            QApplication.processEvents()
            assert window.size() == size
        window.tabs.setCurrentWidget(window.data_view)  # the last tab hides the side panels
        assert window.bag_list.isVisible() == (size.width() == 1280)
    assert window.view_menu.wanted_panels()["bags_panel"]
    window.resize(1280, 720)
    QApplication.processEvents()
    assert window.bag_list.isVisible()
    user.click(window.notice.all_button)
    assert "\n".join(notes) in [each.toPlainText() for each in window.findChildren(QPlainTextEdit)]
