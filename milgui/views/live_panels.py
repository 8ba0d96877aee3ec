"""The live panel of each family of methods, by `Method.family`."""

from collections.abc import Callable

from .citation_live import CitationPanel
from .live_panel import LivePanel

LIVE_PANELS: dict[str, Callable[[], LivePanel]] = {
    "Citation KNN": CitationPanel,
}
