"""PyTorch files, alone and in a folder. For its checksums, an archive is packed last."""

import pickle
import struct
from pathlib import Path
from typing import Any

import numpy as np

from .inputs import BAGS, LABELS, NEXT_PART, OWNER, X, joined, load_as_told, parts_of, written
from .torch_files import View, archive, as_bfloat16, pickled, saved

WORDS = [
    *(b"J" + struct.pack("<i", number) for number in (-1, 0, 1, 3, 10**7, 2**31 - 1)),
    *(f"ctorch\n{name}\n".encode() for name in ("HalfStorage", "BoolStorage", "uint16", "Size")),
    *(f"ctorch._utils\n_rebuild_{name}\n".encode() for name in ("tensor_v3", "parameter")),
    *b"( t ] e } u R Q b N ) q\x01 h\x01 \x85 \x86 \x93 \x94 features coords labels mask".split(),
    *b"f4 f2 i8 b1 U3 S0 O8 V4 latin1 \x88 \x89 K\x00".split(),
    NEXT_PART,
]


def seeds() -> list[bytes]:
    values: list[Any] = [
        X.astype("f4"),
        as_bfloat16(X),
        View(X.ravel(), 1, (4, 3), (1, 4)),
        {"features": X.astype("f2"), "coords": OWNER.repeat(2).reshape(-1, 2), "label": 1},
        {"X": X, "bag_ids": OWNER, "labels": LABELS},
        {"bags": BAGS, "labels": LABELS.tolist(), "names": list("abcdef")},
        {"X": X[:12].reshape(6, 2, 3), "y": LABELS, "mask": X[:6, :2] < 1},
    ]
    found = [joined("old", saved(value, old=True)) for value in values]
    for kind, fitting in (("zip", values), ("folder", values[:4])):  # the rest hold several bags
        for value in fitting:
            storages: list[Any] = []
            found.append(joined(kind, pickled(value, storages), *(s.tobytes() for s in storages)))
    arrays = {"features": np.asfortranarray(X[:3]), "label": np.int64(1), "ids": np.array([*"abc"])}
    for value in (X[:3].astype("f4"), arrays, [X[:2], X[:0], X[:1]]):
        found += [joined("zip", pickle.dumps(value, protocol)) for protocol in (2, 4, 5)]
    return found


def run(data: bytes, folder: Path) -> None:
    kind, *parts = parts_of(data)
    if not parts:
        return
    content = NEXT_PART.join(parts) if kind == b"old" else archive(parts[0], parts[1:])
    path = written(folder / "a.pt", content)
    if kind == b"folder":
        written(folder / "b.pt", saved(X))
        load_as_told(folder, data, stream=True)
    else:
        load_as_told(path, data)
