"""Cuts a molecule into ring systems, linkers and side chains, and describes each by its atoms."""

from typing import Any, NamedTuple

import numpy as np
from rdkit import Chem
from rdkit.Chem import rdMolDescriptors

from engine.runtime.arrays import Array

# Single bonds only: the oxygen of a quinone stays with its ring.
_AT_A_RING = Chem.MolFromSmarts("[R]-!@[!#1]")
_COUNTED = {
    "carbon atoms": "[#6]",
    "nitrogen atoms": "[#7]",
    "oxygen atoms": "[#8]",
    "sulfur atoms": "[#16]",
    "phosphorus atoms": "[#15]",
    "fluorine atoms": "[#9]",
    "Cl, Br and I atoms": "[#17,#35,#53]",
    "other atoms": "[!#1;!#6;!#7;!#8;!#9;!#15;!#16;!#17;!#35;!#53]",
    "aromatic atoms": "[a]",
    "ring atoms": "[R]",
    "atoms in small rings": "[r3,r4]",
    "atoms where rings fuse": "[x3,x4]",
    "atoms on an aromatic ring": "[A;$(*-a)]",
    "atoms with multiple bonds": "[$(*=*),$(*#*)]",
    "N and O bound to N or O": "[#7,#8;$(*~[#7,#8])]",
    "hydrogen bond donors": "[#7,#8;!H0]",
    "positive charges": "[+,+2,+3]",
    "negative charges": "[-,-2,-3]",
    "terminal atoms": "[D1]",
    "branching atoms": "[D3,D4]",
}
_PATTERNS = [Chem.MolFromSmarts(pattern) for pattern in _COUNTED.values()]
_ALL_MATCHES = 10**6

FEATURE_NAMES = (
    "share of logP",
    "share of molar refractivity",
    "share of polar surface",
    "hydrogen atoms",
    *_COUNTED,
)


class Fragment(NamedTuple):
    smiles: str  # with * where it was cut
    atoms: tuple[int, ...]


def cut(molecule: Any) -> list[Fragment]:
    """At every single bond that leaves a ring. The order does not depend on the spelling."""
    pairs = molecule.GetSubstructMatches(_AT_A_RING, maxMatches=_ALL_MATCHES)
    bonds = [molecule.GetBondBetweenAtoms(*pair).GetIdx() for pair in pairs]
    pieces = molecule
    if bonds:
        pieces = Chem.FragmentOnBonds(molecule, bonds, dummyLabels=[(0, 0)] * len(bonds))
    numbers: list[tuple[int, ...]] = []
    parts = Chem.GetMolFrags(pieces, True, False, fragsMolAtomMapping=numbers)
    n_atoms, ranks = molecule.GetNumAtoms(), list(Chem.CanonicalRankAtoms(molecule))
    found = [
        Fragment(Chem.MolToSmiles(part, False), tuple(atom for atom in atoms if atom < n_atoms))
        for part, atoms in zip(parts, numbers, strict=True)
    ]
    return sorted(found, key=lambda each: min(ranks[atom] for atom in each.atoms))


def describe(molecule: Any, fragments: list[Fragment]) -> Array:
    """Sums over each fragment's atoms, which are typed within the whole molecule."""
    atoms = np.zeros((molecule.GetNumAtoms(), len(FEATURE_NAMES)))
    atoms[:, :2] = rdMolDescriptors._CalcCrippenContribs(molecule)
    atoms[:, 2] = rdMolDescriptors._CalcTPSAContribs(molecule)
    atoms[:, 3] = [molecule.GetAtomWithIdx(j).GetTotalNumHs() for j in range(len(atoms))]
    for column, pattern in enumerate(_PATTERNS, 4):
        for (atom,) in molecule.GetSubstructMatches(pattern, maxMatches=_ALL_MATCHES):
            atoms[atom, column] = 1
    # Rounding hides the order in which the atoms were added.
    return np.array([atoms[list(each.atoms)].sum(axis=0) for each in fragments]).round(6)
