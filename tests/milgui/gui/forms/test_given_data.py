"""A study's own split, and a cohort that comes as a folder."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from PySide6.QtWidgets import QApplication

from milgui import GivenSplits, NewBags, run
from tests.engine.made_up import assert_same_answers, made_up

PARTS = ["train"] * 16 + ["val"] * 6 + ["test"] * 8


def write_slides(folder, bags):
    folder.mkdir()
    names = [f"{folder.name}_{number:02}" for number in range(len(bags))]
    for name, bag in zip(names, bags, strict=True):
        np.save(folder / f"{name}.npy", bag)
    return pd.DataFrame({"slide": names, "label": bags.labels})


@pytest.fixture
def slides(user, tmp_path):
    table = write_slides(tmp_path / "slides", made_up(30, gaps=True)).assign(split=PARTS)
    table.to_csv(tmp_path / "slides.csv", index=False)
    user.window.opening.open_path(
        tmp_path / "slides", labels=tmp_path / "slides.csv", missing="fill"
    )
    user.wait()
    return table


def test_a_column_that_looks_like_a_split_is_offered(user, window, slides, tmp_path, another_user):
    form = window.form.protocol
    user.click(form.split_offer.offer_button)
    assert form.splits.sizes.text() == "16 training, 6 validation and 8 test bags."
    assert not form.split_offer.isVisible()
    result = user.run()
    assert result.ids.tolist() == slides.slide[22:].tolist()
    user.export(window.exporting.python)
    exec(QApplication.clipboard().text(), scope := {})
    assert_same_answers(scope["result"], result)
    user.show_tab(window.inspect_view)
    window.session.select([25])
    user.qtbot.waitUntil(lambda: window.inspect_view.state.near is not None, timeout=60_000)
    assert sorted(window.inspect_view.state.near.bags) == list(range(16))
    window.project_files.save_action.trigger()
    user.answer_file_dialog(tmp_path / "study.milgui")
    other = another_user()
    other.drop(tmp_path / "study.milgui")
    assert_same_answers(other.run(), result)


@pytest.mark.slow
def test_split_files_are_chosen_in_the_form(user, window, slides, tmp_path):
    user.configure("stk", GivenSplits)
    form, path = window.form.protocol.splits, tmp_path / "fold.csv"
    path.write_text("train,test\nsome,body\n")
    user.click(form.files_button)
    user.answer_file_dialog(path)
    assert "names none of the bags" in form.problem.text
    pd.DataFrame(
        {"train": slides.slide[10:], "test": slides.slide[:4].set_axis(range(10, 14))}
    ).to_csv(path)
    user.click(form.files_button)
    user.answer_file_dialog(path)
    result = user.run()
    assert result.bags.tolist() == [0, 1, 2, 3]
    window.opening.open_sample("musk1")
    user.wait()
    user.configure(protocol=GivenSplits)
    assert user.run() is None
    assert "Choose the column or the files" in window.form.problem.text


@pytest.mark.slow
def test_a_cohort_can_be_a_folder_and_is_read_like_the_training_bags(
    user, window, slides, tmp_path
):
    data, cohort = window.session.source.bags, made_up(8, seed=1, gaps=True)
    write_slides(tmp_path / "cohort", cohort).to_csv(tmp_path / "cohort.csv", index=False)
    user.configure("stk", NewBags)
    user.click(window.form.protocol.folder_button)
    user.answer_file_dialog(tmp_path / "cohort")
    assert window.session.source.bags is data
    assert user.run().scores is None
    user.click(window.form.protocol.folder_button)
    user.answer_file_dialog(tmp_path / "cohort")
    user.click(window.notice.offer_button)
    user.answer_file_dialog(tmp_path / "cohort.csv")
    result = user.run()
    assert result.labels == cohort.labels.tolist()
    assert_same_answers(result, run(replace(result.job, protocol=NewBags(cohort))))
