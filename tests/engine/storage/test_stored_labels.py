"""Survival outcomes and several labels, in projects and models."""

import numpy as np
import pytest

from engine.data.label_sets import label_sets
from engine.data.outcomes import outcomes
from engine.runtime.errors import DataError
from engine.runtime.monitor import Monitor
from engine.storage.archive import Writer, reading

OUTCOMES = outcomes([0.1 + 0.2, None, 7], [1, 1, 0])
SETS = label_sets([[1, 0], [None, None], [None, 1]], ["wren, winter", "values"])


def written(path, stored_in):
    writer = Writer()
    writer.write(path, "model", {"labels": stored_in(writer)}, Monitor())
    return path


def labels_in(path):
    with reading(path, "model", Monitor()) as reader:
        return reader.get(reader.document["labels"])


@pytest.mark.parametrize("labels", [OUTCOMES, SETS])
def test_labels_read_back_exactly(tmp_path, labels):
    path = written(tmp_path / "file", lambda writer: writer.put(labels))
    assert labels_in(path).tolist() == labels.tolist()


@pytest.mark.parametrize(
    "damaged",
    [
        {"times": np.array([-1.0]), "events": np.array([True])},
        {"times": np.array([1.0, 2.0]), "events": np.array([True])},
        {"times": np.array([1.0]), "events": np.array([2])},
        {"times": {"times": "x"}, "events": None},
        {"label_names": ["a", "a"], "values": np.zeros((1, 2), np.int8)},
        {"label_names": ["a", 2], "values": np.zeros((1, 2), np.int8)},
        {"label_names": ["a", "b"], "values": np.zeros((1, 3), np.int8)},
        {"label_names": ["a", "b"], "values": np.full((1, 2), 2, np.int8)},
        {},
    ],
)
def test_damaged_labels_are_refused(tmp_path, damaged):
    def stored_in(writer):
        return {k: writer.put(v) if isinstance(v, np.ndarray) else v for k, v in damaged.items()}

    with pytest.raises(DataError, match="is damaged"):
        labels_in(written(tmp_path / "file", stored_in))
