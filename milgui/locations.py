"""Finds the shipped data files in a wheel, a frozen build or the source tree."""

from pathlib import Path


def resource(*parts: str) -> Path:
    package = Path(__file__).resolve().parent
    installed = package / "resources"
    return (installed if installed.is_dir() else package.parent / "resources").joinpath(*parts)
