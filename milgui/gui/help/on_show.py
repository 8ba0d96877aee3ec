"""Finds the place in the manual for what the window shows now."""

from PySide6.QtWidgets import QDialog, QWidget

from engine.methods.contract.method import Method
from engine.methods.registry import METHODS
from milgui.gui.forms.grid_dialog import GridDialog
from milgui.gui.forms.importing.dialog import ImportDialog
from milgui.gui.forms.job_form import JobForm
from milgui.gui.panels.tabs import Tab, Tabs
from milgui.gui.state.session import Session
from milgui.gui.tabs.how.view import HowView
from milgui.gui.tabs.inspect.view import InspectView
from milgui.gui.targets.registry import view_of
from . import topics
from .manual import Place

Topic = tuple[str, Place]  # its name, and where it is explained


class OnShow:
    def __init__(self, session: Session, form: JobForm, tabs: Tabs) -> None:
        self._session, self._form, self._tabs = session, form, tabs

    @property
    def chosen_method(self) -> Method:
        return METHODS[self._form.method.currentData()]

    def place(self, dialog: QDialog | None, focused: QWidget | None) -> Place:
        """That of the dialog, or else of the job's card that has the focus, or else of the tab."""
        if isinstance(dialog, ImportDialog):
            draft = dialog.attempt.draft if dialog.attempt else None
            source = draft.found.source if draft else None
            return topics.of_source(source.name) if source else topics.IMPORT
        if isinstance(dialog, GridDialog):
            return topics.TUNING
        if self._session.source is None:
            return topics.WELCOME
        if focused and self._form.method_card.isAncestorOf(focused) and (method := self.method()):
            return method[1]
        if focused and self._form.evaluation_card.isAncestorOf(focused):
            return topics.EVALUATION
        return self._of_tab()

    def method(self) -> Topic | None:
        if self._session.source is None:
            return None
        return self.chosen_method.title, topics.of_method(self.chosen_method)

    def source(self) -> Topic | None:
        """None unless the open data was made from raw material."""
        schema = self._session.source.bags.schema if self._session.source else None
        if schema is None or schema.source is None:
            return None
        return schema.source.name.capitalize(), topics.of_source(schema.source.name)

    def label_kind(self) -> Topic | None:
        """None unless this kind of label has a page of its own."""
        if self._session.source is None:
            return None
        run = self._session.run
        task = run.result.task if run else self._form.task.prediction_task
        page = view_of(task).manual_page
        return (task.title, Place(page)) if page else None

    def _of_tab(self) -> Place:
        tab, view = Tab(self._tabs.currentIndex()), self._tabs.currentWidget()
        if isinstance(view, HowView):
            return topics.OF_LESSON[view.room.lesson.title]
        if isinstance(view, InspectView):
            return topics.OF_INSPECTION_PAGE[view.page_name]
        special = {Tab.DATA: self.source() or self.label_kind(), Tab.RESULTS: self.label_kind()}
        return topic[1] if (topic := special.get(tab)) else topics.OF_TAB[tab]
