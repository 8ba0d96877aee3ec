"""Warnings as JSON. Each keeps its wording, and a notice also its code, values and gravity."""

from collections.abc import Iterable

from engine.runtime.messages import Message, Option, parts_of
from engine.runtime.notices import Gravity, Notice
from .archive import Json


def put_warnings(warnings: Iterable[str]) -> list[Json]:
    stored = []
    for warning in warnings:
        entry: Json = {"parts": parts_of(warning)}
        if isinstance(warning, Notice):
            entry |= {"code": warning.code, "values": warning.values, "gravity": warning.gravity}
        stored.append(entry)
    return stored


def get_warnings(stored: Iterable[Json]) -> tuple[str, ...]:
    return tuple(map(_warning, stored))


def _warning(entry: Json) -> str:
    parts = [part if isinstance(part, str) else Option(*map(str, part)) for part in entry["parts"]]
    if "code" not in entry:
        return Message(*parts)
    return Notice(str(entry["code"]), entry["values"], Gravity(entry["gravity"]), *parts)
