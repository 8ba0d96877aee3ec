"""Streamed bags give what bags in memory give, without being gathered."""

import pickle
from dataclasses import replace

import numpy as np
import pytest

from engine.data import scaling
from engine.data.bags import BagSet
from engine.data.features import matched_features
from engine.data.scaling import SCALINGS, Scaler
from engine.data.streams import Converted
from engine.evaluation.job import Job
from engine.evaluation.protocols import HoldOut, KFold, LeaveOneOut, NewBags
from engine.evaluation.running import run
from engine.formats import load, save
from engine.inspection.diagnostics import examine
from engine.inspection.inspector import Inspector
from engine.inspection.projection import project
from engine.methods.registry import METHODS
from engine.runtime import limits
from engine.runtime.errors import Cancelled, DataError
from engine.runtime.monitor import Monitor
from engine.storage.origin import Origin
from engine.storage.project import Dataset, Project, load_project, save_project
from tests.engine.made_up import assert_same_answers, made_up, quick
from tests.engine.peak_memory import peak_of
from tests.engine.streamed import (
    assert_same_bags,
    loaded_both_ways,
    shrink_pieces,
    write_folder,
    write_npy,
)

pytestmark = pytest.mark.slow


def both_ways(folder, n_bags=12, **details):
    data = made_up(n_bags, **details)
    write_folder(folder, [bag.astype(np.float32) for bag in data], data.labels)
    return loaded_both_ways(folder, missing="fill")


@pytest.mark.parametrize("kind", SCALINGS)
@pytest.mark.parametrize("gaps", [False, True])
def test_views_have_the_bits_of_copies(tmp_path, monkeypatch, kind, gaps):
    def derived(data):
        named = replace(data, feature_names=tuple("abcde"))
        joined = matched_features(named[[7, 2, 2, 30]], tuple("eca"), 3)
        joined = joined.followed_by(matched_features(named[::-2][1:], tuple("bde"), 3))
        return Scaler.fit(joined[3:], kind).apply_to_new(joined)

    held, on_disk = both_ways(tmp_path, 36, gaps=gaps)
    expected = derived(held)
    assert not expected.is_streamed
    shrink_pieces(monkeypatch, 400)
    monkeypatch.setattr(scaling, "_STRIP_CELLS", 10)
    for view in map(derived, (held, on_disk)):
        assert_same_bags(view, expected)
        assert_same_bags(pickle.loads(pickle.dumps(view)), expected)
        assert all(np.array_equal(ours, bag) for ours, bag in zip(view, expected, strict=True))
        pieces = list(view.pieces())
        assert len(pieces) > 3
        for first, piece in pieces:
            assert not piece.is_streamed
            assert 8 * piece.n_values <= 400
            assert_same_bags(piece, expected[first : first + len(piece)])
        assert view.is_streamed
        assert view.bytes_to_gather == expected.matrix.nbytes
        assert view.matrix is view.matrix
        assert view.bytes_to_gather == 0
    assert on_disk.bytes_to_gather


def test_a_pickled_subset_holds_only_its_own_bags(monkeypatch):
    shrink_pieces(monkeypatch)
    data = made_up()
    pickled = pickle.dumps(data[1:])
    assert data[1][0].tobytes() in pickled
    assert data[0][0].tobytes() not in pickled


def test_streamed_new_bags_are_checked_once_scaled(monkeypatch):
    shrink_pieces(monkeypatch)
    scaler = Scaler.fit(BagSet.from_bags([[[0.0]], [[1e-100]]]), "minmax")
    with pytest.raises(DataError, match="once scaled"):
        scaler.apply_to_new(BagSet.from_bags([[[1e100]]]))[0]


def test_gathering_what_does_not_fit_is_refused(monkeypatch):
    shrink_pieces(monkeypatch)
    monkeypatch.setattr(limits, "available_memory", lambda: 10**6)
    view = BagSet.from_bags([np.zeros((1000, 100))])[[0] * 30]
    with pytest.raises(DataError, match="24 MB"):
        _ = view.matrix


