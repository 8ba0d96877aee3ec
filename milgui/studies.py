"""`study`, which joins the engine's studies to the folder of their finished cells."""

from collections.abc import Iterable, Mapping
from typing import Any

from engine.data.bags import BagSet, as_bags
from engine.evaluation.protocols import KFold
from engine.evaluation.study.design import Folding, Study, StudyData
from engine.evaluation.study.entries import Entry
from engine.evaluation.study.filling import filled
from engine.runtime.errors import SettingsError
from engine.runtime.monitor import Monitor
from engine.runtime.safe_write import PathLike
from engine.storage.cell_folder import CellFolder


def study(
    data: BagSet | Iterable[BagSet | StudyData] | Mapping[str, BagSet],
    methods: str | Iterable[Any],
    protocol: Folding | None = None,
    *,
    tune: bool = False,
    seed: int = 0,
    n_jobs: int = -1,
    scheduler: str | None = None,
    memory_check: bool = True,
    time_limit: float | None = None,
    folder: PathLike | None = None,
    resume: bool = True,
    monitor: Monitor | None = None,
) -> Study:
    """Run every method on every data set, with the same folds for all the methods.

    Each cell is saved as it finishes, so calling this again runs only the cells that are missing.
    A cell that fails says why, and the others go on.

    Parameters
    ----------
    data : list of BagSet or StudyData, or dict from name to BagSet
    methods : list of str, Entry or estimator
        Such as "famer", "nsk:kernel=linear" or "mind:tune".
    protocol : KFold, LeaveOneOut or GivenSplits, default=KFold()
    tune : bool, default=False
        Nested tuning for every method that is no `Entry`.
    seed, n_jobs, scheduler, memory_check
        As in `Job`.
    time_limit : float, optional
        The most seconds for a cell.
    folder : str or Path, optional
        For the finished cells. By default they go to the user's cache folder.
    resume : bool, default=True
        Whether to use the cells that are there.
    monitor : Monitor, optional
        Lets another thread watch or stop the work. Its `notes` warn of long cells.

    Returns
    -------
    Study

    Examples
    --------
    >>> from milgui import KFold, load_sample, standings, study
    >>> found = study([load_sample("musk1")], ["stk", "nsk:kernel=linear"], KFold(5))
    >>> found.cells["Musk1", "stk"].result.scores.accuracy > 0.7
    True
    >>> sorted(standings(found, "auc").ranks)
    ['nsk:kernel=linear', 'stk']
    """
    listed = methods.split(",") if isinstance(methods, str) else methods
    entries = (_entry(each, tune) for each in listed)
    design = Study((), tuple(entries), protocol or KFold(), seed, n_jobs, scheduler, time_limit)
    design = design.with_data(_columns(data))
    if not (design.data and design.entries):
        raise SettingsError("A study needs at least one data set and one method.")
    store, monitor = CellFolder(folder, resume=resume), monitor or Monitor(traced=False)
    return filled(design, store, monitor, memory_check=memory_check)


def _entry(method: Any, tune: bool) -> Entry:
    if isinstance(method, str):
        return Entry.parse(method, {"tune": tune})
    return method if isinstance(method, Entry) else Entry(method, tune=tune)


def _columns(data: BagSet | Iterable[BagSet | StudyData] | Mapping[str, BagSet]) -> list[StudyData]:
    if isinstance(data, Mapping):
        return [StudyData(str(name), as_bags(bags)) for name, bags in data.items()]
    columns = []
    for each in [data] if isinstance(data, BagSet) else data:
        if not isinstance(each, BagSet | StudyData):
            message = f"A study needs BagSets, as `load` gives them, not {type(each).__name__}."
            raise SettingsError(message, "data")
        columns.append(StudyData(each.name or "data", each) if isinstance(each, BagSet) else each)
    return columns
