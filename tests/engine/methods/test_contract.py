"""What every method promises, and gets in return. A new method is tested by being listed."""

import ast
import json
import pickle
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.utils import estimator_checks, get_tags

import milgui
from engine.evaluation import learner
from engine.evaluation.memory_check import lighter_methods, require_memory
from engine.evaluation.planning import plan_of
from engine.evaluation.tuning.grid import default_axes, nested_candidates
from engine.inspection.inspector import Inspector
from engine.methods.contract.capabilities import GivesBagMatrix
from engine.methods.contract.live import FOLDS
from engine.methods.registry import METHODS
from engine.targets.target import TargetKind
from milgui import (
    BagSet,
    Cancelled,
    DataError,
    HoldOut,
    Job,
    KFold,
    LeaveOneOut,
    MilError,
    Monitor,
    NewBags,
    SettingsError,
    run,
)
from tests.engine import streamed
from tests.engine.made_up import quick
from tests.engine.methods.trial import TRIAL, NearestCentre, Unsaveable
from tests.engine.peak_memory import peak_of

ROOT = Path(__file__).parents[3]
NAMES = [*METHODS, TRIAL.name]
CLASSES = ("no", "yes", "é, maybe")


@pytest.fixture(autouse=True)
def trial_is_listed(register_method):
    register_method(TRIAL)


@pytest.fixture(params=NAMES)
def method(request):
    return METHODS[request.param]


