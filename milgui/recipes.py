"""A job or a study as a command or a script that repeats it."""

import os
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from engine.evaluation.given.sources import ColumnValue
from engine.evaluation.job import Job
from engine.evaluation.protocols import GivenSplits, HoldOut, KFold, NewBags, Protocol
from engine.evaluation.study.design import Folding
from engine.evaluation.study.standings import Standings
from engine.exports.score_words import main_score
from engine.methods.registry import WEKA_METHOD
from engine.runtime.errors import SettingsError
from engine.runtime.messages import flag
from engine.storage.archive import kind_of
from engine.storage.origin import Origin, plain_options
from .samples import SAMPLE_PREFIX

_SHELL = "powershell" if os.name == "nt" else "posix"
# The options whose whole numbers are values. In the others, they are positions of columns.
_NUMBER_OPTIONS = ("skip_rows", "instance_positive", "bag_axis", "label_above")
_OMITTED_DEFAULTS = {
    "scheduler": None,
    "calibrate": False,
    "threshold": None,
    "task": None,
    "by": (),
}
_DELIMITERS = {"\t": "tab", " ": "blank"}


def as_command(job: Job, origin: Origin, new: Origin | None = None, *, shell: str = _SHELL) -> str:
    """Every setting is spelled out, so that a later change of a default changes nothing."""
    protocol, place = job.protocol, _data_argument(origin)
    options = _options_for(protocol, origin, job.by)
    if isinstance(protocol, NewBags):
        second = _require_file(new)
        words, theirs = (
            ["classify", place, _data_argument(second)],
            _options_for(protocol, second, job.by),
        )
        if _is_model(origin):
            return _command_line(
                [
                    *words,
                    *_by_flags(job),
                    *_option("--threshold", _fixed_threshold(job)),
                    *_load_flags(theirs),
                ],
                shell,
            )
        if theirs != options:
            words += _load_flags(theirs, "new_") or ["--new-guessed"]
    elif isinstance(protocol, HoldOut):
        words = ["classify", place, "--hold-out", str(protocol.index)]
    else:
        words = ["evaluate", place, *_fold_flags(protocol)]
    _require_data(origin)
    words += _option("--grouped", getattr(protocol, "grouped", None))
    return _command_line(
        [*words, *_by_flags(job), *_method_flags(job), *_load_flags(options)], shell
    )


def study_command(found: Standings, origins: Sequence[Origin], *, shell: str = _SHELL) -> str:
    """As `as_command`. `origins` has that of each of the study's data sets."""
    study, protocol = found.study, found.study.protocol
    words = ["study", *map(_data_argument, origins)]
    words += ["--methods", ",".join(entry.spelled(entry.settings) for entry in study.entries)]
    for place, entry in enumerate(study.entries, 1):
        words += _option("--rename", f"{place}={entry.label}" if entry.label else None)
    words += [*_fold_flags(protocol), "--score", found.score, "--baseline", found.baseline.name]
    words += _option("--seed", study.seed) + _option("--time-limit", study.time_limit)
    words += _option("--jobs", None if study.n_jobs == -1 else study.n_jobs)
    words += _option("--scheduler", study.scheduler)
    for place, (data, origin) in enumerate(zip(study.data, origins, strict=True), 1):
        _require_data(origin)
        own = _load_options(_options_for(protocol, origin))
        positive = None if data.positive_label is None else str(data.positive_label)
        own += [_option("--positive", positive), _option("--task", data.task)]
        if not isinstance(protocol, GivenSplits):
            grouped = protocol.grouped if data.grouped is None else protocol.grouped or data.grouped
            own.append(_option("--grouped", grouped))
        for option in filter(None, own):
            words += ["--for", str(place), "=".join(option).removeprefix("--")]
    return _command_line(words, shell)


