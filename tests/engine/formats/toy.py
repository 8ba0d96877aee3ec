"""One small data set, and helpers to write it in many ways."""

import numpy as np

SIZES = [3, 2, 4, 2, 3, 3]
LABELS = [1, 0, 1, 0, 0, 1]
OWNER = np.repeat(np.arange(6), SIZES)
X = np.round(np.random.default_rng(5).normal(size=(len(OWNER), 3)) * 20, 2)
BAGS = [X[bag == OWNER] for bag in range(6)]
POSITION = np.concatenate([np.arange(size) for size in SIZES])
# The last instance of each positive bag is the positive one.
MARKS = np.array([LABELS[b] * int(i == SIZES[b] - 1) for b, i in zip(OWNER, POSITION, strict=True)])


def rows(layout):
    """B: bag number, N: bag name, L: label, T: text label, I: instance number,
    U: instance name, J: instance label, G: group, *: features."""
    table = []
    for row, bag in enumerate(OWNER):
        cells = {
            "B": [bag + 1],
            "N": [f"mol {bag + 1}"],
            "L": [LABELS[bag]],
            "T": [["plain", "musk"][LABELS[bag]]],
            "I": [POSITION[row] + 1],
            "U": [f"c{row}"],
            "J": [MARKS[row]],
            "G": [f"p{bag // 2}"],
            "*": X[row].tolist(),
        }
        table.append([str(cell) for letter in layout for cell in cells[letter]])
    return table


def text(layout, header=None, delimiter=","):
    table = ([header.split(",")] if header else []) + rows(layout)
    return "".join(delimiter.join(row) + "\n" for row in table)


def written(folder, content, name="bags.csv"):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def assert_is_toy(data, labels=LABELS):
    assert data.sizes.tolist() == SIZES
    np.testing.assert_array_equal(data.matrix.toarray() if data.is_sparse else data.matrix, X)
    assert (None if data.labels is None else data.labels.tolist()) == labels


def told(data, words):
    return any(words in notice for notice in data.warnings)
