"""The copies of unsaved work that outlive a crash.

Each window has a file of its own, and holds a lock beside it. A file whose lock can be taken
therefore belongs to no living window.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from uuid import uuid4

from PySide6.QtCore import QLockFile, QObject, QSettings, QStandardPaths, QTimer

from engine.data.absent import is_absent
from engine.runtime.errors import DataError
from engine.runtime.monitor import Monitor
from engine.runtime.user_folders import writable_folder
from engine.storage.project import PROJECT_SUFFIX, Project, save_project
from milgui.gui.state.errors import explain
from milgui.gui.state.scheduler import Policy, TaskQueue
from milgui.gui.widgets.basics import Notice
from .snapshots import MOST_UNASKED_BYTES, bytes_of, has_file

# Larger data is referred to by its file: copying it after every run would delay the next.
MOST_EMBEDDED_VALUES = 3_000_000


def recovery_folder(settings: QSettings) -> Path:
    """Settings kept in a file of the caller's keep their recovery files beside it."""
    if settings.format() != QSettings.Format.NativeFormat:
        return Path(settings.fileName()).with_name("recovery")
    data = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.GenericDataLocation)
    usual = Path(data, "milgui", "recovery")
    return writable_folder(lambda: usual, "recovery") or usual


class RecoveryFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.discarded = False
        self._lock = QLockFile(str(path.with_suffix(".lock")))
        self._lock.setStaleLockTime(0)  # stale when its process is gone, never by age

    @classmethod
    def new(cls, folder: Path) -> "RecoveryFile":
        return cls(folder / f"{uuid4().hex}{PROJECT_SUFFIX}")

    def claim(self) -> bool:
        with suppress(OSError):  # then the lock fails too
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if self._lock.isLocked() or self._lock.tryLock(0):
            return True
        return (
            self._lock_is_damaged() and self._lock.removeStaleLockFile() and self._lock.tryLock(0)
        )

    def release(self) -> None:
        self._lock.unlock()

    def discard(self) -> None:
        self.discarded = True
        with suppress(OSError):
            self.path.unlink()
        self.release()

    def _lock_is_damaged(self) -> bool:
        """As after a power cut. Qt never sees a lock as stale if it names no process."""
        try:
            return not Path(self._lock.fileName()).read_bytes()[:1].isdigit()
        except OSError:
            return False


def claim_abandoned(folder: Path) -> tuple[RecoveryFile, float] | None:
    """The newest file that no window holds, and when it was written."""
    written: dict[Path, float] = {}
    with suppress(OSError):
        for path in folder.glob(f"[!.]*{PROJECT_SUFFIX}"):
            with suppress(OSError):  # its window may have just closed
                written[path] = path.stat().st_mtime
    for path in sorted(written, key=written.__getitem__, reverse=True):
        file = RecoveryFile(path)
        if file.claim() and path.is_file():
            return file, written[path]
        file.release()
    return None


class Autosave(QObject):
    """Keeps this window's recovery file up to date, in the background."""

    def __init__(self, parent: QObject, folder: Path, notice: Notice) -> None:
        super().__init__(parent)
        self._folder, self._notice = folder, notice
        self._file: RecoveryFile | None = None
        self._snapshot: Callable[[], Project] | None = None
        self._warned = False
        self.tasks = TaskQueue(self, Policy.SAVING)
        self._timer = QTimer(self, singleShot=True, interval=0)  # once the session has settled
        self._timer.timeout.connect(self._save)

    @property
    def busy(self) -> bool:
        return self.tasks.busy or self._timer.isActive()

    def request(self, snapshot: Callable[[], Project]) -> None:
        self._snapshot = snapshot
        self._timer.start()

    def adopt(self, file: RecoveryFile) -> None:
        self.discard()
        self._file = file

    def discard(self) -> None:
        self._timer.stop()
        self.tasks.stop()
        if self._file:
            self._file.discard()
            self._file = None

    def close(self, *, keep: bool) -> None:
        if keep and self._file:
            self._file.release()
            self._file = None
        self.discard()

    def _save(self) -> None:
        assert self._snapshot is not None
        self._file = self._file or RecoveryFile.new(self._folder)
        if self._file.claim():
            work = partial(_write, self._snapshot(), self._file)
            self.tasks.start("Keeping a recovery copy", work, lambda _: None, self._failed)
        else:
            self._failed(DataError(f"The folder {self._folder} cannot be written to."))

    def _failed(self, error: BaseException) -> None:
        if not self._warned:
            self._warned = True
            self._notice.say(
                f"No recovery copy could be kept, so save your work soon. {explain(error)}",
                "warning",
            )


def _write(project: Project, file: RecoveryFile, monitor: Monitor) -> None:
    values = sum(each.bags.n_values for each in project.datasets if not is_absent(each.bags.store))
    if bytes_of(each for each in project.datasets if not has_file(each)) > MOST_UNASKED_BYTES:
        raise DataError("The data is large, and has no file of its own to refer to.")
    try:
        save_project(project, file.path, embed=values <= MOST_EMBEDDED_VALUES, monitor=monitor)
    finally:
        if file.discarded:  # while it was being written
            file.path.unlink(missing_ok=True)
