"""Sparse `index:value` text, and the files that name its rows and columns."""

from pathlib import Path

from .inputs import NEXT_PART, NUMBERS, joined, lines, load_as_told, parts_of, written

WORDS = [
    *NUMBERS,
    NEXT_PART,
    b"qid:",
    b" #",
    b" 0:1",
    b" 7:",
    b"12:30",
    b"1_0",
    "٣".encode(),
    b"''",
]


def seeds() -> list[bytes]:
    return [
        joined(lines("{i}:{bag}:{label} 1:{a} 4:{b}")),
        joined(lines("{i},m{bag},{word},2:{a},3:{c}")),
        joined("# remark\n" + lines("{label} qid:{bag} 0:{a} 9:{b} # remark")),
        joined(lines("{label} {bag} 1:{a} 2:{b} 3:{c}")),
        joined(lines("0:{a} 2:{b}"), lines("m{bag}:{label}")),
        joined(lines("1:{a} 3:{b}"), lines("m{bag}"), "a\nb\nc\n"),
    ]


def run(data: bytes, folder: Path) -> None:
    rows, *names = parts_of(data)
    for suffix, content in zip(("rownames", "colnames"), names, strict=False):
        written(folder / f"a.{suffix}", content)
    load_as_told(written(folder / "a.svm", rows), data)
