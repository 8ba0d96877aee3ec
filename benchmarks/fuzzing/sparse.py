"""Sparse `index:value` text."""

from pathlib import Path

from .inputs import NUMBERS, joined, lines, load_as_told, parts_of, written

WORDS = [*NUMBERS, b"qid:", b" #", b" 0:1", b" 7:", b"12:30", b"1_0", "٣".encode(), b"''"]


def seeds() -> list[bytes]:
    return [
        joined(lines("{i}:{bag}:{label} 1:{a} 4:{b}")),
        joined(lines("{i},m{bag},{word},2:{a},3:{c}")),
        joined("# remark\n" + lines("{label} qid:{bag} 0:{a} 9:{b} # remark")),
        joined(lines("{label} {bag} 1:{a} 2:{b} 3:{c}")),
    ]


def run(data: bytes, folder: Path) -> None:
    load_as_told(written(folder / "a.svm", parts_of(data)[0]), data)
