"""Warnings about what silently ruins results."""

import numpy as np

from .bags import BagSet


def diagnose(data: BagSet) -> list[str]:
    if data.is_sparse:
        return []
    constant = np.count_nonzero(np.ptp(data.matrix, axis=0) == 0)
    return [f"{constant} features are constant."] if constant else []
