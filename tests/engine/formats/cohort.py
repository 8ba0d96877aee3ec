"""Patients with survival times and mutations, in tables of any shape."""

import numpy as np
import pandas as pd

from engine.data.label_sets import label_names, label_values
from engine.data.outcomes import outcomes

N = 40
_RANDOM = np.random.default_rng(11)
IDS = np.array([f"case{number:02}" for number in range(N)])
TIME, OTHER_TIME = _RANDOM.exponential(30, (2, N)).round(1) + 0.5
EVENT, OTHER_EVENT, TP53, KRAS, EGFR = (_RANDOM.random((5, N)) < 0.55).astype(int)
AGE = _RANDOM.permutation(N) + 40
GENES = {"TP53": TP53, "KRAS": KRAS, "EGFR": EGFR}
FEATURES = ("f1", "f2", "f3")
_VALUES = _RANDOM.normal(size=(3 * N, 3)).round(3)


def words(codes, no, yes):
    return np.array([no, yes])[codes]


def table(columns, size=3, bag="bag"):
    """A row per instance."""
    about = {name: np.repeat(values, size) for name, values in {bag: IDS, **columns}.items()}
    return pd.DataFrame(about | dict(zip(FEATURES, _VALUES[: size * N].T, strict=True)))


def in_table(folder, columns):
    """Like `in_label_table`, it gives the path and the options for `load`."""
    table(columns).to_csv(folder / "bags.csv", index=False)
    return folder / "bags.csv", {}


def in_label_table(folder, columns):
    (folder / "slides").mkdir(exist_ok=True)
    for name, bag in zip(IDS, np.split(_VALUES, N), strict=True):
        np.save(folder / "slides" / f"{name}-01Z-DX1.npy", bag)
    pd.DataFrame({"patient": IDS, **columns}).to_csv(folder / "patients.csv", index=False)
    return folder / "slides", {"labels": folder / "patients.csv"}


def assert_survival(data, time=TIME, event=EVENT, n_features=3):
    assert data.labels.tolist() == outcomes(time, event).tolist()
    assert data.n_features == n_features


def assert_genes(data, genes=GENES, n_features=3):
    assert label_names(data.labels) == tuple(genes)
    np.testing.assert_array_equal(label_values(data.labels, list(genes)).T, list(genes.values()))
    assert data.n_features == n_features
