"""Estimates before a run: memory against what is really taken, time against a known law."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from benchmarks.generated import Recipe
from engine.evaluation.forecast import pilots
from engine.evaluation.forecast.estimate import Forecast, forecast
from engine.methods.registry import METHODS
from engine.runtime import limits
from engine.runtime.errors import Cancelled, DataError, SettingsError
from engine.runtime.monitor import Monitor
from milgui import BagSet, HoldOut, Job, KFold, LeaveOneOut, NewBags, run, search
from milgui.cli import main
from tests.engine.peak_memory import peak_of

DATA = Recipe(400, 24, 40).in_memory()


def test_a_small_job_needs_no_pilot_and_no_words(monkeypatch):
    monkeypatch.setattr(pilots, "run", None)
    expected = forecast(Job(DATA))
    assert (expected.seconds, expected.summary, expected.warning) == (None, None, None)


@pytest.mark.slow_after_first
@pytest.mark.parametrize(
    ("method", "settings"),
    [
        ("falcon+", {}),
        ("falcon+", {"distance": "max", "scaling": "zscore"}),
        ("falcon", {"scaling": "minmax"}),
        ("famer", {"n_hashes": 64}),
        ("stk", {}),
    ],
)
def test_the_memory_estimate_covers_the_real_peak(method, settings):
    job = Job(DATA, method, settings, HoldOut(0))
    run(job)  # loads the kernels
    peak = peak_of(run, replace(job, data=DATA[:]))  # which has not been searched for copies yet
    assert peak <= forecast(job).memory <= 6 * peak


@pytest.mark.slow
def test_tuning_many_classes_keeps_one_tally_and_no_candidates_answers():
    random = np.random.default_rng(0)
    data = BagSet.from_bags(list(random.normal(size=(400, 3, 8))), np.arange(400) % 40)
    job = Job(data, "falcon+", protocol=HoldOut(0), tune=True, n_jobs=4)
    run(replace(job, data=data[:9]))  # loads the kernels
    peak = peak_of(run, job)
    tally = 400 * 40 * 2 * 10 * 16  # bags, classes, roles, ranks, bytes
    assert peak < min(forecast(job).memory, 1.5 * tally)


def test_what_cannot_fit_is_refused_with_advice_before_any_work(monkeypatch):
    monkeypatch.setattr(limits, "available_memory", lambda: 15 * 10**7)
    job, monitor = Job(Recipe(4000, 1, 8).in_memory(), "heap", protocol=LeaveOneOut()), Monitor()
    for attempt in (forecast, run):
        with pytest.raises(DataError, match=r"needs about \d+ MB .* 150 MB are free.* FALCON\+"):
            attempt(job, monitor)
    assert monitor.snapshot().distance_calculations == 0
    assert run(job.with_method(METHODS["falcon+"])).work.progress == 1


def test_the_largest_settings_of_a_tuning_or_a_search_count(monkeypatch):
    job = Job(DATA, "famer")
    plain = forecast(job).memory
    monkeypatch.setattr(limits, "available_memory", lambda: plain)
    for attempt in (lambda: run(replace(job, tune=True)), lambda: search(job, {"n_bits": [4, 8]})):
        with pytest.raises(DataError, match="This run needs about"):
            attempt()


def test_too_many_bags_for_a_table_are_refused(monkeypatch):
    monkeypatch.setattr("engine.methods.citation.core.problem.MOST_TABLED_BAGS", 399)
    with pytest.raises(SettingsError, match="at most 399 bags"):
        forecast(Job(DATA, "original"))


class Clock:
    """Stands in for a run that takes a microsecond for each pair of training instances."""

    def __init__(self, job, monitor):
        self.seconds = 1e-6 * job.data.n_instances**2


@pytest.mark.parametrize(
    ("protocol", "scaling", "passes"),
    [
        (LeaveOneOut(), "none", 1),
        (KFold(10, 3), "none", 1),
        (KFold(10, 3), "zscore", 30),
        (LeaveOneOut(), "zscore", 400),
        (NewBags(DATA[:5]), "none", 1),
    ],
)
def test_time_is_extrapolated_to_all_bags_and_folds(monkeypatch, protocol, scaling, passes):
    monkeypatch.setattr(pilots, "run", Clock)
    monkeypatch.setattr(pilots, "_SURELY_SHORT", 0)
    expected = forecast(Job(DATA, "original", {"scaling": scaling}, protocol))
    assert expected.seconds == pytest.approx(passes * 1e-6 * DATA.n_instances**2, rel=0.25)
    assert (expected.warning is not None) == (passes == 400)
    assert passes < 400 or "roughly 10 hours" in expected.warning
    assert passes < 400 or "fewer folds than 400" in expected.warning


def test_the_samples_stay_small_however_quick_the_method_is(monkeypatch):
    sizes = []

    def quick(job, monitor):
        sizes.append(job.data.n_values)
        return SimpleNamespace(seconds=1e-3)

    monkeypatch.setattr(pilots, "run", quick)
    monkeypatch.setattr(pilots, "_SURELY_SHORT", 0)
    monkeypatch.setattr(pilots, "_MANY_VALUES", 20_000)
    forecast(Job(DATA))
    assert 20_000 <= max(sizes) < 40_000


@pytest.mark.parametrize("method", ["falcon+", "famer"])
def test_real_pilots_cope_with_a_rare_class_and_count_nothing(monkeypatch, method):
    monkeypatch.setattr(pilots, "_SURELY_SHORT", 0)
    bags = list(DATA[:100])
    rare = type(DATA).from_bags(bags, ["common"] * 98 + ["rare"] * 2)
    job, monitor = Job(rare, method, {"scaling": "zscore"}, KFold(2), "rare"), Monitor()
    assert forecast(job, monitor).seconds > 0
    assert not monitor.snapshot().trace.any()
    monitor.cancel()
    with pytest.raises(Cancelled):
        forecast(job, monitor)


@pytest.mark.parametrize(
    ("seconds", "words"),
    [
        (3, "under a minute"),
        (50, "roughly 1 minute"),
        (1400, "roughly 20 minutes"),
        (9000, "roughly 2 hours"),
        (3e5, "roughly 3 days"),
    ],
)
def test_estimates_claim_one_digit(seconds, words):
    assert Forecast(2 * 10**9, seconds).summary == f"Estimated: {words}, and up to 2 GB of memory."


def test_commands_warn_before_hours_of_work(monkeypatch, capsys):
    monkeypatch.setattr("engine.evaluation.forecast.estimate.could_be_long", lambda *_: True)
    monkeypatch.setattr(
        "engine.evaluation.forecast.estimate.extrapolated_seconds", lambda *_: 7200.0
    )
    assert main(["evaluate", "sample:musk1", "--json"]) == 0
    printed = capsys.readouterr()
    assert "Warning: This may take roughly 2 hours" in printed.err
    assert printed.out.startswith("{")
