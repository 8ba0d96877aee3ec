"""Each tutorial is followed in the real window, by the labels on its page and in their order."""

import re

import pytest

from tests.milgui.gui.tutorials.reader import Reader
from tests.milgui.gui.tutorials.steps import DOCS, TUTORIALS


def test_every_tutorial_has_its_steps():
    pages = {page.relative_to(DOCS).as_posix() for page in (DOCS / "tutorials").glob("*.md")}
    assert {"getting-started.md", *pages} == set(TUTORIALS)


@pytest.mark.slow
@pytest.mark.parametrize("page", TUTORIALS)
def test_a_tutorial_gives_what_it_says(page, window, qtbot, tmp_path):
    text = " ".join((DOCS / page).read_text("utf-8").split())
    reader = Reader(window, qtbot, tmp_path)
    for picture in TUTORIALS[page](reader):
        assert (DOCS / "images" / picture).is_file()
    assert reader.labels == re.findall(r"\*\*(.+?)\*\*", text)
    assert reader.quotes == re.findall(r"“(.+?)”", text)
