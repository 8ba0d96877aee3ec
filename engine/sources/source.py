"""What a source declares, is given and returns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, TypeAlias

from engine.runtime.arrays import Array, Matrix
from engine.runtime.errors import SettingsError
from engine.runtime.monitor import Monitor
from engine.runtime.parameters import Parameter

Colour: TypeAlias = tuple[float, float, float]  # red, green and blue, from 0 to 1


@dataclass(frozen=True, eq=False)
class FileInstances:
    """The instances that a `Source` made of one file.

    Attributes
    ----------
    features : 2-D array, dense or sparse
        Instances x features. A file without instances is left out, and named in a warning.
    feature_names : list of str, optional
    names : list of str, optional
        A name for each instance.
    coordinates : 2-D array, optional
        Where each instance lies, such as the top left corner of a patch.
    tile_size : float, optional
        The side of a patch, in the units of the coordinates.
    carried : dict of lists of str
        By name, a text for each instance. It goes to the preview and the exports.
    bags : list of str, optional
        The name of each instance's bag, if the file holds several bags.
    bag_columns : dict of lists
        By name, a value for each instance that describes its whole bag. The label and the group
        are chosen among them, as among the columns of a label table.
    warnings : list of str
        What was left out or assumed.
    """

    features: Matrix
    feature_names: Sequence[str] | None = None
    names: Sequence[str] | None = None
    coordinates: Array | None = None
    tile_size: float | None = None
    carried: Mapping[str, Sequence[str]] = field(default_factory=dict)
    bags: Sequence[str] | None = None
    bag_columns: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    warnings: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class Instance:
    """What a `Source` is told about the instance that it previews.

    Attributes
    ----------
    file : Path or None
        The file that it was read from, if that is known. It may have been moved since.
    name : str or None
    coordinates : ndarray or None
    carried : dict of str
        These three are as the source gave them in `FileInstances`.
    settings : dict
        The settings that it was read with.
    features : dict of float
        Its features by name, if they have names.
    tile_size : float or None
    unit : str
        The side of its patch, and the unit of that and of the coordinates.
    """

    file: Path | None
    name: str | None
    coordinates: Array | None
    carried: Mapping[str, str]
    settings: Mapping[str, Any]
    features: Mapping[str, float] = field(default_factory=dict)
    tile_size: float | None = None
    unit: str = ""


@dataclass(frozen=True, eq=False)
class Preview:
    """How one instance looks: a text, an image, or an image with a caption.

    Attributes
    ----------
    text : str
        Plain text.
    image : ndarray of uint8, optional
        Height x width for grey, or height x width x 3 for red, green and blue.
    """

    text: str = ""
    image: Array | None = None


class Listing(NamedTuple):
    """A file with a bag in each row, as a `ListReader` splits it.

    Attributes
    ----------
    entries : list of str
    lines : list of int
        The line on which each entry starts.
    columns : list of (str or None, list of str)
        The file's other columns, each with its name if it has one.
    """

    entries: Sequence[str]
    lines: Sequence[int]
    columns: Sequence[tuple[str | None, Sequence[str]]]


@dataclass(frozen=True)
class ListReader:
    """How a `Source` reads material whose bags are short texts, or entries, such as SMILES.

    They come from a column of any table, or from files of the source's own.

    Attributes
    ----------
    setting : str
        The source's parameter that names the column.
    noun : str
        What an entry is, in messages.
    is_entry, names_entries : function
        Whether a cell looks like an entry, and whether a column's name suggests entries.
    split : function
        `split(text, suffix)` gives the `Listing` of a file with one of the source's endings.
    encode : function
        `encode(entry, settings)` gives one bag's dense, named `FileInstances`. Its first carried
        text is the entry, as it should be shown. A `DataError` leaves the row out, with a warning.
    """

    setting: str
    noun: str
    is_entry: Callable[[str], bool]
    names_entries: Callable[[str], bool]
    split: Callable[[str, str], Listing]
    encode: Callable[[str, Mapping[str, Any]], FileInstances]


@dataclass(frozen=True)
class ChoiceOrFile(Parameter):
    """A setting that is one of its `choices`, or else the path of a file with this ending."""

    suffix: str = ""

    def _allows(self, value: Any) -> bool:
        is_file = isinstance(value, str) and value.lower().endswith(self.suffix)
        return is_file or super()._allows(value)

    def allowed(self) -> str:
        return f"{super().allowed()}, or a file that ends in {self.suffix}"


@dataclass(frozen=True)
class Download:
    """Something that a `Source` must fetch before it can read.

    Attributes
    ----------
    what : str
        Its name, size and publisher, as they complete "This needs ...".
    fetch : function
        `fetch(monitor)` gets it, or raises `DownloadFailed`.
    instead : dict
        Settings that need no download, if there are such.
    """

    what: str
    fetch: Callable[[Monitor], None]
    instead: Mapping[str, Any] = field(default_factory=dict)


class DownloadFailed(SettingsError):
    """The message says why."""


@dataclass(frozen=True)
class Source:
    """A plug-in that turns files of raw material into instances, for `load` and the window.

    Each file is a bag, unless `FileInstances.bags` says otherwise. Labels come from class folders
    or a label table. Name it in the entry point group `milgui.plugins`.

    Attributes
    ----------
    name : str
        Its value of `--source`. Projects and models store it.
    title : str
        Its name in the window.
    suffixes : tuple of str
        The endings of the files that it reads, in lower case, such as ".txt".
    read : function
        `read(path, settings, monitor)` gives the `FileInstances` of one file. They must depend on
        no other file, so that new bags get the same features. Several threads call it at once.
        Long work calls `monitor.report(stage, fraction)`. A `DataError` leaves the file out, with
        a warning; a `SettingsError` ends the whole reading.
    parameters : tuple of Parameter
        Its settings. Each becomes a keyword of `load`, a flag and a control.
    recognises : function, optional
        `recognises(path)` says whether a file with such an ending is surely its material. Give it
        if tables of features can have the same ending.
    preview : function, optional
        `preview(instance)` gives the `Preview` of an `Instance`.
    unit : str
        Of the coordinates, such as "px".
    settle : function, optional
        `settle(paths, settings, monitor)` is called before the files are read, and gives a dict of
        the settings that it chooses from all of them. It may add further names with plain values.
        Models store the outcome. For new bags it is given that outcome, and should keep it.
    download : function, optional
        `download(settings)` gives the `Download` that reading still needs, or None. The window
        asks before it is fetched.
    sketch : function, optional
        `sketch(path, settings, monitor)` quickly gives a `Preview` of how a file will be cut up.
        With it, the import dialog shows that, and reads the files only when it is accepted.
    version : int, default=0
        From 1, what `read` gives is cached by the file's content and the settings, so it must not
        depend on the file's name. Raise the number whenever `read` changes.
    modules : tuple of str
        The libraries that it imports and that may be missing, by their top-level names.
    extra : str
        The extra of its package that installs them.
    lists : ListReader, optional
        In place of `read`, for material with a bag in each row.
    draw : function, optional
        `draw(instances, colours)` gives an SVG picture of a whole bag, with each `Instance` in its
        colour: red, green and blue from 0 to 1.
    instances_are_cells : bool, default=False
        Whether each feature is a marker that means something alone. The instances are then shown
        on a plot of any two.
    """

    plugin_kind: ClassVar[str] = "source"

    name: str
    title: str
    suffixes: tuple[str, ...]
    read: Callable[[Path, Mapping[str, Any], Monitor], FileInstances] | None = None
    parameters: tuple[Parameter, ...] = ()
    recognises: Callable[[Path], bool] | None = None
    preview: Callable[[Instance], Preview] | None = None
    unit: str = ""
    settle: Callable[[Sequence[Path], Mapping[str, Any], Monitor], Mapping[str, Any]] | None = None
    download: Callable[[Mapping[str, Any]], Download | None] | None = None
    sketch: Callable[[Path, Mapping[str, Any], Monitor], Preview] | None = None
    version: int = 0
    modules: tuple[str, ...] = ()
    extra: str = ""
    lists: ListReader | None = None
    draw: Callable[[Sequence[Instance], Sequence[Colour]], str] | None = None
    instances_are_cells: bool = False
