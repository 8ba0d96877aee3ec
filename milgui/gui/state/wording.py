"""Numbers, jobs and users' text, as the window writes them."""

import html
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from engine.evaluation.job import Job
from engine.evaluation.protocols import HoldOut, KFold, LeaveOneOut
from engine.evaluation.result import Result
from engine.evaluation.study.entries import Entry
from engine.evaluation.tuning.grid import nested_candidates
from engine.exports.score_words import main_score, score_text
from engine.methods.contract.method import Method, Reports
from engine.runtime.arrays import Ints
from engine.runtime.counters import Work
from engine.targets.classes.positive import positive_class, positive_is_arbitrary
from engine.targets.scoring.score import Scale

COMPILING = "Compiling for this computer, which is slow only the first time"
# What comes before a colon, what is quoted, and words with a digit or a file's ending.
_PARTICULARS = re.compile(r"""^[^:]{1,80}: |“.*?”|'.*?'|".*?"|\S*(\d|\.\w)\S*|s\b""")


def count(value: int) -> str:
    return f"{value:,}".replace("-", "−")


def counted(value: int, noun: str) -> str:
    return f"{count(value)} {noun}{'' if value == 1 else 's'}"


def bag_name(name: object) -> str:
    """To begin a sentence with. A bare number would not read as a name."""
    return f"Bag {name}" if _is_number(name) else str(name)


def class_name(label: object) -> str:
    return f"class {label}" if _is_number(label) else str(label)


def _is_number(value: object) -> bool:
    return not any(letter.isalpha() for letter in str(value))


def bag_sizes(sizes: Ints) -> str:
    least, most = count(sizes.min()), count(sizes.max())
    return f"{most} in every bag" if least == most else f"{least} to {most} in a bag"


def compact(value: float, digits: int = 3) -> str:
    """A few significant digits, for axes and bars: 1.62 M."""
    rounded = float(f"{value:.{digits}g}")
    for size, unit in ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k")):
        if abs(rounded) >= size:
            return f"{rounded / size:g} {unit}".replace("-", "−")
    return f"{rounded:g}".replace("-", "−")


def percent(share: float) -> str:
    """Never rounds up to 100%: only all of something is all of it."""
    if 0.999 < share < 1:
        return f"{min(share, 0.9999):.2%}"
    return f"{share:.1%}".replace("-", "−")


def duration(seconds: float) -> str:
    if seconds < 0.9995:
        return f"{seconds * 1000:.3g} ms"
    if seconds < 59.95:
        return f"{seconds:.3g} s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


def times(ratio: float) -> str:
    return f"{ratio:,.0f}×" if ratio >= 99.5 else f"{ratio:.2f}×" if ratio < 1 else f"{ratio:.1f}×"


def job_kind(job: Job) -> str:
    """Calls a held-out bag by its name, as the tables do, rather than by its position."""
    if isinstance(job.protocol, HoldOut):
        name = job.data.ids[job.protocol.index]
        return f"{'bag ' * _is_number(name)}{name} held out"
    return str(job.protocol)


def method_name(job: Job) -> str:
    """With all that sets the job apart from the defaults, so that two runs' titles differ."""
    entry, more = Entry.of(job), [f"seed {job.seed}"] * bool(job.seed)
    if job.tune:
        kept = {name: job.settings[name] for name in job.settings.keys() - _tuned(job)}
        entry = replace(entry, settings=kept)
    if job.positive_label is not None:
        classes = list(job.data.class_counts())
        if positive_is_arbitrary(classes) or (
            len(classes) == 2 and str(job.positive_label) != str(positive_class(classes))
        ):
            more.append(f"positive {job.positive_label}")
    return entry.titled(*more)


def job_title(job: Job) -> str:
    return f"{method_name(job)} on {job.data.name or 'the data'}, {job_kind(job)}"


