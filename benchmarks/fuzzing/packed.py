"""Compressed files, zip archives and workbooks: as they are, and packed after the change."""

import bz2
import gzip
import lzma
import zipfile
from pathlib import Path

from . import inputs
from .inputs import BAGS, X, joined, lines, load_as_told, npy, parts_of, written, zipped

WORDS = [
    *inputs.NUMBERS,
    *b"XFD1048576 A1:A1048576 A1:XFD9 .zip .gz .npy .names .data / labels.csv train/".split(),
    *(b' t="%s"' % kind for kind in (b"s", b"b", b"e", b"d", b"str")),
    *(b' s="1"', b' s="2"', b'<c r="XFD3"><v>1</v></c>', b'<row r="1048576">', b"<c/>", b"1,234"),
    inputs.NEXT_PART,
]
_OFFICE = "http://schemas.openxmlformats.org"
_MAIN = f'xmlns="{_OFFICE}/spreadsheetml/2006/main"'
_RELATED = f"{_OFFICE}/officeDocument/2006/relationships"


def _workbook(sheets: list[bytes]) -> bytes:
    kind = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet.main+xml"
    numbers = range(1, len(sheets) + 1)
    listed = "".join(f'<sheet name="s{n}" sheetId="{n}" r:id="r{n}"/>' for n in numbers)
    links = "".join(
        f'<Relationship Id="r{n}" Type="{_RELATED}/worksheet" Target="{n}.xml"/>' for n in numbers
    )
    frame = {
        "[Content_Types].xml": '<Types><Override PartName="/xl/workbook.xml" '
        f'ContentType="{kind}"/></Types>',
        "xl/workbook.xml": f'<workbook {_MAIN} xmlns:r="{_RELATED}"><sheets>{listed}</sheets>'
        "</workbook>",
        "xl/_rels/workbook.xml.rels": f"<Relationships>{links}</Relationships>",
    }
    members = [(name, text.encode()) for name, text in frame.items()]
    for number, sheet in zip(numbers, sheets, strict=True):
        members.append(
            (f"xl/{number}.xml", b"<worksheet %s>%s</worksheet>" % (_MAIN.encode(), sheet))
        )
    return zipped(members)


def _sheet(table: str, merged: str = "") -> str:
    def cell(value: str) -> str:
        if value[:1].isalpha():
            return f'<c t="str"><v>{value}</v></c>'
        return f"<c><v>{value}</v></c>"

    rows = "".join(
        f'<row r="{number}">{"".join(map(cell, line.split(",")))}</row>'
        for number, line in enumerate(table.splitlines()[:7], 1)
    )
    merges = f'<mergeCells><mergeCell ref="{merged}"/></mergeCells>' if merged else ""
    return f'<dimension ref="A1:C7"/><sheetData>{rows}</sheetData>{merges}'


def seeds() -> list[bytes]:
    table = "bag,label,a\n" + lines("{bag},{label},{a}")
    content = table.encode()
    inner = zipped([("a.csv.gz", gzip.compress(content, mtime=0))], zipfile.ZIP_DEFLATED)
    return [
        *(joined("raw", packer.compress(content)) for packer in (bz2, lzma)),
        joined("raw", gzip.compress(content, mtime=0)),
        joined("raw", inner),
        joined("raw", zipped([("a.csv", content)], zipfile.ZIP_BZIP2)),
        joined("raw", _workbook([_sheet(table).encode()])),
        joined("zip", b"in/a.zip " + inner),
        joined("zip", f"data.csv {lines('{a},{b}')}", f"bagids.csv {lines('{bag}')}"),
        joined("zip", *(b"%d/b%d.npy %s" % (n % 2, n, npy(BAGS[n])) for n in range(4))),
        joined(
            "zip",
            *(f"b{n}.csv a,b\n{X[n, 0]},{X[n, 1]}\n" for n in range(4)),
            "labels.csv name,label\nb0,0\nb1,1\nb2,0\nb3,1\n",
        ),
        joined(
            "zip",
            *(b"train/%d/b%d.npy %s" % (n % 2, n, npy(BAGS[n][:2])) for n in range(4)),
            b"train/0/b0.position.npy " + npy([[0, 0, 9, 9], [9, 0, 18, 9]]),
            b"../test/all/b4.npy " + npy(BAGS[4]),
        ),
        joined("xlsx", _sheet(table, "A2:A4")),
        joined("xlsx", _sheet("notes"), _sheet(table)),
    ]


def run(data: bytes, folder: Path) -> None:
    kind, *parts = parts_of(data)
    if kind == b"raw":
        content = inputs.NEXT_PART.join(parts)
    elif kind == b"zip":
        members = (part.partition(b" ") for part in parts)
        content = zipped((name.decode("latin-1") or "a", rest) for name, _, rest in members)
    elif kind == b"xlsx":
        content = _workbook(parts)
    else:
        return
    load_as_told(written(folder / "a.zip", content), data)
