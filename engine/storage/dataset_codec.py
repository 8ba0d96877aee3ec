"""A project's data sets: their bags, or a checked reference to the files that hold them."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations, islice, product
from pathlib import Path

from engine.data.bags import BagSet
from engine.data.fingerprint import fingerprint
from engine.data.split_columns import split_columns
from engine.formats import load
from engine.formats.options import label_tables
from engine.runtime.errors import DataError, MilError, SettingsError
from engine.runtime.monitor import Monitor
from .archive import Json, Reader, Refusal, Writer, kind_of
from .bag_codec import get_bags, put_bags
from .data_files import Places, expected_path, put_path
from .origin import Origin, plain_options

_MOST_TRIES = 12  # each reads a whole data set
_READ_AS_BEFORE = (
    "The data is read as it was when the project was saved. Opened by itself, the file reads "
    "differently: without its fold columns or padding, or with labels that are numbers."
)


@dataclass(frozen=True, eq=False)
class Dataset:
    bags: BagSet
    origin: Origin | None = None
    description: str = ""
    credit: str = ""


class MissingData(Refusal):
    """A file that a project refers to is gone, or no longer holds the same bags."""

    def __init__(self, message: str, path: Path) -> None:
        super().__init__(message)
        self.path = path
        self.expected = path  # where the project has it, if `path` was tried in its place


def put_dataset(
    dataset: Dataset,
    number_of: Callable[[BagSet], int],
    embed: bool,
    project: Path,
    writer: Writer,
    monitor: Monitor,
) -> Json:
    entry: Json = {"description": dataset.description, "credit": dataset.credit}
    bags, origin = dataset.bags, dataset.origin
    if origin is not None:
        entry["origin"] = _put_origin(origin, project)
        if (like := origin.options.get("like")) is not None:
            entry["origin"]["like"] = number_of(like)
    if (embed and not bags.is_on_disk) or origin is None or not _can_be_reread(origin, project):
        return entry | {"bags": put_bags(bags, writer)}
    return entry | {"fingerprint": fingerprint(bags, monitor), "name": bags.name}


def get_dataset(
    entry: Json, like: BagSet | None, project: Path, places: Places, reader: Reader
) -> tuple[Dataset, dict[Path, Path]]:
    """Also gives the new place of each file that was not where it was expected."""
    stored, words = entry.get("origin"), (entry["description"], entry["credit"])
    expected = [expected_path(each, project) for each in stored_paths(entry)]
    if "bags" in entry:
        origin = _get_origin(stored, expected, like) if stored else None
        return Dataset(get_bags(entry["bags"], reader), origin, *words), {}
    errors = []
    for paths in islice(product(*map(places, expected)), _MOST_TRIES):
        origin = _get_origin(entry["origin"], paths, like)
        try:
            bags = _reread(origin, entry["name"], entry["fingerprint"], reader.monitor)
        except MissingData as error:
            error.expected = expected[paths.index(error.path)]
            errors.append(error.with_traceback(None))  # whose frames hold the wrong bags
        else:
            moves = {old: new for old, new in zip(expected, paths, strict=True) if old != new}
            return Dataset(bags, origin, *words), moves
    raise errors[0]


def stored_paths(entry: Json) -> list[Json]:
    """Those of a data set's tables of labels, and last that of its bags."""
    origin = entry.get("origin", {})
    found = [origin.get("labels"), *origin.get("more_labels", ()), origin.get("path")]
    return [each for each in found if each]


def _can_be_reread(origin: Origin, project: Path) -> bool:
    if origin.path is None or not Path(origin.path).exists() or kind_of(origin.path):
        return False
    return Path(origin.path).resolve() != project.resolve()


def _put_origin(origin: Origin, project: Path) -> Json:
    stored: Json = {"sample": origin.sample, "options": plain_options(origin.options)}
    if origin.path is not None:
        stored["path"] = put_path(origin.path, project)
    if tables := label_tables(stored["options"].pop("labels", None)):
        stored["labels"], *more = (put_path(path, project) for path in tables)
        stored |= {"more_labels": more} if more else {}
    return stored


def _get_origin(stored: Json, paths: Sequence[Path], like: BagSet | None) -> Origin:
    options, tables = dict(stored["options"]) | ({} if like is None else {"like": like}), [*paths]
    path = tables.pop() if "path" in stored else None
    if tables:
        options["labels"] = tables if tables[1:] else tables[0]
    return Origin(path, stored["sample"], options)


def _reread(origin: Origin, name: str, expected: str, monitor: Monitor) -> BagSet:
    assert origin.path is not None
    for needed in (origin.path, *label_tables(origin.options.get("labels"))):
        if not os.path.exists(needed):  # noqa: PTH110  # which never raises
            raise MissingData(f"The project's data file {needed} is no longer there.", needed)
    read = partial(_read, origin, name, monitor)
    try:
        bags = read({})
        if fingerprint(bags, monitor) == expected:
            return bags
    except MilError as error:
        raise MissingData(f"The project's data cannot be read. {error}", origin.path) from error
    for options in _former_readings(bags, origin):
        with suppress(DataError, SettingsError):
            if fingerprint(former := read(options), monitor) == expected:
                return replace(former, warnings=(*former.warnings, _READ_AS_BEFORE))
    raise MissingData(
        f"{origin.path} does not hold the bags that the project was saved with, so its runs "
        "would not fit.",
        origin.path,
    )


def _read(origin: Origin, name: str, monitor: Monitor, more: Json) -> BagSet:
    assert origin.path is not None
    return replace(load(origin.path, monitor=monitor, **{**origin.options, **more}), name=name)


def _former_readings(bags: BagSet, origin: Origin) -> Iterator[Json]:
    """Options that undo what is now read differently than when format 1 was released."""
    changes: Json = {"padding": "keep"}
    if folds := split_columns(bags):
        changes["keep"] = [*origin.options.get("keep", ()), *folds]
    if any(isinstance(label, float) for label in bags.class_counts()):
        changes["text_labels"] = True
    for count in range(1, len(changes) + 1):
        yield from map(dict, combinations(changes.items(), count))
