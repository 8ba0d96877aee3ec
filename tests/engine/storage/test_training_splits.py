"""Which bags a model learns from."""

from dataclasses import replace

import numpy as np
import pytest

from engine.evaluation.given.marked import TEST_BAGS_LEFT_OUT, marked_test
from engine.runtime.monitor import Monitor
from milgui import GivenSplits, Job, SettingsError, load_model, run, save_model, train
from tests.engine.made_up import made_up

PARTS = np.array(["train"] * 18 + ["val"] * 9 + ["test"] * 9, object)
IS_TEST = PARTS == "test"
FOLDS = np.arange(36) // 3 % 3


def with_columns(**columns):
    return replace(made_up(), bag_columns={k: np.array(v, object) for k, v in columns.items()})


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"split": PARTS}, IS_TEST),
        ({"use": np.where(IS_TEST, "Held-out", "Training")}, IS_TEST),
        ({"split": [None, "excluded", *PARTS[2:]]}, IS_TEST),
        ({"is_test": IS_TEST}, IS_TEST),
        ({"fold": np.where(IS_TEST, "test", FOLDS)}, IS_TEST),
        ({"fold": FOLDS, "split": PARTS}, IS_TEST),
        ({"split_0": PARTS, "split_1": [*PARTS[26::-1], *PARTS[27:]]}, IS_TEST),
        ({"split_0": PARTS, "split_1": PARTS[::-1]}, False),
        ({"fold": FOLDS}, False),
        ({"arm": np.where(IS_TEST, "test", "placebo")}, False),
    ],
)
def test_which_bags_are_marked_test(columns, expected):
    assert (marked_test(with_columns(**columns)) == expected).all()


def test_marked_bags_are_left_out_unless_asked_for():
    job = Job(with_columns(split=PARTS), "stk")
    with pytest.warns(UserWarning, match="marked as test were left out of training: 9"):
        assert train(job).job.data.ids.tolist() == job.data.ids[:27].tolist()
    monitor = Monitor()
    assert len(train(job, monitor, with_test_bags=True).job.data) == 36
    assert not TEST_BAGS_LEFT_OUT.is_among(monitor.notes)
    with pytest.raises(SettingsError, match="Every labelled bag is marked as test"):
        train(Job(with_columns(split=["test"] * 36), "stk"))


@pytest.mark.slow_after_first
@pytest.mark.parametrize("method", ["stk", "nsk", "falcon+"])
@pytest.mark.parametrize("parts", [PARTS, np.where(IS_TEST, "test", "train")], ids=["val", "none"])
def test_the_model_of_a_split_is_the_one_that_it_validates(method, parts, tmp_path):
    data, choices = with_columns(split=parts[::-1]), {"calibrate": True, "threshold": "balanced"}
    job = Job(data, method, protocol=GivenSplits("split"), tune=True, seed=3, **choices)
    expected = run(job)
    save_model(train(job), tmp_path / "m", monitor=Monitor())
    result = load_model(tmp_path / "m").classify(data[:9])
    assert np.array_equal(result.answers.probabilities, expected.answers.probabilities)
    assert np.array_equal(result.answers.codes, expected.answers.codes)
    assert result.thresholds == expected.thresholds
    assert expected.chosen[0].items() <= result.job.settings.items()


@pytest.mark.parametrize(
    ("columns", "count"),
    [
        ({"fold": FOLDS}, 36),
        ({"fold": np.where(IS_TEST, "test", FOLDS)}, 27),
        ({"fold": FOLDS, "split": PARTS}, 27),
    ],
)
def test_several_folds_never_teach_a_fixed_test_set(columns, count):
    data, monitor = with_columns(**columns), Monitor()
    model = train(Job(data, "stk", protocol=GivenSplits("fold")), monitor)
    assert model.job.data.ids.tolist() == data.ids[:count].tolist()
    assert "3 folds" in monitor.notes[0]
