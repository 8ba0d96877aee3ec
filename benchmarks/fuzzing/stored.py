"""Projects and models: sound archives, with values of the document or whole arrays changed.

An input's first byte chooses a file. Each four bytes after it say what to change, and to what.
"""

import io
import json
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from copy import deepcopy
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from engine.data.bags import BagSet
from engine.evaluation.job import Job
from engine.evaluation.protocols import GivenSplits, KFold, NewBags
from engine.evaluation.running import run as run_job
from engine.evaluation.search import search
from engine.evaluation.study.design import Study, StudyData
from engine.evaluation.study.entries import Entry
from engine.formats import load
from engine.storage.model import train
from engine.storage.model_file import load_model, save_model
from engine.storage.origin import Origin
from engine.storage.project import Dataset, Project, SavedRun, load_project, save_project
from .inputs import BAGS, LABELS, OFFSETS, X, lines, npy, written, zipped

WORDS = [bytes(4)]
_MOST_CHANGES = 6
_DENSE = BagSet.from_arrays(X, OFFSETS, LABELS, groups=list("ppqqrr"), feature_names=list("abc"))
_SPARSE = BagSet.from_arrays(csr_array(X), OFFSETS, LABELS)
_METHODS: dict[str, dict[str, Any]] = {
    "falcon": {"citers": 1},
    "famer": {"n_hashes": 4, "n_bits": 2},
    "nsk": {},
    "stk": {},
    "miles": {},
    "misvm-bag": {},
}
_VALUES = [
    *(None, True, -1, 0, 1, 2, 7, 2 * 10**9, 10**30, 0.5, 1e308, float("nan")),
    *("", "text", "max", "zscore", "famer", "nsk", "hold-out", "leave-one-out", "\ud800"),
    *([], [0], [None, 1], [[1], [2]], [14, 2 * 10**9], {}, {"a": 1}),
    *(f"arrays/{number}.npy" for number in range(12)),
]


def _declaring(shape: tuple[int, ...]) -> bytes:
    file = io.BytesIO()
    header = {"descr": "<f8", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(file, header)
    return file.getvalue()


_ARRAY_CHANGES: list[Callable[[Any], Any]] = [
    lambda array: array[1:],
    lambda array: array[:0],
    lambda array: array[..., :1],
    lambda array: array[::-1],
    lambda array: array[None],
    lambda array: array.T,
    lambda array: array - 1,
    lambda array: array * 10**9,
    lambda array: array * np.nan,
    lambda array: np.zeros_like(array),
    lambda array: np.concatenate([array, array]),
    *(lambda array, kind=kind: array.astype(kind) for kind in ("f4", ">f8", "i1", "U3", "?", "c8")),
    lambda _: _declaring((10**6, 10**6)),
    lambda _: _declaring((2 * 10**8,)),
]


@cache
def _data_folder() -> tempfile.TemporaryDirectory[str]:
    """It lasts as long as the process."""
    return tempfile.TemporaryDirectory()


def _referring_project() -> Project:
    """With an outline, a schema with the decisions about a folder, given splits and a study."""
    root = Path(_data_folder().name)
    for number, bag in enumerate(BAGS):
        (place := root / "bags" / f"c{LABELS[number]}").mkdir(parents=True, exist_ok=True)
        np.save(place / f"p{number}-a.npy", bag)
        np.save(place / f"p{number}-a_coords.npy", bag[:, :2])
    rows = "".join(f"p{number},{label},--\n" for number, label in enumerate(LABELS))
    options: dict[str, Any] = {
        "labels": written(root / "t.csv", f"patient,label,stage\n{rows}".encode())
    }
    bags = load(root / "bags", **options)
    protocol = GivenSplits(["train"] * 4 + ["test"] * 2)
    return Project(
        (Dataset(bags, Origin(root / "bags", options=options)),),
        (SavedRun(1, run_job(Job(bags, "stk", protocol=protocol, n_jobs=1))),),
        study=Study((StudyData("a", bags),), (Entry("stk"),), KFold(2)),
    )


def _project_with_other_labels() -> Project:
    """With survival outcomes and several labels, and schemas that say how to read them."""
    rows = lines("m{bag},{bag},{label},1,{a},{b},{c}")
    path = written(Path(_data_folder().name, "a.csv"), f"bag,time,event,x,a,b,c\n{rows}".encode())
    return Project((Dataset(load(path)), Dataset(load(path, label="event,x"))), ())


@cache
def _files() -> list[dict[str, bytes]]:
    """The members of projects, one of which refers to its data, and of a model of each kind."""
    famer = Job(_DENSE, "famer", _METHODS["famer"], KFold(2), n_jobs=1)
    knn = Job(_DENSE, "falcon", _METHODS["falcon"], NewBags(_DENSE[:2]), n_jobs=1)
    project = Project(
        (Dataset(_DENSE, Origin(Path("a.csv"), options={"label": 2})), Dataset(_SPARSE)),
        (SavedRun(1, run_job(famer)), SavedRun(2, run_job(knn))),
        grids=(search(famer, {"cost": [1.0, 2.0]}),),
    )
    with tempfile.TemporaryDirectory() as folder:
        save_project(project, Path(folder, "0"))
        save_project(_referring_project(), Path(folder, "1"), embed=False)
        save_project(_project_with_other_labels(), Path(folder, "2"))
        save_model(train(famer), Path(folder, "with examples"), with_examples=True)
        for method, settings in _METHODS.items():
            job = Job(_DENSE, method, settings, KFold(2), n_jobs=1)
            save_model(train(job), Path(folder, method))
        archives = [
            zipfile.ZipFile(io.BytesIO(p.read_bytes())) for p in sorted(Path(folder).iterdir())
        ]
    return [{name: archive.read(name) for name in archive.namelist()} for archive in archives]


def seeds() -> list[bytes]:
    return [bytes([number]) for number in range(len(_files()))]


def _places(node: Any) -> Iterator[tuple[Any, Any]]:
    """Each value inside, as its container and key. The start of a long list stands for it."""
    keys = node if isinstance(node, dict) else range(min(len(node), 4))
    for key in keys:
        yield node, key
        if isinstance(node[key], dict | list):
            yield from _places(node[key])


def _change(document: Any, members: dict[str, bytes], where: int, how: int, what: int) -> None:
    places = list(_places(document))
    node, key = places[where % len(places)]
    value = node[key]
    if how % 4 and isinstance(value, str) and value.endswith(".npy") and value in members:
        try:
            array = np.lib.format.read_array(io.BytesIO(members[value]))
            changed = _ARRAY_CHANGES[what % len(_ARRAY_CHANGES)](array)
        except (TypeError, ValueError, IndexError, OverflowError, MemoryError):
            return  # not a change that this array can take
        members[value] = changed if isinstance(changed, bytes) else npy(changed)
    elif how % 8 == 1:
        del node[key]
    elif how % 8 == 2:
        node[key] = [value, deepcopy(value)]
    else:
        node[key] = deepcopy(_VALUES[what % len(_VALUES)])


def run(data: bytes, folder: Path) -> None:
    members = dict(_files()[sum(data[:1]) % len(_files())])
    name = next(iter(members))
    document = json.loads(members[name])
    for at in range(1, len(data) - 3, 4)[:_MOST_CHANGES]:
        _change(document, members, int.from_bytes(data[at : at + 2]), data[at + 2], data[at + 3])
    members[name] = json.dumps(document).encode()
    path = written(folder / "a", zipped(members.items()))
    if "project" in name:
        save_project(load_project(path), path)
    else:  # compiled code trusts the arrays that opening a model lets through
        load_model(path, n_jobs=1).classify(_DENSE)
