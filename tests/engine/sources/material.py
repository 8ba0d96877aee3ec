"""Molecules and tubes with a known cause of their labels."""

import flowio
import numpy as np

RINGS = ["c1ccccc1", "c1ccncc1", "c1ccsc1", "c1ccoc1", "C1CCCCC1", "C1CCOC1", "c1cncnc1", "C1CCCC1"]
NITRO = "O=[N+]([O-])"
DETECTORS = ["FSC-A", "FITC-A", "PE-A", "APC-A", "Time"]
MARKERS = ["", "CD3", "CD56", "CD8", ""]


def molecules():
    """Rows of a name, a SMILES and a label. A nitro group makes a molecule toxic."""
    rows = [
        (f"{start}{ring}", "toxic" if start.startswith(NITRO) else "safe")
        for ring in RINGS
        for start in (NITRO, f"{NITRO}C", "CO", "CCC")
    ]
    return [(f"m{number}", *row) for number, row in enumerate(rows, 1)]


def write_molecules(path, rows=None, header="name,smiles,result"):
    lines = [",".join(map(str, row)) for row in rows or molecules()]
    path.write_text("\n".join([header, *lines]) + "\n", encoding="utf-8")
    return path


def cells(seed, n_cells=60, n_rare=0):
    """Raw values. The first `n_rare` cells are bright in CD56."""
    values = np.random.default_rng(seed).lognormal([11, 8, 4, 6, 0], 0.3, (n_cells, 5))
    values[:n_rare, 2] *= 200
    return values.astype(np.float32)


def write_tube(path, values, detectors=DETECTORS, markers=MARKERS, **header):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        flowio.create_fcs(file, np.ravel(values).tolist(), detectors, markers, header)
    return path


def write_tubes(folder, n_tubes=12, **header):
    for number in range(n_tubes):
        label = ["healthy", "ill"][number % 2]
        values = cells(number, n_rare=4 * (label == "ill"))
        write_tube(folder / label / f"donor{number:02}.fcs", values, **header)
    return folder
