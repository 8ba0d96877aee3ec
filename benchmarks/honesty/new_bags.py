"""Whether `unfamiliar` flags the right new bags, and whether 90% prediction intervals hold."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from statistics import fmean

import numpy as np

from benchmarks.harness import Targets, data_folder, print_table
from engine.data.bags import BagSet
from engine.evaluation.job import Job
from engine.evaluation.new_bags.familiarity import Familiarity
from engine.evaluation.protocols import NewBags
from engine.evaluation.running import run
from engine.runtime.arrays import Floats, offsets_of
from engine.runtime.monitor import Monitor

NEW_BAGS = 200
# Patients, slides of each, features, and the share of values that are missing.
SLIDE_COHORTS = (
    (20, 1, 4, 0.0),
    (20, 1, 200, 0.0),
    (8, 4, 32, 0.0),
    (50, 1, 32, 0.1),
    (40, 4, 32, 0.0),
    (200, 1, 200, 0.0),
    (2000, 1, 32, 0.0),
)
# Patients, slides of each, the strength of the signal, whether the noise is skewed, the method.
NUMBER_COHORTS = (
    (30, 1, 0.0, False, "pooled"),
    (30, 1, 2.0, False, "pooled"),
    (30, 1, 2.0, True, "falcon+"),
    (10, 3, 2.0, False, "pooled"),
    (25, 4, 0.0, True, "falcon+"),
    (60, 1, 2.0, True, "auto"),
    (500, 1, 2.0, True, "pooled"),
)
CHANGES: dict[str, Callable[[Floats], Floats]] = {
    "Shifted": lambda values: values + 2 * np.nanstd(values, axis=0),
    "Other units": lambda values: values / 10,
    "Features permuted": lambda values: _with_moments_of(_permuted(values), values),
}


def _permuted(values: Floats) -> Floats:
    return np.random.default_rng(0).permutation(values, axis=1)


def _with_moments_of(values: Floats, other: Floats) -> Floats:
    standard = (values - np.nanmean(values, axis=0)) / np.nanstd(values, axis=0)
    return np.asarray(standard * np.nanstd(other, axis=0) + np.nanmean(other, axis=0))


def _real_sets(*folders: str) -> Iterator[BagSet]:
    for folder in folders:
        for path in sorted((data_folder() / folder).glob("*.npz")):
            with np.load(path) as file:
                yield BagSet.from_arrays(file["X"], file["offsets"], file["y"], name=path.stem)


def _halves(random: np.random.Generator, data: BagSet) -> tuple[BagSet, BagSet]:
    first = random.permutation(len(data)) < len(data) // 2
    return data[first], data[~first]


def _slides(
    random: np.random.Generator, encoder: Floats, patients: int, slides: int, missing: float
) -> BagSet:
    """Bags of 1 to 20 tiles, which vary in a few directions. A patient's slides are alike."""
    groups = np.repeat(np.arange(patients), slides)
    sizes = random.integers(1, 21, len(groups))
    hidden = random.normal(size=(patients, len(encoder)))[np.repeat(groups, sizes)]
    values = (hidden + random.normal(size=hidden.shape)) @ encoder
    values += random.normal(1, 0.5, values.shape)
    values[random.random(values.shape) < missing] = np.nan
    named = groups if slides > 1 else None
    return BagSet.from_arrays(values, offsets_of(sizes), groups=named, allow_missing=True)


def _flagged_shares(training: BagSet, new: BagSet, seed: int) -> list[float]:
    """Of the new bags as they are, and after each of the `CHANGES`."""
    monitor = Monitor(traced=False)
    familiarity = Familiarity.learned(training, seed, monitor)
    varies = np.nanmin(new.matrix, axis=0) < np.nanmax(new.matrix, axis=0)
    shares = [float(familiarity.unfamiliar(new, monitor).mean())]
    for change in CHANGES.values():
        values = new.matrix.copy()
        values[:, varies] = change(values[:, varies])
        shares.append(float(familiarity.unfamiliar(replace(new, store=values), monitor).mean()))
    return shares


