from dataclasses import replace

import numpy as np
import pytest

from engine.data.bags import BagSet
from engine.methods.contract.live import KERNEL, SAMPLING_ERROR
from milgui import HoldOut, Job, run

RANDOM = np.random.default_rng(0)
NOISE = BagSet.from_bags([RANDOM.normal(size=(6, 5)) for _ in range(17)], np.arange(17) % 2)


@pytest.mark.parametrize("settings", [{}, {"normalize": False, "family": "stripes", "gamma": 1}])
def test_the_error_of_one_run_is_how_far_the_kernel_moves_between_seeds(settings):
    def posted(n_hashes, seed):
        return run(
            Job(NOISE, "famer", settings | {"n_hashes": n_hashes}, HoldOut(0), seed=seed)
        ).posted

    hashes, errors = posted(1024, 0)[SAMPLING_ERROR]
    assert hashes.tolist() == [2**power for power in range(11)]
    for n_hashes in (16, 1024):
        kernels = np.array([posted(n_hashes, seed)[KERNEL].matrix for seed in range(1, 13)])
        spread = np.sqrt(kernels.var(axis=0, ddof=1)[np.triu_indices(16, 1)].mean())
        assert errors[hashes == n_hashes][0] == pytest.approx(spread, rel=0.25)


def test_both_solvers_measure_the_same_and_one_hash_has_no_spread():
    job = Job(NOISE, "famer", protocol=HoldOut(0))
    kernel, linear = (
        run(replace(job, settings={"n_hashes": 37, "solver": solver})).posted[SAMPLING_ERROR]
        for solver in ("kernel", "linear")
    )
    assert kernel.hashes[-1] == 37
    assert kernel.errors == pytest.approx(linear.errors)
    assert SAMPLING_ERROR not in run(replace(job, settings={"n_hashes": 1})).posted


@pytest.mark.slow
@pytest.mark.parametrize("n_features", [100, 600])
def test_the_error_allows_for_the_steadier_pool_of_many_features(n_features):
    values = np.random.default_rng(1).normal(size=(17, 6, n_features))
    data, settings = BagSet.from_bags(values, NOISE.labels), {"family": "stripes", "n_hashes": 8192}
    runs = [run(Job(data, "famer", settings, HoldOut(0), seed=seed)).posted for seed in range(8)]
    kernels = np.array([each[KERNEL].matrix for each in runs])
    spread = np.sqrt(kernels.var(axis=0, ddof=1)[np.triu_indices(16, 1)].mean())
    errors = [each[SAMPLING_ERROR].errors[-1] for each in runs]
    assert np.mean(errors) == pytest.approx(spread, rel=0.25)
