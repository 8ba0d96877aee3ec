"""ARFF: relational, sparse, flat and KEEL's."""

from pathlib import Path

from .inputs import NUMBERS, joined, lines, load_as_told, parts_of, written

WORDS = [
    *NUMBERS,
    *b"@attribute @end @data @inputs @outputs relational numeric string date <null>".split(),
    *rb"{} {6} \n \r \0 \' \\ '' % null [] true NaN".split(),
    *(b"% milgui {", b'"group":', b'"instance":', b'"instance_label":', b'"coordinates":'),
    "é".encode(),
]
_RELATIONAL = """@relation r
@attribute id {{p,q}}
@attribute bag relational
@attribute a numeric
@attribute 'b c' {}
@end bag
@attribute class {{0,1}}
@data
{}
"""
_FLAT = """@relation r
@attribute bag {1,2,3,4,5,6}
@attribute a real [0, 1]
@attribute b real
@attribute class {no,yes}
"""
_EXTRAS = '% milgui {"group":"g","instance":["u"],"instance_label":[1],"coordinates":[[1,2]]}\n'


def seeds() -> list[bytes]:
    return [
        joined(_RELATIONAL.format("numeric", "p,\"1,2\\n3,4\",0\nq,'5,6',1,{2}")),
        joined(_RELATIONAL.format("numeric", "p,'{0 1}\\n{1 2}',0 % remark\nq,'{0 3,1 4}',?")),
        joined(_RELATIONAL.format("{red,'x y'}", "p,\"1,red\\n2,'x y'\",0\nq,'{0 3}',1")),
        joined(_RELATIONAL.format("numeric", f"{_EXTRAS}p,'1,2',0\n{_EXTRAS}q,'5,6',1")),
        joined(_FLAT + "@data\n" + lines("{bag},{a},{b},{word}")),
        joined(_FLAT + "@data\n" + lines("{{0 {bag}, 2 {b}, 3 {word}}}")),
        joined(_FLAT + "@inputs bag, a\n@outputs class\n@data\n" + lines("{bag} {a} {b} {word}")),
    ]


def run(data: bytes, folder: Path) -> None:
    load_as_told(written(folder / "a.arff", parts_of(data)[0]), data)
