import numpy as np
import pytest
from scipy.sparse import csr_array

from engine.data.bags import BagSet
from engine.inspection import diagnostics
from engine.inspection.diagnostics import diagnose, examine

LABELS = np.arange(30) % 2


def bags():
    return np.random.default_rng(0).normal(size=(30, 4, 3))


def only_warning(arrays, labels=LABELS):
    (warning,) = diagnose(BagSet.from_bags(list(arrays), labels, feature_names=["a", "b", "c"]))
    return warning


def test_clean_data_has_no_warnings():
    assert diagnose(BagSet.from_bags(list(bags()), LABELS)) == []


@pytest.mark.parametrize("sign", [1, -1])
def test_one_instance_per_bag_can_give_the_label_away(sign):
    arrays = bags()
    arrays[LABELS == 1, 0, 1] = 9 * sign
    assert "gives the label away: 'b'." in only_warning(arrays)


def test_a_split_of_few_bags_may_be_luck():
    arrays = bags()[:4]
    arrays[1::2, 0, 1] = 9
    assert diagnose(BagSet.from_bags(list(arrays), LABELS[:4])) == []


def test_constant_features_and_scales():
    assert "1 feature is constant, and so of no use: 'c'" in only_warning(bags() * [1, 1, 0] + 0.1)
    assert "different scales" in only_warning(bags() * [1e4, 1, 1])


def test_duplicates_in_any_order_and_conflicting_labels():
    arrays = bags()
    arrays[2] = arrays[0, ::-1]
    assert "'0' = '2'" in only_warning(arrays)
    arrays[5] = arrays[4]
    conflict = diagnose(BagSet.from_bags(list(arrays), LABELS))[1]
    assert conflict == "Duplicate bags have conflicting labels: '4' = '5'."


def test_near_copies_are_named_too():
    arrays = bags()
    arrays[2] = arrays[0].round(2)
    assert "or nearly so: '0' = '2'." in only_warning(arrays)


def test_one_class_in_two_spellings():
    assert "'Tumor' and 'tumor'" in only_warning(bags(), ["tumor", "Tumor", "normal"] * 10)


@pytest.mark.parametrize("storage", [np.asarray, csr_array])
def test_statistics_equal_numpy_across_blocks(monkeypatch, storage):
    monkeypatch.setattr(diagnostics, "_BLOCK_CELLS", 30)
    matrix = bags().reshape(-1, 3) + np.array([1e6, 0, 0])
    matrix[::3, 1], matrix[5, 2] = 0, np.nan
    data = BagSet.from_arrays(storage(matrix), np.arange(0, 121, 4), allow_missing=True)
    found = examine(data).statistics
    for values, twin in zip(found[1:5], (np.nanmin, np.nanmax, np.nanmean, np.nanstd), strict=True):
        np.testing.assert_allclose(values, twin(matrix, axis=0), rtol=1e-9)
    assert found.missing.tolist() == [0, 0, 1]
