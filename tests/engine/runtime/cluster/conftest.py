import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from engine.runtime.monitor import Monitor

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="session")
def start_cluster(tmp_path_factory):
    def start(memory_limit=0, **details):
        return distributed.LocalCluster(
            host="127.0.0.1",
            protocol="tcp://",
            threads_per_worker=1,
            memory_limit=memory_limit,
            local_directory=str(tmp_path_factory.mktemp("dask")),
            dashboard_address="127.0.0.1:0",  # where its health pages are; there is no dashboard
            scheduler_kwargs={"dashboard": False},
            **details,
        )

    return start


@pytest.fixture
def until():
    def wait(condition):
        deadline = time.monotonic() + 240  # a worker may have to compile
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.03)

    return wait


@pytest.fixture
def monitor():
    return Monitor()


@pytest.fixture
def begin(monitor):
    """Calls a function in the background, and stops it with the test."""
    with ThreadPoolExecutor(1) as pool:
        yield pool.submit
        monitor.cancel()


@pytest.fixture(autouse=True)
def no_thread_is_left():
    yield
    assert "milgui-cluster" not in [thread.name for thread in threading.enumerate()]
