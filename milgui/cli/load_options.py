"""The options of `load` as command-line flags."""

import os
from argparse import SUPPRESS, ArgumentError, ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from engine.data.bags import BagSet
from engine.formats import load
from engine.formats.option_kinds import Kind, LoadOption
from engine.formats.options import LOAD_OPTIONS, NO_COLUMN, Role
from engine.runtime.errors import DataError, SettingsError
from engine.runtime.messages import flag
from engine.sources.registry import SOURCES, source_parameters
from engine.storage.archive import kind_of
from engine.storage.origin import Origin
from milgui.samples import SAMPLE_PREFIX, load_sample
from .terminal import say

_SETTING = "source_setting_"  # before the name under which argparse keeps a source's setting
_REPEATABLE = (Kind.COLUMNS, Kind.ONE_OR_MORE_COLUMNS, Kind.FILES)
_FLAGS = {name: option for name, option in LOAD_OPTIONS.items() if option.has_flag}


def add_load_options(parser: ArgumentParser, *, two_files: bool = False) -> None:
    group = parser.add_argument_group(
        "reading files",
        "Each is guessed when left out. A COLUMN is a name or a number counted from 1; "
        "several are written 3,5-8 or by repeating the option.",
    )
    for name, option in _FLAGS.items():
        explanation = option.help[0].lower() + option.help[1:].removesuffix(".")
        group.add_argument(flag(name), dest=f"load_{name}", help=explanation, **_details(option))
    if two_files:
        group.add_argument(
            "--new-guessed",
            action="store_true",
            help="apply these options to TRAIN only. Each also has a form for NEW alone, such as "
            "--new-sheet, which implies this",
        )
        for name, option in _FLAGS.items():
            group.add_argument(flag(f"new_{name}"), help=SUPPRESS, **_details(option))
    parser.set_defaults(reads_bags=True)


def add_source_settings(parser: ArgumentParser) -> None:
    """Call it last: a setting whose flag the command uses itself becomes --source-NAME."""
    if not parser.get_default("reads_bags") or not source_parameters():
        return
    group = parser.add_argument_group("sources", f"Installed: {', '.join(SOURCES)}.")
    for name, parameter in source_parameters().items():
        if name in LOAD_OPTIONS:
            continue
        details: dict[str, Any] = {"type": parameter.kind, "metavar": name.upper()}
        if parameter.kind is bool:
            details = {"action": BooleanOptionalAction}
        details |= {"dest": _SETTING + name, "help": parameter.help.replace("%", "%%")}
        try:
            group.add_argument(*dict.fromkeys([*parameter.flags, flag(name)]), **details)
        except ArgumentError:
            group.add_argument(flag(f"source_{name}"), **details)


def _details(option: LoadOption) -> dict[str, Any]:
    """The keywords of `add_argument` that say what the flag takes."""
    if option.kind == Kind.SWITCH:
        return {"action": BooleanOptionalAction}
    return {
        "action": "append" if option.kind in _REPEATABLE else "store",
        "type": {Kind.COUNT: int, Kind.NUMBER: float}.get(option.kind, str),
        **({"choices": option.allowed} if option.allowed else {"metavar": option.placeholder}),
    }


def origin_from(arguments: Namespace, path: str) -> Origin:
    options = _given(arguments, "load_")
    if _asks_for_plain_times(getattr(arguments, "task", None), options) and not _is_sample(path):
        options[Role.EVENT.value] = NO_COLUMN
    return _origin(path, options)


def _asks_for_plain_times(task: str | None, options: Mapping[str, Any]) -> bool:
    """With such a --task, a time is an ordinary label, whatever column stands beside it."""
    if Role.EVENT in options:
        return False
    return task == "regression" or (task == "classification" and Role.LABEL in options)


def second_origin_from(
    arguments: Namespace, path: str, like: BagSet, usual: Mapping[str, Any] | None = None
) -> Origin:
    """The new bags of `classify`, which are read like the training bags unless told otherwise."""
    options = _given(arguments, "new_")
    if not options and not arguments.new_guessed and not _is_sample(path):
        options = _given(arguments, "load_")
    if _is_sample(path):
        return _origin(path, options)
    return _origin(path, {**(usual or {}), **options, "like": like})


def load_origin(origin: Origin) -> BagSet:
    if origin.sample is not None:
        return load_sample(origin.sample)
    assert origin.path is not None
    if kind := kind_of(origin.path):
        raise DataError(f"{origin.path} is a milgui {kind}, but a file of bags is needed here.")
    return load(origin.path, **origin.options)


def load_and_print_warnings(origin: Origin) -> BagSet:
    data = load_origin(origin)
    for warning in data.warnings:
        say(f"Warning: {origin.path}: {warning}")
    return data


def load_from(arguments: Namespace, path: str) -> BagSet:
    return load_origin(origin_from(arguments, path))


def _given(arguments: Namespace, prefix: str) -> dict[str, Any]:
    options = {option: getattr(arguments, prefix + option) for option in _FLAGS}
    for name, value in vars(arguments).items() if prefix == "load_" else ():
        if name.startswith(_SETTING):
            options[name.removeprefix(_SETTING)] = value
    for name in ("label", "labels"):
        if len(options[name] or ()) == 1:
            (options[name],) = options[name]
    return {option: value for option, value in options.items() if value is not None}


def _is_sample(path: str) -> bool:
    return path.startswith(SAMPLE_PREFIX) and not os.path.lexists(path)


def _origin(path: str, options: dict[str, Any]) -> Origin:
    if not path:  # as from an unset shell variable; it would name the current folder
        raise DataError("The file's name is empty.")
    if not _is_sample(path):
        return Origin(Path(path), options=options)
    if options:
        raise SettingsError(f"{flag(next(iter(options)))} is for files, not for a sample.")
    return Origin(sample=path.removeprefix(SAMPLE_PREFIX))
