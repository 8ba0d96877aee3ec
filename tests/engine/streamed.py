"""Small bags that are handled as if they were large."""

import h5py
import numpy as np

from engine.data import bags, streams
from engine.formats import load


def shrink_pieces(monkeypatch, piece_bytes=1500):
    monkeypatch.setattr(streams, "COPIED_BYTES", 0)
    monkeypatch.setattr(streams, "BLOCK_BYTES", piece_bytes // 2)
    monkeypatch.setattr(bags, "PIECE_BYTES", piece_bytes)
    monkeypatch.setattr("engine.data.scaling.PIECE_BYTES", piece_bytes)


def write_npy(path, values):
    np.save(path.with_suffix(".npy"), values)


def write_h5(path, values, **layout):
    with h5py.File(path.with_suffix(".h5"), "w") as file:
        file.create_dataset("features", data=values, **layout)
        file["coords"] = np.arange(2 * values.shape[-2]).reshape(-1, 2)


def write_folder(folder, arrays, labels=None, write=write_npy):
    folder.mkdir(exist_ok=True)
    for number, values in enumerate(arrays):
        write(folder / f"bag{number}", values)
    labels = ["ab"[number % 2] for number in range(len(arrays))] if labels is None else labels
    rows = "".join(f"bag{number},{label}\n" for number, label in enumerate(labels))
    (folder / "labels.csv").write_text(f"bag,label\n{rows}")
    return folder


def loaded_both_ways(path, **options):
    """After checking that they are the same bags."""
    held, streamed = (load(path, stream=stream, **options) for stream in (False, True))
    assert (held.is_streamed, streamed.is_on_disk) == (False, True)
    assert_same_bags(streamed, held)
    assert [note for note in streamed.warnings if "stay on disk" not in note] == [*held.warnings]
    assert len(streamed.warnings) == len(held.warnings) + 1
    return held, streamed


def assert_same_bags(ours, theirs):
    np.testing.assert_array_equal(ours.in_memory().matrix, theirs.in_memory().matrix, strict=True)
    for name in ("offsets", "ids", "labels", "instance_labels", "coordinates", "feature_names"):
        np.testing.assert_array_equal(getattr(ours, name), getattr(theirs, name), name)
    assert ours.has_missing == theirs.has_missing
