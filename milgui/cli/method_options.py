"""The methods' settings as flags, made from their declarations."""

from argparse import ArgumentError, ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from engine.data.bags import BagSet
from engine.evaluation.job import Job
from engine.evaluation.protocols import Protocol
from engine.evaluation.tuning.grid import overridden_by_tuning
from engine.methods.contract.method import Method
from engine.methods.contract.parameters import SEED
from engine.methods.registry import AUTO_METHOD, DEFAULT_METHOD, METHODS, WEKA_METHOD, rivals_of
from engine.methods.resolving import resolve_method
from engine.runtime.errors import SettingsError
from engine.runtime.parameters import Parameter
from engine.targets.registry import TASK
from .methods import default_in_words
from .terminal import say

_SETTING = "set_"  # before the name under which argparse keeps a method's setting


def _declarations(methods: Iterable[str] = METHODS) -> dict[str, dict[Parameter, list[str]]]:
    """For each setting's name, what it means in which of these methods. It imports them."""
    found: dict[str, dict[Parameter, list[str]]] = {}
    for method in methods:
        for parameter in METHODS[method].parameters:
            if parameter.flags:
                found.setdefault(parameter.name, {}).setdefault(parameter, []).append(method)
    return found


def add_method_options(parser: ArgumentParser, *, several: bool = False) -> None:
    """For `several` methods, the caller adds the flag that names them."""
    parser.set_defaults(runs_methods=True)
    if several:
        group = parser.add_argument_group("methods", "Each applies to all that have the setting.")
    else:
        group = parser.add_argument_group("method")
        group.add_argument(
            "--method",
            metavar="NAME",
            help=f"the method (default: {DEFAULT_METHOD}); on your own data, try {AUTO_METHOD} "
            f"first. One of {', '.join(METHODS)}, or your own estimator as MODULE:CLASS",
        )
        group.add_argument(
            "--set",
            action="append",
            dest="named_settings",
            metavar="NAME=VALUE",
            help="a setting by its name in Python, as for your own estimator; may be repeated",
        )
        group.add_argument(
            "--grid",
            action="append",
            metavar="NAME=A,B,...",
            help="tune by trying these values, in place of the method's own grid; may be repeated",
        )
        group.add_argument(
            "--weka", action="store_true", help="Citation KNN by Weka's conventions, with -R -C -H"
        )
    group.add_argument(
        "--tune",
        action="store_true",
        help="choose the method's main settings, using only the training bags",
    )
    group.add_argument(
        "--calibrate",
        action="store_true",
        help="turn the scores into probabilities, by a fit inside the training bags",
    )
    group.add_argument(
        "--threshold",
        metavar="P|balanced|sensitivity=S|specificity=S",
        help="the least score of a positive prediction; all but P are chosen inside the training "
        "bags",
    )
    add_label_options(group)
    group.add_argument("--seed", type=int, metavar="N", help=SEED.help)
    group.add_argument("--jobs", type=int, default=-1, metavar="N", help="threads (default: all)")
    group.add_argument(
        "--scheduler",
        metavar="ADDRESS",
        help="run folds and tuning on this Dask cluster, such as tcp://host:8786; it gets the data",
    )
    group.add_argument(
        "--no-memory-check",
        dest="memory_check",
        action="store_false",
        help="run even what is forecast to need more memory than is free",
    )


def add_method_settings(parser: ArgumentParser, methods: Iterable[str]) -> None:
    """The flags of these methods, if the command runs any."""
    if not parser.get_default("runs_methods"):
        return
    group = parser.add_argument_group(
        "settings of the methods",
        "In brackets: the methods that have the setting, and its default.",
    )
    for name, meanings in _declarations(methods).items():
        first = next(iter(meanings))
        details: dict[str, Any] = {"type": first.kind, "metavar": "N"}
        if first.kind is bool:
            details = {"action": BooleanOptionalAction}
        elif first.choices:
            details = {"choices": list(dict(pair for each in meanings for pair in each.choices))}
        with suppress(ArgumentError):  # if a plug-in's flag is taken, --set still works
            group.add_argument(*first.flags, dest=_SETTING + name, help=_help(meanings), **details)


