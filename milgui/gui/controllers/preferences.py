"""Carries the layout and the job's settings from one start to the next, and resets them."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from PySide6.QtCore import QByteArray, QSettings, QSize
from PySide6.QtWidgets import QSplitter

from engine.evaluation.protocols import FOLDS, REPEATS, HoldOut, KFold, LeaveOneOut
from engine.methods.registry import FIRST_METHOD, METHODS
from engine.runtime.cluster.address import check_address
from engine.runtime.errors import MilError
from engine.runtime.parameters import Parameter
from milgui.gui.forms.job_options import GENERAL_OPTIONS
from milgui.gui.forms.parameter_form import ParameterForm
from milgui.gui.panels.view_menu import ViewMenu
from milgui.gui.panels.workspace import Workspace
from milgui.gui.state.saved_settings import allowed, as_dict, stored, stored_json
from milgui.gui.widgets.prompts import confirm
from .controller import Context, Controller

# Not a second file, a held-out position or a split: those belong to one data set.
_EVALUATIONS = {"hold-out": HoldOut, "leave-one-out": LeaveOneOut, "k-fold": KFold}
_POSITIVE_CLASSES = "positive_classes"
_FIRST_SIZE = QSize(1440, 860)
_MOST_PIXELS = 100_000


class Preferences(Controller):
    def __init__(
        self, context: Context, settings: QSettings, workspace: Workspace, menu: ViewMenu
    ) -> None:
        super().__init__(context)
        self._menu = menu
        self._parts = (_Layout(settings, workspace, menu), _Job(context, settings))
        menu.reset_action.triggered.connect(self._ask_to_reset)

    def save(self) -> None:
        if self._window.isVisible():  # a window that was already closed has saved
            for part in self._parts:
                part.save()

    def _ask_to_reset(self) -> None:
        question = (
            "Put the layout, theme, text size and job settings back to those of a first start? "
            "Your data, runs and recent files stay."
        )
        confirm(self._window, "Reset layout and settings", question, "Reset", self._reset)

    def _reset(self) -> None:
        self._menu.themes["system"].trigger()
        self._menu.text_sizes["normal"].trigger()
        for part in self._parts:
            part.reset()


class _Layout:
    def __init__(self, settings: QSettings, workspace: Workspace, menu: ViewMenu) -> None:
        self._window, self._settings, self._workspace = workspace.window(), settings, workspace
        self._menu, self._panels = menu, menu.panels
        self._splitters: dict[str, QSplitter] = {"columns": workspace, "rows": workspace.bags_panel}
        self._saved = stored_json(settings, "layout")
        # Qt checks the bytes, and moves a window back that would be off every screen.
        if not self._window.restoreGeometry(stored(settings, "geometry", QByteArray())):
            self._resize()
        for name, action in self._panels.items():
            action.setChecked(self._saved.get(name) is not False)
        for name, splitter in self._splitters.items():
            sizes = self._saved.get(name, [])
            if _are_sizes(sizes, splitter.count()):
                splitter.setSizes(sizes)

    def save(self) -> None:
        layout = self._saved | self._menu.wanted_panels()
        for name, splitter in self._splitters.items():
            # One that is hidden, in whole or part, has no sizes of its own.
            if splitter.isVisible() and all(splitter.sizes()):
                layout[name] = splitter.sizes()
        self._settings.setValue("layout", json.dumps(layout))
        self._settings.setValue("geometry", self._window.saveGeometry())

    def reset(self) -> None:
        self._saved = {}
        for key in ("layout", "geometry"):
            self._settings.remove(key)
        for action in self._panels.values():
            action.setChecked(True)
        self._window.showNormal()
        self._resize()
        self._workspace.reset_sizes()

    def _resize(self) -> None:
        self._window.resize(self._window.screen().availableSize().boundedTo(_FIRST_SIZE))


def _are_sizes(sizes: Any, count: int) -> bool:
    return (
        isinstance(sizes, list)
        and len(sizes) == count
        and all(isinstance(each, int) and 0 <= each < _MOST_PIXELS for each in sizes)
    )


class _Job(Controller):
    def __init__(self, context: Context, settings: QSettings) -> None:
        super().__init__(context)
        self._settings, form, session = settings, context.form, context.session
        self._searched: set[tuple[str, Any]] = set()  # parameters, by name and default
        self._filled = False  # the form is filled with the first data, which loads the methods
        with suppress(MilError):
            check_address(address := stored(settings, "scheduler", ""))
            form.set_scheduler(address)
        form.positive.remembered = stored_json(settings, _POSITIVE_CLASSES)
        form.positive.remembered_changed.connect(self._save_positive_classes)
        session.source_changed.connect(self._fill_for_first_data)
        session.grids_changed.connect(self._note_searches)
        session.history_changed.connect(self._note_searches)

    def save(self) -> None:
        """Skips settings that a grid searched: the next start could not mark them optimistic."""
        form = self._form
        self._settings.setValue("scheduler", form.scheduler or "")
        if not self._filled:
            return
        kind = next((n for n, each in _EVALUATIONS.items() if each is form.protocol.kind), None)
        job = {
            "method": form.method.currentData(),
            "tune": form.tune.isChecked(),
            "evaluation": kind,
            "folds": form.protocol.folds.values(),
            "options": form.options.edits(GENERAL_OPTIONS),
            "parameters": {
                name: form.parameters.edits(
                    [e for e in method.parameters if (e.name, e.default) not in self._searched]
                )
                for name, method in METHODS.items()
            },
        }
        self._settings.setValue("job", json.dumps(job))

    def reset(self) -> None:
        for key in ("job", "scheduler"):
            self._settings.remove(key)
        self._form.set_scheduler("")
        self._form.task.reset()
        self._form.positive.reset()
        self._form.decisions.reset()
        self._form.by.set_names(())
        self._form.protocol.reset()
        if self._filled:
            self._fill({})

    def _save_positive_classes(self) -> None:
        self._settings.setValue(_POSITIVE_CLASSES, json.dumps(self._form.positive.remembered))

    def _fill(self, job: dict[str, Any]) -> None:
        form, method = self._form, str(job.get("method"))
        form.set_method(method if method in METHODS else FIRST_METHOD)
        for name, each in METHODS.items():
            _preset(form.parameters, each.parameters, as_dict(job.get("parameters")).get(name))
        _preset(form.options, GENERAL_OPTIONS, job.get("options"))
        _preset(form.protocol.folds, (FOLDS, REPEATS), job.get("folds"))
        form.tune.setChecked(job.get("tune") is True)
        form.protocol.set_kind(_EVALUATIONS.get(str(job.get("evaluation")), HoldOut))

    def _fill_for_first_data(self) -> None:
        if not self._filled:
            self._fill(stored_json(self._settings, "job"))
            self._filled = True
            self._form.protocol.drop_leftovers()

    def _note_searches(self) -> None:
        jobs = [grid.job for grid in self._session.grids]
        jobs += [run.result.job for run in self._session.history if run.from_grid]
        self._searched |= {
            (each.name, each.default) for job in jobs for each in job.declaration.parameters
        }


def _preset(form: ParameterForm, parameters: Sequence[Parameter], values: object) -> None:
    defaults = {each.name: each.default for each in parameters}
    form.preset(parameters, defaults | allowed(parameters, values))
