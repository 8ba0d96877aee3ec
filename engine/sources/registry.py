"""The installed sources. A file only ever names one of these, and never code to import."""

from collections.abc import Iterator
from contextlib import contextmanager

from engine.plugins import Registry
from engine.runtime.errors import Cancelled, DataError, MilError
from engine.runtime.parameters import Parameter
from .source import Source

SOURCES: Registry[Source] = Registry("source", {})


def source_named(name: str, package: str = "") -> Source:
    """`package` is the one that provided it, if a saved file says so."""
    if name in SOURCES:
        return SOURCES[name]
    if package:
        remedy = f"Install the package {package}, which provides it."
    else:
        remedy = f"The installed sources are: {', '.join(SOURCES) or 'none'}."
    raise DataError(f"The source {name!r} is not installed. {remedy}")


def source_parameters() -> dict[str, Parameter]:
    """The settings of all the installed sources, by name."""
    return {each.name: each for source in SOURCES.all() for each in source.parameters}


@contextmanager
def blaming(source: Source) -> Iterator[None]:
    """Around a call to a plug-in, so that its failure is reported under its name."""
    try:
        yield
    except (MilError, Cancelled, MemoryError, OSError):
        raise
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
        raise DataError(f"The source {source.name!r} failed ({cause}).") from error
