"""Files of given splits: tables, arrays, and a folder with a file for each part."""

from pathlib import Path

from engine.data.bags import BagSet
from engine.evaluation.protocols import GivenSplits
from .inputs import LABELS, NEXT_PART, NUMBERS, OFFSETS, X, joined, npy, parts_of, written, zipped

WORDS = [
    *NUMBERS,
    NEXT_PART,
    *b"train val test fold split is_test _idx _label _0 True False s1 p1 .txt .npy /".split(),
]
_NAMES = [f"s{number}" for number in range(len(LABELS))]
_DATA = BagSet.from_arrays(X, OFFSETS, LABELS, ids=_NAMES, groups=["p0", "p1", "p2"] * 2)


def seeds() -> list[bytes]:
    return [
        joined("table", ",train,val,test\n0,s0,s2,s4\n1,s1,s3,s5\n"),
        joined("table", "train_path,train_label,val_path\nf/s0.pt,1,f/s2.pt\nf/s1.pt,0,\n"),
        joined("table", ",train,test\np0,True,False\np1,True,False\np2,False,True\n"),
        joined("table", "name,fold\n" + "".join(f"s{n},{n % 3}\n" for n in range(6))),
        joined("npz", b"train_ids " + npy(_NAMES[:4]), b"test_ids " + npy(_NAMES[4:])),
        joined("folder", "k0/train.csv slide\ns0\ns1", "k0/test.txt s2\ns3"),
        joined("folder", b"train.npy " + npy(["p0", "p1"]), "val.csv p2,1"),
    ]


def run(data: bytes, folder: Path) -> None:
    kind, *parts = parts_of(data)
    named = [(name.decode("latin-1"), rest) for name, _, rest in (p.partition(b" ") for p in parts)]
    if kind == b"npz":
        written(folder / "a.npz", zipped((f"{name}.npy", rest) for name, rest in named))
    elif kind == b"folder":
        for name, content in named:
            *above, last = (each.strip(". ")[:50] or "a" for each in name.split("/")[-3:])
            if name.isprintable():
                place = folder.joinpath(*(f"{each}_" for each in above))
                place.mkdir(parents=True, exist_ok=True)
                written(place / last.rstrip("_").rjust(1, "a"), content)
    else:
        written(folder / "a.csv", NEXT_PART.join(parts))
    GivenSplits([folder]).read_for(_DATA).folds()
