"""The installed sources. A file only ever names one of these, and never code to import."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from engine.plugins import Registry
from engine.runtime.errors import Cancelled, DataError, MilError
from engine.runtime.parameters import Parameter
from .source import Source

SOURCES: Registry[Source] = Registry(
    "source",
    {
        "pictures": "engine.sources.pictures.declaration:PICTURES",
        "molecules": "engine.sources.molecules.source:MOLECULES",
        "cytometry": "engine.sources.cytometry.source:CYTOMETRY",
    },
)


def source_named(name: str, package: str = "") -> Source:
    """`package` is the one that provided it, if a saved file says so."""
    if name in SOURCES:
        return SOURCES[name]
    if package:
        remedy = f"Install the package {package}, which provides it."
    else:
        remedy = f"The installed sources are: {', '.join(SOURCES) or 'none'}."
    raise DataError(f"The source {name!r} is not installed. {remedy}")


def require_libraries(source: Source) -> None:
    """Names the missing extra. It imports nothing."""
    if missing := [name for name in source.modules if find_spec(name) is None]:
        package = SOURCES.package_of(source.name)
        command = f'pip install "{package or "."}[{source.extra}]"'
        remedy = f" Install the extra {source.extra!r}: {command}" if source.extra else ""
        where = " in milgui's folder." if remedy and not package else ""
        raise DataError(f"The source {source.name!r} needs {', '.join(missing)}.{remedy}{where}")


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
