"""Which of FAMER's two solvers should be faster, by prices that were measured on generated bags."""

import numpy as np

from engine.data.bags import BagSet
from . import settings
from .hashes import HashSettings
from .hashing import count_type

_USUAL_HASHES = 1024
# In microseconds. The kernel's are per pair of bags, the linear solver's per instance and SVM.
_PRODUCT, _KERNEL_SVM, _LINEAR_SVM = 0.14, 0.04, 40.0
_LARGE_BAG = 15  # it is read as its histogram, which costs as much as so many instances


def cheaper_solver(bags: BagSet, n_training: int, hashing: HashSettings, n_machines: int) -> str:
    histogram_bytes = n_training * hashing.n_bins * count_type(bags).itemsize
    fits = histogram_bytes <= settings.MOST_KERNEL_HISTOGRAM_BYTES
    if not fits or n_training > settings.MOST_KERNEL_BAGS:
        return "linear"
    hashes = hashing.n_hashes / _USUAL_HASHES
    kernel = n_training * (_PRODUCT * hashes + _KERNEL_SVM * n_machines)
    linear = _LINEAR_SVM * np.minimum(bags.sizes, _LARGE_BAG).mean() * hashes * n_machines
    # Few bags are quick either way, and the kernel solver is the more exact.
    return "kernel" if n_training <= settings.FEW_BAGS or kernel <= linear else "linear"
