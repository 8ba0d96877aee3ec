"""Declares the source: from an FCS file to compensated and transformed cells."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from engine.runtime.arrays import Floats
from engine.runtime.errors import DataError
from engine.runtime.messages import advised
from engine.runtime.monitor import Monitor
from engine.runtime.notices import NoticeKind
from engine.runtime.parameters import Parameter
from engine.sources.source import FileInstances, Instance, Preview, Source
from .panel import chosen_panel, positions_of, shared_panel
from .tube import Channel, Tube, compensated, is_scatter, read_tube

SAMPLED = NoticeKind(
    "sampled_cells",
    "Took a random {count:,} of a larger tube’s cells.",
    option="cells",
    advice="To find very rare cells, raise --cells.",
)
_SURVEYED_CELLS = 2000
_PREVIEWED_MARKERS = 6


def _settle(paths: Sequence[Path], settings: Mapping[str, Any], monitor: Monitor) -> dict[str, Any]:
    """Adds `panel`, the channels as markers and detectors, and whether the files are raw."""
    if "panel" in settings:
        return {}
    panels, kinds = [], Counter[tuple[bool, float]]()
    for count, path in enumerate(paths):
        monitor.report(f"Looking at the channels of {path.name}", count / len(paths))
        with suppress(DataError, OSError):  # it is named when it is read
            if (tube := read_tube(path, _SURVEYED_CELLS)).n_events:
                panels.append(tube.channels)
                kinds[tube.is_transformed, tube.usual_cofactor] += 1
    if not panels:
        return {"panel": []}
    names, cofactor = settings["channels"], settings["arcsinh"]
    panel = chosen_panel(names, panels) if names else shared_panel(panels)
    is_transformed, usual = kinds.most_common(1)[0][0]
    return {
        "panel": [list(channel) for channel in panel],
        "transformed": is_transformed,
        "arcsinh": (0.0 if is_transformed else usual) if cofactor is None else cofactor,
    }


def _read(path: Path, settings: Mapping[str, Any], monitor: Monitor) -> FileInstances:
    tube = read_tube(path, settings["cells"])
    panel = [Channel(*each) for each in settings["panel"]]
    if not tube.n_events:
        return FileInstances(np.zeros((0, len(panel))))
    if not panel:
        raise DataError("It has no channel that measures the cells.")
    columns, warnings = positions_of(panel, tube.channels), []
    if tube.is_transformed != settings["transformed"]:
        own, others = ("transformed", "raw") if tube.is_transformed else ("raw", "transformed")
        warnings.append(f"Its values look {own}, but those of the other tubes are {others}.")
        if not settings["mixed_scales"]:
            raise DataError(advised(warnings[0], "mixed_scales", "--mixed-scales keeps it."))
    values, said = _compensate(tube, settings["compensate"])
    values = values[:, columns]
    warnings += [said, _transformation(tube, settings["arcsinh"])]
    if settings["arcsinh"]:
        values = np.arcsinh(values / settings["arcsinh"])
    is_whole = np.isfinite(values).all(axis=1)
    if not is_whole.all():
        warnings.append("Left out the cells with a missing or infinite value.")
    if len(tube.events) < tube.n_events:
        warnings.append(SAMPLED(count=len(tube.events)))
    unused = [each.name for j, each in enumerate(tube.channels) if j not in columns]
    if unused and not settings["channels"]:
        warnings.append(f"Did not use {', '.join(unused)}, which other tubes lack.")
    if tube.has_more_data:
        warnings.append("Read only the first of the file's data sets.")
    return FileInstances(
        values[is_whole].astype(np.float32),
        [channel.name for channel in panel],
        names=(tube.events[is_whole] + 1).astype(str).tolist(),
        warnings=list(filter(None, warnings)),
    )


def _compensate(tube: Tube, is_wanted: bool) -> tuple[Floats, str]:
    """The values, and what to tell the user."""
    if not is_wanted:
        return tube.values, "Applied no compensation, as asked."
    if (values := compensated(tube)) is not None:
        return values, "Applied the file's own compensation."
    return tube.values, "Applied no compensation: the file has no spillover matrix left to apply."


def _transformation(tube: Tube, cofactor: float) -> str:
    if cofactor:
        return f"Transformed every channel by arcsinh(x / {cofactor:g})."
    reason = "the values look transformed already" if tube.is_transformed else "the cofactor is 0"
    return f"Applied no arcsinh: {reason}."


def _preview(instance: Instance) -> Preview:
    """The markers that the cell has most of."""
    values = {name: value for name, value in instance.features.items() if not is_scatter(name)}
    values = values or dict(instance.features)
    highest = sorted(values, key=values.__getitem__, reverse=True)[:_PREVIEWED_MARKERS]
    profile = ", ".join(f"{name} {values[name]:.3g}" for name in highest)
    return Preview(f"Event {instance.name}: {profile}")


CYTOMETRY = Source(
    name="cytometry",
    title="Cytometry",
    suffixes=(".fcs",),
    read=_read,
    parameters=(
        Parameter(
            "arcsinh",
            "Arcsinh cofactor",
            "Values become arcsinh(x / cofactor); 0 leaves them as they are. By default it is 5 "
            "for mass, 150 for flow (less on a shorter scale) and 6000 for spectral cytometry, and "
            "0 for values that are transformed already.",
            float,
            None,
            minimum=0,
        ),
        Parameter(
            "compensate",
            "Compensate",
            "Whether to apply each file's own spillover matrix.",
            bool,
            True,
        ),
        Parameter(
            "cells",
            "Cells per tube",
            "A larger tube gives a random sample of so many cells; 0 takes them all.",
            int,
            10_000,
            minimum=0,
        ),
        Parameter(
            "channels",
            "Channels",
            "The markers or detectors to use, such as CD3,CD4,CD8. By default, all that the tubes "
            "share, except time.",
            str,
            None,
        ),
        Parameter(
            "mixed_scales",
            "Keep unlike tubes",
            "Whether to keep a tube that looks transformed among raw ones, or the reverse.",
            bool,
            False,
        ),
    ),
    preview=_preview,
    settle=_settle,
    instances_are_cells=True,
    version=1,
    modules=("flowio",),
    extra="chem",
)