def unfamiliar_bags(draws: int, targets: Targets) -> None:
    random = np.random.default_rng(0)
    ordinary: list[float] = []
    foreign: list[float] = []

    def made_up() -> Iterator[list[object]]:
        for patients, slides, features, missing in SLIDE_COHORTS:
            shares = []
            for draw in range(draws):
                encoder = random.normal(size=(min(features // 2, 8), features))
                training = _slides(random, encoder, patients, slides, missing)
                new = _slides(random, encoder, NEW_BAGS, 1, missing)
                shares.append(_flagged_shares(training, new, draw))
            means = np.mean(shares, axis=0)
            ordinary.append(means[0])
            if features >= 32 and patients >= 20:
                foreign.extend(means[1:])
            yield [patients, slides, features, f"{missing:.0%}", *(f"{x:.1%}" for x in means)]

    def real() -> Iterator[list[object]]:
        for data in _real_sets("benchmarks", "regression"):
            halvings = range(max(draws // 10, 1))
            means = np.mean([_flagged_shares(*_halves(random, data), n) for n in halvings], axis=0)
            ordinary.append(means[0])
            yield [data.name, *(f"{each:.1%}" for each in means)]

    header = ["Patients", "Slides each", "Features", "Missing", "Ordinary", *CHANGES]
    print_table("New bags that are flagged as unfamiliar", header, made_up())
    print_table("The same, on halves of real sets", ["Set", "Ordinary", *CHANGES], real())
    targets.goal("at most 5% of ordinary new bags are flagged", max(ordinary) <= 0.05)
    targets.goal(
        "at least 90% of changed slides are, given 20 patients and 32 features", min(foreign) >= 0.9
    )


def _measurements(
    random: np.random.Generator, patients: int, slides: int, signal: float, skewed: bool
) -> BagSet:
    """The label follows the first feature. A patient's bags share most of their noise."""
    groups = np.repeat(np.arange(patients), slides)
    centres = random.normal(size=(patients, 4))[groups]
    instances = centres[:, None] + random.normal(0, 0.5, (len(groups), 4, 4))
    noise = random.lognormal(0, 0.8, patients) if skewed else random.normal(size=patients)
    labels = signal * centres[:, 0] + noise[groups] + random.normal(0, 0.3, len(groups))
    return BagSet.from_bags(list(instances), labels, groups=groups if slides > 1 else None)


def _covered_share(training: BagSet, new: BagSet, method: str, seed: int) -> float:
    result = run(Job(training, method, {}, NewBags(new), seed=seed, n_jobs=1, task="regression"))
    assert result.prediction_intervals is not None
    low, high = result.prediction_intervals.T
    return float(np.mean((low <= result.numbers) & (result.numbers <= high)))


def prediction_intervals(draws: int, targets: Targets) -> None:
    random = np.random.default_rng(1)
    means: list[float] = []

    def made_up() -> Iterator[list[object]]:
        for patients, slides, signal, skewed, method in NUMBER_COHORTS:
            shares = []
            for draw in range(draws):
                training = _measurements(random, patients, slides, signal, skewed)
                new = _measurements(random, NEW_BAGS, 1, signal, skewed)
                shares.append(_covered_share(training, new, method, draw))
            means.append(fmean(shares))
            noise = "skewed" if skewed else "normal"
            yield [patients, slides, "yes" if signal else "no", noise, method, f"{means[-1]:.1%}"]

    def real() -> Iterator[list[object]]:
        for data in _real_sets("regression"):
            for method in ("pooled", "falcon+"):
                halvings = range(max(draws // 5, 1))
                means.append(
                    fmean(_covered_share(*_halves(random, data), method, n) for n in halvings)
                )
                yield [data.name, method, f"{means[-1]:.1%}"]

    header = ["Patients", "Bags each", "Signal", "Noise", "Method", "Covered"]
    print_table("How often a 90% prediction interval holds a new bag's label", header, made_up())
    print_table("The same, on halves of real sets", ["Set", "Method", "Covered"], real())
    targets.goal("every coverage is from 87% to 94%", 0.87 <= min(means) <= max(means) <= 0.94)
