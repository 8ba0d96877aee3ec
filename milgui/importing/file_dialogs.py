"""File dialogs that do not block the window."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QWidget

_READABLE = (
    "*.arff *.dat *.csv *.tsv *.txt *.xlsx *.data *.names *.svm *.mat *.npz *.npy *.h5 *.hdf5 "
    "*.gz *.bz2 *.xz *.zip *.milgui *.milmodel"
)
_WRITABLE = {"Relational ARFF (*.arff)": "arff", "CSV (*.csv)": "csv", "NumPy (*.npz)": "npz"}
Chosen = Callable[[Path], object]


def ask_for_file(parent: QWidget, title: str, folder: Path | None, chosen: Chosen) -> None:
    dialog = _dialog(parent, title, folder, chosen)
    dialog.setNameFilters([f"Data files ({_READABLE})", "All files (*)"])
    dialog.setOption(QFileDialog.Option.HideNameFilterDetails)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    dialog.open()


def ask_for_folder(parent: QWidget, title: str, folder: Path | None, chosen: Chosen) -> None:
    dialog = _dialog(parent, title, folder, chosen)
    dialog.setFileMode(QFileDialog.FileMode.Directory)
    dialog.open()


def ask_where_to_save(parent: QWidget, folder: Path | None, chosen: Chosen) -> None:
    dialog = _dialog(parent, "Save data as", folder, chosen)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setNameFilters(list(_WRITABLE))
    dialog.setDefaultSuffix("arff")
    dialog.filterSelected.connect(lambda name: dialog.setDefaultSuffix(_WRITABLE[name]))
    dialog.open()


def _dialog(parent: QWidget, title: str, folder: Path | None, chosen: Chosen) -> QFileDialog:
    dialog = QFileDialog(parent, title, str(folder or ""))
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.fileSelected.connect(lambda name: chosen(Path(name)))
    return dialog
