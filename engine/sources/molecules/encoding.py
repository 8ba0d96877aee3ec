"""From one SMILES or molfile to the instances of its bag."""

from typing import Any, NamedTuple

from rdkit import Chem, rdBase
from rdkit.Chem.MolStandardize.rdMolStandardize import Uncharger
from rdkit.Chem.Scaffolds.MurckoScaffold import GetScaffoldForMol

from engine.runtime.errors import DataError
from engine.sources.source import FileInstances
from . import conformers, fragments

MAX_ATOMS = 1000
_MAX_CHARACTERS = 20 * MAX_ATOMS  # of a SMILES
_SALT = "Kept only the largest part of a salt or mixture."

# We name the line and the cause ourselves. Blocking the log for each call is not thread-safe.
rdBase.DisableLog("rdApp.*")


class Molecule(NamedTuple):
    smiles: str  # as given, salts and all
    main: Any  # its largest part, as an RDKit molecule
    atoms: list[int]  # for each atom of `main`, its number in `smiles`
    file_atoms: list[int]  # and its number in the molfile, or else again in `smiles`
    is_salt: bool


def encode(entry: str, parts: str) -> FileInstances:
    molecule = parse(entry)
    if parts == "conformers":
        features = conformers.describe(conformers.embed(molecule.main))
        names = conformers.FEATURE_NAMES
        titles = [f"conformer {number + 1}" for number in range(len(features))]
        carried = {}
    else:
        pieces = fragments.cut(molecule.main)
        features, names = fragments.describe(molecule.main, pieces), fragments.FEATURE_NAMES
        titles = [piece.smiles for piece in pieces]
        carried = {
            "fragment": titles,
            "atoms": [_listed(molecule.file_atoms, piece.atoms) for piece in pieces],
        }
        if _is_molfile(entry):
            carried["smiles_atoms"] = [_listed(molecule.atoms, piece.atoms) for piece in pieces]
    return FileInstances(
        features,
        names,
        names=titles,
        carried={"smiles": [molecule.smiles] * len(titles), **carried},
        bag_columns={"scaffold": [scaffold_of(molecule.main)] * len(titles)},
        warnings=[_SALT] * molecule.is_salt,
    )


def parse(entry: str) -> Molecule:
    smiles, file_atoms = _from_molfile(entry) if _is_molfile(entry) else (entry.strip(), None)
    whole = _from_smiles(smiles)
    numbers: list[tuple[int, ...]] = []
    parts = Chem.GetMolFrags(whole, asMols=True, fragsMolAtomMapping=numbers)
    main, atoms = whole, list(range(whole.GetNumAtoms()))
    if len(parts) > 1:
        largest = max(range(len(parts)), key=lambda j: _size(parts[j]))
        main, atoms = Uncharger().uncharge(parts[largest]), list(numbers[largest])
    in_file = atoms if file_atoms is None else [file_atoms[atom] for atom in atoms]
    return Molecule(smiles, main, atoms, in_file, len(parts) > 1)


def scaffold_of(molecule: Any) -> str:
    """Bemis and Murcko's. A molecule without rings is its own, so that copies stay together."""
    has_rings = molecule.GetRingInfo().NumRings() > 0
    core = GetScaffoldForMol(molecule) if has_rings else molecule
    return str(Chem.MolToSmiles(core, isomericSmiles=False))


def _is_molfile(entry: str) -> bool:
    return entry.count("\n") > 3


def _from_smiles(smiles: str) -> Any:
    if not smiles:
        raise DataError("It is empty.")
    if len(smiles) > _MAX_CHARACTERS:
        raise DataError(f"It has more than {_MAX_CHARACTERS:,} characters, the limit.")
    shown = repr(smiles if len(smiles) <= 60 else smiles[:59] + "…")
    # RDKit would stop at a blank or a foreign letter, and take the start for the whole.
    structure = smiles.partition(" |")[0]
    is_plain = structure.isascii() and len(structure.split()) == 1
    draft = Chem.MolFromSmiles(structure, sanitize=False) if is_plain else None
    if draft is None:
        raise DataError(f"{shown} is no valid SMILES.")
    _check_size(draft)
    molecule = Chem.MolFromSmiles(structure)
    if molecule is None:
        raise DataError(f"{shown} is no possible molecule. {_problem(draft)}".strip())
    for atom in molecule.GetAtoms() if ":" in structure else ():
        atom.SetAtomMapNum(0)
    return molecule


def _from_molfile(block: str) -> tuple[str, list[int]]:
    """Its SMILES, and the number in the file of each atom in that."""
    molecule = Chem.MolFromMolBlock(block, sanitize=False, removeHs=False)
    if molecule is None or not molecule.GetNumAtoms():
        raise DataError("The record has no structure that can be read.")
    _check_size(molecule)
    if problem := _problem(molecule):
        raise DataError(f"It is no possible molecule. {problem}")
    molecule = Chem.MolFromMolBlock(block, removeHs=False)
    for atom in molecule.GetAtoms():
        atom.SetIntProp("number", atom.GetIdx())
    molecule = Chem.RemoveHs(molecule)
    smiles = Chem.MolToSmiles(molecule)
    order = molecule.GetPropsAsDict(True, True)["_smilesAtomOutputOrder"]
    return smiles, [molecule.GetAtomWithIdx(atom).GetIntProp("number") for atom in order]


def _check_size(molecule: Any) -> None:
    if molecule.GetNumHeavyAtoms() > MAX_ATOMS:
        raise DataError(f"It has more than {MAX_ATOMS:,} atoms, the limit.")


def _problem(unsanitized: Any) -> str:
    problems = Chem.DetectChemistryProblems(unsanitized)
    return " ".join(problems[0].Message().split()).rstrip(".") + "." if problems else ""


def _size(part: Any) -> tuple[bool, int, str]:
    """An organic part comes before any other, and the SMILES settles ties."""
    has_carbon = any(atom.GetAtomicNum() == 6 for atom in part.GetAtoms())
    return has_carbon, part.GetNumHeavyAtoms(), Chem.MolToSmiles(part)


def _listed(numbers: list[int], atoms: tuple[int, ...]) -> str:
    return " ".join(map(str, sorted(numbers[atom] for atom in atoms)))
