"""Draws a molecule: with one fragment marked, as one conformer, or coloured by scores."""

import io
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from PIL import Image
from rdkit import Chem
from rdkit.Chem import rdMolTransforms
from rdkit.Chem.Draw import rdMolDraw2D

from engine.sources.source import Colour, Instance, Preview
from . import conformers
from .encoding import parse

_PREVIEW_SIZE = (360, 270)
_DRAWING_SIZE = (480, 360)
_MARKED = (0.45, 0.85, 0.7)  # green, since orange and blue stand for scores


def preview(instance: Instance) -> Preview:
    smiles = instance.carried["smiles"]
    canvas = rdMolDraw2D.MolDraw2DCairo(*_PREVIEW_SIZE)
    if "atoms" in instance.carried:
        _draw(canvas, Chem.MolFromSmiles(smiles), dict.fromkeys(_atoms(instance), _MARKED))
    else:
        _draw(canvas, _seen_from_above(smiles, instance), {})
    image = Image.open(io.BytesIO(canvas.GetDrawingText())).convert("RGB")
    return Preview(smiles, np.asarray(image))


def coloured_molecule(instances: Sequence[Instance], colours: Sequence[Colour]) -> str:
    """As SVG. A conformer has all the atoms, so it gives them no colour."""
    smiles = instances[0].carried["smiles"]
    by_atom = {
        atom: colour
        for instance, colour in zip(instances, colours, strict=True)
        if instance.carried["smiles"] == smiles  # a bag may have been made of several rows
        for atom in _atoms(instance)
    }
    canvas = rdMolDraw2D.MolDraw2DSVG(*_DRAWING_SIZE)
    _draw(canvas, Chem.MolFromSmiles(smiles), by_atom)
    text: str = canvas.GetDrawingText()
    return text[text.index("<svg") :]


def _atoms(instance: Instance) -> list[int]:
    numbers = instance.carried.get("smiles_atoms") or instance.carried.get("atoms", "")
    return [int(number) for number in numbers.split()]


@lru_cache(8)
def _shaped(smiles: str) -> Any:
    return conformers.embed(parse(smiles).main)


def _seen_from_above(smiles: str, instance: Instance) -> Any:
    """The conformer, turned so that its widest side faces the viewer."""
    shaped = _shaped(smiles)
    shapes = list(shaped.GetConformers())
    number = int((instance.name or "1").split()[-1])
    molecule = Chem.Mol(shaped, confId=shapes[min(number, len(shapes)) - 1].GetId())
    rdMolTransforms.CanonicalizeConformer(molecule.GetConformer())
    return molecule


def _draw(canvas: Any, molecule: Any, by_atom: Mapping[int, Colour]) -> None:
    by_bond = {
        bond.GetIdx(): colour
        for bond in molecule.GetBonds()
        if (colour := by_atom.get(bond.GetBeginAtomIdx()))
        and colour == by_atom.get(bond.GetEndAtomIdx())
    }
    options = canvas.drawOptions()
    options.useBWAtomPalette()  # so that colour only ever means the score
    options.highlightRadius, options.fixedBondLength = 0.42, 45
    canvas.DrawMolecule(molecule, list(by_atom), list(by_bond), dict(by_atom), by_bond)
    canvas.FinishDrawing()
