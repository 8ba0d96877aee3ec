"""The methods' settings as flags, made from their declarations."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from typing import Any

from engine.bags import BagSet
from engine.errors import SettingsError
from engine.evaluation.job import Job
from engine.evaluation.protocols import Protocol
from engine.methods import DEFAULT_METHOD, METHODS
from engine.parameters import SEED, Parameter


def _declarations() -> dict[str, dict[Parameter, list[str]]]:
    """For each setting's name, what it means in which methods."""
    found: dict[str, dict[Parameter, list[str]]] = {}
    for method in METHODS.values():
        for parameter in method.parameters:
            if parameter.flags:
                found.setdefault(parameter.name, {}).setdefault(parameter, []).append(method.name)
    return found


def add_method_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("method")
    group.add_argument(
        "--method", choices=list(METHODS), default=DEFAULT_METHOD, help="default: %(default)s"
    )
    for name, meanings in _declarations().items():
        first = next(iter(meanings))
        details: dict[str, Any] = {"type": first.kind, "metavar": "N"}
        if first.kind is bool:
            details = {"action": BooleanOptionalAction}
        elif first.choices:
            details = {"choices": list(dict(pair for each in meanings for pair in each.choices))}
        group.add_argument(*first.flags, dest=f"set_{name}", help=_help(meanings), **details)
    group.add_argument("--positive", metavar="LABEL", help="the positive class")
    group.add_argument("--seed", type=int, default=SEED.default, metavar="N", help=SEED.help)
    group.add_argument("--jobs", type=int, default=-1, metavar="N", help="threads (default: all)")


def _help(meanings: dict[Parameter, list[str]]) -> str:
    parts, previous = [], ""
    for parameter, methods in meanings.items():
        default = "automatic" if parameter.default is None else parameter.default
        explanation = "" if parameter.help == previous else f"{parameter.help} "
        parts.append(f"{explanation}[{', '.join(methods)}: {default}]")
        previous = parameter.help
    return " ".join(parts).replace("%", "%%")


def job_from(arguments: Namespace, data: BagSet, protocol: Protocol) -> Job:
    settings = {}
    for name, meanings in _declarations().items():
        if (value := getattr(arguments, f"set_{name}")) is None:
            continue
        users = [method for methods in meanings.values() for method in methods]
        if arguments.method not in users:
            flag = next(iter(meanings)).flags[0]
            raise SettingsError(f"{flag} is for {', '.join(users)}, not for {arguments.method}.")
        settings[name] = value
    return Job(
        data,
        arguments.method,
        settings,
        protocol,
        arguments.positive,
        arguments.seed,
        arguments.jobs,
    )
