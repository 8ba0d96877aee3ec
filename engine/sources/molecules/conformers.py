"""Makes 3-D shapes of a molecule, and describes each by the distances between kinds of atoms."""

from itertools import combinations_with_replacement
from typing import Any

import numpy as np
from rdkit import Chem
from rdkit.Chem import rdDistGeom

from engine.runtime.arrays import Array
from engine.runtime.errors import DataError

N_CONFORMERS = 5
MAX_ATOMS = 100  # a larger molecule can take minutes, which Stop could not interrupt
_MOST_TRIES = 20
_SAME_SHAPE = 0.5  # RMSD in ångström
_KINDS = {
    "donor": "[#7,#8;!H0]",
    "acceptor": "[#8,$([nX2]),$([NX1]),$([NX2])]",
    "aromatic": "[a]",
    "aliphatic carbon": "[C]",
    "halogen": "[F,Cl,Br,I]",
    "amine or amide": "[NX3,NX4]",
    "S or P": "[#15,#16]",
}
_PATTERNS = [Chem.MolFromSmarts(pattern) for pattern in _KINDS.values()]
_DISTANCES = np.array([1.5, 2.5, 3.5, 5.0, 6.5, 8.0, 10.0, 12.5, 16.0])  # in ångström

FEATURE_NAMES = (
    *(
        f"{first} to {second} at {distance:g} Å"
        for first, second in combinations_with_replacement(_KINDS, 2)
        for distance in _DISTANCES
    ),
    *(f"{name} atoms" for name in _KINDS),
    "length",
    "width",
    "thickness",
)


def embed(molecule: Any) -> Any:
    """A copy with conformers by ETKDG. They are the same however the molecule was spelled."""
    if molecule.GetNumHeavyAtoms() > MAX_ATOMS:
        raise DataError(f"It has more than {MAX_ATOMS} atoms, the limit for conformers.")
    shaped = Chem.AddHs(Chem.MolFromSmiles(Chem.MolToSmiles(molecule)))
    settings: Any = rdDistGeom.ETKDGv3()
    settings.randomSeed, settings.pruneRmsThresh = 1, _SAME_SHAPE
    settings.maxIterations = _MOST_TRIES
    for from_random_start in (False, True):
        settings.useRandomCoords = from_random_start
        if len(rdDistGeom.EmbedMultipleConfs(shaped, N_CONFORMERS, settings)):
            return Chem.RemoveHs(shaped)
    raise DataError("No 3-D shape was found for it.")


def describe(shaped: Any) -> Array:
    """A row for each conformer that `embed` made."""
    kinds = np.zeros((shaped.GetNumAtoms(), len(_KINDS)))
    for column, pattern in enumerate(_PATTERNS):
        kinds[[atom for (atom,) in shaped.GetSubstructMatches(pattern)], column] = 1
    return np.array([_features(each.GetPositions(), kinds) for each in shaped.GetConformers()])


def _features(positions: Array, kinds: Array) -> Array:
    """A pair of atoms is shared between the two nearest of the distances."""
    distances = np.linalg.norm(positions[:, None] - positions, axis=2)
    shares = np.array([np.interp(distances, _DISTANCES, row) for row in np.eye(len(_DISTANCES))])
    shares *= 1 - np.eye(len(positions))
    first, second = np.triu_indices(len(_KINDS))
    pairs = (kinds.T @ shares @ kinds)[:, first, second].T
    centred = positions - positions.mean(axis=0)
    spreads = np.linalg.eigvalsh(centred.T @ centred / len(centred))[::-1].clip(0)
    return np.asarray(np.sqrt(np.concatenate([pairs.ravel(), kinds.sum(axis=0), spreads])))
