"""A folder that takes no file, even from an administrator, whom permissions do not stop."""

import errno
from pathlib import Path


def unwritable(folder, monkeypatch):
    real = Path.open

    def refusing(path, mode="r", *more, **options):
        if "r" not in mode and path.resolve().parent == folder.resolve():
            raise PermissionError(errno.EACCES, "Permission denied")
        return real(path, mode, *more, **options)

    folder.mkdir()
    monkeypatch.setattr(Path, "open", refusing)
    return folder
