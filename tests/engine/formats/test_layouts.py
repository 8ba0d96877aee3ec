"""Random bags in every layout come back as they were, or as a question, never as other bags."""

import numpy as np
import pytest

from engine.formats import Question, load
from tests.engine.formats.layouts import LAYOUTS, Truth

SEEDS = range(12)


def assert_are_the_bags(data, truth):
    def described(bags, labels, places):
        return sorted(
            (b.tolist(), y, p.tolist()) for b, y, p in zip(bags, labels, places, strict=True)
        )

    assert data.labels is not None
    assert (data.coordinates is not None) == truth.has_places
    nowhere = [np.empty(0)] * len(truth.bags)
    places = np.split(data.coordinates, data.offsets[1:-1]) if truth.has_places else nowhere
    wanted = described(truth.bags, truth.labels, truth.places if truth.has_places else nowhere)
    assert described(data, map(int, data.labels), places) == wanted


@pytest.mark.slow_after_first
@pytest.mark.parametrize("name", LAYOUTS)
def test_the_same_bags_or_a_question(tmp_path, name):
    answered = 0
    for seed in SEEDS:
        (folder := tmp_path / str(seed)).mkdir()
        path, options = LAYOUTS[name](folder, truth := Truth.drawn(seed))
        # Without the choice of a label or a folder, there is nothing to do but ask.
        fewer = {key: value for key, value in options.items() if key not in ("label", "subfolder")}
        if fewer != options:
            with pytest.raises(Question):
                load(path, **fewer)
        try:
            data = load(path, **options)
        except Question:
            continue
        assert_are_the_bags(data, truth)
        answered += 1
    assert answered >= len(SEEDS) / 2
