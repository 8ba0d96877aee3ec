"""The only code that knows an older file format. It rewrites a document as today's."""

from typing import Any

from . import from_version_2


def upgraded(document: dict[str, Any], kind: str) -> dict[str, Any]:
    """The document of a "project" or a "model", changed in place.

    Version 2 only added keys to version 1, so one step serves both.
    """
    if document["version"] <= 2:
        {"project": from_version_2.project, "model": from_version_2.model}[kind](document)
    return document
