"""How readers refuse a file."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from engine.runtime.errors import DataError, MilError
from engine.runtime.limits import OverLimit, check_features, check_memory
from engine.runtime.messages import Message, Option, advised, flag, message_of
from engine.sources.source import Download

_COLUMN_BYTES = 4000  # in our own objects and pandas', whatever the number of rows
_TOO_LARGE = (
    "Close other programs, or read a part of the data. "
    "Bags that are saved one per .npy, .pt or .h5 file need not fit in memory."
)
# How the small files begin that a repository keeps in place of large ones.
_POINTERS = {
    b"version https://git-lfs": "a Git LFS pointer, not the data. Run `git lfs pull`",
    b"/annex/objects/": "a git-annex pointer, not the data. Run `git annex get`",
}


class Question(DataError):
    """The file can be read once the user has chosen `option`, perhaps among `choices`.

    `advice` tells the command line's user how.
    """

    def __init__(
        self, message: str, option: str = "", choices: Sequence[str] = (), *, advice: str = ""
    ) -> None:
        super().__init__(advised(message, option, advice) if advice else message)
        self.option = option
        self.choices = tuple(choices)
        self.together: tuple[str, ...] = ()  # the columns that may also be chosen all at once
        if option:
            self.add_note(f"In Python, the options are keywords: load(..., {option}=...).")


def which_one(fact: str, option: str, choices: Sequence[str]) -> Question:
    """`fact` has {} where the choices are listed."""
    advice = f"Choose one with {flag(option)}."
    return Question(fact.replace("{}", listed(choices, 12, 80)), option, choices, advice=advice)


def not_among(option: str, value: str, names: Sequence[str], choices: Sequence[str]) -> Question:
    message = Message(Option(option), f" {shown(value)} is not among {listed(names)}.")
    return Question(message, option, choices)


class NeedsDownload(Question):
    """The user is to be asked before a source fetches something."""

    def __init__(self, download: Download) -> None:
        super().__init__(f"This needs {download.what}.")
        self.download = download


class NoRows(DataError):
    """A sound file with nothing in it. In a folder of bags, it is an empty bag."""


class LabelsOnly(DataError):
    """A table that labels bags whose features are elsewhere."""

    def __init__(self, message: str = "") -> None:
        advice = (
            "If it labels bags that are kept one per file, "
            "open the folder of those files and pass this table with --labels."
        )
        super().__init__(message or advised("This table has no features.", "labels", advice))


@contextmanager
def naming_file(name: str) -> Iterator[None]:
    """Start the message of any refusal with the file's name."""
    try:
        yield
    except DataError as error:
        if not name:
            raise
        error.args = (Message(name, ": ", message_of(error)),)
        raise
    except OSError as error:
        raise DataError(f"{name}: {error.strerror or error}.".removeprefix(": ")) from error
    except MemoryError as error:
        raise OverLimit(f"{name}: There is not enough memory to read it. {_TOO_LARGE}") from error


def check_free_memory(size: int, advice: str | None = None) -> None:
    """Before a reader takes `size` more bytes. The system may end a process that just tries."""
    check_memory(size, "Reading it", advice or _TOO_LARGE)


def check_columns(count: int) -> None:
    check_features(count, "columns")
    check_free_memory(count * _COLUMN_BYTES)


@contextmanager
def damaged(kind: str) -> Iterator[None]:
    """Around a library's parser, which may raise anything at all on a broken file."""
    try:
        yield
    except (MilError, MemoryError):
        raise
    except Exception as error:
        cause = str(error)[:200].rstrip(".") or type(error).__name__
        if isinstance(error, NotImplementedError):  # as for an unknown method of compression
            raise DataError(
                f"This {kind} is compressed or stored in a way that cannot be read ({cause}). "
                "Save it again with the usual settings."
            ) from error
        raise DataError(f"This {kind} is damaged or cut short ({cause}).") from error


def refuse_pointer(start: bytes) -> None:
    """`start` is the first bytes of a file."""
    for mark, what in _POINTERS.items():
        if start.startswith(mark):
            raise DataError(f"This is {what}.")


def shown(text: object, longest: int = 40) -> str:
    """Someone's text, quoted and short enough for a message."""
    text = str(text)
    return repr(text if len(text) <= longest else text[: longest - 1] + "…")


def listed(items: Sequence[object], limit: int = 6, longest: int = 40) -> str:
    more = f" and {len(items) - limit:,} more" if len(items) > limit else ""
    return ", ".join(shown(item, longest) for item in items[:limit]) + more


def shape_in_words(shape: Sequence[int]) -> str:
    return " × ".join(f"{length:,}" for length in shape) or "a single value"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def empty_bags_notice(names: Sequence[str]) -> str:
    return f"Left out {counted(len(names), 'bag')} without instances: {listed(names, longest=80)}."


def decimal_question(place: str, cell: str) -> Question:
    return Question(
        f"{place}: The mark in {shown(cell)} could be a decimal mark or separate thousands.",
        "decimal",
        advice="Name the decimal mark with --decimal . or --decimal ,",
    )
