"""Tables 3 and 4 of the FALCON paper, and its section 4.3: bag 0 held out, R=2, C=4, one thread."""

import sys
from functools import partial
from typing import Any

from engine.runtime.counters import DISTANCE_CATEGORIES
from milgui import HoldOut, Job, run
from .harness import (
    DISTANCES,
    PAPER_SETS,
    Targets,
    benchmark_set,
    best_times,
    geometric_mean,
    print_table,
)

VARIANTS = ("original", "heap", "falcon")
# Yang and Shen (2018), for the three variants: calculations, then milliseconds.
PAPER = {
    ("musk2", "min"): ((19995014, 5252878, 1622628), (53882, 14075, 6011)),
    ("musk2", "max"): ((19995014, 9462090, 857137), (64839, 25937, 2965)),
    ("breast_cancer", "min"): ((1968726, 569047, 119847), (22571, 6415, 1622)),
    ("breast_cancer", "max"): ((1968726, 1104097, 301751), (22878, 12963, 3755)),
    ("web2", "min"): ((2400819, 577808, 256519), (248650, 61088, 28329)),
    ("web2", "max"): ((2400819, 782251, 180961), (253788, 82795, 21164)),
    ("harddrive", "min"): ((2330996059, 126960690, 3919790), (2336980, 127052, 19741)),
    ("harddrive", "max"): ((2330996059, 87705823, 3649975), (2416732, 91120, 7225)),
    ("protein", "min"): ((352014663, 72952148, 3537020), (62669, 12627, 10765)),
    ("protein", "max"): ((352014663, 68280722, 2506547), (73666, 13861, 2169)),
    ("corel_african", "min"): ((31557751, 1190722, 587124), (28238, 943, 1494)),
    ("corel_african", "max"): ((31557751, 1837272, 802156), (38769, 1739, 1453)),
}


def main() -> int:
    counts: list[list[Any]] = []
    times: list[list[Any]] = []
    breakdown: list[list[Any]] = []
    exact, against_paper, speed_ups = [], [], []
    for name in PAPER_SETS:
        data = benchmark_set(name)
        for distance in DISTANCES:
            their_counts, their_times = PAPER[name, distance]
            jobs = [
                Job(data, each, {"distance": distance}, HoldOut(0), n_jobs=1) for each in VARIANTS
            ]
            works = [run(job).work for job in jobs]
            original, heap, falcon = (work.distance_calculations for work in works)
            exact.append(original == works[0].all_pairs == their_counts[0])
            against_paper.append(falcon / their_counts[2])
            counts.append(
                [
                    name,
                    distance,
                    original,
                    heap,
                    their_counts[1],
                    falcon,
                    their_counts[2],
                    f"{against_paper[-1]:.2f}",
                ]
            )
            shares = (f"{works[2][category] / falcon:.1%}" for category in DISTANCE_CATEGORIES)
            breakdown.append([name, distance, *shares])
            seconds = best_times(*(partial(run, job) for job in jobs))
            speed_ups.append(seconds[0] / seconds[2])
            ratios = (
                f"{seconds[0] / seconds[k]:.1f} ({their_times[0] / their_times[k]:.1f})"
                for k in (1, 2)
            )
            beside = zip(seconds, their_times, strict=True)
            times.append(
                [
                    name,
                    distance,
                    *(f"{ours * 1e3:,.1f} ({theirs:,})" for ours, theirs in beside),
                    *ratios,
                ]
            )
    keys = ["Set", "Distance"]
    print_table(
        "Table 3: distance calculations",
        [*keys, "Original", "Heap", "Paper's heap", "FALCON", "Paper's FALCON", "Ours / paper's"],
        counts,
    )
    print_table(
        "Table 4: milliseconds, with the paper's figures from its own machine in brackets",
        [*keys, "Original", "Heap", "FALCON", "Heap's speed-up", "FALCON's speed-up"],
        times,
    )
    print_table(
        "Section 4.3: FALCON's calculations by category",
        [*keys, "Grouping", "Bag-level bounds", "Instance-level bounds", "Unavoided"],
        breakdown,
    )
    targets, mean = Targets(), geometric_mean(speed_ups)
    targets.require("original computes exactly all pairs, as many as in the paper", all(exact))
    targets.goal(
        f"FALCON needs at most 1.1 times the paper's count (largest: {max(against_paper):.2f})",
        max(against_paper) <= 1.1,
    )
    targets.goal(f"FALCON is faster on every set (least: {min(speed_ups):.1f})", min(speed_ups) > 1)
    targets.goal(f"and at least 5 times in geometric mean ({mean:.1f})", mean >= 5)
    return targets.exit_code


if __name__ == "__main__":
    sys.exit(main())
