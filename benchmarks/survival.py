"""Harrell's C on generated bags, and the statistics of survival on shuffled outcomes.

python -m benchmarks.survival [--all] [--draws N]
"""

import argparse
import sys
from collections.abc import Iterator
from dataclasses import replace
from statistics import fmean
from typing import cast

import numpy as np

from engine.data.outcomes import times_and_events
from engine.evaluation.protocols import Protocol
from engine.methods.registry import METHODS
from engine.runtime.arrays import Floats
from engine.targets.survival.target import SurvivalTarget
from engine.targets.target import TargetKind
from milgui import BagSet, GivenSplits, Job, KFold, LeaveOneOut, SurvivalScores, outcomes, run
from .harness import Targets, print_table

FOLDS, SEEDS = KFold(5), (0, 1)
WANTED_C, MOST_REJECTIONS = 0.70, 0.07
N_KINDS, N_FEATURES = 7, 32


def cohort(n_bags: int, seed: int, size: int = 60) -> tuple[BagSet, Floats]:
    """Bags of seven kinds of instance, and their share of the last, which sets the hazard."""
    random = np.random.default_rng(seed)
    centres, shares = random.normal(size=(N_KINDS, N_FEATURES)), random.uniform(0, 0.3, n_bags)
    bags = []
    for share in shares:
        is_harmful = random.random(size) < share
        others = random.choice(N_KINDS - 1, size, p=random.dirichlet(np.ones(N_KINDS - 1)))
        kinds = np.where(is_harmful, N_KINDS - 1, others)
        bags.append(centres[kinds] + random.normal(size=(size, N_FEATURES)))
    deaths, ends = random.exponential(200 * np.exp(-12 * shares)), random.uniform(5, 90, n_bags)
    return BagSet.from_bags(bags, outcomes(np.minimum(deaths, ends), deaths <= ends)), shares


def accuracy(targets: Targets, methods: list[str]) -> None:
    cohorts = [cohort(300, seed) for seed in SEEDS]
    true = [SurvivalTarget.of(data.labels).concordance(risks).value for data, risks in cohorts]
    found = {"The true risk": true}
    for method in methods:
        scores = (run(Job(data, method, {}, FOLDS)).scores for data, _ in cohorts)
        found[METHODS[method].label] = [cast(SurvivalScores, each).c_index or 0 for each in scores]
    rows = [(name, *(f"{c:.3f}" for c in (*own, fmean(own)))) for name, own in found.items()]
    print_table(f"Harrell's C, {FOLDS}", ("", *(f"Seed {s}" for s in SEEDS), "Mean"), rows)
    targets.goal(f"auto's mean C is at least {WANTED_C}", fmean(found["Auto"]) >= WANTED_C)


def shuffled(draws: int, slides: int) -> Iterator[BagSet]:
    """90 bags. A patient's slides are parts of one bag, and share its outcome."""
    for seed in range(draws):
        data, _ = cohort(90 // slides, seed, 10 * slides)
        order = np.random.default_rng(seed).permutation(len(data)).repeat(slides)
        times, events = times_and_events(data.labels)
        bags = [part for bag in data for part in np.split(bag, slides)]
        whole = BagSet.from_bags(bags, outcomes(times[order], events[order]))
        yield whole if slides == 1 else replace(whole, groups=order)


def without_signal(targets: Targets, draws: int) -> None:
    split = GivenSplits([np.repeat(["train", "test"], 45)])
    cases: list[tuple[str, Protocol, int, int]] = [
        ("pooled", FOLDS, 1, draws),
        ("pooled", FOLDS, 3, draws),
        ("pooled", split, 1, draws),
        ("falcon+", FOLDS, 1, draws),
        ("falcon+", LeaveOneOut(), 1, draws),
        ("stk", LeaveOneOut(), 3, draws),
        ("auto", FOLDS, 1, draws // 4),
    ]
    rows = []
    for method, protocol, slides, count in cases:
        results = [run(Job(data, method, {}, protocol)) for data in shuffled(count, slides)]
        scores = [cast(SurvivalScores, each.scores) for each in results]
        rejected = fmean(bool(each.log_rank and each.log_rank.p_value < 0.05) for each in scores)
        ends = [each.intervals["c_index"] for each in results]
        covered = fmean(low <= 0.5 <= high for low, high in ends)
        mean = fmean(each.c_index or 0 for each in scores)
        name = f"{method}, {results[0].job.protocol}"
        rows.append((name, count, f"{mean:.3f}", f"{rejected:.1%}", f"{covered:.1%}"))
        targets.goal(f"{name}: the log-rank test rejects at most 7%", rejected <= MOST_REJECTIONS)
    header = ("Run", "Draws", "Mean C", "Log-rank rejects", "Interval covers 0.5")
    print_table("Shuffled outcomes", header, rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--all", action="store_true", help="every method, and not only auto")
    parser.add_argument("--draws", type=int, default=400)
    arguments, goals = parser.parse_args(), Targets()
    able = [name for name, each in METHODS.items() if TargetKind.SURVIVAL in each.targets]
    fastest = [name for name in able if METHODS[name].fastest_twin in (None, name)]
    accuracy(goals, fastest if arguments.all else ["auto"])
    without_signal(goals, arguments.draws)
    sys.exit(goals.exit_code)
