"""Small tables on which a careless evaluation gives a wrong answer."""

import numpy as np
import pandas as pd


def as_table(bags, **facts):
    """A row per instance. Each of the `facts` has a value per bag."""
    owners = np.repeat(np.arange(len(bags)), list(map(len, bags)))
    table = pd.DataFrame(np.concatenate(bags)).rename(columns="v{}".format)
    for name, values in {**facts, "bag": [f"bag{at}" for at in range(len(bags))]}.items():
        table.insert(0, name, np.asarray(values)[owners])
    return table


def look_alike_patients(column="patient", patients=48, seed=0):
    """Each patient has three similar bags, and a label that is noise."""
    random, owners = np.random.default_rng(seed), np.arange(3 * patients) // 3
    bags = random.normal(size=(patients, 1, 10))[owners] + random.normal(
        0, 0.3, (len(owners), 4, 10)
    )
    return as_table(bags, label=owners % 2, **{column: [f"C{owner}" for owner in owners]})


def scanned_twice(noise=0.0, seed=0):
    """Every bag occurs twice, and the labels are noise."""
    random = np.random.default_rng(seed)
    first = random.normal(size=(70, 4, 8))
    second = first[:, ::-1] + random.normal(0, noise, first.shape)
    return as_table([*first, *second], label=np.arange(140) % 2)


def potency_in_two_units(seed=0):
    """The features are noise, and one column is the label in another unit."""
    random = np.random.default_rng(seed)
    potency = random.uniform(4, 9, 100).round(2)
    return as_table(random.normal(size=(100, 3, 8)), pIC50=potency, IC50_nM=1e9 / 10**potency)


def weak_and_wide(count=30, seed=0):
    """Hundreds of features that each hold a little signal."""
    labels = (np.arange(count) % 3 == 0).astype(int)
    noise = np.random.default_rng(seed).normal(size=(count, 3, 400))
    return as_table(noise + 0.08 * labels[:, None, None], label=labels)


def all_the_same():
    return as_table([np.arange(12.0).reshape(3, 4) % 5] * 20, label=np.arange(20) % 2)


def two_hospitals(signal=0.0, seed=0):
    """The features show the hospital. One has mostly positive bags, the other mostly negative."""
    random, is_east = np.random.default_rng(seed), np.arange(200) < 100
    labels = (is_east == (np.arange(200) % 5 > 0)).astype(int)
    bags = random.normal(size=(200, 5, 12)) + 2 * is_east[:, None, None] * random.normal(size=12)
    bags[:, 0, :3] += signal * labels[:, None]
    return as_table(bags, label=labels, site=np.where(is_east, "east", "west"))


def folds_beside_a_test_set(seed=0):
    """Three numbered folds of ten bags, and ten test bags."""
    labels = np.arange(40) % 2
    bags = np.random.default_rng(seed).normal(size=(40, 3, 5)) + labels[:, None, None]
    return as_table(bags, label=labels, fold=np.repeat(["1", "2", "3", "test"], 10))
