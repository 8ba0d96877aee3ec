"""Whether scores, tests, intervals and flags mean what they say.

python -m benchmarks.honesty [--draws 300] [PART ...]
"""

import argparse
import sys
from collections.abc import Callable

from benchmarks.harness import Targets
from . import coverage, decisions, new_bags, no_signal

PARTS: dict[str, Callable[[int, Targets], None]] = {
    "no-signal": no_signal.protocols,
    "few-groups": no_signal.few_groups,
    "signal": coverage.with_signal,
    "thresholds": decisions.thresholds,
    "few-positives": decisions.few_positives,
    "unfamiliar": new_bags.unfamiliar_bags,
    "prediction-intervals": new_bags.prediction_intervals,
    "calibration": lambda draws, targets: decisions.calibration(targets),
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; by default all")
    parser.add_argument("--draws", type=int, default=300)
    arguments, targets = parser.parse_args(), Targets()
    for name in arguments.parts or PARTS:
        PARTS[name](arguments.draws, targets)
    return targets.exit_code


if __name__ == "__main__":
    sys.exit(main())
