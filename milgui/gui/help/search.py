"""Finds the sections that hold all of some words, and lists them as a page."""

from collections.abc import Mapping
from typing import NamedTuple

from .manual import Place
from .markdown import escaped, plain, sections

MOST_HITS = 30
_LETTERS_BEFORE, _LETTERS_SHOWN = 60, 200  # of the excerpt


class Hit(NamedTuple):
    place: Place
    title: str
    excerpt: str


def search(words: str, pages: Mapping[str, str]) -> list[Hit]:
    """First those whose heading has the words, then those that use them most."""
    wanted, ranked = words.lower().split(), []
    for page, markdown in pages.items():
        parts = sections(markdown)
        for part in parts:
            title = part.heading if part is parts[0] else f"{parts[0].heading}: {part.heading}"
            text = plain(part.text)
            uses = [f"{title} {text}".lower().count(word) for word in wanted]
            if uses and all(uses):
                in_heading = sum(word in part.heading.lower() for word in wanted)
                hit = Hit(Place(page, part.anchor), title, _excerpt(text, wanted[0]))
                in_order = text.lower().count(" ".join(wanted))
                ranked.append(((in_heading, in_order, min(uses)), hit))
    return [hit for _, hit in sorted(ranked, key=lambda each: each[0], reverse=True)]


def hits_page(words: str, hits: list[Hit]) -> str:
    summary = f"Sections with “{escaped(words)}”: {len(hits) or 'none'}."
    if len(hits) > MOST_HITS:
        summary += f" These are the first {MOST_HITS}."
    listed = (
        f"**[{escaped(title)}]({place.page}#{place.anchor})**<br>{escaped(excerpt)}"
        for place, title, excerpt in hits[:MOST_HITS]
    )
    return "\n\n".join(["# Search", summary, *listed])


def _excerpt(text: str, word: str) -> str:
    start = text.rfind(" ", 0, max(text.lower().find(word) - _LETTERS_BEFORE, 0)) + 1
    end = text.find(" ", start + _LETTERS_SHOWN)
    return ("… " if start else "") + (text[start:] if end < 0 else f"{text[start:end]} …")
