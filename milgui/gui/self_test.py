"""`milgui self-test`: drives the real window through its main uses, and checks what it shows."""

import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import monotonic
from typing import Any

import numpy as np
from numba.core.event import install_timer
from PySide6.QtCore import QByteArray, QEventLoop, QSettings, QTimer
from PySide6.QtGui import QImage
from PySide6.QtSvg import QSvgRenderer

from engine.data.bags import BagSet
from engine.evaluation.protocols import KFold, LeaveOneOut
from engine.evaluation.result import Result
from engine.runtime.arrays import Ints
from engine.runtime.errors import DataError, MilError
from engine.sources.cache import FOLDER_VARIABLE
from engine.sources.registry import SOURCES, require_libraries
from .forms.importing.dialog import ImportDialog
from .help import manual
from .help.manual import Place
from .help.window import HelpWindow
from .launch import application, has_display, leave_if_stuck
from .main_window import MainWindow
from .self_test_files import WRITERS, easy_bags
from .self_test_sources import CHECKS, Failure
from .state.wording import count, job_title, percent
from .tabs.live.citation_panel import DONE, CitationPanel
from .targets.classes.columns import CLASS_VOTES
from .widgets.plots.plot_images import as_png, as_svg, plots_on_show

SAMPLE = "musk1"
PATIENCE_SECONDS = 600  # a first run compiles, perhaps on a slow machine


def self_test(screenshot: Path | None = None) -> int:
    """Returns 0 if the window gave the right answers, else 1. Needs no display."""
    if not has_display():
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    elif sys.platform == "linux" and os.environ.get("DISPLAY"):
        os.environ.setdefault("QT_QPA_PLATFORM", "xcb;offscreen")  # the display may be gone
    # Windows cannot delete a file that a stuck worker still holds.
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder, application() as app:
        window = MainWindow(QSettings(f"{folder}/settings.ini", QSettings.Format.IniFormat))
        window.resize(1280, 800)
        window.show()
        try:
            compiling: list[float] = []
            with install_timer("numba:compile", compiling.append):  # not for cached code
                _check_citation_knn(window, screenshot)
                _check_plots(window)
                _check_formats(window, Path(folder))
                _check_famer(window)
                _check_lessons(window)
                _check_manual(window)
                _check_sources(window, Path(folder))
            print(f"Compiling took {compiling[0]:.1f} s." if compiling else "Nothing was compiled.")
            print(f"Self-test passed, on Qt's {app.platformName()} platform.")
            code = 0
        except Failure as failure:
            print(f"Self-test failed: {failure}", file=sys.stderr)
            code = 1
        finally:
            window.close_without_asking()
            window.deleteLater()
        leave_if_stuck(code)
    return code


def _check_citation_knn(window: MainWindow, screenshot: Path | None) -> None:
    window.welcome.sample_buttons[SAMPLE].click()
    wait_until_idle(window)
    if window.session.source is None:
        raise Failure(f"the sample did not open. {window.notice.text}")
    votes = _plain_votes(window.session.source.bags, window.form.job().settings)
    _check(window, _run(window), votes)
    if screenshot and not window.grab().save(str(screenshot), "PNG"):
        raise MilError(f"The screenshot could not be written to {screenshot}.")
    window.form.protocol.buttons[LeaveOneOut].click()
    window.form.suggestion.offer_button.click()
    _check(window, _run(window), votes)


def _check_plots(window: MainWindow) -> None:
    if window.windowIcon().pixmap(32).isNull():
        raise Failure("the icons cannot be drawn.")
    plots = plots_on_show(window)
    if not plots:
        raise Failure("the run shows no plot.")
    image, drawing = QImage.fromData(as_png(plots[0])), as_svg(plots[0])
    if image.isNull() or image.allGray():
        raise Failure("the plot's PNG picture is blank.")
    if not QSvgRenderer(QByteArray(drawing)).isValid() or b"<path" not in drawing:
        raise Failure("the plot's SVG drawing is blank.")
    print(f"Exported the plot '{plots[0].title}' as PNG and SVG.")


def _check_formats(window: MainWindow, folder: Path) -> None:
    written = easy_bags()
    for kind, write in WRITERS.items():
        path = write(written, folder)
        window.opening.open_path(path)
        wait_until_idle(window)
        source = window.session.source
        if source is None or source.path != path.absolute():
            raise Failure(f"{kind} did not open. {window.notice.text}")
        if _contents(source.bags) != _contents(written):
            raise Failure(f"{kind} gave other bags than were written.")
    print(f"Opened {', '.join(WRITERS)}: each gave the bags that were written.")


def _contents(data: BagSet) -> tuple[list[Any], list[Any]]:
    return [bag.tolist() for bag in data], [] if data.labels is None else data.labels.tolist()


def _check_famer(window: MainWindow) -> None:
    """On the easy bags, which are still open."""
    window.form.set_method("famer")
    window.form.protocol.buttons[KFold].click()
    result = _run(window)
    title, (_, labels) = job_title(result.job), _contents(easy_bags())
    if result.job.method != "famer" or result.answers.predictions.tolist() != labels:
        raise Failure(f"{title}: bags of two classes that lie far apart were mixed up.")
    print(f"{title}: all {len(labels)} bags of two classes that lie far apart got their label.")


