import numpy as np
import pytest
from scipy import sparse

from engine.data.bags import BagSet
from engine.evaluation import running
from engine.evaluation.job import Job
from engine.evaluation.protocols import KFold
from milgui.gui.controllers import warm_up
from tests.milgui.gui.user import PATIENCE_MS


def test_the_chosen_method_is_prepared_once_on_a_few_bags(user, window, qtbot, monkeypatch):
    def settle():
        qtbot.waitUntil(
            lambda: not (precompiler.waiting or window.warming.busy), timeout=PATIENCE_MS
        )

    jobs, said, real = [], set(), running.run
    monkeypatch.setattr(running, "run", lambda job, monitor: jobs.append(job) or real(job, monitor))
    monkeypatch.setattr(warm_up, "SETTLING_MS", 20)
    user.open_sample("musk1")
    user.configure(protocol=KFold)
    precompiler = warm_up.Precompiler(window, window.session, window.form, window.warming)
    settled = set()
    precompiler.settled.connect(lambda method: settled.add(method.name))
    window.warming.changed.connect(lambda: said.add(window.status.message.text()))
    user.configure("famer")
    settle()
    user.configure(folds=4)
    settle()
    assert [(job.method, len(job.data)) for job in jobs] == [("famer", 40)]
    assert settled == {"famer"}
    assert "Preparing FAMER in the background…" in said
    assert window.session.history == []


@pytest.mark.parametrize("stored", [np.float32, np.float64, sparse.csr_array])
def test_a_small_subset_is_stored_as_its_data_is(stored):
    values = np.random.default_rng(0).random((3000, 4))
    data = BagSet.from_arrays(stored(values), np.arange(0, 3001, 30), np.arange(100) // 50)
    few = warm_up._small_subset(Job(data))
    assert (few.is_sparse, few.dtype_of_values) == (data.is_sparse, data.dtype_of_values)
    assert few.class_counts() == {0: 20, 1: 20}
    assert np.array_equal(few[20], data[50][:12])
