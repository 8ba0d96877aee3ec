import numpy as np
import pytest
from sklearn import metrics

from engine.evaluation.protocols import KFold, LeaveOneOut
from milgui.gui.tabs.live.general_panel import GeneralPanel
from tests.milgui.gui.user import row_texts


@pytest.mark.slow
def test_groups_stay_in_one_fold_unless_that_is_unticked_for_the_open_data(user, window, molecules):
    groups = window.form.protocol.groups
    assert groups.isVisible()
    result = user.run()
    scaffolds = result.queried.groups
    assert all(len(set(result.folds[0][scaffolds == each])) == 1 for each in scaffolds)
    user.click(groups.controls["grouped"])
    assert user.run().job.protocol == KFold(3, grouped=False)
    assert "Groups that" in window.results_view.doubts.text
    window.opening.open_sample("musk1")
    user.wait()
    assert groups.controls["grouped"].isChecked()


def test_spread_baseline_classes_and_curves_are_scikit_learns(user, window, molecules):
    user.configure(repeats=3)
    result, view = user.run(), window.results_view
    truth, repeats = result.truth, result.repeats
    accuracies = [metrics.accuracy_score(truth, each.codes) for each in repeats]
    assert view.panel.accuracy.figure.text() == f"{np.mean(accuracies):.1%}"
    assert (
        view.panel.accuracy.remark.text()
        == f"± {np.std(accuracies, ddof=1) * 100:.1f} over the repeats"
    )
    assert view.panel.baseline.figure.text() == "50.0%"
    user.show_page(view.panel.classes)
    scorers = (metrics.precision_score, metrics.recall_score, metrics.f1_score)
    for code, name in enumerate(result.classes.values):
        means = [np.mean([f(truth, r.codes, pos_label=code) for r in repeats]) for f in scorers]
        shown = [text.partition(" ±")[0] for text in row_texts(view.panel.classes.table, code)]
        assert shown == [name, "18", *(f"{mean:.1%}" for mean in means)]
    user.show_page(view.panel.curves)
    positive, scores = result.classes.positive, result.answers.scores
    is_positive, scores = truth == positive, scores[:, positive]
    folds = [result.folds[0] == fold for fold in range(3)]
    aucs = [metrics.roc_auc_score(is_positive[each], scores[each]) for each in folds]
    pairs = [is_positive[each].sum() * (~is_positive[each]).sum() for each in folds]
    pooled = metrics.roc_auc_score(is_positive, result.answers.probabilities[:, positive])
    assert np.isclose(metrics.auc(*view.panel.curves.roc.pooled.getData()), pooled)
    for plot, expected in (
        (view.panel.curves.roc, np.average(aucs, weights=pairs)),
        (view.panel.curves.precision_recall, metrics.average_precision_score(is_positive, scores)),
    ):
        x, y = plot.item.listDataItems()[-1].getData()
        assert np.isclose(metrics.auc(x, y), expected)
        assert f"{expected:.3f}" in plot.legend.text()


@pytest.mark.slow
def test_predicting_one_class_throughout_is_warned_of(user, window):
    user.open_sample("musk1")
    user.configure("falcon+", LeaveOneOut, references=91, citers=0)
    assert len(set(user.run().answers.codes)) == 1
    assert "predicted" in window.results_view.warnings.text


@pytest.mark.slow
def test_the_weka_preset_shows_its_options_and_distances_and_no_race(user, window, molecules):
    window.commands.weka.trigger()
    assert not window.race_button.isEnabled()
    assert not window.commands.race.isEnabled()
    user.configure(references=3, rank=2)
    result, panel = user.run(), window.live_view.panel
    assert isinstance(panel, GeneralPanel)
    assert panel.options.figure.text() == "-R 3 -C 1 -H 2"
    assert panel.distances.curves["Done"].yData[-1] == result.work.distance_calculations > 0
    assert panel.distances.item.viewRange()[1][1] < 2.1 * result.work.distance_calculations
    user.configure("falcon")
    assert window.race_button.isEnabled()
