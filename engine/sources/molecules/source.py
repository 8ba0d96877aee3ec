"""Declares the source. RDKit is imported only once a molecule is read or drawn."""

from collections.abc import Mapping, Sequence
from typing import Any

from engine.runtime.parameters import Parameter
from engine.sources.source import Colour, FileInstances, Instance, ListReader, Preview, Source
from . import files


def _encode(entry: str, settings: Mapping[str, Any]) -> FileInstances:
    from .encoding import encode

    return encode(entry, settings["parts"])


def _preview(instance: Instance) -> Preview:
    from .drawing import preview

    return preview(instance)


def _draw(instances: Sequence[Instance], colours: Sequence[Colour]) -> str:
    from .drawing import coloured_molecule

    return coloured_molecule(instances, colours)


MOLECULES = Source(
    name="molecules",
    title="Molecules",
    suffixes=(".smi", ".smiles", ".sdf", ".sd", ".mol"),
    lists=ListReader(
        setting="smiles",
        noun="molecule",
        is_entry=files.looks_like_smiles,
        names_entries=files.names_smiles,
        split=files.split,
        encode=_encode,
    ),
    parameters=(
        Parameter(
            "smiles",
            "SMILES column",
            "The column of a table that holds the molecules. By default it is found by its name or "
            "content.",
            str,
            None,
            changes_answers=False,
        ),
        Parameter(
            "parts",
            "Instances",
            "What a molecule's instances are: its ring systems and side chains (fragments), or up "
            "to five of its 3-D shapes (conformers), which take far longer to make.",
            str,
            "fragments",
            choices=(("fragments", "Fragments"), ("conformers", "Conformers")),
        ),
    ),
    preview=_preview,
    draw=_draw,
    version=1,
    modules=("rdkit",),
    extra="chem",
)
