"""Runs a job's tasks on a Dask cluster: `client` runs here, and `worker` on the cluster.

`client` scatters the data once, and submits a Dask future for each task. In `worker`, a task counts
on a monitor of its own, and reports through Dask's events. If a worker dies, only the attempts that
finished are counted. Stop closes the client, so Dask drops the data and cancels the tasks, which
notice that at their next report.
"""
