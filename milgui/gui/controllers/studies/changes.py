"""Changes the study without losing a finished cell.

Cells that a change leaves no place for are set aside. They return with Undo, and whenever the
study again has their data set, method, folds, seed and threads.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from PySide6.QtCore import Signal

from engine.data.absent import require_values
from engine.evaluation.protocols import GivenSplits
from engine.evaluation.result import Result
from engine.evaluation.study.design import Study, StudyData
from engine.runtime.errors import MilError
from milgui.gui.controllers.controller import Context, Controller
from milgui.gui.state.session import Source
from milgui.gui.state.undo import MOST_STEPS
from milgui.gui.state.wording import counted


class StudyChanges(Controller):
    about_to_undo = Signal()  # or to redo; a study that is running must stop

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._set_aside: list[Study] = []  # newest first
        self._session.work_replaced.connect(self._forget)

    def add(self, study: Study, *sources: Source) -> None:
        """`study` has more data sets or methods. `sources` are those of the new data sets."""
        self._session.set_study(_with_cells_from(study, self._set_aside), *sources)

    def remove(self, study: Study, what: str) -> None:
        """`study` lacks the data sets or methods that `what` names."""
        lost = counted(len(self._lost_by(study)), "finished cell")
        cells = f", with {lost}" if self._lost_by(study) else ""
        self._take_step(study, "removing from the study", f"Removed {what} from the study{cells}.")

    def regroup(self, study: Study, sentence: str) -> None:
        """`study` keeps a data set's groups together where it did not, or the other way round."""
        if lost := self._lost_by(study):
            sentence += f" Its earlier results ({counted(len(lost), 'cell')}) are set aside."
        self._take_step(study, "changing the study's groups", sentence)

    def prepare_to_run(self, study: Study) -> None:
        """`study` has the folds, seed and threads to run with. It gets the cells that fit them."""
        study = _with_cells_from(replace(study, cells={}), [self._session.study, *self._set_aside])
        if lost := self._lost_by(study):
            for result in lost:
                require_values(result.job.data.store)  # or nothing could take its place
            sentence = (
                "The study now has other folds, another seed or other threads. Its earlier "
                f"results ({counted(len(lost), 'cell')}) are set aside, and return with their "
                "settings."
            )
            self._take_step(study, "changing the study's settings", sentence)
        else:
            self._session.set_study(study)

    def _lost_by(self, study: Study) -> set[Result]:
        return set(self._session.study.results) - set(study.results)

    def _take_step(self, study: Study, name: str, sentence: str) -> None:
        session = self._session
        # Undo and Redo both exchange the study on show for the other one.
        other, other_sources, last_shown = study, list[Source](), session.study

        def exchange() -> None:
            nonlocal other, other_sources, last_shown
            self.about_to_undo.emit()
            leaving, sources = session.study, list(session.study_sources.values())
            self._show(_with_additions(other, last_shown, leaving), other_sources)
            other, other_sources, last_shown = leaving, sources, session.study

        session.undo_steps.take(name, sentence, exchange, exchange)

    def _show(self, study: Study, sources: Sequence[Source]) -> None:
        leaving = self._session.study
        study = _with_cells_from(study, [leaving, *self._set_aside])
        if self._lost_by(study):
            held = set(leaving.results)
            others = [each for each in self._set_aside if not held.issuperset(each.results)]
            self._set_aside = [leaving, *others][:MOST_STEPS]
        self._session.set_study(study, *sources)

    def _forget(self) -> None:
        self._set_aside = []


def keeps_cells(study: Study, changed: Study) -> bool:
    """Whether the study's cells also hold for `changed`, which has another evaluation."""
    ran = (each for each in study.data if any(study.result(each, e) for e in study.entries))
    return all(_has_same_settings(changed, study, each) for each in ran)


def _with_additions(study: Study, before: Study, now: Study) -> Study:
    """With the data sets and methods that were added between `before` and `now`.

    Rows that were renamed in between keep their new names.
    """
    known = {each.bags for each in (*study.data, *before.data)}
    added = [each for each in now.entries if each not in (*study.entries, *before.entries)]
    latest = {each.name: each for each in now.entries}
    kept = [latest.get(each.name, each) for each in study.entries]
    study = study.with_data(each for each in now.data if each.bags not in known)
    return replace(study, entries=(*kept, *added))


def _with_cells_from(study: Study, others: Iterable[Study]) -> Study:
    """With each cell that lacks a result taken from the first other study that ran its job."""
    cells = dict(study.cells)
    for other in others:
        for data in study.data:
            theirs = next((e for e in other.data if replace(e, name=data.name) == data), None)
            if theirs is None or not _has_same_settings(study, other, theirs):
                continue
            for entry in study.entries:
                place = data.name, entry.name
                if other.result(theirs, entry) and not (place in cells and cells[place].result):
                    cells[place] = other.cells[theirs.name, entry.name]
    return replace(study, cells=cells)


def _has_same_settings(study: Study, other: Study, data: StudyData) -> bool:
    """Whether `study` would run this data set of `other` as that did."""
    if (study.seed, study.n_jobs) != (other.seed, other.n_jobs):
        return False
    if study.protocol == other.protocol:
        return True
    used = [each.job.protocol for each in other.results if each.job.data is data.bags]
    if not (used and isinstance(used[0], GivenSplits) and isinstance(study.protocol, GivenSplits)):
        return False
    try:  # by content, since a table of splits can be edited
        return np.array_equal(study.protocol.read_for(data.bags).parts, used[0].parts)
    except MilError:
        return False