def add_label_options(group: Any) -> None:
    group.add_argument(
        "--task",
        choices=list(dict(TASK.choices)),
        help="by default, labels that are numbers with many different values mean regression",
    )
    group.add_argument(
        "--positive", metavar="LABEL", help="the class to be detected (guessed if left out)"
    )


def _help(meanings: dict[Parameter, list[str]]) -> str:
    parts, previous = [], ""
    for parameter, methods in meanings.items():
        default = default_in_words(parameter)
        explanation = "" if parameter.help == previous else f"{parameter.help} "
        parts.append(f"{explanation}[{', '.join(methods)}: {default}]")
        previous = parameter.help
    return " ".join(parts).replace("%", "%%")


def method_flags_given(arguments: Namespace) -> list[str]:
    given = {
        f"--{name}": getattr(arguments, name) for name in ("method", "task", "positive", "seed")
    }
    given |= {
        f"--{name}": getattr(arguments, name) or None
        for name in ("weka", "tune", "calibrate", "grid")
    }
    given["--set"] = arguments.named_settings
    flags = [flag for flag, value in given.items() if value is not None]
    return flags + [_flag_of(name) for name in _settings_given(arguments)]


def _settings_given(arguments: Namespace) -> dict[str, Any]:
    return {
        name.removeprefix(_SETTING): value
        for name, value in vars(arguments).items()
        if name.startswith(_SETTING) and value is not None
    }


def _flag_of(setting: str) -> str:
    return next(iter(_declarations()[setting])).flags[0]


def _method(arguments: Namespace) -> str:
    named: str = arguments.method or DEFAULT_METHOD
    if not arguments.weka:
        return named
    if named != WEKA_METHOD and METHODS.get(named) not in rivals_of(METHODS[DEFAULT_METHOD]):
        raise SettingsError(f"--weka is for Citation KNN, not for {named}.")
    return WEKA_METHOD


def settings_from(arguments: Namespace, methods: Sequence[str]) -> dict[str, Any]:
    """Those that the flags give. Each must be of use to one of the methods."""
    settings = _settings_given(arguments)
    known = _declarations(each for each in methods if each in METHODS)
    for name in (each for each in settings if each not in known):
        flag = _flag_of(name)
        users = [each for names in _declarations()[name].values() for each in names]
        if users == [WEKA_METHOD] and hasattr(arguments, "method"):
            raise SettingsError(f"{flag} needs --weka.")
        if WEKA_METHOD in methods and name in ("distance", "scaling"):
            raise SettingsError(f"--weka has its own {name}, so it excludes {flag}.")
        raise SettingsError(f"{flag} is for {', '.join(users)}, not for {', '.join(methods)}.")
    return settings


def _named(method: Method, pairs: Sequence[str] | None) -> list[tuple[Parameter, str]]:
    """The setting and the text of each NAME=VALUE."""
    known, found = {each.name: each for each in method.parameters}, []
    for name, equals, text in (pair.partition("=") for pair in pairs or ()):
        if not equals or name not in known:
            names = ", ".join(known) or "none"
            raise SettingsError(f"Expected NAME=VALUE, where {method.name}'s names are: {names}.")
        found.append((known[name], text))
    return found


def job_from(arguments: Namespace, data: BagSet, protocol: Protocol, by: Sequence[str] = ()) -> Job:
    method = resolve_method(_method(arguments)).method
    settings = settings_from(arguments, [method.name])
    settings |= {
        each.name: each.parsed(text) for each, text in _named(method, arguments.named_settings)
    }
    grid = {
        each.name: [each.parsed(word) for word in text.split(",")]
        for each, text in _named(method, arguments.grid)
    }
    seed = SEED.default if arguments.seed is None else arguments.seed
    job = Job(
        data,
        method,
        settings,
        protocol,
        positive_label=arguments.positive,
        seed=seed,
        n_jobs=arguments.jobs,
        tune=grid or arguments.tune,
        scheduler=arguments.scheduler,
        calibrate=arguments.calibrate,
        threshold=arguments.threshold,
        task=arguments.task,
        by=by,
        memory_check=arguments.memory_check,
    )
    for each in overridden_by_tuning(job) if job.tune else ():
        say(f"Warning: --tune chooses its own value for {(*each.flags, each.name)[0]}.")
    return job
