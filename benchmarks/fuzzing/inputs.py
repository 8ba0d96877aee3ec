"""What the targets share: a few bags to write, and options chosen by an input's first bytes."""

import io
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from engine.data.bags import BagSet
from engine.formats import load

SIZES = [3, 2, 2, 3, 2, 2]
LABELS = np.array([1, 0, 1, 0, 0, 1])
OWNER = np.repeat(np.arange(len(SIZES)), SIZES)
OFFSETS = np.cumsum([0, *SIZES])
X = np.random.default_rng(0).normal(size=(len(OWNER), 3)).round(2)
BAGS = np.split(X, OFFSETS[1:-1])

PLAIN = bytes(2)  # in front of an input: no options
NEXT_PART = b"\n====\n"
NUMBERS = [b"-1", b"1e999", b"nan", b"inf", b"?", b"2000000000", b"9999999", b"9" * 20, b"0.0"]
_OPTIONS: list[dict[str, Any]] = [
    *({"missing": choice} for choice in ("fill", "drop-rows", "drop-features")),
    *({"header": choice} for choice in (True, False)),
    *({"delimiter": choice} for choice in ",; \t"),
    *({"decimal": choice} for choice in ".,"),
    *({"encoding": choice} for choice in ("utf-16", "cp932")),
    *({"transposed": choice} for choice in (True, False)),
    *({role: 1} for role in ("bag", "label", "group", "instance", "ignore", "coordinates")),
    *({role: 2} for role in ("bag", "label", "instance_label", "keep")),
    {"label": "none"},
    {"label": 3},
    {"unknown": "no,1"},
    {"skip_rows": 1},
    {"instance_positive": 1},
    {"variable": "X"},
    {"like": BagSet.from_arrays(X, OFFSETS, LABELS)},
    {"like": BagSet.from_arrays(X, OFFSETS, LABELS, feature_names=["a", "b", "c=red"])},
]


def load_as_told(path: Path, data: bytes, **options: Any) -> None:
    """Each of the first two bytes of `data` may choose an option."""
    for byte in data[: len(PLAIN)]:
        options |= _OPTIONS[byte - 1] if 0 < byte <= len(_OPTIONS) else {}
    load(path, **options)


def parts_of(data: bytes) -> list[bytes]:
    return data[len(PLAIN) :].split(NEXT_PART)


def joined(*parts: bytes | str) -> bytes:
    """The input with these parts and no options."""
    return PLAIN + NEXT_PART.join(p.encode() if isinstance(p, str) else p for p in parts)


def written(path: Path, content: bytes) -> Path:
    path.write_bytes(content)
    return path


def zipped(members: Iterable[tuple[str, bytes]], method: int = zipfile.ZIP_STORED) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in members:
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return file.getvalue()


def npy(array: Any) -> bytes:
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def lines(template: str) -> str:
    """A line for each instance, with the fields i, bag, label, word, a, b and c filled in."""
    return "".join(
        template.format(
            i=i, bag=bag + 1, label=LABELS[bag], word=("no", "yes")[LABELS[bag]], a=a, b=b, c=c
        )
        + "\n"
        for i, (bag, (a, b, c)) in enumerate(zip(OWNER, X, strict=True))
    )