def _check_lessons(window: MainWindow) -> None:
    view = window.how_view
    window.tabs.setCurrentWidget(view)
    for lesson, button in view.room.buttons.items():
        button.click()
        _wait_while(lambda: view.tasks.busy)
        if view.room.stage.lesson is not lesson:
            raise Failure(f"{lesson.title} was not shown. {view.room.stage.waiting_text}")
        view.room.stage.repaint()
    print(f"How it works showed its {len(view.room.buttons)} lessons.")


def _check_manual(window: MainWindow) -> None:
    window.help_menu.this_view.trigger()
    (helper,) = window.findChildren(HelpWindow)
    try:
        pages = manual.pages()
        if helper.place.page not in pages:
            raise Failure(f"the manual's contents lack {helper.place.page}.")
        for page in pages:
            helper.show_place(Place(page))
            if not helper.reader.headings:
                raise Failure(f"the manual's {page} is not shown. {helper.reader.toPlainText()}")
            if missing := helper.reader.missing_pictures():
                raise Failure(f"the manual's {page} lacks {', '.join(missing)}.")
    except OSError as error:
        raise Failure(f"the manual is missing. {error}") from error
    helper.close()
    print(f"The help showed the manual's {len(pages)} pages, with their pictures.")


def _check_sources(window: MainWindow, folder: Path) -> None:
    for name, check in CHECKS.items():
        try:
            require_libraries(SOURCES[name])
        except DataError as lack:
            print(f"Not tested: {lack}")
            continue
        with _instances_cached_in(folder / "cache"):
            print(check(folder, partial(_open_material, window)))


@contextmanager
def _instances_cached_in(folder: Path) -> Iterator[None]:
    """The user's cache would answer in the libraries' place."""
    before = os.environ.get(FOLDER_VARIABLE)
    os.environ[FOLDER_VARIABLE] = str(folder)
    try:
        yield
    finally:
        del os.environ[FOLDER_VARIABLE]
        if before is not None:
            os.environ[FOLDER_VARIABLE] = before


def _open_material(window: MainWindow, path: Path, **options: Any) -> BagSet:
    """Through the import dialog, which shows raw material first."""
    before = window.session.source
    window.opening.import_path(path, **options)
    (dialog,) = (each for each in window.findChildren(ImportDialog) if each.isVisible())
    _wait_while(lambda: dialog.tasks.busy or dialog.sketch.tasks.busy)
    dialog.open_button.click()
    _wait_while(lambda: window.session.source is before and dialog.tasks.busy)
    source = window.session.source
    if source is None or source is before:
        raise Failure(f"{path.name} did not open. {dialog.message.text}")
    return source.bags


def wait_until_idle(window: MainWindow) -> None:
    _wait_while(lambda: window.busy)


def _wait_while(is_busy: Callable[[], bool]) -> None:
    deadline = monotonic() + PATIENCE_SECONDS
    while is_busy():
        if monotonic() > deadline:
            raise Failure(f"no answer after {PATIENCE_SECONDS} seconds.")
        loop = QEventLoop()
        QTimer.singleShot(20, loop.quit)
        loop.exec()


def _run(window: MainWindow) -> Result:
    before = window.session.run
    window.run_button.click()
    wait_until_idle(window)
    if window.session.run is None or window.session.run is before:
        raise Failure(f"the run gave no result. {window.notice.text}{window.form.problem.text}")
    return window.session.run.result


def _check(window: MainWindow, result: Result, votes: Ints) -> None:
    title, expected = job_title(result.job), votes[result.bags]
    columns = window.results_view.table.rows.columns
    shown = [
        [int(column.text(row)) for column in columns if column.name == CLASS_VOTES]
        for row in range(len(result.bags))
    ]
    if shown != expected.tolist():
        raise Failure(f"{title}: the votes differ from those of a plain calculation.")
    # A tie goes against the sample's positive class, which is the first.
    if not np.array_equal(result.answers.predictions == "musk", expected[:, 0] > expected[:, 1]):
        raise Failure(f"{title}: the predictions do not follow from the votes.")
    panel, done = window.live_view.panel, result.work.distance_calculations
    if not isinstance(panel, CitationPanel) or panel.distances.curves[DONE].yData[-1] != done:
        raise Failure(f"{title}: the plot does not end at the engine's count.")
    print(
        f"{title}: the votes equal those of a plain calculation, with {count(done)} distances "
        f"({percent(done / result.work.all_pairs)} of all pairs)."
    )


def _plain_votes(data: BagSet, settings: Mapping[str, Any]) -> Ints:
    """Leave-one-out by the definition, sharing no code with the engine.

    The sample's features are whole numbers, so these distances are exact in any order of adding.
    """
    assert data.labels is not None
    bags = list(data)
    apart = np.array([[((a[:, None] - b) ** 2).sum(axis=2).min() for b in bags] for a in bags])
    np.fill_diagonal(apart, np.inf)
    # closer[a, b]: how many bags are strictly closer to a than b is
    closer = (apart[:, None, :] < apart[:, :, None]).sum(axis=2)
    voters = (closer < settings["references"]).astype(np.int64) + (settings["citers"] > closer.T)
    classes = np.unique(data.labels)
    return np.stack([voters[:, data.labels == label].sum(axis=1) for label in classes], axis=1)
