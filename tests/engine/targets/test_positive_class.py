import pytest

from engine.targets.classes.target import ClassTarget


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["active", "inactive"], "active"),
        (["Not toxic", "Toxic"], "Toxic"),
        (["mutagenic", "non-mutagenic"], "mutagenic"),
        (["cancer", "Normal"], "cancer"),
        (["abnormal", "normal"], "abnormal"),
        (["benign", "normal"], "normal"),
        (["invasive", "in situ"], "invasive"),
        (["active", "inactive", "weak"], "weak"),
        (["1", "2"], "1"),
        ([-1, 1], 1),
        ([False, True], True),
    ],
)
def test_the_positive_class_is_the_one_that_the_labels_point_to(labels, expected):
    for order in (labels, labels[::-1]):
        classes = ClassTarget.of(order).classes
        assert classes.values[classes.positive] == expected
