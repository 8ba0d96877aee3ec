"""Chooses the channels that the tubes share, and finds them in each tube by name."""

import re
from collections import Counter
from collections.abc import Sequence

from engine.runtime.errors import DataError, SettingsError
from .tube import Channel


def position_of(wanted: Channel, channels: Sequence[Channel]) -> int | None:
    """By marker. The detector decides only where one of the two names no marker."""
    exact = [own.name == wanted.name for own in channels]
    alike = [_key(own.name) == _key(wanted.name) for own in channels]
    by_detector = [
        _key(own.detector) == _key(wanted.detector)
        and (own.name == own.detector or wanted.name == wanted.detector)
        for own in channels
    ]
    return next((fits.index(True) for fits in (exact, alike, by_detector) if sum(fits) == 1), None)


def positions_of(panel: Sequence[Channel], channels: Sequence[Channel]) -> list[int]:
    found = {each.name: position_of(each, channels) for each in panel}
    if missing := [name for name, position in found.items() if position is None]:
        raise DataError(f"It lacks the channel{'s' * (len(missing) > 1)} {', '.join(missing)}.")
    return [position for position in found.values() if position is not None]


def shared_panel(tubes: Sequence[Sequence[Channel]]) -> list[Channel]:
    """Either a channel is dropped, or the tubes that lack it: whichever keeps more values."""
    panels = Counter(map(tuple, tubes))
    known = _all_channels(panels)
    has = {panel: {c for c in known if position_of(c, panel) is not None} for panel in panels}
    counts = {c: sum(n for panel, n in panels.items() if c in has[panel]) for c in known}

    def kept_values(chosen: list[Channel]) -> int:
        return len(chosen) * sum(n for panel, n in panels.items() if has[panel] >= set(chosen))

    fewest_tubes = sorted(set(counts.values()), reverse=True)
    candidates = [[c for c in known if counts[c] >= fewest] for fewest in fewest_tubes]
    return max([*candidates, *([c for c in known if c in has[p]] for p in panels)], key=kept_values)


def chosen_panel(names: str, tubes: Sequence[Sequence[Channel]]) -> list[Channel]:
    """`names` has markers or detectors, with commas between them."""
    known = _all_channels(Counter(map(tuple, tubes)))
    panel = []
    for name in filter(None, map(str.strip, names.split(","))):
        if (position := position_of(Channel(name, name), known)) is None:
            listed = ", ".join(each.name for each in known)
            raise SettingsError(f"There is no channel {name!r}, only {listed}.", "channels")
        panel.append(known[position])
    return list(dict.fromkeys(panel))


def _all_channels(panels: Counter[tuple[Channel, ...]]) -> list[Channel]:
    """Each once, named as in the tubes that name most markers, and then as in most tubes."""

    def precedence(panel: tuple[Channel, ...]) -> tuple[int, int]:
        return sum(each.name != each.detector for each in panel), panels[panel]

    known: list[Channel] = []
    for panel in sorted(panels, key=precedence, reverse=True):
        known += [each for each in dict.fromkeys(panel) if position_of(each, known) is None]
    return known


def _key(name: str) -> str:
    """So that HLA-DR is hla_dr."""
    return re.sub(r"[\s_.-]+", "", name.casefold())
