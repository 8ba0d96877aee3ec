"""Reads one FCS file. Only the channels' names leave its header, which also names people."""

import re
import warnings
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from engine.runtime.arrays import Floats, Ints
from engine.runtime.errors import DataError
from engine.runtime.limits import check_memory
from engine.runtime.messages import advised

MASS, FLOW, SPECTRAL = 5.0, 150.0, 6000.0  # the usual cofactors of arcsinh
_FLOW_SCALE = 2.0**18  # the range of values that `FLOW` suits
# No logarithm, arcsinh or logicle of a measurement reaches this, and any raw tube does.
_HIGHEST_TRANSFORMED = 25
_SAMPLING_SEED = 0
_COMPENSATED = re.compile(r"^(?:FJ)?Comp-|^<(?=.*>$)|(?<=.)>$")
_METAL = re.compile(r"\(?[A-Z][a-z]?\d{2,3}\)?D[id]")
_SCATTER = re.compile(r"[FSB]SC|[FS]S(?:\b|_)|VSSC", re.I)
# Clocks and counters say when a cell passed or where it was filed, and not what it is.
_NO_MEASUREMENT = re.compile(
    r"hdr.*|time(?:stamp|ms|lsw|msw|\d)?|(?:event|cell)(?:|no|num|number|id|index|count)"
    r"|(?:file|sample)(?:|no|num|number|id|index)|originalid"
)

# We check what FlowIO warns of, such as data that ends one byte late, as it often does.
warnings.filterwarnings("ignore", category=UserWarning, module="flowio")


class Channel(NamedTuple):
    name: str  # its marker, such as CD4; or else its detector
    detector: str  # such as PE-A


@dataclass(frozen=True, eq=False)
class Tube:
    channels: list[Channel]
    values: Floats  # cells x channels, on a linear scale unless `is_transformed`
    events: Ints  # each cell's position in the file
    n_events: int
    usual_cofactor: float
    is_transformed: bool
    spillover: str  # as the header has it; empty if there is none, or if it has been applied
    detectors: list[str]  # of all the file's channels, by which `spillover` may number them
    has_more_data: bool


def read_tube(path: Path, most_cells: int) -> Tube:
    """With more than `most_cells`, a random sample of so many. 0 is all."""
    with path.open("rb") as file:
        if file.read(3) != b"FCS":
            raise DataError("It is no FCS file.")
    check_memory(2 * path.stat().st_size, "Reading it", "Close other programs.")
    try:
        return _read(path, most_cells)
    except (MemoryError, DataError):
        raise
    except Exception as error:  # a corrupt file can raise anything, and quote its header
        raise DataError("This FCS file is damaged or cut short.") from error


def _read(path: Path, most_cells: int) -> Tube:
    from flowio import FlowData

    with path.open("rb") as file:
        data = FlowData(file, ignore_offset_error=True, nextdata_offset=0)
    n_events, text = data.event_count, data.text
    if data.events is None or text["byteord"] not in ("1,2,3,4", "1,2", "4,3,2,1", "2,1"):
        raise DataError("Its numbers are stored in a rare way. Export it again as FCS 3.1.")
    if n_events and len(data.events) < n_events * data.channel_count:
        raise DataError("This FCS file has fewer cells than it says: it may be cut short.")
    events = _sample(n_events, most_cells)
    stored = np.asarray(data.events)[: n_events * data.channel_count]
    data.events = stored.reshape(n_events, data.channel_count)[events].ravel()
    text.pop("timestep", None)  # it may be blank or wrong, and time is not used
    detectors = [_COMPENSATED.sub("", label.strip()) for label in data.pnn_labels]
    markers = [label.strip() for label in data.pns_labels]
    kept = [j for j, name in enumerate(detectors) if _is_measurement(name)]
    channels = _named([detectors[j] for j in kept], [markers[j] for j in kept])
    values = data.as_array()[:, kept]
    is_transformed = _is_transformed(values, channels, data)
    is_compensated = is_transformed or any(map(_COMPENSATED.search, data.pnn_labels))
    spillover = text.get("spillover") or text.get("spill") or ""
    return Tube(
        channels,
        values,
        events,
        n_events,
        _usual_cofactor(detectors, text.get("cyt", ""), _top_of_scale(data, kept, values)),
        is_transformed,
        "" if is_compensated else spillover.strip(),
        detectors,
        int(text.get("nextdata", 0)) != 0,
    )


