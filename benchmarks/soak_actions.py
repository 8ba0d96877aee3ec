"""A restless user, who opens, runs, stops and saves at random."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random

from PySide6.QtCore import QSettings
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QComboBox

from engine.evaluation.protocols import HoldOut, KFold, LeaveOneOut
from engine.methods.citation.settings import METRIC
from engine.methods.registry import METHODS
from milgui.gui.controllers.error_reports import ErrorReports
from milgui.gui.forms.importing.dialog import ImportDialog
from milgui.gui.launch import make_window
from milgui.gui.main_window import MainWindow
from milgui.samples import LESSON_SAMPLE, SAMPLES
from .soak_browsing import BrowsingUser
from .soak_files import write_bad_files, write_bags, write_material, write_other_labels
from .soak_input import SoakFailure, pause, wait_until

# The history is kept on purpose, so memory can only be flat if the user clears it now and then.
MOST_RUNS = 8
QUICK_METHOD = "pooled"  # which takes every kind of label
# On the other samples, the slowest methods take minutes.
_SMALL_SAMPLES = (LESSON_SAMPLE, "leaves", "molecules")


class RestlessUser(BrowsingUser):
    """Each action returns whether the window allowed it."""

    def __init__(self, folder: Path, random: Random, methods: Sequence[str]) -> None:
        self._folder, self.methods = folder, methods
        super().__init__(self._new_window(), random)
        self.files = [write_bags(folder, number) for number in range(3)]
        self.other_labels, self.material = write_other_labels(folder), write_material(folder)
        self._bad_files = write_bad_files(folder, self.files[0])
        self._project = folder / "work.milgui"
        self.may_record = False  # whether a run that was started and not stopped may still land
        self.weights: dict[Callable[[], bool], int] = {
            self.open_data: 4,
            self.open_other_labels: 2,
            self.open_material: 1,
            self.open_and_run: 8,
            self.open_sample: 2,
            self.open_bad_file: 3,
            self.open_project: 3,
            self.run: 18,
            self.race: 4,
            self.tune: 4,
            self.study: 4,
            self.open_cell: 3,
            self.stop: 12,
            self.switch_method: 9,
            self.switch_metric: 3,
            self.switch_evaluation: 5,
            self.switch_tab: 12,
            self.turn_page: 4,
            self.turn_inspection_page: 6,
            self.explore_inspection_page: 8,
            self.inspect_instances: 5,
            self.show_top_instances: 2,
            self.turn_lesson: 3,
            self.drag_in_lesson: 5,
            self.adjust_lesson: 3,
            self.read_manual: 5,
            self.close_manual: 2,
            self.select: 8,
            self.restore: 6,
            self.remove_run: 2,
            self.undo: 2,
            self.save: 4,
            self.export: 5,
            self.close_mid_run: 1,
        }

    def act(self) -> str:
        """Does something that the window allows, and names it."""
        session = self.window.session
        if session.source is None:
            self.open_data()
            wait_until(lambda: not self.window.busy)
            return "open_data"
        if len(session.history) + len(session.grids) > MOST_RUNS and self.start_afresh():
            return "start_afresh"
        while True:
            (action,) = self.random.choices(list(self.weights), list(self.weights.values()))
            if action():
                return action.__name__

    def open_data(self) -> bool:
        return self.drop(self.random.choice(self.files))

    def open_other_labels(self) -> bool:
        return self.drop(self.random.choice(self.other_labels))

    def open_material(self, path: Path | None = None) -> bool:
        """Through the import dialog, which shows it first."""
        window = self.window
        # A project that is still being saved or opened would ask its own question first.
        wait_until(lambda: not (window.opening.tasks.busy or window.writing.tasks.busy))
        self.answer_dialogs()
        self.drop(path or self.random.choice(self.material))
        wait_until(lambda: not window.opening.tasks.busy)
        if not isinstance(dialog := self.dialog(), ImportDialog):
            raise SoakFailure(f"No import dialog came, but {dialog}. {window.notice.text}")
        wait_until(lambda: not dialog.tasks.busy)
        if self.click(dialog.download.offer_button):  # the encoder that needs no download
            wait_until(lambda: not dialog.tasks.busy)
        if dialog.attempt is None or dialog.attempt.bags is None or dialog.attempt.download:
            raise SoakFailure(f"The dialog cannot open the material. {dialog.message.text}")
        self.click(dialog.open_button)
        wait_until(lambda: self.dialog() is not dialog or not dialog.tasks.busy)
        return True

    def open_sample(self, name: str = "") -> bool:
        place = list(SAMPLES).index(name or self.random.choice(_SMALL_SAMPLES))
        return self.pick(self.window.opening.samples_menu.actions()[place])

    def open_and_run(self) -> bool:
        """Chance alone would seldom bring the other kinds of data as far as their results."""
        window = self.window
        self.random.choice([self.open_other_labels, self.open_material])()
        wait_until(lambda: not window.opening.tasks.busy)
        self.choose(window.form.method, QUICK_METHOD)
        window.form.protocol.set_protocol(KFold(3))
        self.run()
        wait_until(lambda: not window.running.tasks.busy)
        self.show_view(window.results_view)
        self.random.choice([self.turn_page, self.show_top_instances, self.inspect_instances])()
        return True

    def open_bad_file(self) -> bool:
        return self.drop(self.random.choice(self._bad_files))

    def open_project(self) -> bool:
        return self._project.exists() and self.drop(self._project)

    def run(self) -> bool:
        return self.start(self.window.commands.run)

    def race(self) -> bool:
        family = METHODS[self.window.form.method.currentData()].family
        rivals = {name for name, each in METHODS.items() if each.family == family}
        return rivals <= set(self.methods) and self.start(self.window.commands.race)

    def tune(self) -> bool:
        commands, source = self.window.commands, self.window.session.source
        quick = source is not None and source.bags.n_instances < 500
        nested = (
            METHODS[self.window.form.method.currentData()].tuning.leaves_one_out
            and self.random.random() < 0.3
        )
        return quick and self.start(commands.nested if nested else commands.search)

    def study(self) -> bool:
        """Of the open data and the chosen method, besides the latest few."""
        studies, session = self.window.studies, self.window.session
        if not studies.run.isEnabled():
            return False
        study = session.study
        session.set_study(replace(study, data=study.data[-2:], entries=study.entries[-2:]))
        studies.editing.begin.trigger()
        return self.pick(studies.run)

    def open_cell(self) -> bool:
        view = self.window.studies.view
        self.show_view(view)
        return self.click_a_row(view.table, column=1)

    def stop(self) -> bool:
        if not self.pick(self.window.commands.stop):
            return False
        self.may_record = False
        return True

    def switch_method(self) -> bool:
        return self.choose(self.window.form.method, self.random.choice(self.methods))

    def switch_metric(self) -> bool:
        chooser = self.window.form.parameters.controls.get(METRIC.name)
        metric, _ = self.random.choice(METRIC.choices)
        return isinstance(chooser, QComboBox) and self.choose(chooser, metric)

    def switch_evaluation(self) -> bool:
        kind = self.random.choice([HoldOut, LeaveOneOut, KFold, KFold])
        return self.click(self.window.form.protocol.buttons[kind])

    def select(self) -> bool:
        tables = [self.window.bag_list.table, self.window.results_view.table]
        return self.click_a_row(self.random.choice(tables))

    def restore(self) -> bool:
        return self.click_a_row(self.window.history.list)

    def remove_run(self) -> bool:
        return self.click(self.window.compare_view.runs.remove_button)

    def undo(self) -> bool:
        return self.pick(self.random.choice([self.window.undoing.undo, self.window.undoing.redo]))

    def save(self) -> bool:
        return self.pick(self.window.project_files.save_action) and self.name_file(self._project)

    def exports(self) -> dict[str, QAction]:
        menu = self.window.exporting
        return {"csv": menu.predictions, "xlsx": menu.scores, "html": menu.report}

    def export(self, suffix: str = "") -> bool:
        suffix = suffix or self.random.choice(list(self.exports()))
        return self.pick(self.exports()[suffix]) and self.name_file(
            self._folder / f"export.{suffix}"
        )

    def start_afresh(self) -> bool:
        return self.pick(self.window.project_files.new_action)

    def close_mid_run(self) -> bool:
        if not self.run():
            return False
        pause(self.random.randrange(100))
        self.close()
        self.window, self.may_record = self._new_window(), False
        return True

    def close(self) -> None:
        def closed() -> bool:
            self.answer_dialogs()
            return not self.window.isVisible()

        self.window.close()
        wait_until(closed)
        self.abandon()

    def abandon(self) -> None:
        self.window.close_without_asking()
        self._watching.__exit__(None, None, None)
        self.window.deleteLater()

    def _new_window(self) -> MainWindow:
        settings = QSettings(str(self._folder / "settings.ini"), QSettings.Format.IniFormat)
        window = make_window(settings)
        self._watching = ErrorReports(window, window.notice).watching()
        self._watching.__enter__()
        window.resize(1280, 720)
        window.show()
        pause(0)
        return window

    def start(self, action: QAction) -> bool:
        if not action.isEnabled():
            return False
        self.may_record = True
        return self.pick(action)
