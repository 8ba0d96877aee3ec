"""The report's section on the key instances: fragments, cells, previews or mere facts."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np

from engine.documents import ColouredDots, Drawing, Heading, Paragraph, Part, Table
from engine.evaluation.result import Result
from engine.inspection.cells import (
    CAVEAT,
    NO_TOP_CELLS,
    USUAL_PERCENT,
    TopCells,
    sampled,
    values_of,
)
from engine.inspection.fragments import RANKING_RULE, FragmentRanking, has_fragments
from engine.inspection.instance_facts import carried_text, unusual_features
from engine.inspection.key_instances import KeyInstances
from engine.inspection.run_scores import key_instances_by_output, key_instances_of
from engine.runtime.errors import DataError, SettingsError
from engine.runtime.monitor import Monitor
from engine.sources.drawings import can_draw, drawing_of, has_cells
from engine.sources.previews import can_preview
from .instances import wants_top_instances
from .top_instances import top_instance_parts

_FOR, _AGAINST = (0.9, 0.5, 0.0), (0.0, 0.45, 0.7)  # orange and blue
_MOST_FRAGMENTS, _MOST_DRAWINGS, _MOST_BAGS, _MOST_DOTS, _MOST_CLASSES = 20, 12, 5, 3000, 6
_UNUSUAL_FEATURES = 3
_LONGEST_TEXT = 500


def instance_sections(result: Result, monitor: Monitor) -> list[Part]:
    """The rest of a report is still of use where the instances cannot be scored."""
    try:
        return list(_sections(result, monitor))
    except (DataError, SettingsError) as error:
        return [Heading("Key instances"), Paragraph(f"They cannot be shown. {error}")]


def _sections(result: Result, monitor: Monitor) -> Iterator[Part]:
    data = result.queried
    can_score_all = wants_top_instances(result)
    if can_score_all and (has_cells(data) or has_fragments(data)):
        for keys in islice(key_instances_by_output(result, monitor), _MOST_CLASSES):
            yield Heading(f"Key instances for {keys.labels[0]}")
            yield _meaning(result, keys.labels[0])
            yield from _cells(keys) if has_cells(data) else _molecules(keys, result)
    elif can_score_all and can_preview(data):
        yield from top_instance_parts(result, monitor)
    elif result.job.scheduler is None:  # whose fits would now be made on this machine
        yield from _instance_facts(result, monitor)


def _meaning(result: Result, side: str) -> Paragraph:
    rule = result.job._plain_estimator().instance_rule.sentence
    return Paragraph(f"{rule} Higher speaks for {side}.")


def _reach(keys: KeyInstances) -> float:
    return float(np.abs(keys.scores[[0, -1]]).max()) or 1.0


def _colour_key(keys: KeyInstances) -> Paragraph:
    return Paragraph(
        "Orange marks high scores, and blue low ones. "
        f"The strongest colour is a score of ±{_reach(keys):.3g}."
    )


def _molecules(keys: KeyInstances, result: Result) -> Iterator[Part]:
    examples: list[int] = []
    if (ranking := FragmentRanking.of(keys, result)).entries:
        yield Heading("Recurring fragments", 2)
        yield Paragraph(RANKING_RULE)
        yield _fragment_table(ranking)
        examples = [int(each[0]) for each in ranking.entries]
    if not can_draw(keys.data):
        return
    yield Heading("Molecules with high scores", 2)
    yield _colour_key(keys)
    for bag in islice(dict.fromkeys([*keys.bags[examples], *keys.bags]), _MOST_DRAWINGS):
        own = np.flatnonzero(keys.bags == bag)
        svg = drawing_of(
            keys.data, keys.rows[own], keys.scores[own], _reach(keys), (_FOR, _AGAINST)
        )
        top = f"{keys.name(own[0])} scores {keys.scores[own[0]]:+.3g}"
        yield Drawing(f"{keys.data.ids[bag]}: {top}", svg)


def _fragment_table(ranking: FragmentRanking) -> Table:
    columns: list[tuple[str, Any]] = [
        ("Fragment", ranking.fragments),
        ("Molecules", ranking.counts),
        ("Mean score", [f"{score:+.3g}" for score in ranking.mean_scores]),
        ("Times top", ranking.times_top),
    ]
    if not np.isnan(ranking.outcomes).all():
        columns.append((ranking.outcome_title, list(map(ranking.outcome_text, ranking.outcomes))))
    return Table.of_columns([(title, cells[:_MOST_FRAGMENTS]) for title, cells in columns])


def _cells(keys: KeyInstances) -> Iterator[Part]:
    top = TopCells.of(keys)
    yield Heading(f"The top {USUAL_PERCENT:g}% of the cells", 2)
    yield Paragraph(CAVEAT if top.n_top else NO_TOP_CELLS)
    if not top.n_top:
        return
    profile, shares = top.profile, top.shares
    shown = sampled(top.entries, _MOST_DOTS)[::-1]  # the highest are drawn last
    values, strengths = values_of(keys, shown), keys.scores[shown] / _reach(keys)
    yield _colour_key(keys)
    for first in range(0, min(len(profile.names) - 1, 4), 2):
        x, y = values[:, profile.features[first : first + 2]].T
        title = f"{len(shown):,} of {len(top.entries):,} cells"
        yield ColouredDots(title, (profile.names[first], profile.names[first + 1]), x, y, strengths)
    yield Table.of_columns(
        [
            ("Marker", profile.names),
            ("Median of the top cells", [f"{value:.4g}" for value in profile.top]),
            ("Median of the rest", [f"{value:.4g}" for value in profile.rest]),
            ("Difference in standard deviations", [f"{d:+.1f}" for d in profile.differences]),
        ]
    )
    if summary := top.summary():
        yield Paragraph(summary)
    yield Table.of_columns(
        [
            ("Donor", shares.donors),
            ("Label", shares.labels),
            ("Top cells", shares.n_top),
            ("Cells", shares.n_cells),
            ("Share", [f"{percent:.2f}%" for percent in shares.percents]),
        ]
    )


def _instance_facts(result: Result, monitor: Monitor) -> Iterator[Part]:
    """Of a few bags only, since each one's fold has to be fitted again."""
    scores, outputs = result.answers.scores, result.outputs
    sureness = scores[:, outputs.positive] if outputs.has_known_positive else scores.max(axis=1)
    rows = np.argsort(-sureness, kind="stable")[:_MOST_BAGS]
    keys = key_instances_of(result, np.sort(rows), monitor)
    data = keys.data
    entries = [int(np.argmax(keys.bags == bag)) for bag in result.bags[rows]]
    columns: list[tuple[str, Any]] = [
        ("Bag", data.ids[keys.bags[entries]]),
        ("Top instance", map(keys.name, entries)),
        ("Its score", [f"{score:+.3g}" for score in keys.scores[entries]]),
    ]
    if not outputs.has_known_positive:
        columns.append(("For", keys.labels[entries]))
    texts = [carried_text(data, row) for row in keys.rows[entries]]
    columns += [(name, [_cut(each.get(name, "")) for each in texts]) for name in data.carried]
    unusual = [
        ", ".join(
            f"{each.name} = {each.value:.4g} ({each.deviations:+.1f})"
            for each in unusual_features(data, row, _UNUSUAL_FEATURES)
        )
        for row in keys.rows[entries]
    ]
    yield Heading("Key instances")
    yield _meaning(result, keys.labels[0] if outputs.has_known_positive else outputs.leading_name)
    yield Paragraph(
        "These are the bags with the highest scores. In brackets is how many standard deviations "
        "a feature lies from its mean over all instances."
    )
    yield Table.of_columns([*columns, ("Most unusual features", unusual)])


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST_TEXT else text[: _LONGEST_TEXT - 1] + "…"