@pytest.mark.slow
@pytest.mark.parametrize("method", METHODS)
def test_runs_give_the_same_answers(tmp_path, monkeypatch, method):
    held, on_disk = both_ways(tmp_path, gaps=True)
    scalable = any(each.name == "scaling" for each in METHODS[method].parameters)

    def runs(data):
        protocols = (KFold(2), LeaveOneOut(), HoldOut(3), NewBags(data[6:9]))
        # Each method gets every scaling and protocol, and the next one gets them paired otherwise.
        for turn, protocol in enumerate(protocols, list(METHODS).index(method)):
            kind = {"scaling": list(SCALINGS)[turn % len(SCALINGS)]} if scalable else {}
            yield run(Job(data[:6], method, quick(method) | kind, protocol, n_jobs=1))

    expected = list(runs(held))
    shrink_pieces(monkeypatch, 500)
    for ours, theirs in zip(runs(on_disk), expected, strict=True):
        assert_same_answers(ours, theirs)


@pytest.mark.slow
@pytest.mark.parametrize("method", ["falcon+", "famer"])
def test_inspection_is_the_same(tmp_path, monkeypatch, method):
    def seen(data):
        inspector = Inspector(run(Job(data, method, protocol=KFold(2), n_jobs=1)))
        keys, plane = inspector.key_instances(np.arange(5), Monitor()), project(data, Monitor())
        suspects = inspector.suspects(Monitor())
        return [keys.scores, plane.instances, suspects.cited, *examine(data).statistics]

    held, on_disk = both_ways(tmp_path, gaps=True)
    expected = seen(held)
    shrink_pieces(monkeypatch, 400)
    for ours, theirs in zip(seen(on_disk), expected, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-12)


def test_a_project_refers_to_bags_on_disk(tmp_path):
    held, on_disk = both_ways(tmp_path / "bags")
    origin, path = Origin(tmp_path / "bags", options={"stream": True}), tmp_path / "work.milgui"
    save_project(Project((Dataset(on_disk, origin), Dataset(on_disk[2:]))), path)
    referred, copied = (each.bags for each in load_project(path).datasets)
    assert referred.is_on_disk
    assert not copied.is_on_disk
    assert_same_bags(referred, held)
    assert_same_bags(copied, held[2:])
    write_npy(tmp_path / "bags" / "bag3", held[3] + 1)
    with pytest.warns(UserWarning, match="does not hold the bags"):
        load_project(path)


def test_memory_stays_far_below_the_size_of_the_data(tmp_path, monkeypatch):
    shrink_pieces(monkeypatch, 2**20)
    monkeypatch.setattr("engine.inspection.diagnostics._BLOCK_CELLS", 2**14)
    values = np.random.default_rng(0).random((20, 400, 400), np.float32)
    folder = write_folder(tmp_path / "bags", values)
    data, held = (load(folder, stream=stream) for stream in (True, False))
    saved = Project((Dataset(data, Origin(folder)),))

    def fold(bags):
        scaled = Scaler.fit(bags[8:], "zscore", will_fill=True).apply(bags[8:])
        assert sum(piece.n_instances for _, piece in scaled.pieces()) == 4800

    works = {
        "load": lambda: load(folder, stream=True),
        "fold on disk": lambda: fold(data),
        "fold in memory": lambda: fold(held),
        "diagnose": lambda: examine(data),
        "map": lambda: project(data, Monitor()),
        "convert": lambda: save(data, tmp_path / "copy.npz"),
        "project": lambda: save_project(saved, tmp_path / "work.milgui"),
    }
    for name, work in works.items():
        assert peak_of(work) < values.nbytes / 2, name
    assert data.bytes_to_gather == values.nbytes
    # No second copy. The table of labels is read through a buffer of a few megabytes.
    assert peak_of(lambda: load(folder, stream=False)) < 1.6 * values.nbytes


@pytest.mark.parametrize(
    ("method", "settings"),
    [("falcon+", {}), ("falcon+", {"scaling": "zscore"}), ("original", {}), ("weka", {})],
)
def test_stop_is_heeded_while_bags_are_scaled_or_gathered(method, settings, monkeypatch):
    shrink_pieces(monkeypatch)
    monitor, reads = Monitor(), []

    def stopping(block):
        reads.append(len(block))
        monitor.cancel()
        return block

    held = BagSet.from_bags(list(np.random.default_rng(0).random((40, 10, 8))), [0, 1] * 20)
    data = replace(held, store=Converted(held.matrix, stopping, 8, np.float64))
    with pytest.raises(Cancelled):
        Job(data, method, settings).estimator().leave_one_out(data, monitor=monitor)
    assert 0 < sum(reads) < held.n_instances / 10
