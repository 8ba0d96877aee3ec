"""The files that the soak opens."""

from pathlib import Path

import numpy as np

import milgui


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
