import numpy as np

from engine.runtime.counters import N_COUNTERS, Counter
from engine.runtime.monitor import ChildMonitor, Monitor


def test_a_child_shares_stop_and_compiling_but_not_progress():
    parent = Monitor()
    with ChildMonitor(parent) as child:
        child.compiling = True
        ChildMonitor(parent)
        assert parent.compiling
        child.compiling = False
        assert not parent.compiling
        child.add(Counter.SETTLED, 5)
        child.add(Counter.HASHES, 3)
        parent.cancel()
        assert child.cancelled
    assert (parent.snapshot()[Counter.SETTLED], parent.snapshot()[Counter.HASHES]) == (0, 3)


def test_counts_from_elsewhere_are_traced_and_can_be_taken_back():
    monitor, step = Monitor(), np.ones(N_COUNTERS, np.int64)
    monitor.expect(10)
    for amount in (2, 3, -1):
        monitor.add_counts(amount * step)
    assert monitor.snapshot().trace[:, Counter.HASHES].tolist() == [0, 2, 4, 4]


def test_computed_pairs_are_progress_but_only_up_to_the_end_of_their_fold():
    monitor, shown = Monitor(), (Counter.SETTLED, Counter.UNAVOIDED, Counter.EXTRA)
    monitor.expect(20)

    def counts():
        return [monitor.snapshot()[counter] for counter in shown]

    with monitor.up_to(10):
        monitor.add(Counter.UNAVOIDED, 7)
        assert counts() == [7, 7, 0]
        monitor.add(Counter.UNAVOIDED, 7)
        assert counts() == [10, 10, 4]
    assert counts() == [10, 10, 4]
    with ChildMonitor(monitor) as child:
        child.add(Counter.UNAVOIDED, 5)
    assert counts() == [10, 10, 9]
