"""AUC and top hits from SMILES and from FCS files, beside a model without MIL on the same folds.

python -m benchmarks.molecules_and_cells
python -m benchmarks.molecules_and_cells --conformers MOLECULES [LABEL_TABLE]

A top hit is a positive bag whose top instance is a true one, among those that have both true and
other instances. The second command compares the descriptors of conformers, on molecules with a
number each.
"""

import csv
import sys
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from rdkit import Chem
from rdkit.Chem import rdFingerprintGenerator, rdMolDescriptors
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from engine.runtime.arrays import Array, Bools
from engine.sources.molecules import conformers
from engine.sources.molecules.encoding import parse
from milgui import BagSet, Job, KFold, Result, instance_scores, load, run
from .harness import Targets, data_folder, print_table

FOLDS = KFold(5)
MOST_FOR_CONFORMERS = 400


def molecules_of(data: BagSet) -> list[Any]:
    return [Chem.MolFromSmiles(each) for each in data.carried["smiles"][data.offsets[:-1]]]


def morgan_counts(data: BagSet) -> Array:
    generator = rdFingerprintGenerator.GetMorganGenerator(radius=2, fpSize=2048)
    return np.array([generator.GetCountFingerprintAsNumPy(each) for each in molecules_of(data)])


def toxic_fragments(data: BagSet, table: Path) -> list[Bools]:
    """Those with a toxicophore's heteroatom, or with at least half of one that has none."""
    with table.open() as file:
        patterns = [Chem.MolFromSmarts(row["smarts"]) for row in csv.DictReader(file)]
    found = []
    for bag, molecule in enumerate(molecules_of(data)):
        matches = [set(m) for each in patterns for m in molecule.GetSubstructMatches(each)]
        hetero = {atom.GetIdx() for atom in molecule.GetAtoms() if atom.GetAtomicNum() != 6}
        cores = [match & hetero or match for match in matches]
        listed = data.carried["atoms"][data.offsets[bag] : data.offsets[bag + 1]]
        fragments = [set(map(int, atoms.split())) for atoms in listed]
        found.append(np.array([any(2 * len(f & c) >= len(c) for c in cores) for f in fragments]))
    return found


def spiked_cells(data: BagSet, table: Path) -> list[Bools]:
    events = defaultdict(list)
    with table.open() as file:
        for row in csv.DictReader(file):
            events[Path(row["file"]).stem].append(int(row["event"]))
    bags = zip(data.ids, data.sizes, strict=True)
    return [np.isin(np.arange(1, size + 1), events[name]) for name, size in bags]


def scores_row(
    data: BagSet, truth: Sequence[Bools], vectors: Array, plain: Any
) -> tuple[float, float, float, float]:
    """The AUC without MIL and with it, the top hits, and those of chance."""
    result = run(Job(data, "auto", {}, FOLDS))
    is_positive = result.truth == result.classes.positive
    chances = cross_val_predict(
        plain, vectors, is_positive, cv=folds_of(result), method="predict_proba"
    )
    scores = instance_scores(result)
    judged = [bag for bag in np.flatnonzero(is_positive).tolist() if 0 < truth[bag].mean() < 1]
    return (
        roc_auc_score(is_positive, chances[:, 1]),
        getattr(result.scores, "auc", 0.0),
        float(np.mean([truth[bag][scores[bag].argmax()] for bag in judged])),
        float(np.mean([truth[bag].mean() for bag in judged])),
    )


def folds_of(result: Result) -> Any:
    return PredefinedSplit(result.folds[0])


def main(targets: Targets) -> None:
    ames, tubes = data_folder() / "raw/ames", data_folder() / "raw/nk-spike-in"
    rows = {}
    for title, group in (("ames, without groups", "none"), ("ames, by scaffold", None)):
        data = load(ames / "molecules.csv", group=group)
        truth = toxic_fragments(data, ames / "toxicophores.csv")
        forest = RandomForestClassifier(200, random_state=0)
        rows[title] = scores_row(data, truth, morgan_counts(data), forest)
    data = load(tubes / "fcs", labels=tubes / "labels.csv")
    means = np.array([bag.mean(axis=0) for bag in data])
    linear = make_pipeline(StandardScaler(), LogisticRegression())
    truth = spiked_cells(data, tubes / "spiked_cells.csv")
    rows["nk-spike-in"] = scores_row(data, truth, means, linear)
    header = ("Set", "AUC without MIL", "AUC of auto", "Top hits", "By chance")
    cells = ((title, *(f"{each:.3f}" for each in row)) for title, row in rows.items())
    print_table(f"Default settings, {FOLDS}", header, cells)
    for title, auc, hits in (("ames, without groups", 0.79, 0.6), ("nk-spike-in", 0.97, 0.9)):
        targets.goal(f"{title}: an AUC of at least {auc}", rows[title][1] >= auc)
        targets.goal(f"{title}: top hits of at least {hits}", rows[title][2] >= hits)


def compare_conformers(path: str, labels: str | None = None) -> None:
    whole = load(path, labels=labels, group="none")
    sample = np.random.default_rng(0).permutation(len(whole))[:MOST_FOR_CONFORMERS]
    data = whole[np.sort(sample)]
    ours, usrcat = [], []
    for smiles in data.carried["smiles"][data.offsets[:-1]]:
        shaped = conformers.embed(parse(smiles).main)
        ours.append(conformers.describe(shaped))
        ids = [each.GetId() for each in shaped.GetConformers()]
        usrcat.append([rdMolDescriptors.GetUSRCAT(shaped, confId=each) for each in ids])
    rivals = {
        "Conformers, distances between kinds of atoms": BagSet.from_bags(ours, data.labels),
        "Conformers, USRCAT": BagSet.from_bags(usrcat, data.labels),
        "Fragments": data,
    }
    results = {title: run(Job(bags, "auto", {}, FOLDS)) for title, bags in rivals.items()}
    r2 = {title: getattr(each.scores, "r2", 0.0) for title, each in results.items()}
    forest = RandomForestRegressor(200, max_features=0.3, random_state=0)
    folds = folds_of(results["Fragments"])
    predicted = cross_val_predict(forest, morgan_counts(data), data.labels, cv=folds)
    r2["Without MIL: Morgan counts and a forest"] = r2_score(data.labels, predicted)
    cells = ((title, f"{value:.3f}") for title, value in r2.items())
    print_table(f"{len(data)} molecules, {FOLDS}", ("Instances", "R²"), cells)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--conformers"]:
        compare_conformers(*sys.argv[2:])
    else:
        main(targets := Targets())
        sys.exit(targets.exit_code)