def easy(n_bags=30, n_classes=2, seed=0):
    """Each class raises a feature of its own, in about two thirds of a bag's instances."""
    random = np.random.default_rng(seed)
    codes = np.arange(n_bags) % n_classes
    bags = [random.normal(size=(random.integers(2, 6), 5)) for _ in codes]
    for bag, code in zip(bags, codes, strict=True):
        bag[np.abs(bag) < 0.5] = 0
        bag[: len(bag) - len(bag) // 3, code] += 8
    return BagSet.from_bags(bags, np.array(CLASSES)[codes])


def as_sparse(bags):
    return BagSet.from_arrays(csr_array(bags.matrix), bags.offsets, bags.labels)


def scalings_of(method):
    choices = [each.choices for each in method.parameters if each.name == "scaling"]
    return [{"scaling": value} for value, _ in choices[0]] if choices else [{}]


def test_it_is_declared_whole_and_exported(method):
    estimator = method.estimator()
    defaults = {each.name: each.default for each in method.parameters}
    assert defaults.items() <= estimator.get_params().items()
    assert {"positive_label", "n_jobs", "random_state"} <= estimator.get_params().keys()
    assert all(each.flags and each.help for each in method.parameters)
    assert METHODS[method.name] is method
    assert method is TRIAL or getattr(milgui, type(estimator).__name__) is type(estimator)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_it_learns_text_labels(method, n_classes):
    training, new = easy(45, n_classes), easy(30, n_classes, seed=1)
    estimator = method.estimator()
    with pytest.raises(NotFittedError):
        estimator.predict(new)
    assert estimator.fit(list(training), list(training.labels)) is estimator
    assert estimator.classes_.tolist() == sorted(CLASSES[:n_classes])
    assert estimator.score(new, new.labels) > 0.75
    probabilities = estimator.predict_proba(new)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    chosen = np.searchsorted(estimator.classes_, estimator.predict(new))
    assert np.array_equal(probabilities[range(len(new)), chosen], probabilities.max(axis=1))
    with pytest.raises(DataError, match="4 features, but the training bags have 5"):
        estimator.predict([new[0][:, :4]])


def test_clones_pickles_threads_and_other_queries_change_nothing(method):
    training, new = easy(), easy(8, seed=1)
    estimator = method.estimator(**quick(method.name), random_state=3)
    before = estimator.get_params()
    expected = estimator.fit(training).predict_proba(new)
    assert estimator.get_params() == before
    others = [
        clone(estimator).set_params(n_jobs=1).fit(training),
        pickle.loads(pickle.dumps(estimator)),
    ]
    for other in others:
        assert np.array_equal(other.predict_proba(new), expected)
    assert np.array_equal([estimator.predict_proba([bag])[0] for bag in new], expected)


@pytest.mark.slow
def test_sparse_bags_get_the_answers_of_dense_ones(method):
    training, new = easy(), easy(8, seed=1)
    for scaling in scalings_of(method):
        settings = quick(method.name) | scaling
        dense = method.estimator(**settings).fit(training)
        sparse = method.estimator(**settings).fit(as_sparse(training))
        for fitted, bags in ((dense, as_sparse(new)), (sparse, new), (sparse, as_sparse(new))):
            np.testing.assert_allclose(
                fitted.predict_proba(bags), dense.predict_proba(new), atol=0.01, err_msg=settings
            )


@pytest.mark.slow
def test_bags_on_disk_get_the_answers_of_those_in_memory(method, tmp_path, monkeypatch):
    data = easy(16)
    folder = streamed.write_folder(tmp_path / "bags", list(data), list(data.labels))
    held, on_disk = streamed.loaded_both_ways(folder)
    expected = run(Job(held, method.name, quick(method.name), KFold(2))).answers
    streamed.shrink_pieces(monkeypatch)
    answers = run(Job(on_disk, method.name, quick(method.name), KFold(2))).answers
    np.testing.assert_allclose(answers.probabilities, expected.probabilities, atol=1e-6)


@pytest.mark.slow_after_first
def test_missing_values_and_degenerate_bags_get_finite_answers(method):
    data = easy()
    values = data.matrix.copy()
    values[::7, 4] = np.nan
    holed = BagSet.from_arrays(values, data.offsets, data.labels, allow_missing=True)
    assert run(Job(holed, method.name, protocol=KFold(2))).scores.accuracy > 0.75
    alike = [np.zeros((size, 2)) for size in (1, 3, 2, 4)]
    answers = method.estimator().leave_one_out(alike, ["a", "a", "a", "b"])
    assert np.isfinite(answers.probabilities).all()
    assert answers.predictions[3] == "a"  # its fold knew no other class


def test_folds_equal_scikit_learns_and_see_no_held_out_label(method):
    data, settings = easy(), quick(method.name)
    result = run(Job(data, method.name, settings, KFold(3), seed=7))
    folds = StratifiedKFold(3, shuffle=True, random_state=7)
    estimator = method.estimator(**settings, random_state=7)
    expected = cross_val_predict(estimator, data, data.labels, cv=folds, method="predict_proba")
    assert np.array_equal(result.answers.probabilities, expected)
    new = easy(6, seed=1)
    ours, theirs = (
        run(Job(data, method.name, settings, NewBags(bags))).answers.scores
        for bags in (new, replace(new, labels=new.labels[::-1]))
    )
    assert np.array_equal(ours, theirs)


@pytest.mark.slow
def test_shuffled_labels_score_at_chance(method):
    data, random = easy(60), np.random.default_rng(0)
    shuffled = (replace(data, labels=random.permutation(data.labels)) for _ in range(5))
    scores = [run(Job(each, method.name, protocol=KFold(3))).scores for each in shuffled]
    assert 0.38 < np.mean([each.balanced_accuracy for each in scores]) < 0.6


@pytest.mark.slow_after_first
@pytest.mark.parametrize("protocol", [KFold(2, 2), LeaveOneOut(), HoldOut(1)], ids=str)
def test_progress_reaches_exactly_all(method, protocol):
    assert run(Job(easy(8), method.name, quick(method.name), protocol)).work.progress == 1


def test_progress_reaches_all_in_training_and_with_a_model(method):
    monitor = Monitor()
    model = milgui.train(Job(easy(12), method.name, quick(method.name), LeaveOneOut()), monitor)
    assert monitor.snapshot().progress == 1
    assert model.classify(easy(4, seed=1)).work.progress == 1


class StopsAtFirstLook(Monitor):
    """Stopped once the run is under way, when work first asks for a place to count."""

    def meter(self, lane=0):
        self.cancel()
        return super().meter(lane)


def test_stop_ends_a_run_and_leaves_a_fitted_estimator_whole(method):
    data, monitor = easy(), StopsAtFirstLook()
    with pytest.raises(Cancelled):
        run(Job(data, method.name, protocol=KFold(3)), monitor)
    assert monitor.snapshot().progress < 1
    assert FOLDS not in monitor.posted


@pytest.mark.slow
def test_tuning_chooses_among_the_declared_settings(method):
    job = Job(easy(12), method.name, protocol=NewBags(easy(20, seed=1)), tune=True)
    result = run(job)
    assert len(result.chosen) == 1
    assert all(each in nested_candidates(job) for each in result.chosen)
    assert result.work.progress == 1
    assert result.scores.accuracy > 0.7


@pytest.mark.slow_after_first
def test_a_search_gives_the_scores_of_plain_runs(method):
    job = Job(easy(20), method.name, quick(method.name), KFold(2))
    axes = {name: values[-2:] for name, values in list(default_axes(job).items())[-1:]}
    if not axes:
        with pytest.raises(SettingsError, match="at least one setting"):
            milgui.search(job)
        return
    grid = milgui.search(job, axes)
    for index, accuracy in np.ndenumerate(grid.accuracy):
        assert accuracy == run(grid.job_at(index)).scores.accuracy


@pytest.mark.slow
def test_the_forecast_of_memory_errs_high(method, monkeypatch):
    random = np.random.default_rng(0)
    data = BagSet.from_bags(list(random.normal(size=(60, 30, 200))), np.arange(60) % 2)
    job = Job(data, method.name, protocol=HoldOut())
    run(replace(job, data=data[:6]))  # compiles
    assert peak_of(run, job) - data.matrix.nbytes < milgui.forecast(job).memory

    # Tuned, where classes and new bags take the memory. Two candidates, to be quick.
    monkeypatch.setattr(learner, "nested_candidates", lambda job: nested_candidates(job)[-2:])
    data = BagSet.from_bags(list(random.normal(size=(516, 2, 3))), np.arange(516) % 8)
    job = Job(data[:16], method.name, quick(method.name), NewBags(data[16:]), tune=True)
    assert peak_of(run, job) < require_memory(job, plan_of(job, Monitor()))


def test_it_has_a_bag_matrix_or_says_by_name_that_it_has_none(method):
    job = Job(easy(), method.name)
    if method.offers(GivesBagMatrix):
        matrix = milgui.bag_matrix(job)
        assert matrix.shape == (30, 30)
        np.testing.assert_allclose(matrix, matrix.T, atol=1e-9)
    else:
        with pytest.raises(SettingsError, match=f"{method.title} has no one matrix"):
            milgui.bag_matrix(job)


@pytest.mark.slow_after_first
@pytest.mark.parametrize("name", NAMES)
def test_inspection_scores_instances_by_the_fold_that_held_them_out(name):
    data, new = easy(), easy(6, seed=1)
    key = Inspector(run(Job(data, name, quick(name), NewBags(new)))).key_instances(
        np.arange(6) + len(data), Monitor()
    )
    expected = np.concatenate(METHODS[name].estimator(**quick(name)).fit(data).instance_scores(new))
    np.testing.assert_allclose(key.scores, expected[key.rows], atol=1e-9)


@pytest.mark.parametrize("name", [each for each in NAMES if each != "mibox"])  # which samples
def test_equal_instances_of_a_bag_get_equal_scores(name):
    estimator, bag = METHODS[name].estimator(**quick(name)).fit(easy()), easy(2, seed=1)[1]
    [scores] = estimator.instance_scores([np.vstack([bag, bag])])
    np.testing.assert_allclose(scores[: len(bag)], scores[len(bag) :], atol=1e-6)


PREDICTING = """
import json, sys
import milgui
from engine.methods.registry import METHODS
from engine.methods.citation.base import ClassifierByVotes
from tests.engine.methods.test_contract import TRIAL, easy

def refuse(*arguments, **keywords):
    raise AssertionError("It was trained again.")

METHODS.register(TRIAL)
for method in METHODS.all():
    kind = type(method.estimator())
    kind.fit = refuse
    if not issubclass(kind, ClassifierByVotes):  # whose model is its training bags
        kind._learn = refuse
new = easy(9, 3, seed=1)
models = map(milgui.load_model, sys.argv[1:])
print(json.dumps([model.classify(new).answers.scores.tolist() for model in models]))
"""


@pytest.mark.slow
def test_saved_models_predict_the_same_in_a_new_process_without_fitting(tmp_path):
    new, paths, expected = easy(9, 3, seed=1), [], []
    for method in METHODS.all():
        for n_classes, settings in ((2, {}), (3, scalings_of(method)[-1])):
            model = milgui.train(Job(easy(30, n_classes), method.name, settings))
            paths.append(tmp_path / f"{method.name}-{n_classes}.milmodel")
            milgui.save_model(model, paths[-1])
            expected.append(model.classify(new).answers.scores.tolist())
    output = subprocess.check_output([sys.executable, "-c", PREDICTING, *paths], cwd=ROOT)
    assert json.loads(output) == expected


class Forgetful(NearestCentre):
    def _learned_arrays(self, model):
        return {"centre": model.centres[0]}


@pytest.mark.parametrize(
    ("estimator", "message"),
    [(Unsaveable, "Models of Trial cannot be saved"), (Forgetful, "could not be opened again")],
)
def test_a_model_that_cannot_be_restored_is_not_saved(estimator, message, tmp_path):
    milgui.save_model(milgui.train(Job(easy(), "trial")), tmp_path / "sound")
    METHODS.register(replace(TRIAL, estimator=estimator))
    with pytest.raises(MilError, match=message):
        milgui.save_model(milgui.train(Job(easy(), "trial")), tmp_path / "model")
    assert not (tmp_path / "model").exists()
    if estimator is Unsaveable:
        with pytest.raises(DataError, match=message):
            milgui.load_model(tmp_path / "sound")


def test_a_method_gets_only_its_own_advice_and_targets():
    assert lighter_methods(Job(easy(), "trial")) == []
    assert "FALCON+" in lighter_methods(Job(easy(), "heap"))[0]
    METHODS.register(replace(TRIAL, targets=(TargetKind.NUMBERS,)))
    with pytest.raises(SettingsError, match="Trial predicts numbers, not classes"):
        Job(easy(), "trial", task="classification")


# The others make up one matrix of samples x features, which is no list of bags. The tests above
# do for bags what those do: cloning, pickling, order, subsets, text labels, unfitted use.
@pytest.mark.parametrize(
    "check",
    [
        "check_estimator_cloneable",
        "check_estimator_repr",
        "check_estimator_tags_renamed",
        "check_valid_tag_types",
        "check_no_attributes_set_in_init",
        "check_parameters_default_constructible",
        "check_do_not_raise_errors_in_init_or_set_params",
        "check_get_params_invariance",
        "check_set_params",
        "check_mixin_order",
    ],
)
def test_scikit_learns_checks(method, check):
    getattr(estimator_checks, check)(method.name, method.estimator())


def test_the_tags_are_true(method):
    estimator, data = method.estimator(**quick(method.name)), easy()
    tags = get_tags(estimator).input_tags
    assert is_classifier(estimator)
    cube = np.array([bag[:2] for bag in data])
    assert tags.three_d_array
    assert len(estimator.fit(cube, data.labels).predict(cube)) == len(data)
    refused = {
        "two_d_array": cube[:, 0],
        "sparse": csr_array(cube[:, 0]),
        "allow_nan": cube * np.nan,
    }
    for tag, X in refused.items():
        assert not getattr(tags, tag)
        with pytest.raises(DataError):
            estimator.fit(X, data.labels)


def test_no_code_outside_the_methods_compares_a_name_or_a_family():
    words = {word for each in METHODS.all() for word in (each.name, each.family)}
    sources = [*(ROOT / "engine").rglob("*.py"), *(ROOT / "milgui").rglob("*.py")]
    found = [
        f"{path.relative_to(ROOT)}:{node.lineno}"
        for path in sources
        if not path.is_relative_to(ROOT / "engine" / "methods") and "self_test" not in str(path)
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Compare | ast.MatchValue)
        and any(
            getattr(part, "value", None) in words
            for part in ast.walk(node)
            if isinstance(part, ast.Constant)
        )
    ]
    assert found == []
