"""The files that the soak opens."""

from pathlib import Path

import numpy as np

import milgui
from milgui.generated_leaves import leaf

_RINGS = (
    "c1ccccc1",
    "c1ccncc1",
    "c1ccsc1",
    "c1ccoc1",
    "C1CCCCC1",
    "C1CCOC1",
    "c1cncnc1",
    "C1CCCC1",
)
_SIDE_CHAINS = {"O=[N+]([O-])": "toxic", "O=[N+]([O-])C": "toxic", "CO": "safe", "CCC": "safe"}


def write_bags(folder: Path, number: int) -> Path:
    """The sets differ in every name and size, so that a stale view cannot pass for a fresh one."""
    n_bags, size, n_features, n_classes = [(24, 3, 5, 2), (33, 4, 8, 3), (60, 40, 12, 2)][number]
    rng, codes = np.random.default_rng(number), np.arange(n_bags) % n_classes
    data = milgui.BagSet.from_bags(
        [rng.normal(0.4 * code, size=(size, n_features)) for code in codes],
        [f"class {number}.{code}" for code in codes],
        ids=[f"bag {number}.{bag}" for bag in range(n_bags)],
        coordinates=256 * np.tile(np.divmod(np.arange(size), 8), n_bags).T if number == 2 else None,
    )
    path = folder / f"set {number}.{('csv', 'arff', 'npz')[number]}"
    milgui.save(data, path)
    return path


def write_other_labels(folder: Path) -> list[Path]:
    """Numbers, survival times, several labels, and classes of bags with groups and sites."""
    rng, paths = np.random.default_rng(3), []
    for n_bags, kind in zip((30, 36, 42, 48), ("numbers", "times", "genes", "groups"), strict=True):
        causes, every = rng.normal(size=(n_bags, 3)), np.arange(n_bags)
        labels = {
            "numbers": causes[:, 0].round(3),
            "times": milgui.outcomes(np.exp(3 - causes[:, 0]).round(2), every % 4 > 0),
            "genes": milgui.label_sets(causes > 0, ["TP53", "KRAS", "EGFR"]),
            "groups": np.where(every // 2 % 2, "ill", "well"),
        }[kind]
        has_groups = kind == "groups"
        data = milgui.BagSet.from_bags(
            [rng.normal(np.tile(cause, 2), size=(n_bags // 6, 6)) for cause in causes],
            labels,
            ids=[f"{kind} {bag}" for bag in every],
            groups=[f"patient {bag // 2}" for bag in every] if has_groups else None,
            bag_columns={"site": [f"site {bag // 16}" for bag in every]} if has_groups else None,
        )
        paths.append(folder / f"{kind}.npz")
        milgui.save(data, paths[-1])
    return paths


def write_material(folder: Path) -> list[Path]:
    """A folder of pictures, a table of molecules, and a folder of tubes of cells."""
    from flowio import create_fcs
    from PIL import Image

    pictures, molecules, tubes = folder / "pictures", folder / "molecules.csv", folder / "tubes"
    rows = (f"{side}{ring},{label}\n" for ring in _RINGS for side, label in _SIDE_CHAINS.items())
    molecules.write_text("".join(["smiles,label\n", *rows]), encoding="utf-8")
    for number in range(20):
        label = "ill" if (is_ill := number % 2 == 1) else "well"
        for kind in (pictures, tubes):
            (kind / label).mkdir(parents=True, exist_ok=True)
        Image.fromarray(leaf(number, is_ill)).save(pictures / label / f"plant {number}.jpg")
        cells = np.random.default_rng(number).lognormal([8, 4, 6], 0.3, (50, 3))
        cells[: 4 * is_ill, 1] *= 200
        with (tubes / label / f"donor {number}.fcs").open("wb") as file:
            detectors, markers = ["FITC-A", "PE-A", "APC-A"], ["CD3", "CD56", "CD8"]
            create_fcs(file, cells.ravel().tolist(), detectors, markers)
    return [pictures, molecules, tubes]


def write_bad_files(folder: Path, sound: Path) -> list[Path]:
    contents = {
        "empty.csv": b"",
        "ragged.csv": sound.read_bytes()[:300] + b"\n1,2\n",
        "junk.arff": bytes(range(256)),
        "junk.milgui": b"PK\3\4junk",
    }
    for name, content in contents.items():
        (folder / name).write_bytes(content)
    return [folder / name for name in (*contents, "absent.csv")]
