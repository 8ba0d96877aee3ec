"""The views that a soak must have had on show, with something in them."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QAbstractItemView

from milgui.gui.help.window import HelpWindow
from milgui.gui.main_window import MainWindow
from milgui.gui.tabs.inspect.material.cells_page import CellsPage
from milgui.gui.tabs.inspect.material.fragments_page import FragmentsPage
from milgui.gui.targets.registry import VIEWS

_LESSONS = ("Citation KNN", "FALCON", "FAMER")


def open_manual(window: MainWindow) -> HelpWindow | None:
    return next((each for each in window.findChildren(HelpWindow) if each.isVisible()), None)


def _has_rows(view: QAbstractItemView) -> bool:
    return view.isVisible() and view.model().rowCount() > 0


def _lesson(title: str, window: MainWindow) -> bool:
    lesson = window.how_view.room.stage.lesson if window.how_view.isVisible() else None
    return lesson is not None and lesson.title == title


def _edited_lesson(window: MainWindow) -> bool:
    return window.how_view.isVisible() and window.how_view.room.sketch.is_edited


def _scores(task: str, window: MainWindow) -> bool:
    return window.results_view.panels[task].headline.isVisible()


def _page_of_results(task: str, title: str, window: MainWindow) -> bool:
    return bool(window.results_view.panels[task].pages[title].isVisible())


def _group_scores(window: MainWindow) -> bool:
    run = window.session.run
    return window.results_view.breakdown.isVisible() and bool(run and run.result.group_scores)


def _picture(window: MainWindow) -> bool:
    heat_map = window.inspect_view.keys.heat_map
    return heat_map.isVisible() and heat_map.picture.overview is not None


def _molecule(window: MainWindow) -> bool:
    drawing = window.inspect_view.keys.molecule
    return drawing.isVisible() and bool(drawing.svg)


def _fragments(window: MainWindow) -> bool:
    page = window.inspect_view.page
    return isinstance(page, FragmentsPage) and _has_rows(page.table)


def _cells(window: MainWindow) -> bool:
    page = window.inspect_view.page
    return isinstance(page, CellsPage) and _has_rows(page.shares)


def _study(window: MainWindow) -> bool:
    return _has_rows(window.studies.view.table) and bool(window.session.study.cells)


def _manual(window: MainWindow) -> bool:
    helper = open_manual(window)
    return helper is not None and bool(helper.reader.headings)


SIGHTS: dict[str, Callable[[MainWindow], bool]] = {
    **{f"the {title} lesson": partial(_lesson, title) for title in _LESSONS},
    "a dragged instance": _edited_lesson,
    **{f"{task} scores": partial(_scores, task) for task in VIEWS},
    "risk groups": partial(_page_of_results, "survival", "Risk groups"),
    "each label's scores": partial(_page_of_results, "multilabel", "Labels"),
    "each label's curves": partial(_page_of_results, "multilabel", "Curves"),
    "group scores": _group_scores,
    "a picture's heat map": _picture,
    "a gallery": lambda window: _has_rows(window.results_view.top_instances.gallery),
    "a molecule": _molecule,
    "fragments": _fragments,
    "cells": _cells,
    "a study's table": _study,
    "a study's ranks": lambda window: window.studies.view.findings.isVisible(),
    "the manual": _manual,
}


def sights_in(window: MainWindow) -> list[str]:
    return [name for name, is_on_show in SIGHTS.items() if is_on_show(window)]
