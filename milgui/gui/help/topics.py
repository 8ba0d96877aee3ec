"""Which place in the manual explains which part of the window."""

from engine.methods.contract.method import Method
from engine.methods.registry import METHODS
from engine.sources.registry import SOURCES
from milgui.gui.panels.tabs import Tab
from milgui.gui.tabs.how.citation_lesson import CitationLesson
from milgui.gui.tabs.how.falcon_lesson import FalconLesson
from milgui.gui.tabs.how.famer_lesson import FamerLesson
from milgui.gui.tabs.inspect import view as inspect
from . import manual
from .manual import Place
from .markdown import anchors, sections

# The window makes these two itself.
SETTINGS, KEYS = Place("settings"), Place("keys")

_INSPECT, _LESSONS = "how-to/inspect.md", "ideas/how-it-works.md"
HOME = Place("index.md")
WELCOME = Place("getting-started.md")
BAGS = Place("ideas/mil.md")
IMPORT = Place("how-to/open-data.md")
EVALUATION = Place("how-to/run.md", "choose-how-to-test-it")
TUNING = Place("how-to/tune-and-compare.md", "explore-the-settings")
PLUG_INS = Place("how-to/plug-ins.md")
ALL_METHODS = Place("reference/methods.md")
OF_TAB = {
    Tab.DATA: Place("how-to/open-data.md", "check-what-was-read"),
    Tab.LIVE: Place("how-to/run.md", "run-it-and-watch"),
    Tab.RESULTS: Place("how-to/run.md", "read-the-results"),
    Tab.INSPECT: Place(_INSPECT),
    Tab.TUNE: TUNING,
    Tab.COMPARE: Place("how-to/tune-and-compare.md", "compare-two-runs"),
    Tab.STUDY: Place("how-to/studies.md"),
    Tab.HOW_IT_WORKS: Place(_LESSONS),
}
OF_INSPECTION_PAGE = {
    **dict.fromkeys((inspect.MAP, inspect.SUSPECTS), Place(_INSPECT, "look-at-all-the-bags")),
    **dict.fromkeys((inspect.WHY, inspect.STEPS), Place(_INSPECT, "see-how-the-answer-came-about")),
    inspect.KEYS: Place(_INSPECT, "find-the-instances-that-decided"),
    inspect.FRAGMENTS: Place("how-to/molecules.md"),
    inspect.CELLS: Place("how-to/cytometry.md"),
}
OF_LESSON = {
    CitationLesson.title: Place(_LESSONS, "citation-knn"),
    FalconLesson.title: Place(_LESSONS, "falcon"),
    FamerLesson.title: Place(_LESSONS, "famer"),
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
    """Its own page, or else the section that lists it."""
    if not METHODS.is_ours(method.name):
        return settings_of(method)
    if method.name in OF_METHOD:
        return OF_METHOD[method.name]
    try:
        parts = sections(manual.read(ALL_METHODS.page))
    except OSError:  # which the help window reports
        parts = []
    listing = (part.anchor for part in parts if f"`{method.name}`" in part.text)
    return Place(ALL_METHODS.page, next(listing, ""))


def settings_of(method: Method) -> Place:
    """Two titles may differ only in what an anchor drops, as mi-SVM and MI-SVM do."""
    methods = METHODS.all()
    names = anchors(each.title for each in methods)
    return Place(SETTINGS.page, names[[each.name for each in methods].index(method.name)])
