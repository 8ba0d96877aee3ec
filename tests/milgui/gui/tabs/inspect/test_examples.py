"""The training bags behind a bin or a member, and the names and axes of the map."""

from itertools import combinations

import numpy as np
import pytest
from PySide6.QtCore import QPoint

from engine.data.bags import BagSet
from engine.evaluation.protocols import KFold
from milgui.gui.tabs.inspect.view import WHY
from tests.milgui.gui.tabs.inspect.viewer import cells, toy
from tests.milgui.gui.user import LEFT


def test_a_click_on_a_bin_lists_the_training_instances_that_meet_its_rule(viewer):
    data, settings = toy(), {"n_hashes": 8, "family": "thresholds", "n_bits": 2}
    result = viewer.show(data, "famer", settings, KFold(3), page=WHY)
    viewer.click_in_list(4)
    page, training = viewer.view.decision, np.flatnonzero(result.folds[0] != result.folds[0, 4])
    for row, bin_ in enumerate(viewer.state.decision.bins[:3]):
        viewer.user.click_cell(page.bins, row)
        viewer.wait()
        expected = {}
        for bag in training:
            met = [(data[bag][:, k] > value + 1e-5) == above for k, above, value in bin_.conditions]
            if len(inside := np.flatnonzero(np.all(met, axis=0))):
                expected[f"b{bag}"] = ", ".join(map(str, inside + 1))
        table = page.examples.table
        assert table.isVisible()
        assert dict(zip(cells(table, "Bag"), cells(table, "Instances"), strict=True)) == expected
        total = sum(map(int, cells(table, "In the bin")))
        assert cells(page.bins, "In training")[row].startswith(f"{total} (")
    viewer.user.click(page.examples.close_button)
    assert (page.examples.isVisible(), page.support.isVisible()) == (False, True)


@pytest.mark.slow
def test_a_click_on_a_member_lists_the_training_bags_of_the_class_that_it_spoke_for(viewer):
    instances = np.random.default_rng(0).normal(size=(24, 3, 2))
    instances[1::2, 2] += 9  # the third instance makes a bag positive
    data = BagSet.from_bags(list(instances), np.arange(24) % 2)
    result = viewer.show(data, "auto", protocol=KFold(2), page=WHY)
    page = viewer.view.decision
    for bag in (2, 3):
        viewer.click_in_list(bag)
        assert not page.examples.isVisible()
        viewer.user.click(page.members, QPoint(60, 5))
        viewer.wait()
        assert viewer.state.decision.members[0].title in page.examples.title.text()
        training = data.ids[result.folds[0] != result.folds[0, bag]]
        assert sorted(cells(page.examples.table, "Bag")) == sorted(training)
        assert cells(page.examples.table, "Label")[:6] == [str(bag % 2)] * 6
    assert cells(page.examples.table, "Top instances")[0].startswith("3, ")


def test_two_features_are_the_axes_of_a_map_whose_bags_have_names(viewer, qtbot):
    instances = np.random.default_rng(0).normal(size=(12, 3, 2)) * (1e7, 1e-3) + (0, 5)
    data = BagSet.from_bags(list(instances), np.arange(12) % 2)
    viewer.show(data, "stk", protocol=KFold(2))
    assert viewer.map.projection.instances == pytest.approx(data.matrix)
    assert viewer.map.projection.bags == pytest.approx(instances.mean(axis=1))
    assert len(viewer.map.named) > 8
    assert not any(a.intersects(b) for a, b in combinations(viewer.map.named.values(), 2))
    viewer.user.click(viewer.view.map.names)
    viewer.wait()
    assert not viewer.map.named
    qtbot.mouseDClick(viewer.map, LEFT, pos=viewer.on_map(7))
    viewer.wait()
    assert (viewer.view.page, viewer.state.bag) == (viewer.view.decision, 7)
