"""Turns the session into the engine's `Project`, and back."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from engine.data.absent import is_absent
from engine.data.bags import BagSet
from engine.data.tiles import TILE_SIZE
from engine.evaluation.protocols import NewBags
from engine.evaluation.study.design import Study
from engine.runtime.errors import SettingsError
from engine.storage.model_file import MODEL_SUFFIX
from engine.storage.project import Dataset, Project, SavedRun
from milgui.gui.forms.job_form import JobForm
from milgui.gui.state.session import Run, Session, Source

MOST_UNASKED_BYTES = 500_000_000  # of data, to be copied into a project


def sources_in(session: Session) -> dict[BagSet, Source]:
    """Every data set that the work uses, beginning with the open one."""
    if session.source is None:
        return {}
    sources = {each.bags: each for each in (session.source, *(r.source for r in session.history))}
    sources = {**sources, **session.study_sources}
    jobs = [run.result.job for run in session.history] + [grid.job for grid in session.grids]
    others = [job.data for job in jobs]
    others += [job.protocol.new for job in jobs if isinstance(job.protocol, NewBags)]
    for bags in others if session.new_bags is None else [*others, session.new_bags]:
        sources.setdefault(bags, Source(bags))
    return sources


def snapshot(session: Session, form: JobForm, belongs_to: Path | None = None) -> Project:
    """Shares the session's frozen objects, so it is cheap to make and safe on another thread.

    A recovery file notes the project that it `belongs_to`.
    """
    sources = sources_in(session)
    window = {
        "form": form.choices(),
        "shown_run": session.run.number if session.run else None,
        "new_bags": None if session.new_bags is None else list(sources).index(session.new_bags),
        "tile_size": session.tile_size,
        "belongs_to": str(belongs_to) if belongs_to else None,
    }
    return Project(
        tuple(
            Dataset(bags, session.origins.get(bags), source.description, source.credit)
            for bags, source in sources.items()
        ),
        tuple(SavedRun(run.number, run.result, run.race) for run in session.history),
        {"window": window},
        grids=tuple(session.grids),
        study=session.study if session.study.data or session.study.entries else None,
    )


def install(project: Project, session: Session, form: JobForm) -> None:
    """The first data set is the open one. A project from a script has no notes for the window."""
    sources: dict[BagSet, Source] = {}
    for each in project.datasets:
        path = each.origin.path if each.origin else None
        if path and path.suffix == MODEL_SUFFIX:  # no data file, so it has no import options
            path = None
        sources[each.bags] = Source(each.bags, path, each.description, each.credit)
        if each.origin:
            session.origins[each.bags] = each.origin
    history = [
        Run(run.number, sources[run.result.job.data], run.result, run.race) for run in project.runs
    ]
    notes, by_number = _notes(project), dict(enumerate(sources))
    number = notes.get("shown_run", max((run.number for run in history), default=None))
    shown = next((run for run in history if run.number == number), None)
    source = shown.source if shown else next(iter(sources.values()))
    session.replace_work(source, history, project.grids, shown)
    session.set_study(project.study or Study(), *sources.values())
    if notes.get("splits_groups") is True:  # saved with --no-grouped
        form.protocol.allow_split_groups(source.bags)
    if shown:
        form.set_job(shown.result.job)
    with suppress(SettingsError):
        session.set_tile_size(TILE_SIZE.check(notes.get("tile_size")))
    with suppress(LookupError, TypeError):  # the runs matter more than the state of the form
        if notes["new_bags"] in by_number:
            session.set_new_bags(by_number[notes["new_bags"]])
        form.set_choices(notes["form"])


def bytes_of(datasets: Iterable[Dataset]) -> int:
    """How much data a project would copy. Data that stays on disk is only referred to."""
    copied = [each.bags for each in datasets if not (each.bags.is_on_disk and has_file(each))]
    return sum(
        bags.n_values * bags.dtype_of_values.itemsize
        for bags in copied
        if not is_absent(bags.store)
    )


def has_file(dataset: Dataset) -> bool:
    """Whether a project can refer to the data instead of holding it."""
    path = dataset.origin.path if dataset.origin else None
    return path is not None and path.suffix != MODEL_SUFFIX and path.exists()


def belongs_to(project: Project) -> Path | None:
    path = _notes(project).get("belongs_to")
    return Path(path) if isinstance(path, str) else None


def _notes(project: Project) -> Mapping[str, Any]:
    notes = project.settings.get("window")
    return notes if isinstance(notes, dict) else {}
