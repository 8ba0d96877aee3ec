"""Which place in the manual explains which part of the window."""

from engine.methods.contract.method import Method
from engine.methods.registry import METHODS
from engine.sources.registry import SOURCES
from milgui.gui.panels.tabs import Tab
from . import manual
from .manual import Place
from .markdown import anchors, sections

# The window makes these two itself.
SETTINGS, KEYS = Place("settings"), Place("keys")

HOME = Place("index.md")
WELCOME = Place("getting-started.md")
BAGS = Place("ideas/mil.md")
IMPORT = Place("how-to/open-data.md")
EVALUATION = Place("how-to/run.md")
TUNING = Place("how-to/tune-and-compare.md")
PLUG_INS = Place("how-to/plug-ins.md")
ALL_METHODS = Place("reference/methods.md")
OF_TAB = {
    Tab.DATA: IMPORT,
    Tab.LIVE: Place("how-to/run.md"),
    Tab.RESULTS: Place("how-to/run.md"),
    Tab.INSPECT: Place("how-to/inspect.md"),
    Tab.TUNE: TUNING,
    Tab.COMPARE: Place("how-to/tune-and-compare.md"),
    Tab.STUDY: Place("how-to/studies.md"),
    Tab.HOW_IT_WORKS: Place("ideas/how-it-works.md"),
}
OF_SOURCE = {
    "pictures": Place("how-to/pictures.md"),
    "molecules": Place("how-to/molecules.md"),
    "cytometry": Place("how-to/cytometry.md"),
}
# The methods that have a page of their own.
OF_METHOD = {
    "auto": Place("ideas/auto.md"),
    **dict.fromkeys(("original", "heap", "falcon", "falcon+"), Place("ideas/citation-knn.md")),
    "famer": Place("ideas/famer.md"),
    "weka": Place("reference/weka.md"),
}


def of_source(name: str) -> Place:
    return OF_SOURCE[name] if SOURCES.is_ours(name) else PLUG_INS


def of_method(method: Method) -> Place:
    if not METHODS.is_ours(method.name):
        return Place(SETTINGS.page, *anchors([method.title]))
    return OF_METHOD.get(method.name) or section_about(method.label, ALL_METHODS)


def section_about(name: str, place: Place) -> Place:
    """The first section of that page whose heading has the name. Without one, the place itself."""
    try:
        parts = sections(manual.read(place.page))
    except OSError:
        return place
    named = (part for part in parts[1:] if f" {name} " in f" {part.heading.replace(',', '')} ")
    return next((Place(place.page, part.anchor) for part in named), place)
