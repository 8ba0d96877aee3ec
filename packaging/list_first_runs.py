"""Rewrites resources/first_runs.json, which `engine.runtime.compiled.ahead` describes.

.venv/bin/python packaging/list_first_runs.py     after a compiled function's arguments change
"""

import json
import os
from collections.abc import Callable
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numba.core.event import install_recorder

from engine.inspection.run_scores import key_instances_by_output
from engine.methods.citation.explaining.whole_query import QuerySettings, record_query, survey
from engine.methods.famer.in_the_plane import OpenFamer
from engine.runtime.compiled.cache import CodeCache
from engine.runtime.compiled.helper import type_as_json
from engine.runtime.monitor import Monitor
from milgui import BagSet, HoldOut, Job, KFold, load_sample, run
from milgui.locations import resource
from milgui.plane_sample import plane_sample

LISTING = resource("first_runs.json")


def _on_sample(method: str, protocol: Any, **settings: str) -> Callable[[], object]:
    return lambda: run(Job(load_sample("musk1"), method, settings, protocol))


def _on_embeddings(metric: str, dtype: Any = np.float32) -> object:
    values = np.random.default_rng(0).normal(size=(600, 300)).astype(dtype)
    data = BagSet.from_arrays(values, np.arange(0, 601, 20), np.arange(30) % 2)
    return run(Job(data, "falcon+", {"metric": metric}, KFold(2)))


def _how_it_works() -> None:
    bags, settings = plane_sample(), QuerySettings(0, references=2, citers=4, maximal=False)
    survey(bags, settings)
    record_query(bags, settings)
    famer = OpenFamer.fit(bags, n_bits=3, n_hashes=8)
    famer.codes_at(bags.matrix, 0)
    famer.scores_at(bags.matrix)
    famer.instance_terms(0)


def _auto_with_key_instances() -> None:
    """Molecules give features of 64 bits, as Musk1 has, and pictures and cells of 32."""
    for sample in ("musk1", "leaves"):
        result = run(Job(load_sample(sample), "auto", {}, KFold(2)))
        list(key_instances_by_output(result, Monitor()))


# A run lists only what none before it has called. The standalone app ships them all.
RUNS: dict[str, Callable[[], object]] = {
    "falcon": _on_sample("falcon", HoldOut()),
    "falcon+": _on_sample("falcon+", KFold(2)),
    "famer": _on_sample("famer", KFold(2)),
    "auto": _on_sample("auto", KFold(2)),
    "eight-bit": lambda: _on_embeddings("euclidean", np.float64),  # the route of small sets too
    "maximal": _on_sample("falcon+", KFold(2), distance="max"),
    "embeddings": lambda: [_on_embeddings(metric) for metric in ("euclidean", "cosine")],
    "lessons": _how_it_works,
    "material": _auto_with_key_instances,
}


def _calls_of(work: Callable[[], object]) -> list[dict[str, Any]]:
    """The one with the most code first, and then from the last to the first."""
    with install_recorder("numba:compile") as recorder:
        work()
    starts = [event.data for _, event in recorder.buffer if event.is_start]
    calls, weights = [], []
    for start in starts:
        function = start["dispatcher"]
        if isinstance(function._cache, CodeCache):
            name = f"{function.__module__}:{function.__qualname__}"
            calls.append({"function": name, "arguments": list(map(type_as_json, start["args"]))})
            weights.append(0)
        weights[-1] += 1
    return [calls.pop(int(np.argmax(weights))), *reversed(calls)]


def main() -> None:
    with TemporaryDirectory() as empty:
        os.environ["MILGUI_CACHE_DIR"] = empty
        runs = (
            f'"{name}": [\n' + ",\n".join(map(json.dumps, _calls_of(work))) + "\n]"
            for name, work in RUNS.items()
        )
        LISTING.write_text("{\n" + ",\n".join(runs) + "\n}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
