"""File dialogs that do not block the window."""

from collections.abc import Callable, Mapping
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QWidget

from .prompts import confirm

TABLES = {"CSV": ".csv", "Excel workbook": ".xlsx"}
_READABLE = (
    "*.arff *.dat *.csv *.tsv *.txt *.xlsx *.data *.names *.svm *.mat *.npz *.npy *.h5 *.hdf5 "
    "*.pt *.pth *.h5ad *.jld2 *.parquet *.rds *.rda *.RData "
    "*.jpg *.jpeg *.png *.tif *.tiff *.bmp *.webp *.svs *.ndpi *.mrxs *.scn *.bif *.svslide "
    "*.smi *.smiles *.sdf *.sd *.mol *.fcs "
    "*.gz *.bz2 *.xz *.zip *.milgui *.milmodel"
)
_SPLITS = "Tables and arrays (*.csv *.tsv *.txt *.xlsx *.parquet *.npz *.npy)"
_WRITABLE = {"Relational ARFF (*.arff)": "arff", "CSV (*.csv)": "csv", "NumPy (*.npz)": "npz"}
_UNFIT_FOR_FILE_NAMES = str.maketrans(dict.fromkeys('<>:"/\\|?*\n\r\t', " "))
Chosen = Callable[[Path], object]


def ask_for_file(
    parent: QWidget, title: str, folder: Path | None, chosen: Chosen, kind: str | None = None
) -> None:
    """`kind` is a name filter. Without one, it lists all that can be opened."""
    dialog = _dialog(parent, title, folder)
    dialog.setNameFilters([kind or f"Data files ({_READABLE})", "All files (*)"])
    dialog.setOption(QFileDialog.Option.HideNameFilterDetails, kind is None)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    _open(dialog, chosen)


def ask_for_files(
    parent: QWidget, title: str, folder: Path | None, chosen: Callable[[list[Path]], object]
) -> None:
    _ask_for_several(_dialog(parent, title, folder), f"Data files ({_READABLE})", chosen)


def ask_for_tables(
    parent: QWidget, title: str, folder: Path | None, chosen: Callable[[list[Path]], object]
) -> None:
    _ask_for_several(_dialog(parent, title, folder), _SPLITS, chosen)


def _ask_for_several(
    dialog: QFileDialog, kind: str, chosen: Callable[[list[Path]], object]
) -> None:
    dialog.setNameFilters([kind, "All files (*)"])
    dialog.setOption(QFileDialog.Option.HideNameFilterDetails, _READABLE in kind)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFiles)
    dialog.filesSelected.connect(lambda names: chosen([Path(name) for name in names]))
    dialog.open()


def ask_for_folder(parent: QWidget, title: str, folder: Path | None, chosen: Chosen) -> None:
    dialog = _dialog(parent, title, folder)
    dialog.setFileMode(QFileDialog.FileMode.Directory)
    _open(dialog, chosen)


def ask_where_to_save(parent: QWidget, folder: Path | None, chosen: Chosen) -> None:
    """For saving bags. Any suffix that is typed stays, since it decides the format."""
    dialog = _dialog(parent, "Save data as", folder)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setNameFilters(list(_WRITABLE))
    dialog.setDefaultSuffix("arff")
    dialog.filterSelected.connect(lambda name: dialog.setDefaultSuffix(_WRITABLE[name]))
    _open(dialog, chosen)


def ask_to_write(
    parent: QWidget,
    title: str,
    suggestion: Path,
    kinds: Mapping[str, str],
    chosen: Callable[[Path, str], object],
) -> None:
    """`kinds` maps each file type's name to its suffix. `chosen` gets the path and that name."""
    filters = {f"{words} (*{suffix})": words for words, suffix in kinds.items()}
    dialog = _dialog(parent, title, suggestion.parent)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setNameFilters(list(filters))
    first = next(iter(kinds.values()))
    dialog.setDefaultSuffix(first)
    dialog.selectFile(suggestion.name + first)
    dialog.filterSelected.connect(lambda name: dialog.setDefaultSuffix(kinds[filters[name]]))

    def selected(path: Path) -> None:
        words = filters.get(dialog.selectedNameFilter(), next(iter(kinds)))
        if path.suffix.lower() in kinds.values():
            chosen(path, words)
            return
        # To Qt, "gamma 0.1" has a suffix already, so it added none and checked the wrong name.
        path = path.with_name(path.name + kinds[words])
        if not path.exists():
            chosen(path, words)
            return
        confirm(
            parent,
            title,
            f"{path.name} exists already. Replace it?",
            "Replace",
            lambda: chosen(path, words),
        )

    _open(dialog, selected)


def file_stem(*words: str) -> str:
    """A name that every file system accepts, from text that may be the user's."""
    parts = (" ".join(each.translate(_UNFIT_FOR_FILE_NAMES).split())[:50] for each in words)
    return " ".join(parts).strip(". ") or "milgui"


def _dialog(parent: QWidget, title: str, folder: Path | None) -> QFileDialog:
    dialog = QFileDialog(parent, title, str(folder or ""))
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return dialog


def _open(dialog: QFileDialog, chosen: Chosen) -> None:
    dialog.fileSelected.connect(lambda name: chosen(Path(name)))
    dialog.open()
