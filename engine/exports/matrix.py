"""The distances or the kernel between all the labelled bags."""

from itertools import chain

import numpy as np

from engine.data.absent import require_values
from engine.data.splits import pairs_between_bags
from engine.evaluation.job import Job
from engine.methods.contract.capabilities import GivesBagMatrix
from engine.runtime.arrays import Floats
from engine.runtime.errors import SettingsError
from engine.runtime.monitor import Monitor
from engine.runtime.safe_write import PathLike, replacing
from .tables import TABLE_SUFFIXES, require_suffix, write_table

MATRIX_SUFFIXES = (*TABLE_SUFFIXES, ".npz")


def bag_matrix(job: Job, monitor: Monitor | None = None) -> Floats:
    """The distances or the kernel between all the job's labelled bags.

    Scaling and weights are learned from all these bags. FAMER's weights have therefore seen every
    label: do not cross-validate on its matrix.

    Parameters
    ----------
    job : Job
        Its method and settings decide what is computed.
    monitor : Monitor, optional
        Lets another thread watch or stop the work.

    Returns
    -------
    ndarray of shape (n_bags, n_bags)

    Raises
    ------
    SettingsError
        If the method has no such matrix.
    """
    require_values(job.data.store)
    monitor = monitor or Monitor(traced=False)
    bags, estimator = job.data.only_labelled(), job._plain_estimator()
    if not isinstance(estimator, GivesBagMatrix):
        raise SettingsError(
            f"{job.declaration.title} has no one matrix of distances or similarities between "
            "bags. Choose another method to export one.",
            "method",
        )
    monitor.expect(pairs_between_bags(bags.sizes))
    return np.asarray(estimator.bag_matrix(bags, monitor))


def export_matrix(job: Job, path: PathLike, monitor: Monitor | None = None) -> None:
    suffix = require_suffix(path, MATRIX_SUFFIXES)
    matrix, ids = bag_matrix(job, monitor), job.data.ids[job.data.labelled]
    if suffix == ".npz":
        with replacing(path) as file:
            np.savez(file, matrix=matrix, ids=ids)
        return
    rows = ([bag, *row.tolist()] for bag, row in zip(ids, matrix, strict=True))
    write_table(path, chain([["bag", *ids]], rows), title="Matrix")
