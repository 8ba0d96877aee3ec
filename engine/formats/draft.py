"""A file that has been read, but not yet made into bags: what the import dialog edits."""

from __future__ import annotations

import os
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from engine.data.bags import BagSet
from engine.data.schema import ColumnSchema, Role, Schema
from engine.runtime.errors import DataError
from engine.runtime.messages import Message, Option, advised
from engine.runtime.monitor import Monitor
from .applying.bag_set import Assembled, assemble
from .errors import counted, listed, naming_file
from .guessing.guess import Guess
from .guessing.leaks.questions import check_for_leaks
from .guessing.other_labels import listed_labels
from .guessing.proposal import propose_schema
from .guessing.roles import guess_roles
from .guessing.spellings import respelled
from .inputs import Findings, Input, stem_of
from .options import LOAD_OPTIONS, Options
from .readers.folders.listing import content_of
from .readers.label_tables.joining import with_labels
from .readers.registry import read_frame, read_table
from .readers.slide_pictures import with_slides
from .text.column_names import LABEL_MARK
from .text.table import Table
from .text.yes_or_no import is_yes_or_no

_PLURALS = ("labels", "classes", "targets")


@dataclass(frozen=True)
class Draft:
    table: Table
    title: str  # in messages
    name: str  # of the bags
    found: Findings
    file: Path | None = None  # if it is a single one

    @classmethod
    def read(
        cls, origin: Any, options: Options, monitor: Monitor, stored: Schema | None = None
    ) -> Draft:
        """With a `stored` schema, the readers take its decisions instead of guessing."""
        if hasattr(origin, "columns") and hasattr(origin, "iloc"):
            source, title, name = Input(Path(), options, monitor), "DataFrame", ""
            table = read_frame(origin, source)
        elif isinstance(origin, str | os.PathLike):
            path = Path(os.path.expanduser(origin))  # noqa: PTH111
            source = Input(path, options, monitor, stored=stored)
            title = source.path.name or str(source.path)
            with naming_file(str(source.path)):
                source.path.stat()
                name = source.path.resolve().name if source.is_folder else stem_of(source.path)
            with naming_file(title):
                table = read_table(source)
        else:
            raise DataError(f"Expected a path or a DataFrame, not {type(origin).__name__}.")
        if not table.has_label_table:  # else its reader has done so
            table.columns = respelled(table.columns, source, source.notices)
        _unmark_labels(table)
        plural = [c for c in table.columns if c.words and (c.name or "").lower() in _PLURALS]
        table.columns += [each for column in plural for each in listed_labels(column)]
        if options.label_tables and not table.has_label_table:
            with naming_file(title):
                table = with_labels(table, source)
        table.notices += [*source.notices, *source.inventory.notices()]
        if stored is None:  # else stored decisions took the place of some options
            table.notices += _unused_options(source)
        return cls(table, title, name, source.found, None if source.is_folder else source.path)

    def guess(self, options: Options) -> Guess:
        with naming_file(self.title):
            return guess_roles(self.table, options)

    def propose(self, guess: Guess, options: Options, notices: list[str]) -> Schema:
        with naming_file(self.title):
            return self._with_findings(propose_schema(self.table, guess, options, notices))

    def _with_findings(self, schema: Schema) -> Schema:
        """What the readers found about the coordinates goes before what the columns suggest."""
        unit, centred = self.found.unit or schema.unit, self.found.centred or schema.centred
        return replace(schema, **vars(replace(self.found, unit=unit, centred=centred)))

    def bags(self, guess: Guess, options: Options, monitor: Monitor) -> BagSet:
        """By the guess, unless the bags then raise a question about leaking labels or groups."""
        notices = list(guess.notices)
        schema = self.propose(guess, options, notices)
        data, origins, facts = self._assemble(schema, options, notices, monitor)
        with naming_file(self.title):
            doubts = check_for_leaks(data, self.table, guess, options, origins, facts)
        warnings = [*doubts, *data.warnings]
        if self.file and (unused := _unused_siblings(self.file, data, options)):
            warnings.append(unused)
        data = replace(data, name=self.name, warnings=tuple(warnings))
        return with_slides(data, options, monitor)

    def bags_by(self, schema: Schema, options: Options, monitor: Monitor) -> BagSet:
        """By a schema that was settled earlier. Nothing is guessed, and nothing asked again."""
        with naming_file(self.title):
            columns = _in_order_of(self.table, schema.columns)
        schema = self._with_findings(replace(schema, columns=columns))
        data = self._assemble(schema, options, [], monitor).bags
        return with_slides(replace(data, name=self.name), options, monitor)

    def _assemble(
        self, schema: Schema, options: Options, notices: list[str], monitor: Monitor
    ) -> Assembled:
        monitor.report("Forming the bags")
        with naming_file(self.title):
            return assemble(self.table, schema, options, [*self.table.notices, *notices], monitor)


def _unmark_labels(table: Table) -> None:
    """The files that we write have a mark before the name of each of several labels."""
    marked = [c for c in table.columns if (c.name or "").startswith(LABEL_MARK) and not c.role]
    if len(marked) > 1 and all(is_yes_or_no(each) or not each.n_distinct for each in marked):
        for column in marked:
            name = column.name or ""
            column.name, column.aliases = name.removeprefix(LABEL_MARK), (name,)
            column.per_bag = column.is_in_label_set = True


def _in_order_of(table: Table, stored: tuple[ColumnSchema, ...]) -> tuple[ColumnSchema, ...]:
    """Matched to the table's columns by name, and namesakes in turn. New columns are ignored."""
    waiting: dict[str | None, deque[ColumnSchema]] = defaultdict(deque)
    for column in stored:
        waiting[column.name].append(column)
    matched = tuple(
        waiting[each.name].popleft() if waiting[each.name] else ColumnSchema(each.name, Role.IGNORE)
        for each in table.columns
    )
    if gone := [c.name or "" for left in waiting.values() for c in left if c.role != Role.IGNORE]:
        raise DataError(f"It no longer has {counted(len(gone), 'column')}: {listed(gone)}.")
    return matched


def _unused_options(source: Input) -> Iterator[str]:
    """They are no error, since new bags inherit the options of a file of another format."""
    for name, option in LOAD_OPTIONS.items():
        value = getattr(source.options, name)
        is_obeyed = name in source.used_options or (name, value) == ("stream", False)
        if option.applies_to and value is not None and not is_obeyed:
            given = Option(f"no_{name}" if value is False else name)
            yield Message(given, f" was not used: it applies only to {option.applies_to}.")
    for name in source.options.source_settings if source.found.source is None else ():
        yield Message(Option(name), " was not used: it applies only to raw material.")


def _unused_siblings(file: Path, data: BagSet, options: Options) -> str | None:
    """Names the files beside it that seem to hold what the bags lack."""
    lacks = {"labels"} if data.labels is None and not (options.like or options.label) else set()
    lacks |= {"coords", "patches"} if len(data) == 1 and data.coordinates is None else set()
    try:
        paths = sorted(file.parent.iterdir()) if lacks and not options.labels else []
    except OSError:
        return None
    own = ("", stem_of(file))
    tags = {
        path: content_of(path, file.parent) for path in paths if path.is_file() and path != file
    }
    names = [path.name for path, (content, bag) in tags.items() if content in lacks and bag in own]
    advice = "Pass a table of labels with --labels, or open the whole folder."
    return advised(f"Did not use {listed(names)} beside it.", "labels", advice) if names else None
