"""A source of bags: each text file is a bag, and its sentences are the instances."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from milgui import FileInstances, Instance, Monitor, Parameter, Preview, Source

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n\s*\n")


def is_prose(path: Path) -> bool:
    """Tables of features can end in .txt too, but they hold mostly digits."""
    with path.open(encoding="utf-8", errors="replace") as file:
        start = file.read(2000)
    has_sentence = re.search(r"\w \w+[.!?](\s|$)", start) is not None
    return has_sentence and sum(map(str.isalpha, start)) > 4 * sum(map(str.isdigit, start))


def read_sentences(path: Path, settings: Mapping[str, Any], monitor: Monitor) -> FileInstances:
    # Imported here, since milgui imports every plug-in just to list it.
    from sklearn.feature_extraction.text import HashingVectorizer

    parts = _SENTENCE_END.split(path.read_text(encoding="utf-8-sig"))
    sentences = [" ".join(part.split()) for part in parts if part.strip()]
    if not sentences:
        return FileInstances(np.empty((0, settings["word_features"])))
    # Hashing needs no vocabulary, so a new file gets the same features as the training files.
    words = HashingVectorizer(n_features=settings["word_features"], alternate_sign=False, norm=None)
    return FileInstances(words.transform(sentences).toarray(), carried={"sentence": sentences})


def show_sentence(instance: Instance) -> Preview:
    return Preview(text=instance.carried["sentence"])


SENTENCES = Source(
    name="sentences",
    title="Sentences of text files",
    suffixes=(".txt",),
    recognises=is_prose,
    read=read_sentences,
    preview=show_sentence,
    parameters=(
        Parameter(
            "word_features",
            "Word features",
            "The number of features that words are counted in. With more, fewer words share one.",
            int,
            256,
            minimum=2,
            maximum=2**16,
        ),
    ),
)
