"""Raw material: lists and tables of SMILES, SD files and FCS. It needs the extra `chem`."""

import io
import os
from pathlib import Path

import flowio
from rdkit import Chem

from engine.formats import load
from .inputs import NEXT_PART, NUMBERS, X, joined, parts_of, written

WORDS = [
    *NUMBERS,
    NEXT_PART,
    *b"smiles name label $$$$ V2000 V3000 c1ccccc1 [Na+] |c:1| <label>".split(),
    *b"$PAR $TOT $P1N $P1S $P1R $P1E $P1G $SPILLOVER $NEXTDATA Comp- Time Nd142Di".split(),
    b"M  END",
]
_SMILES = ["CCO", "CCCCN", "CC(=O)O", "c1ccccc1"]
_SUFFIXES = (b"smi", b"csv", b"sdf", b"fcs")


def _tube(**header: str) -> bytes:
    file = io.BytesIO()
    values = (1000 * abs(X)).ravel().tolist()
    flowio.create_fcs(file, values, ["FSC-A", "PE-A", "FITC-A"], ["", "CD3", "CD8"], header)
    return file.getvalue()


def seeds() -> list[bytes]:
    rows = "".join(f"{smiles} m{n} {n % 2}\n" for n, smiles in enumerate(_SMILES))
    records = (
        f"m{n}{Chem.MolToMolBlock(Chem.MolFromSmiles(smiles))}> <label>\n{n}\n\n$$$$\n"
        for n, smiles in enumerate(_SMILES[:2])
    )
    return [
        joined("smi", "smiles name label\n" + rows),
        joined("smi", rows.replace(" ", "\t")),
        joined("csv", "smiles,name,label\n" + rows.replace(" ", ",")),
        joined("sdf", "".join(records)),
        joined("fcs", _tube()),
        joined("fcs", _tube(spillover="2,PE-A,FITC-A,1,0.2,0.05,1")),
    ]


def run(data: bytes, folder: Path) -> None:
    suffix, *parts = parts_of(data)
    if suffix in _SUFFIXES:
        os.environ["MILGUI_INSTANCES_DIR"] = str(folder / "cache")  # or the user's would fill up
        load(written(folder / f"a.{suffix.decode()}", NEXT_PART.join(parts)))
