"""For many bags: a least-squares SVM on their similarities to a sample, in linear time."""

import numpy as np

from engine.data.folds import even_sample
from engine.methods.contract.training import Training
from engine.methods.shared.svm import Machine, SvmSettings, bag_lengths
from engine.runtime.arrays import Floats, Ints
from engine.runtime.threads import Workers, serial_blas
from .kernels import VectorKernel, Vectors

MOST_KERNEL_BAGS = 3000
LANDMARKS = 768
_BAGS_AT_ONCE = 256
NOTE = (
    f"Beyond {MOST_KERNEL_BAGS:,} training bags, the SVM is fitted by least squares, and compares "
    f"bags with a sample of {LANDMARKS}."
)


def fit_by_landmarks(
    vectors: Vectors, kernel: VectorKernel, training: Training, svm: SvmSettings
) -> tuple[Vectors, Machine]:
    """Nyström's method: it minimises |f|² / 2 + cost × the squared errors of f about ±1."""
    target, workers = training.target, training.workers
    workers.monitor.note([NOTE])
    landmarks = vectors.some(even_sample(target.codes, LANDMARKS, training.seed))
    lengths = bag_lengths(kernel.own(landmarks.squares), svm.normalize)
    among = kernel.between(landmarks, landmarks, workers) / np.outer(lengths, lengths)
    variance = svm.divisor(float(among.diagonal().mean() - among.mean()))
    with serial_blas():
        values, directions = np.linalg.eigh(among)
    kept = values > 1e-9 * abs(values[-1])
    basis = directions[:, kept] / np.sqrt(values[kept] * variance) / lengths[:, None]

    rows, mean, unit = target.for_machines()
    numbers = next((row for row in rows if row.dtype != bool), np.zeros(len(target)))

    def moments(bags: Ints) -> Floats:
        """Summed products of the bags' features, then 1 for the intercept, then their numbers."""
        sums = np.zeros((2, basis.shape[1] + 2, basis.shape[1] + 2))

        def add(half: int, worker: Workers) -> None:
            for start in range(half * _BAGS_AT_ONCE, len(bags), 2 * _BAGS_AT_ONCE):
                some = vectors.some(places := bags[start : start + _BAGS_AT_ONCE])
                features = kernel.between(some, landmarks, worker) @ basis
                features /= bag_lengths(kernel.own(some.squares), svm.normalize)[:, None]
                features = np.column_stack([features, np.ones(len(places)), numbers[places]])
                sums[half] += features.T @ features

        workers.at_most(2).for_each(range(2), add)
        return np.asarray(sums.sum(axis=0))

    solutions = np.zeros((len(rows), basis.shape[1] + 1))
    penalty = np.diag(np.append(np.ones(basis.shape[1]), 0)) / (2 * svm.cost)
    with serial_blas():
        everyone = moments(np.arange(len(target)))
        for solution, members in zip(solutions, rows, strict=True):
            products, wanted = everyone, everyone[-1]
            if members.dtype == bool:  # two sides to separate, rather than values to fit
                sides = [ours := moments(np.flatnonzero(members)), everyone - ours]
                if svm.balanced:
                    sides = [side * len(target) / (2 * max(side[-2, -2], 1)) for side in sides]
                products, wanted = sides[0] + sides[1], sides[0][-2] - sides[1][-2]
            solution[:] = unit * np.linalg.solve(products[:-1, :-1] + penalty, wanted[:-1])
    return landmarks, Machine(solutions[:, :-1] @ basis.T, solutions[:, -1] + mean, svm.normalize)