def compensated(tube: Tube) -> Floats | None:
    """The values without the light that spills between detectors. None if there is no matrix."""
    fields = [field.strip() for field in tube.spillover.split(",")]
    if fields[0] in ("", "0"):
        return None
    own = [channel.detector for channel in tube.channels]
    try:
        count = int(fields[0])
        names = [
            tube.detectors[int(name) - 1] if name.isdigit() and name not in own else name
            for name in fields[1 : count + 1]
        ]
        numbers = np.array([field for field in fields[count + 1 :] if field], float)
        # Without compensation, some instruments write the names alone.
        if not len(numbers) or np.array_equal(numbers, np.eye(count).ravel()):
            return None
        matrix = numbers.reshape(count, count)
        columns = [own.index(_plain(name)) for name in names]
        values = tube.values.copy()
        values[:, columns] = values[:, columns] @ np.linalg.inv(matrix)
    except (ValueError, IndexError) as error:
        fact = "Its compensation matrix is damaged, or names channels that it lacks."
        raise DataError(advised(fact, "compensate", "--no-compensate ignores it.")) from error
    return values


def is_scatter(name: str) -> bool:
    return _SCATTER.match(name) is not None


def _sample(n_events: int, most: int) -> Ints:
    if not 0 < most < n_events:
        return np.arange(n_events)
    return np.sort(np.random.default_rng(_SAMPLING_SEED).choice(n_events, most, replace=False))


def _is_measurement(detector: str) -> bool:
    return not _NO_MEASUREMENT.fullmatch(re.sub(r"[\W_]+", "", detector.casefold()))


def _named(detectors: list[str], markers: list[str]) -> list[Channel]:
    """Where channels share a marker, as its area and height do, the detector sets them apart."""
    names = [m if re.search(r"\w", m) else d for d, m in zip(detectors, markers, strict=True)]
    counts = Counter(name.casefold() for name in names)
    return [
        Channel(
            _plain(name if counts[name.casefold()] == 1 or name == own else f"{name} {own}"),
            _plain(own),
        )
        for name, own in zip(names, detectors, strict=True)
    ]


def _plain(name: str) -> str:
    """Without commas, which separate the channels in a setting."""
    return " ".join(name.replace(",", " ").split())


def _is_transformed(values: Floats, channels: list[Channel], data: Any) -> bool:
    """Scatter is often left linear when the markers are transformed."""
    markers = [j for j, each in enumerate(channels) if not is_scatter(each.detector)]
    if data.data_type.upper() == "I" or not markers or not len(values):
        return False
    highest = np.abs(np.nan_to_num(values[:, markers], posinf=0, neginf=0)).max(axis=0)
    # A mass cytometer's own channels, such as the event's length, also stay linear.
    is_low = highest < _HIGHEST_TRANSFORMED
    metals = [bool(_METAL.fullmatch(channels[j].detector)) for j in markers]
    return bool(is_low[metals].all() if any(metals) else is_low.mean() > 0.8)


def _top_of_scale(data: Any, kept: list[int], values: Floats) -> float:
    """The highest linear value that the channels can hold, or that they do."""
    tops = [1.0]
    for channel in (data.channels[j + 1] for j in kept):
        decades, lowest = channel["pne"]
        tops.append((lowest * 10**decades if decades else channel["pnr"]) / (channel["png"] or 1))
    is_exceeded = values.size and np.nanmax(values) > 2 * max(tops)
    return _FLOW_SCALE if is_exceeded else max(tops)


def _usual_cofactor(detectors: list[str], instrument: str, top: float) -> float:
    if any(map(_METAL.fullmatch, detectors)) or re.search("cytof|helios|dvs", instrument, re.I):
        return MASS
    if top < _FLOW_SCALE / 20:  # the four decades of an analogue instrument, or even fewer
        return float(f"{FLOW * top / _FLOW_SCALE:.1g}")
    return SPECTRAL if re.search("aurora|northern lights", instrument, re.I) else FLOW
