"""FALCON+ on embeddings, among duplicates and as bags grow in number.

python -m benchmarks.embeddings     with `pip install ".[benchmarks]"`, also against faiss
"""

import sys
from collections.abc import Iterator
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from time import perf_counter
from typing import Any
from unittest.mock import patch

import numpy as np

from engine.methods.citation.plus import eight_bit_route, graph
from engine.methods.citation.plus.bounds.all_pairs import fill_table
from engine.methods.compute.eight_bit import products
from milgui import BagSet, CitationKNN
from .harness import DISTANCES, Targets, best_times, outside_baseline, print_table
from .peak import operations_per_second

_NEIGHBOURS = 5  # the instance itself, and C more


def _votes(data: BagSet, distance: str, path: products.Path | None = None) -> Any:
    with patch.object(products, "fastest_path", lambda: path or products.available_paths()[0]):
        return CitationKNN(distance=distance).leave_one_out(data).votes


def _faiss_seconds(data: BagSet) -> float:
    if not find_spec("faiss"):
        return np.nan
    search = partial(import_module("faiss").knn, data.matrix, data.matrix, _NEIGHBOURS)
    return best_times(search, budget=0, least_rounds=1)[0]


def _phases(data: BagSet, distance: str) -> list[float]:
    """The seconds of the quickest of three runs: in all, in the products and in the searches."""
    spent = [0.0, 0.0, 0.0]

    def timed(place: int, function: Any) -> Any:
        def call(*arguments: Any) -> Any:
            start = perf_counter()
            result = function(*arguments)
            spent[place] += perf_counter() - start
            return result

        return call

    runs = []
    with (
        patch.object(eight_bit_route, "fill_table", timed(1, fill_table)),
        patch.object(graph.Search, "_on_threads", timed(2, graph.Search._on_threads)),
    ):
        for _ in range(3):
            spent[:] = 0, 0, 0
            timed(0, _votes)(data, distance)
            runs.append(list(spent))
    return min(runs)


def against_rivals(sets: list[BagSet], baseline: Any, targets: Targets) -> None:
    avx2 = next((path for path in products.available_paths() if path.name == "AVX2"), None)
    over_blas, over_faiss, same = [], [], []

    def rows() -> Iterator[list[Any]]:
        for data in sets:
            faiss, arrays = _faiss_seconds(data), (data.matrix, data.offsets, data.labels)
            for distance in DISTANCES:
                found: list[Any] = []
                rivals = [partial(baseline.leave_one_out, *arrays, distance)]
                rivals += [partial(_votes, data, distance, path) for path in (None, avx2)]
                keeping = [lambda each=each, found=found: found.append(each()) for each in rivals]
                blas, ours, narrow = best_times(*keeping, budget=0, least_rounds=2)
                same.append(all(np.array_equal(votes, found[0]) for votes in found))
                over_blas.append(blas / ours)
                over_faiss.append(faiss / ours)
                ratios = (blas / ours, faiss / ours, blas / narrow if avx2 else np.nan)
                times = (f"{seconds:.2f}" for seconds in (blas, faiss, ours))
                yield [data.name, distance, *times, *(f"{ratio:.1f}" for ratio in ratios)]

    header = ["Set", "Distance", "BLAS baseline, s", "faiss, s", "FALCON+, s"]
    title = f"Leave-one-out, with {products.fastest_path().name}"
    print_table(title, [*header, "× baseline", "× faiss", "× baseline with AVX2"], rows())
    targets.require("all give the baseline's votes", all(same))
    targets.goal(f"at least 6 times the baseline ({min(over_blas):.1f})", min(over_blas) >= 6)
    if find_spec("faiss"):
        targets.goal(f"at least 3 times faiss ({min(over_faiss):.1f})", min(over_faiss) >= 3)


def where_time_goes(sets: list[BagSet]) -> None:
    peak = max(operations_per_second() for _ in range(5))

    def rows() -> Iterator[list[Any]]:
        for data in sets:
            operations = (data.n_instances**2 - data.sizes @ data.sizes) * data.n_features
            for distance in DISTANCES:
                total, table, searches = _phases(data, distance)
                shares = [operations / table / peak, operations / total / peak]
                shares += (table / total, searches / total, 1 - (table + searches) / total)
                yield [data.name, distance, *(f"{s:.0%}" for s in shares)]

    header = ["Set", "Distance", "Products reach", "The run reaches", "Products", "Checks", "Rest"]
    title = f"Shares of the peak of {peak / 1e9:.0f} billion operations a second, and of the time"
    print_table(title, header, rows())


def growth(generated: Any, targets: Targets) -> None:
    def low_rank(n_bags: int, blank: float = 0) -> BagSet:
        return BagSet.from_arrays(*generated.low_rank(n_bags, blank=blank))

    sets = [low_rank(5000), low_rank(5000, 0.3), low_rank(50_000, 0.3)]
    none, blank, more = best_times(*(partial(_votes, data, "min") for data in sets))
    few, few_blank = best_times(*(partial(_votes, data, "max") for data in sets[:2]))
    large, start = low_rank(50_000), perf_counter()
    _votes(large, "max")
    many = perf_counter() - start
    times = [["min", none, blank, None, more], ["max", few, few_blank, many, None]]
    print_table(
        "Leave-one-out on `low_rank`, seconds",
        ["Distance", "5,000 bags", "With 30% blank", "50,000 bags", "With 30% blank"],
        ([row[0], *("" if each is None else f"{each:.2f}" for each in row[1:])] for row in times),
    )
    slower = max(blank / none, few_blank / few)
    targets.goal(f"blank instances take at most 3 times as long ({slower:.1f})", slower <= 3)
    targets.goal(f"max: ten times the bags, at most 25 times ({many / few:.0f})", many <= 25 * few)


def main() -> int:
    generated, baseline = outside_baseline("generated_sets"), outside_baseline("blas_baseline")
    if generated is None or baseline is None:
        sys.exit("This needs generated_sets.py and blas_baseline.py: see docs/benchmarks.md.")
    names, targets = ("embeddings", "tight_clusters"), Targets()
    sets = [BagSet.from_arrays(*getattr(generated, name)(), name=name) for name in names]
    against_rivals(sets, baseline, targets)
    where_time_goes(sets)
    growth(generated, targets)
    return targets.exit_code


if __name__ == "__main__":
    sys.exit(main())
