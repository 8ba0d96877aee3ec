"""Finds the shipped data files in a wheel, a frozen build or the source tree."""

from pathlib import Path


def shipped(*parts: str) -> Path:
    """What lies at the top of the source tree lies inside the package once it is installed."""
    package = Path(__file__).resolve().parent
    is_installed = (package / "resources").is_dir()
    return (package if is_installed else package.parent).joinpath(*parts)


def resource(*parts: str) -> Path:
    return shipped("resources", *parts)
