"""Numbers, jobs and users' text, as the window writes them."""

import html

from engine.evaluation.job import Job
from engine.evaluation.protocols import HoldOut
from engine.methods import METHODS

COMPILING = "Compiling for this computer, which is slow only the first time"


def count(value: int) -> str:
    return f"{value:,}".replace("-", "−")


def counted(value: int, noun: str) -> str:
    return f"{count(value)} {noun}{'' if value == 1 else 's'}"


def compact(value: float) -> str:
    """Three significant digits, for axes and bars: 1.62 M."""
    rounded = float(f"{value:.3g}")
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
        return f"bag {job.data.ids[job.protocol.index]} held out"
    return str(job.protocol)


def job_title(job: Job) -> str:
    return f"{METHODS[job.method].label} on {job.data.name or 'the data'}, {job_kind(job)}"


def job_settings(job: Job) -> str:
    def words(parameter_choices: tuple[tuple[str, str], ...], value: object) -> str:
        if value is None:
            return "automatic"
        if isinstance(value, bool):
            return "on" if value else "off"
        return dict(parameter_choices).get(str(value), str(value))

    return "  ·  ".join(
        f"{each.label}: {words(each.choices, job.settings[each.name])}"
        for each in METHODS[job.method].parameters
    )


def tooltip(text: str) -> str:
    """Tooltips have no plain-text mode. As rich text they also wrap."""
    return "<qt>" + html.escape(text).replace("\n", "<br>") + "</qt>"


def menu_text(text: str) -> str:
    """Menus and buttons read a lone & as a shortcut."""
    return text.replace("&", "&&")
