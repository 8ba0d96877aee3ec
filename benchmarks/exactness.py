"""Every variant's leave-one-out votes against the known right ones, on every set that has them."""

import json
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

from milgui import Job, LeaveOneOut, race
from .harness import DISTANCES, Targets, benchmark_set, data_folder, print_table


def main() -> int:
    expected = json.loads((data_folder() / "expected" / "leave_one_out.json").read_text())
    right, fewer = [], []

    def rows() -> Iterator[list[Any]]:
        for name in expected:
            data = benchmark_set(name)
            for distance in DISTANCES:
                outcome = race(Job(data, "falcon", {"distance": distance}, LeaveOneOut()))
                votes = expected[name][distance]["votes"]
                found = [np.asarray(each.answers.votes).tolist() for each in outcome.results]
                right.append(all(each == votes for each in found))
                shares = {
                    each.job.method: each.work.distance_calculations / each.work.all_pairs
                    for each in outcome.results
                }
                fewer.append(shares["falcon"] < 1)
                yield [
                    name,
                    distance,
                    "yes" if right[-1] else "NO",
                    *(f"{share:.2%}" for share in shares.values()),
                ]

    print_table(
        "Leave-one-out: the share of all pairs that is computed",
        ["Set", "Distance", "All votes right", "Original", "Heap", "FALCON", "FALCON+"],
        rows(),
    )
    targets = Targets()
    targets.require("every variant gives exactly the expected votes", all(right))
    targets.goal("FALCON computes fewer than all pairs", all(fewer))
    return targets.exit_code


if __name__ == "__main__":
    sys.exit(main())
