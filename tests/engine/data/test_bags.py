import numpy as np
import pandas as pd
import pytest
from scipy.sparse import coo_array, csr_array

from engine.data.features import matched_features
from engine.data.scaling import Scaler
from milgui import STK, BagSet, DataError

VALUES = np.arange(12.0).reshape(6, 2)


@pytest.mark.parametrize("storage", [np.asarray, np.float32, csr_array, np.asfortranarray])
def test_indexing_gives_bags_and_subsets(storage):
    data = BagSet.from_arrays(
        storage(VALUES),
        [0, 1, 4, 6],
        ["x", None, "y"],
        ids=["a", "b", "c"],
        instance_labels=range(6),
    )
    assert len(data) == 3
    assert np.array_equal(data[1], VALUES[1:4])
    assert np.array_equal(data[-1], VALUES[4:])
    for key in ([2, 0], slice(None, None, -2)):
        part = data[key]
        assert (part.ids.tolist(), part.labels.tolist()) == (["c", "a"], ["y", "x"])
        assert part.instance_labels.tolist() == [4, 5, 0]
        assert np.array_equal(part[0], VALUES[4:])
    assert data[data.labelled].class_counts() == {"x": 1, "y": 1}
    assert data[[1]].labels is None
    with pytest.raises(IndexError):
        data[3]


def test_bags_cannot_be_changed_but_the_callers_array_can():
    values = VALUES.copy()
    data = BagSet.from_arrays(values, [0, 6])
    with pytest.raises(ValueError, match="read-only"):
        data[0][0, 0] = 1
    assert values.flags.writeable


def test_repeated_sparse_entries_are_added():
    matrix = csr_array(([1.0, 2.0, 3.0], [1, 0, 1], [0, 3]), shape=(1, 2))
    assert BagSet.from_arrays(matrix, [0, 1]).matrix.data.tolist() == [2, 4]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((VALUES, [0, 3, 5]), "from 0 to the number of instances, 6"),
        ((VALUES, [0, 3, 3, 6]), "Bag 1 has no instances"),
        ((VALUES, [0, 2.5, 6]), "whole numbers"),
        ((VALUES, [0, 3, 6], [1]), "1 labels for 2 bags"),
        ((VALUES, [0, 3, 6], np.array([1, "a"], object)), "mix text and numbers"),
        ((VALUES.ravel(), [0, 12]), "2-D"),
        (([["a"]], [0, 1]), "real numbers"),
        (([[1j]], [0, 1]), "real numbers"),
        (([[0, 1], [2, np.nan]], [0, 1, 2]), "missing in bag '1', instance 1, feature 2"),
        ((coo_array([[0, 1], [0, np.inf]]), [0, 2]), "inf in bag '0', instance 2, feature 2"),
        (([[1e200]], [0, 1]), "beyond"),
    ],
)
def test_bad_arrays_are_named(arguments, words):
    with pytest.raises(DataError, match=words):
        BagSet.from_arrays(*arguments)


def test_bad_lists_of_bags_are_named():
    with pytest.raises(DataError, match="Bag 1 has 1 features, but bag 0 has 2"):
        BagSet.from_bags([VALUES, VALUES[:, :1]])
    with pytest.raises(DataError, match="Bag 0 must be 2-D"):
        BagSet.from_bags(VALUES)


def test_features_are_matched_by_name():
    new = BagSet.from_arrays([[1, 2, 3]], [0, 1], feature_names=["c", "a", "b"])
    assert matched_features(new, ("a", "c"), 2)[0].tolist() == [[2, 1]]
    with pytest.raises(DataError, match="'d'"):
        matched_features(new, ("a", "d"), 2)


@pytest.mark.parametrize("storage", [np.asarray, csr_array])
def test_scaling_uses_the_population_deviation_and_spares_constants(storage):
    values = np.array([[0, 0.1, 1], [0, 0.1, 3], [6, 0.1, 8]])
    data = BagSet.from_arrays(storage(values), [0, 1, 3])
    assert np.allclose(Scaler.fit(data, "zscore").divisor, [8**0.5, 1, values[:, 2].std()])
    scaler = Scaler.fit(data, "minmax")
    assert scaler.divisor.tolist() == [6, 1, 7]
    assert scaler.apply(data).is_sparse == data.is_sparse


@pytest.mark.parametrize("storage", [np.asarray, csr_array])
def test_missing_values_are_filled_from_the_training_bags(storage):
    values = np.array([[0, 2], [4, np.nan], [np.nan, 100]])
    data = BagSet.from_arrays(storage(values), [0, 2, 3], allow_missing=True)
    filled = Scaler.fit(data[:1], "none").apply(data)
    assert np.concatenate(list(filled)).tolist() == [[0, 2], [4, 2], [2, 100]]


@pytest.mark.parametrize(
    "labels",
    [
        ["x", np.nan, "y"],
        pd.Series(["x", None, "y"], dtype="string"),
        np.ma.masked_equal(["x", "?", "y"], "?"),
    ],
)
def test_every_kind_of_gap_marks_an_unlabelled_bag(labels):
    assert BagSet.from_arrays(VALUES, [0, 1, 4, 6], labels).labels.tolist() == ["x", None, "y"]


@pytest.mark.parametrize("labels", [[1, "1", "y"], [(1, 2), (1,), (2,)], [object()] * 2 + [int]])
def test_labels_without_an_order_are_refused(labels):
    with pytest.raises(DataError, match="label"):
        BagSet.from_arrays(VALUES, [0, 1, 4, 6], labels)


def test_masked_values_are_missing():
    with pytest.raises(DataError, match="missing in bag '0', instance 2, feature 2"):
        BagSet.from_bags([np.ma.masked_equal(VALUES, 3)])


def test_data_frames_are_matched_by_column_name():
    frame = pd.DataFrame(VALUES, columns=["a", "b"])
    data = BagSet.from_bags([frame, frame[["b", "a"]]])
    assert data.feature_names == ("a", "b")
    assert np.array_equal(data[1], VALUES)
    model = STK().fit([frame, frame * [1, -1]], [0, 1])
    assert model.decision_function([frame[["b", "a"]]]) == model.decision_function([VALUES])
    with pytest.raises(DataError, match="columns of bag 1"):
        BagSet.from_bags([frame, frame.rename(columns={"b": "c"})])


def test_an_empty_subset_is_refused():
    with pytest.raises(DataError, match="no bags"):
        STK().fit(BagSet.from_arrays(VALUES, [0, 1, 6], [0, 1])[:0])


@pytest.mark.parametrize("row", [0, 600, 999])
@pytest.mark.parametrize("value", [np.nan, np.inf, -1.01e140])
def test_one_bad_value_is_found_anywhere_in_a_large_set(row, value):
    values = np.ones((1000, 10))
    values[1, 1] = 1e140 if row else 0
    BagSet.from_arrays(values, [0, 1000])
    values[1, 1], values[row, 9] = 0, value
    with pytest.raises(DataError, match=f"instance {row + 1}, feature 10"):
        BagSet.from_arrays(values, [0, 1000])
