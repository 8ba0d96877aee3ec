"""A project's data sets: their bags, or a checked reference to the files that hold them."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from itertools import islice, product
from pathlib import Path

from engine.data.absent import Absent
from engine.data.bags import BagSet
from engine.data.fingerprint import fingerprint
from engine.data.schema import Schema
from engine.formats import load, reload
from engine.formats.options import label_tables
from engine.runtime.errors import MilError
from engine.runtime.monitor import Monitor
from .archive import Json, Reader, Refusal, Writer, kind_of
from .bag_codec import get_bags, put_bags
from .data_files import Places, expected_path, put_path, rebased_path
from .migrations.readings import Reading, former_readings
from .migrations.without_outline import bags_from_results, find_without_outline
from .origin import Origin, plain_options
from .outline import Outline, get_outline, put_outline
from .saved_bags import difference, find_saved_bags

_MOST_TRIES = 12  # each reads a whole data set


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


@dataclass(frozen=True, eq=False)
class Reference:
    """All that a project file says about bags that it does not hold."""

    entry: Json
    project: Path
    outline: Outline | None  # None if the project was saved before outlines were kept
    like: BagSet | None  # the training bags, if these are new bags


class MissingValues(Absent):
    """The store of bags whose files cannot be used. It keeps what saving them again needs."""

    def __init__(self, shape: tuple[int, int], problem: MissingData, reference: Reference) -> None:
        reason = f"This needs the feature values of {reference.entry['name']}. {problem}"
        super().__init__(shape, reason)
        self.fingerprint = str(reference.entry["fingerprint"])
        self.problem, self.reference = problem, reference


def missing_among(all_bags: Iterable[BagSet]) -> list[MissingData]:
    """What is wrong with the files of these bags, once for each file."""
    problems = [bags.store.problem for bags in all_bags if isinstance(bags.store, MissingValues)]
    return list({problem.expected: problem for problem in problems}.values())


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
    if isinstance(bags.store, MissingValues):
        return _put_reference_again(bags.store.reference, number_of, project, writer) | entry
    if origin is not None:
        entry["origin"] = _put_origin(origin, project)
        if (like := origin.options.get("like")) is not None:
            entry["origin"]["like"] = number_of(like)
    if (embed and not bags.is_on_disk) or not _can_refer_to(dataset, project):
        return entry | {"bags": put_bags(bags, writer)}
    return entry | {
        "fingerprint": fingerprint(bags, monitor),
        "name": bags.name,
        "outline": put_outline(Outline.of(bags, monitor), writer),
    }


def get_dataset(
    number: int, like: BagSet | None, project: Path, places: Places, reader: Reader
) -> tuple[Dataset, dict[Path, Path]]:
    """Also gives the new place of each file that was not where it was expected.

    If the files cannot be used, the bags have `MissingValues` for a store.
    """
    entry = reader.document["datasets"][number]
    stored, words = entry.get("origin"), (entry["description"], entry["credit"])
    expected = [expected_path(each, project) for each in stored_paths(entry)]
    if "bags" in entry:
        origin = _get_origin(stored, expected, like) if stored else None
        return Dataset(get_bags(entry["bags"], reader), origin, *words), {}
    outline = get_outline(entry["outline"], reader) if "outline" in entry else None
    reference = Reference(entry, project, outline, like)
    known = outline.bags if outline else bags_from_results(number, reader.document, reader.get)
    errors = []
    for paths in islice(product(*map(places, expected)), _MOST_TRIES):
        origin = _get_origin(stored, paths, like)
        try:
            origin, bags = _find_in_files(origin, reference, known, reader.monitor)
        except MissingData as error:
            error.expected = expected[paths.index(error.path)]
            errors.append(_without_traceback(error))
        else:
            moves = {old: new for old, new in zip(expected, paths, strict=True) if old != new}
            return Dataset(bags, origin, *words), moves
    store = MissingValues(known.store.shape, errors[0], reference)
    bags = replace(known, store=store, name=entry["name"])
    return Dataset(bags, _get_origin(stored, expected, like), *words), {}


def stored_paths(entry: Json) -> list[Json]:
    """Those of a data set's tables of labels, and last that of its bags."""
    origin = entry.get("origin", {})
    found = [origin.get("labels"), *origin.get("more_labels", ()), origin.get("path")]
    return [each for each in found if each]


def _without_traceback(error: MissingData) -> MissingData:
    """The error is kept for long, and its traceback would keep the wrong bags in memory."""
    error.__cause__ = error.__context__ = None
    return error.with_traceback(None)


def _put_reference_again(
    reference: Reference, number_of: Callable[[BagSet], int], project: Path, writer: Writer
) -> Json:
    entry = deepcopy(reference.entry)
    for stored in stored_paths(entry):
        rebased = rebased_path(stored, reference.project, project)
        stored.clear()
        stored.update(rebased)
    if reference.like is not None:
        entry["origin"]["like"] = number_of(reference.like)
    if reference.outline:
        entry["outline"] = put_outline(reference.outline, writer)
    return entry


def _can_refer_to(dataset: Dataset, project: Path) -> bool:
    if dataset.origin is None or dataset.origin.path is None or kind_of(dataset.origin.path):
        return False
    if dataset.bags.schema and dataset.bags.schema.source:
        return False  # encoding again takes long, and another processor gives other last digits
    path = Path(dataset.origin.path)
    # Bags in memory outlive their file as a copy. Of bags on disk, no copy can be made any more.
    return (path.exists() or dataset.bags.is_on_disk) and path.resolve() != project.resolve()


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


def _find_in_files(
    origin: Origin, reference: Reference, known: BagSet, monitor: Monitor
) -> tuple[Origin, BagSet]:
    """The saved bags, and the origin that gives them. `known` is what the project says of them."""
    assert origin.path is not None
    path, outline, expected = origin.path, reference.outline, reference.entry["fingerprint"]
    for needed in (path, *label_tables(origin.options.get("labels"))):
        if not os.path.exists(needed):  # noqa: PTH110  # which never raises
            raise MissingData(f"The project's data file {needed} is no longer there.", needed)
    message = ""
    for read in _readings(origin, known.schema, monitor):
        try:
            used, bags = read()
            bags = replace(bags, name=reference.entry["name"])
            if outline:
                saved = find_saved_bags(bags, outline, expected, monitor)
            else:
                saved = find_without_outline(bags, known, expected, path, monitor)
        except MilError as error:
            message = message or f"The project's data cannot be read. {error}"
            continue
        if saved is not None:
            return used, saved
        detail = f": {difference(bags, outline)}" if outline else ""
        message = (
            message or f"{path} does not hold the bags that the project was saved with{detail}."
        )
    raise MissingData(message, path)


def _readings(origin: Origin, schema: Schema | None, monitor: Monitor) -> Iterator[Reading]:
    """The ways to read the files, in the order in which they are tried."""
    path = origin.path
    assert path is not None

    def afresh() -> tuple[Origin, BagSet]:
        return origin, load(path, monitor=monitor, **origin.options)

    if schema is not None and schema.columns:
        yield lambda: (origin, reload(path, schema, origin.options, monitor))
        yield afresh  # the file has changed, but perhaps only in its delimiter or its headings
    else:
        yield afresh
        yield from former_readings(origin, monitor)
