"""Runs a job's tasks on a Dask cluster: `client` runs here, and `worker` on the cluster."""
