"""Delimited text: decoding, framing and roles; C4.5 names, label tables and three files."""

from pathlib import Path

from .inputs import NEXT_PART, NUMBERS, joined, lines, load_as_told, parts_of, written

WORDS = [
    *NUMBERS,
    NEXT_PART,
    *b"bag label instance group patient slide instance_label coord_x x y id notes total".split(),
    *b"sep=; NA 1,234 1.234,5 5% (1) '' \"\" # // true continuous. ignore. 1.2E+11".split(),
    *b"-- [Unknown] unknown + TRAIN train val_label test case zoom centre_x".split(),
    *b"time event status OS OS.time censorship days_to_death Dead 1:DECEASED label:a".split(),
    *(text.encode() for text in ("\ufeff", "−", "²", "٣", "\r\n", "\xa0", "\u2028")),
]
_NAMES = "no,yes.\nbag: m1,m2.\nid: ignore. | remark\na: continuous.\nb: continuous.\nc: 1,2.\n"


def seeds() -> list[bytes]:
    headed = "bag,label,a,b,c\n" + lines("m{bag},{word},{a},{b},{c}")
    titled = "Title\n\npatient;slide;tile;a;b;class\n;;;mm;mm;\n"
    labels = "name,label\n" + "".join(f"m{bag},{bag % 2}\n" for bag in range(1, 7))
    return [
        joined(headed),
        joined(headed.encode("utf-16")),
        joined(headed.replace("m1", '"é 1"').replace("\n", "\r\n").encode("cp1252")),
        joined(titled + lines("p{label};s{bag};{i};{a};{b};{word}").replace(".", ",")),
        joined(",bag,coord_x,coord_y,a,label\n" + lines("{i},{bag},{i},{i},{a},{label}")),
        joined(lines("{label},{bag},{a},{b},{c}") + "total,,1,2,3\n"),
        joined("# remark\n" + lines("{bag} {i} {a}  {b} {c} {label}")),
        joined(lines("{i}\t{bag}\t{label}\t{a}\t{b}")),
        joined(lines("m{bag},{i},{a},{b},{label},{word}."), _NAMES),
        joined("bag,a,b\n" + lines("m{bag},{a},{b}"), labels),
        joined("a,b,who\n" + lines("{a},{b},m{bag}"), labels.replace("m6,0", "m6,--")),
        joined("slide,a,b\n" + lines("m{bag}-x,{a},{b}"), labels),
        joined("bag,a\n" + lines("m{bag},{a}"), "train,y,val,y,test,y\nm1,0,m3,1,m3,1\nm2,1,,,,\n"),
        joined(lines("{bag},{label},16,{i},{bag},{a},{b},{c},{a}")),
        joined("bag,os_months,os_event,a\n" + lines("m{bag},{bag},{label},{a}")),
        joined("bag,label:a,label:b,a\n" + lines("m{bag},{label},0,{a}")),
        joined(lines("{a},{b},{c}"), lines("{bag}"), lines("{label}")),
    ]


def run(data: bytes, folder: Path) -> None:
    table, *others = parts_of(data)
    if not others:
        load_as_told(written(folder / "a.csv", table), data)
    elif len(others) > 1:
        written(folder / "bagids.csv", others[0])
        written(folder / "labels.csv", others[1])
        load_as_told(written(folder / "data.csv", table), data)
    elif b":" in others[0]:
        written(folder / "a.names", others[0])
        load_as_told(written(folder / "a.data", table), data)
    else:
        labels = written(folder / "b.csv", others[0])
        load_as_told(written(folder / "a.csv", table), data, labels=labels)
