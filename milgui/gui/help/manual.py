"""The manual, from the same files as the site: `docs`, in the order of `mkdocs.yml`."""

import posixpath
import re
from functools import cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

from milgui.locations import shipped
from .markdown import escaped, sections

# `- Title: page.md`, `- page.md` or `- Title:`
_NAV_ENTRY = re.compile(r"( *)- +(?:[\"']?(.*?)[\"']?: *)?(\S+\.md)? *")
_PICTURES = (".png", ".svg", ".gif")


class Place(NamedTuple):
    page: str  # its path in `docs`
    anchor: str = ""

    def follow(self, link: str) -> "Place":
        """Where a relative link on this page leads."""
        path, _, anchor = unquote(link).partition("#")
        target = posixpath.normpath(posixpath.join(posixpath.dirname(self.page), path))
        return Place(target if path else self.page, anchor)


class Entry(NamedTuple):
    """A line of the contents."""

    title: str
    page: str  # empty for a heading above other entries
    depth: int


def file_of(page: str) -> Path:
    return shipped("docs", page)


def read(page: str) -> str:
    """As Markdown, even if it is a folder or another kind of file. Raises `OSError`."""
    path = file_of(page)
    if path.is_dir():
        names = sorted(each.name for each in path.glob("[!.]*"))
        links = (f"- [{escaped(name)}]({quote(f'{path.name}/{name}')})" for name in names)
        return "\n".join([f"# {escaped(path.name)}", *links])
    if path.suffix in _PICTURES and path.is_file():
        return f"![]({path.name})"
    text = path.read_text(encoding="utf-8", errors="replace")
    return text if path.suffix == ".md" else f"# {escaped(path.name)}\n\n````\n{text}\n````"


@cache
def contents() -> tuple[Entry, ...]:
    """Raises `OSError`."""
    settings = shipped("mkdocs.yml").read_text(encoding="utf-8")
    nav = re.search(r"^nav:\n((?:[- #].*\n|\n)*)", f"{settings}\n", re.MULTILINE)
    lines = [found for line in (nav[1] if nav else "").split("\n") if (found := _nav_entry(line))]
    indents = sorted({indent for indent, _, _ in lines})
    return tuple(
        Entry(title or sections(read(page))[0].heading, page, indents.index(indent))
        for indent, title, page in lines
    )


def pages() -> list[str]:
    return [entry.page for entry in contents() if entry.page]


def _nav_entry(line: str) -> tuple[str, str, str] | None:
    found = _NAV_ENTRY.fullmatch(line)
    return (found[1], found[2] or "", found[3] or "") if found else None
