"""Molecules with made-up labels, in which one fragment decides the label."""

import numpy as np

from engine.data.bags import BagSet
from engine.formats import load

# Each has a place for two side chains.
_SCAFFOLDS = (
    "c1cc({})ccc1{}",
    "c1cc({})cnc1{}",
    "c1nc({})ncc1{}",
    "c1cc({})sc1{}",
    "c1cc({})oc1{}",
    "c1nc({})sc1{}",
    "C1CC({})CCC1{}",
    "C1CC({})OC1{}",
    "c1cc2cc({})ccc2cc1{}",
    "c1cc2cc({})cnc2cc1{}",
    "c1cc2cc({})oc2cc1{}",
    "c1cc(-c2ccc({})cc2)ccc1{}",
)
_NITRO = "[N+](=O)[O-]"
_HARMLESS = ("C", "CC", "CCC", "O", "OC", "N", "F", "Cl", "C#N", "C(=O)O", "C(=O)N", "C(F)(F)F")
_PER_SCAFFOLD, _TOXIC_PER_SCAFFOLD = 6, 3


def generated_molecules() -> BagSet:
    """A molecule is called toxic if it has a nitro group. It is read like anyone's table."""
    import pandas as pd  # too slow to import before the window shows

    random = np.random.RandomState(0)  # unlike a Generator's, its stream never changes
    smiles, labels = [], []
    for scaffold in _SCAFFOLDS:
        pairs = random.permutation(_HARMLESS).reshape(_PER_SCAFFOLD, 2)
        for place, (first, second) in enumerate(pairs):
            is_toxic = place < _TOXIC_PER_SCAFFOLD
            smiles.append(scaffold.format(first, _NITRO if is_toxic else second))
            labels.append("toxic" if is_toxic else "non-toxic")
    names = [f"mol-{number + 1:02}" for number in range(len(smiles))]
    return load(pd.DataFrame({"name": names, "smiles": smiles, "label": labels}))