def setting_words(method: Method, name: str, value: object, *, named: bool = False) -> str:
    """If `named`, it is as brief as on the command line, and a number follows its flag."""
    parameter = next(each for each in method.parameters if each.name == name)
    if value is None:
        words = "automatic"
    elif isinstance(value, bool):
        words = "on" if value else "off"
    elif isinstance(value, float):
        words = f"{value:.3g}"
    else:
        words = dict(parameter.choices).get(str(value), str(value))
    if not named:
        return words
    return str(value) if parameter.choices else f"{(*parameter.flags, name)[0].lstrip('-')} {words}"


def job_settings(job: Job) -> str:
    """The main ones, and the others that are not as usual."""
    tuned = _tuned(job)

    def words(name: str) -> str:
        if name in tuned:
            return "tuned"
        value = job.settings[name]
        return (
            f"{value:.10g}"
            if isinstance(value, float)
            else setting_words(job.declaration, name, value)
        )

    method = job.declaration
    named = [
        f"{each.label}: {words(each.name)}"
        for place, each in enumerate(method.parameters)
        if place < method.main_settings
        or each.name in tuned
        or job.settings[each.name] != each.default
    ]
    return "  ·  ".join(named + [each.capitalize() for each in _decisions(job)])


def _decisions(job: Job) -> list[str]:
    threshold = f"{job.threshold:.3g}" if isinstance(job.threshold, float) else job.threshold
    return ["calibrated"] * job.calibrate + [f"threshold: {threshold}"] * (threshold is not None)


def _tuned(job: Job) -> set[str]:
    return {name for each in nested_candidates(job) for name in each} if job.tune else set()


HEAP_AVOIDS_NOTHING = (
    "Heap avoids no distances when the whole set is scored: every bag is tested once, and "
    "then needs its distance to all the training bags. Hold out one bag to see it save work."
)


def reports(job: Job, what: Reports) -> bool:
    return what in job.declaration.reports


def distance_count(job: Job, work: Work) -> str:
    return count(work.distance_calculations) if reports(job, Reports.DISTANCES) else "–"


def heap_avoids_nothing(job: Job) -> bool:
    """With scaling, folds share no distances, and the early stops do save some."""
    return (
        reports(job, Reports.CITER_TESTS)
        and not reports(job, Reports.FILTERS)
        and isinstance(job.protocol, LeaveOneOut | KFold)
        and job.settings.get("scaling", "none") == "none"
        and not job.data.has_missing
    )


def main_figure(job: Job, value: float | None) -> str:
    """The main score. Only a percentage stands without its title."""
    if value is None:
        return "–"
    score = job.prediction_task.main_score
    if score.scale is Scale.PER_CENT:
        return percent(value)
    return f"{score.title} {score.text(value)}".replace("-", "−")


def main_score_of(result: Result) -> str:
    return main_figure(result.job, getattr(result.scores, main_score(result.job), None))


def with_spread(result: Result, name: str | None = None) -> str:
    """A score, by default the main one, ± its deviation."""
    name, scores = name or main_score(result.job), result.scores
    if scores is None or (value := getattr(scores, name, None)) is None:
        return "–"
    text = score_text(name, value, getattr(scores.spread, name, None)).replace("-", "−")
    main = result.task.main_score
    needs_title = name == main.name and main.scale is not Scale.PER_CENT
    return f"{main.title} {text}" if needs_title else text


def first_prediction(result: Result) -> str:
    return result.task.reporter.prediction_text(result.answers.predictions[0])


def spread_note(spread: Any) -> str:
    return f"± is the standard deviation over the {spread.over}." if spread else ""


def tooltip(text: str) -> str:
    """Tooltips have no plain-text mode. As rich text they also wrap."""
    return "<qt>" + html.escape(text).replace("\n", "<br>") + "</qt>"


def menu_text(text: str) -> str:
    """Menus and buttons read a lone & as a shortcut."""
    return text.replace("&", "&&")


def merged_warnings(lines: Iterable[str]) -> list[str]:
    """Of many that differ only in names and numbers, the first stands for all."""
    kinds = defaultdict(list)
    for line in lines:
        kinds[_PARTICULARS.sub("", line)].append(line)
    return [
        line
        for first, *rest in kinds.values()
        for line in ([f"{first} (and {len(rest):,} more like it)"] if rest[1:] else [first, *rest])
    ]
