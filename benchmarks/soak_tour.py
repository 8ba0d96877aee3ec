"""Every method, kind of data and view once, before the soak's random actions.

Chance alone would miss some, and reach others so late that their code counted as growth.
Each function yields after a step, and the caller then lets the work end.
"""

from collections.abc import Iterator

from PySide6.QtWidgets import QComboBox

from engine.evaluation.protocols import KFold
from engine.methods.citation.settings import METRIC
from engine.methods.registry import FIRST_METHOD
from milgui.gui.help import manual
from milgui.gui.help.manual import Place
from milgui.gui.help.topics import SETTINGS
from milgui.samples import LESSON_SAMPLE
from .soak_actions import QUICK_METHOD, RestlessUser
from .soak_input import SoakFailure

_FOLDS = 3
Steps = Iterator[str]


def tour(user: RestlessUser) -> Steps:
    for part in (_methods, _samples, _files, views):
        yield from part(user)


def views(user: RestlessUser) -> Steps:
    """All that `SIGHTS` lists, on small data. It leaves no run or study behind."""
    for part in (_kinds_of_data, _experiments, _lessons, _manual):
        yield from part(user)
    user.start_afresh()
    yield "start_afresh"


def _methods(user: RestlessUser) -> Steps:
    form = user.window.form
    user.drop(user.files[0])
    yield "open_data"
    for method in user.methods:
        user.choose(form.method, method)
        chooser = form.parameters.controls.get(METRIC.name)
        for metric, _ in reversed(METRIC.choices) if chooser else [("", "")]:
            if isinstance(chooser, QComboBox):
                user.choose(chooser, metric)
            yield from _run(user, method, metric)
        yield from _inspect(user)


def _kinds_of_data(user: RestlessUser) -> Steps:
    for path in user.other_labels:
        user.drop(path)
        yield f"open {path.name}"
        yield from _run_and_look(user)
    for path in user.material:
        user.open_material(path)
        yield f"open {path.name}"
        yield from _run_and_look(user)


def _samples(user: RestlessUser) -> Steps:
    for name in ("leaves", "molecules", "survival", "mutations"):
        user.open_sample(name)
        yield f"open the sample {name}"
        yield from _run_and_look(user)


def _experiments(user: RestlessUser) -> Steps:
    """The study gets two data sets and two methods, so that it has ranks."""
    window = user.window
    for path, method in ((user.files[0], QUICK_METHOD), (user.files[2], FIRST_METHOD)):
        user.drop(path)
        yield "open_data"
        yield from _run(user, method)
        user.study()
        yield "study"
    yield from _inspect(user)  # the last file has tiles
    for action in (window.commands.race, window.commands.search):
        user.start(action)
        yield action.text()
    for place in range(window.tabs.count()):
        user.show_tab(place)
        yield from _turn_pages(user)


def _files(user: RestlessUser) -> Steps:
    """Of the run on show."""
    for kind in user.exports():
        user.export(kind)
        yield "export"
    user.save()
    yield "save"
    user.open_project()
    yield "open_project"
    user.start_afresh()
    yield "start_afresh"


def _lessons(user: RestlessUser) -> Steps:
    user.open_sample(LESSON_SAMPLE)
    yield "open_sample"
    room = user.window.how_view.room
    for lesson, button in room.buttons.items():
        user.click(button)
        yield f"the lesson {lesson.title}"
        user.drag_in_lesson()
        yield "drag_in_lesson"
    for button in room.famer.part_buttons.values():
        user.click(button)
        yield "adjust_lesson"


def _manual(user: RestlessUser) -> Steps:
    user.pick(user.window.help_menu.this_view)
    for place in (*map(Place, manual.pages()), SETTINGS):
        user.window.help_menu.show_place(place)
    yield "read_manual"
    user.read_manual()
    user.close_manual()
    yield "close_manual"


def _run(user: RestlessUser, method: str, metric: str | None = None) -> Steps:
    window, before = user.window, user.window.session.run
    user.choose(window.form.method, method)
    window.form.protocol.set_protocol(KFold(_FOLDS))
    user.run()
    yield f"run {method} {metric or ''}"
    run = window.session.run
    job = run.result.job if run and run is not before else None
    if not job or job.method != method or metric not in (None, job.settings.get(METRIC.name, "")):
        raise SoakFailure(f"The tour could not run {method}. {window.form.problem.text}")


def _run_and_look(user: RestlessUser) -> Steps:
    yield from _run(user, QUICK_METHOD)
    user.show_view(user.window.results_view)
    yield from _turn_pages(user)
    user.show_top_instances()
    yield "show_top_instances"
    yield from _inspect(user)


def _turn_pages(user: RestlessUser) -> Steps:
    """It ends on the first."""
    yield "switch_tab"
    for bar in user.page_bars():
        for page in reversed(range(bar.count())):
            if user.show_tab(page, bar):
                yield "turn_page"


def _inspect(user: RestlessUser) -> Steps:
    window = user.window
    user.click_a_row(window.bag_list.table)
    user.show_view(window.inspect_view)
    yield "inspect"
    for button in window.inspect_view.buttons.values():
        if user.click(button):
            yield f"inspect {button.text()}"
        if user.move_heat_map():
            yield "move_heat_map"