def _options_for(protocol: Protocol, origin: Origin, by: Sequence[str] = ()) -> dict[str, Any]:
    """The option `splits` has no flag of its own: the flags that use its columns set it."""
    options = plain_options(origin.options)
    sources = protocol.sources if isinstance(protocol, GivenSplits) else ()
    used = [*by, *(each.column if isinstance(each, ColumnValue) else each for each in sources)]
    columns = options.pop("splits", [])
    unused = [
        each
        for each in (columns if isinstance(columns, list) else [columns])
        if not any(
            isinstance(name, str) and name.casefold() == str(each).casefold() for name in used
        )
    ]
    if unused:
        options["ignore"] = [*options.get("ignore", ()), *unused]
    return options


def _by_flags(job: Job) -> list[str]:
    return [word for column in job.by for word in _option("--by", column)]


def _fold_flags(protocol: Folding) -> list[str]:
    if tested_on := _tested_on(protocol):
        words = [w for e in tested_on for w in _option("--test-on", f"{e.column}={e.value}")]
        return words + _option("--grouped", tested_on[0].grouped)
    if isinstance(protocol, GivenSplits):
        if not all(isinstance(each, str) for each in _sources(protocol)):
            raise SettingsError("These splits came from no file or column.")
        return [word for each in _sources(protocol) for word in _option("--splits", each)]
    if isinstance(protocol, KFold):
        return ["--cv", str(protocol.folds), "--repeats", str(protocol.repeats)]
    return ["--cv", "loo"]


def as_python(job: Job, origin: Origin, new: Origin | None = None) -> str:
    protocol, lines = job.protocol, ["import milgui", ""]
    if isinstance(protocol, NewBags) and _is_model(origin):
        threshold = "" if _fixed_threshold(job) is None else f", threshold={job.threshold}"
        by = f", by={job.by!r}" if job.by else ""
        lines += [
            f"model = milgui.load_model({_data_argument(origin)!r})",
            f"new = {_load_call(_require_file(new), 'model.job.data')}",
            f"result = model.classify(new{threshold}{by})",
        ]
    else:
        _require_data(origin)
        lines.append(f"data = {_load_call(origin)}")
        if isinstance(protocol, NewBags):
            lines.append(f"new = {_load_call(_require_file(new), 'data')}")
        values = vars(job) | {"task": _named_task(job)}
        lines += [
            "job = milgui.Job(",
            "    data,",
            f"    method={job.method!r},",
            "    settings={",
            *(f"        {name!r}: {value!r}," for name, value in job.settings.items()),
            "    },",
            f"    protocol={_protocol_code(protocol)},",
            *(
                f"    {_keywords({name: values[name]})},"
                for name in ("positive_label", "seed", "n_jobs", "tune", *_OMITTED_DEFAULTS)
                if name not in _OMITTED_DEFAULTS or values[name] != _OMITTED_DEFAULTS[name]
            ),
            ")",
            "result = milgui.run(job)",
        ]
    shown = "result.ids, result.answers.predictions"
    lines += [f"print({shown})", "if result.scores:", f"    print(result.scores.{main_score(job)})"]
    return "\n".join(lines) + "\n"


def _protocol_code(protocol: Protocol) -> str:
    if isinstance(protocol, NewBags):
        return "milgui.NewBags(new)"
    if not isinstance(protocol, GivenSplits):
        return f"milgui.{type(protocol).__name__}({_keywords(asdict(protocol))})"
    calls = [f"milgui.GivenSplits.test_on({_keywords(asdict(e))})" for e in _tested_on(protocol)]
    if len(calls) > 1:
        return f"milgui.GivenSplits([{', '.join(f'*{call}.sources' for call in calls)}])"
    return calls[0] if calls else f"milgui.GivenSplits({_sources(protocol)!r})"


def _tested_on(protocol: Protocol) -> list[ColumnValue]:
    sources = protocol.sources if isinstance(protocol, GivenSplits) else ()
    return [each for each in sources if isinstance(each, ColumnValue)]


def _sources(protocol: GivenSplits) -> list[Any]:
    """Columns and files by name, and values as lists."""
    return [each.tolist() if np.ndim(each) else str(each) for each in protocol.sources]


