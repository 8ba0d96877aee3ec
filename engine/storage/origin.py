"""Where some bags came from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from engine.formats.options import LOAD_OPTIONS, Options
from engine.runtime.notices import NoticeKind

MORE_BAGS = NoticeKind(
    "more_bags_than_saved",
    "{name} now has {now:,} bags. The project uses the {saved:,} that it was saved with, which "
    "are unchanged. To use them all, open the data itself.",
)


@dataclass(frozen=True, eq=False)
class Origin:
    """A file with the keyword arguments that `load` was given, or the name of a sample."""

    path: Path | None = None
    sample: str | None = None
    options: Mapping[str, Any] = field(default_factory=dict)


def plain_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Those that differ from the defaults, as JSON. `like` is left out."""
    checked, usual, plain = Options.checked({**options, "like": None}), Options(), {}
    for name in LOAD_OPTIONS:
        value = getattr(checked, name)
        if value == getattr(usual, name) or value == []:
            continue
        if name == "labels":
            paths = [str(path.absolute()) for path in checked.label_tables]
            value = paths[0] if len(paths) == 1 else paths
        if name == "slides":
            value = str(Path(value).absolute())
        plain[name] = list(value) if isinstance(value, tuple) else value
    return plain | dict(checked.source_settings)
