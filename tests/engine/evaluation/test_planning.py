from dataclasses import replace

import numpy as np
import pytest

from engine.data.balanced_splits import BalancedSplits
from engine.evaluation.planning import FOLDS_LACK_CLASSES
from engine.evaluation.protocols import FEWER_FOLDS, FEWER_REPEATS
from milgui import (
    CitationKNN,
    GivenSplits,
    HoldOut,
    Job,
    KFold,
    LeaveOneOut,
    SettingsError,
    compare,
    race,
    run,
    search,
)
from tests.engine.made_up import assert_same_answers, made_up

PATIENTS = np.arange(36) // 3
BY_PATIENT = made_up(groups=PATIENTS, labels=(PATIENTS % 3 == 0).astype(int))


@pytest.mark.parametrize(
    "data", [made_up(20, ("a", "a", "b")), made_up(21, ("a", "b", "c")), BY_PATIENT]
)
def test_every_fold_of_leave_one_out_learns_from_the_same_numbers_of_each_class(data):
    result = run(Job(data, "stk", protocol=LeaveOneOut()))
    counts = {
        tuple(np.unique(data.labels[training], return_counts=True)[1])
        for _, training, _ in result.splits.each_fold()
    }
    assert len(counts) == 1
    assert result.work.progress == 1


def test_citation_knn_keeps_the_papers_leave_one_out_without_groups():
    data = made_up()
    votes = run(Job(data, protocol=LeaveOneOut())).answers.votes
    assert np.array_equal(votes, CitationKNN().leave_one_out(data).votes)


@pytest.mark.parametrize("protocol", [LeaveOneOut(), KFold(11, 2)])
def test_balanced_folds_of_one_search_get_the_votes_of_their_own_training_bags(protocol):
    found = race(Job(BY_PATIENT, protocol=protocol))
    result = found.results[0]
    assert found.identical
    assert isinstance(result.splits, BalancedSplits)
    for repeat, training, held_out in result.splits.each_fold():
        votes = CitationKNN().fit(BY_PATIENT[training]).votes(BY_PATIENT[held_out])
        assert np.array_equal(result.repeats[repeat].votes[held_out], votes)


@pytest.mark.parametrize(
    ("method", "axes"), [("falcon+", {"citers": [0, 3]}), ("stk", {"cost": [1]})]
)
def test_a_search_uses_the_balanced_folds_too(method, axes):
    grid = search(Job(BY_PATIENT, method, protocol=LeaveOneOut()), axes)
    for index, accuracy in np.ndenumerate(grid.accuracy):
        assert run(grid.job_at(index)).scores.accuracy == accuracy


@pytest.mark.slow
def test_calibrating_noise_does_not_turn_it_upside_down():
    found = [
        run(
            Job(
                made_up(20, ("a",), seed, labels=np.arange(20) % 2),
                "falcon+",
                {},
                LeaveOneOut(),
                calibrate=True,
            )
        )
        for seed in range(6)
    ]
    assert np.mean([each.scores.auc for each in found]) == pytest.approx(0.5, abs=0.15)
    assert np.mean([each.scores.accuracy for each in found]) == pytest.approx(0.5, abs=0.15)


def test_saved_folds_of_leave_one_out_repeat_it_and_other_given_folds_stay_as_given():
    result = run(Job(made_up(12), "stk", protocol=LeaveOneOut()))
    assert_same_answers(run(replace(result.job, protocol=GivenSplits(result.folds[0]))), result)
    by_class = run(Job(made_up(), "stk", protocol=GivenSplits(np.arange(36) % 4)))
    assert not isinstance(by_class.splits, BalancedSplits)
    assert FOLDS_LACK_CLASSES.is_among(by_class.doubts)


def test_a_held_out_bag_takes_its_group_and_its_copies_along():
    data = BY_PATIENT[[*range(36), 0]]
    data = replace(data, groups=np.append(PATIENTS, 99))
    expected = CitationKNN().fit(data[3:36]).votes(data[:1])
    assert np.array_equal(run(Job(data, protocol=HoldOut(0))).answers.votes, expected)
    assert len(run(Job(data, protocol=HoldOut(0, grouped=False))).doubts) == 2


def test_testing_on_a_value_keeps_its_groups_out_of_training():
    data = replace(BY_PATIENT, bag_columns={"visit": np.array(["late"] * 4 + ["early"] * 32)})
    for grouped, first_trained in ((None, 6), (False, 4)):
        job = Job(data, protocol=GivenSplits.test_on("Visit", "late", grouped=grouped))
        assert job.protocol.seen.tolist() == list(range(first_trained, 36))
    with pytest.raises(SettingsError, match="'never' in visit, which holds 'early', 'late'"):
        Job(data, protocol=GivenSplits.test_on("visit", "never"))


def test_few_groups_give_fewer_folds_and_no_repeat_twice():
    data = made_up(groups=np.repeat(np.arange(5), [4, 6, 8, 8, 10]))
    result = run(Job(data, protocol=KFold(10, 10)))
    assert str(result.job.protocol) == "10 × 5-fold by group"
    assert len(result.repeats) == 1
    assert all(kind.is_among(result.warnings) for kind in (FEWER_FOLDS, FEWER_REPEATS))
    once, often = (
        compare(*(run(Job(data, name, protocol=KFold(5, repeats))) for name in ("falcon+", "stk")))
        for repeats in (1, 10)
    )
    assert often.p_value == once.p_value


def test_repeats_of_unequal_groups_differ():
    data = made_up(groups=np.repeat(np.arange(8), np.arange(1, 9)))
    folds = run(Job(data, protocol=KFold(4, 10))).folds
    assert len({(row[:, None] == row).tobytes() for row in folds}) == 10


def test_groups_that_are_the_classes_are_refused_with_the_way_out():
    with pytest.raises(SettingsError, match=r"Each class is a single group.*--group none"):
        run(Job(made_up(groups=np.arange(36) % 2)))


def test_a_common_blank_bag_is_not_held_out_all_at_once():
    data = made_up()[[0] * 18 + list(range(1, 19))]
    assert len(np.unique(run(Job(data, protocol=KFold(3))).folds[0, :18])) == 3