def _fixed_threshold(job: Job) -> float | None:
    return job.threshold if isinstance(job.threshold, float) else None


def _is_model(origin: Origin) -> bool:
    return origin.path is not None and kind_of(origin.path) == "model"


def _require_data(origin: Origin) -> None:
    if _is_model(origin):
        raise SettingsError("These bags are inside a model. Save them as a data file first.")


def _require_file(new: Origin | None) -> Origin:
    if new is None:
        raise SettingsError("The new bags came from no file. Save them as a data file first.")
    return new


def _data_argument(origin: Origin) -> str:
    if origin.sample is not None:
        return SAMPLE_PREFIX + origin.sample
    if origin.path is None:
        raise SettingsError("These bags came from no file. Save them as a data file first.")
    return str(Path(origin.path).absolute())


def _load_call(origin: Origin, like: str | None = None) -> str:
    if origin.sample is not None:
        return f"milgui.load_sample({origin.sample!r})"
    arguments = (
        repr(_data_argument(origin)),
        like and f"like={like}",
        _keywords(plain_options(origin.options)),
    )
    return f"milgui.load({', '.join(filter(None, arguments))})"


def _keywords(values: Mapping[str, Any]) -> str:
    plain = {k: v.item() if isinstance(v, np.generic) else v for k, v in values.items()}
    return ", ".join(f"{name}={value!r}" for name, value in plain.items())


def setting_flags(job: Job) -> list[str]:
    words = []
    for each in job.declaration.parameters:
        value = job.settings[each.name]
        words += _option(each.flags[0], value) if each.flags else ["--set", f"{each.name}={value}"]
    return words


def _named_task(job: Job) -> str | None:
    """A guess that a run warns of is spelled out, so that the recipe needs no warning."""
    return job.prediction_task.name if job.task_notices else job.task


def _method_flags(job: Job) -> list[str]:
    words = ["--weka"] if job.method == WEKA_METHOD else ["--method", job.method]
    words += setting_flags(job)
    words += _option("--task", _named_task(job))
    words += _option("--positive", None if job.positive_label is None else str(job.positive_label))
    words += _option("--seed", job.seed) + _option(
        "--jobs", None if job.n_jobs == -1 else job.n_jobs
    )
    words += ["--calibrate"] * job.calibrate + _option("--threshold", job.threshold)
    if isinstance(job.tune, Mapping):
        for name, values in job.tune.items():
            words += _option("--grid", f"{name}={','.join(map(str, values))}")
    return words + ["--tune"] * (job.tune is True) + _option("--scheduler", job.scheduler)


def _load_flags(options: Mapping[str, Any], prefix: str = "") -> list[str]:
    return [word for option in _load_options(options, prefix) for word in option]


def _load_options(options: Mapping[str, Any], prefix: str = "") -> list[list[str]]:
    """The words of each flag."""
    words = []
    for name, value in options.items():
        for each in value if isinstance(value, list) else [value]:
            if name == "delimiter":
                each = _DELIMITERS.get(each, each)
            elif isinstance(each, int) and name not in _NUMBER_OPTIONS:
                # As bare digits it would first be sought among the columns' names.
                each = each if isinstance(each, bool) else f"+{each}"
            words.append(_option(flag(prefix + name), each))
    return words


def _option(name: str, value: Any) -> list[str]:
    if value is None:
        return []
    if isinstance(value, bool):
        return [name if value else f"--no-{name[2:]}"]
    text = str(value)
    return [f"{name}={text}"] if text.startswith("-") else [name, text]


def _command_line(words: list[str], shell: str) -> str:
    quote = {"posix": shlex.quote, "powershell": _for_powershell}[shell]
    return " ".join(["milgui", *map(quote, words)])


def _for_powershell(word: str) -> str:
    if re.fullmatch(r"--?[A-Za-z][\w-]*|[A-Za-z]\w*|\d+", word, re.ASCII):
        return word
    return "'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", word) + "'"  # curly ones quote too
