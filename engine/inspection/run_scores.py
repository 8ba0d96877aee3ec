"""The instance scores of a whole run, and each bag's top instance."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from engine.data.absent import require_values
from engine.data.bags import BagSet
from engine.data.splits import places_by_number
from engine.evaluation.result import Result
from engine.runtime.arrays import Array, Floats, Ints
from engine.runtime.monitor import ChildMonitor, Monitor
from engine.targets.classes.positive import code_of
from .key_instances import KeyInstances, instance_columns


def instance_scores(
    result: Result, repeat: int = 0, *, label: Any = None, monitor: Monitor | None = None
) -> list[Floats]:
    """Score the instances of every classified bag, by the fold or the model that classified it.

    The latest run keeps its folds' models, within a budget. Any other fold is fitted again, once
    for all later calls and exports.

    Parameters
    ----------
    result : Result
    repeat : int, default=0
    label : label, optional
        The class, or the one of several labels, that the scores are to speak for.
    monitor : Monitor, optional
        Lets another thread watch or stop the work.

    Returns
    -------
    list of ndarray
        An array per bag of `result.bags`. A higher score speaks for the positive class. Among more
        than two classes, or if none is known to be positive, it speaks for the bag's predicted one.
        Of several labels, that is the one with the bag's highest score.
    """
    from .inspector import Inspector

    require_values(result.queried.store)
    if label is not None:
        result = result.about(code_of(label, result.outputs.values.tolist(), "label"))
    inspector = Inspector(result, repeat)
    scores = inspector.instance_scores(inspector.folds.asked, monitor or Monitor(traced=False))
    return [each.copy() for each in scores]


def scores_by_label(result: Result, monitor: Monitor) -> dict[str, list[Floats]]:
    """`instance_scores` for each of several labels. Each fold is fitted once for all of them."""
    from .inspector import Inspector

    inspector, names = Inspector(result), result.outputs.values.tolist()
    asked, by_fold = inspector.folds.asked, places_by_number(result.folds[0])
    for done, rows in enumerate(by_fold):
        monitor.report("Scoring instances", done / len(by_fold))
        with ChildMonitor(monitor) as child:
            for code in range(len(names)):
                inspector.instance_scores(asked[rows], child, code)
    return {name: inspector.instance_scores(asked, monitor, at) for at, name in enumerate(names)}


def key_instances_of(result: Result, rows: Ints, monitor: Monitor) -> KeyInstances:
    """Of the bags in these rows of the answers."""
    from .inspector import Inspector

    require_values(result.queried.store)
    inspector = Inspector(result)
    return inspector.key_instances(inspector.folds.asked[rows], monitor)


def telling_outputs(result: Result) -> list[int]:
    """The codes that all the bags' instances can be scored for: the positive one, or else each."""
    outputs = result.outputs
    return [outputs.positive] if outputs.has_known_positive else list(range(len(outputs)))


def key_instances_by_output(result: Result, monitor: Monitor) -> Iterator[KeyInstances]:
    """Of all the classified bags, once for each of the `telling_outputs`."""
    from .inspector import Inspector

    require_values(result.queried.store)
    inspector = Inspector(result)
    for code in telling_outputs(result):
        yield inspector.key_instances(inspector.folds.asked, monitor, code)


def scored_labels(result: Result, repeat: int = 0) -> Array:
    """Per classified bag, the class that its instances' scores speak for."""
    classes, codes = result.classes, result.repeats[repeat].leading
    return classes.values[
        np.full_like(codes, classes.positive) if classes.has_known_positive else codes
    ]


def top_instances(
    result: Result, repeat: int = 0, *, monitor: Monitor | None = None
) -> dict[str, Array]:
    """Find the instance with the highest of `instance_scores` in every classified bag.

    Parameters
    ----------
    result, repeat, monitor
        As for `instance_scores`.

    Returns
    -------
    dict of ndarray
        Columns with a row per bag of `result.bags`: `instance`, `position` (from 1), `score`, and
        the instance's label, coordinates and carried columns where the data has them. Without a
        positive class, `score_for` names each bag's predicted one.
    """
    scores = instance_scores(result, repeat, monitor=monitor)
    return top_columns(result, result.queried, scores, repeat)


def top_columns(
    result: Result, data: BagSet, scores: list[Floats], repeat: int
) -> dict[str, Array]:
    """`data` is the result's bags, with the carried columns that are wanted."""
    rows = data.offsets[result.bags] + np.array([each.argmax() for each in scores], np.int64)
    figures: dict[str, Array] = {"score": np.array([each.max() for each in scores])}
    if not result.classes.has_known_positive:
        figures["score_for"] = scored_labels(result, repeat)
    return instance_columns(data, rows, figures)
