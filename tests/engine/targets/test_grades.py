"""Classes that are whole numbers."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

import milgui
from milgui import BagSet, Job, KFold, run


def graded(grades):
    random, codes = np.random.default_rng(0), np.arange(60) % len(grades)
    bags = [random.normal(code + random.normal(0, 0.7), size=(4, 2)) for code in codes]
    return BagSet.from_bags(bags, np.array(grades)[codes])


@pytest.mark.parametrize("grades", [[0, 1, 2, 3], [6, 7, 10], ["8", "9", "10"], [1.0, 2.0, 3.0]])
def test_kappa_is_quadratic_in_the_grades_themselves(grades):
    result = run(Job(graded(grades), "stk", {}, KFold(3)))
    truth, predicted = (
        np.array(e).astype(int) for e in (result.labels, result.answers.predictions)
    )
    expected = cohen_kappa_score(truth, predicted, labels=range(11), weights="quadratic")
    low, high = result.intervals["kappa"]
    assert low < result.scores.kappa == pytest.approx(expected)
    assert expected < high <= 1


@pytest.mark.parametrize("classes", [["a", "b", "c"], [0.5, 1, 1.5], [False, True]])
def test_other_classes_have_no_kappa(classes):
    result = run(Job(graded(classes), "stk", {}, KFold(3)))
    assert result.scores.kappa is None
    assert "kappa" not in result.intervals


def test_the_report_lists_grades_in_their_order_also_as_text(tmp_path):
    data = graded([8, 9, 10])
    pages = []
    for labels in (data.labels, data.labels.astype(str)):
        folds = milgui.GivenSplits([np.arange(60) // 20])
        milgui.write_report(
            run(Job(replace(data, labels=labels), "stk", {}, folds)), tmp_path / "r.html"
        )
        page = (tmp_path / "r.html").read_text("utf-8")
        pages.append(page[page.index("<th>Predicted 8") :].partition("</table>")[0])
    assert pages[0] == pages[1]
    assert "Predicted 10" in pages[0]
