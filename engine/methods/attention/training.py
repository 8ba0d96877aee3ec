"""Trains one network by Adam, with early stopping."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.data.bags import BagSet
from engine.methods.compute.frame import Frame
from engine.methods.shared.frames import framed
from engine.runtime.arrays import Array, Ints, offsets_of
from engine.targets.goals import NetworkGoal
from .network import Network, Shape, initial_weights

BAGS_PER_STEP = 8
MOST_INSTANCES = 512  # of a bag, drawn anew for each step
PATIENCE_EPOCHS, PATIENCE_STEPS = 8, 60  # it stops after both without a lower loss
_LEAST_GAIN = 0.005  # in the loss per held-out bag
DROPOUT = 0.25
_BETA_1, _BETA_2 = 0.9, 0.999  # Adam's usual betas


class Schedule(NamedTuple):
    epochs: int
    learning_rate: float
    weight_decay: float


@dataclass(frozen=True, eq=False)
class TrainingSet:
    bags: BagSet
    frame: Frame
    goal: NetworkGoal

    def batch(self, bags: Ints, random: np.random.Generator) -> tuple[Array, Ints, NetworkGoal]:
        offsets, rows = self.bags.offsets, []
        for bag in bags:
            size = offsets[bag + 1] - offsets[bag]
            within = (
                np.sort(random.permutation(size)[:MOST_INSTANCES])
                if size > MOST_INSTANCES
                else np.arange(size)
            )
            rows.append(offsets[bag] + within)
        instances = framed(self.bags.rows(np.concatenate(rows)), self.frame).astype(np.float32)
        goal = self.goal._replace(wanted=self.goal.wanted[bags])
        return instances, offsets_of(list(map(len, rows))), goal


def train_network(
    training_set: TrainingSet,
    sides: tuple[Ints, Ints],
    shape: Shape,
    schedule: Schedule,
    seed: tuple[int, int],
    advance: Callable[[float], None],
) -> Array:
    """The weights of the epoch with the lowest loss on the held-out bags of `sides`.

    Without any held-out bags, those of the last epoch.
    """
    (seen, held_out), random = sides, np.random.default_rng(seed)
    weights = initial_weights(shape, random)
    gradients, first_moment, second_moment = np.zeros((3, len(weights)), np.float32)
    network, gradient = Network.over(weights, shape), Network.over(gradients, shape)
    best, lowest, best_at, step = weights, np.inf, (0, 0), 0
    for epoch in range(schedule.epochs):
        for bags in _batches(random.permutation(seen)):
            advance(epoch / schedule.epochs)
            instances, offsets, goal = training_set.batch(bags, random)
            kept = random.random((len(instances), shape.hidden), np.float32) > DROPOUT
            network.loss(instances, offsets, goal, gradient, kept / np.float32(1 - DROPOUT))
            step += 1
            gradients /= BAGS_PER_STEP
            gradients += schedule.weight_decay * weights
            first_moment += (1 - _BETA_1) * (gradients - first_moment)
            second_moment += (1 - _BETA_2) * (gradients**2 - second_moment)
            rate = schedule.learning_rate * (1 - _BETA_2**step) ** 0.5 / (1 - _BETA_1**step)
            weights -= rate * first_moment / (np.sqrt(second_moment) + 1e-8)
        loss, same_sample = 0.0, np.random.default_rng(seed)
        for bags in _batches(held_out):
            advance(epoch / schedule.epochs)
            loss += network.loss(*training_set.batch(bags, same_sample))
        if loss <= lowest - _LEAST_GAIN * len(held_out):
            best, lowest, best_at = weights.copy(), loss, (epoch, step)
        elif epoch - best_at[0] >= PATIENCE_EPOCHS and step - best_at[1] >= PATIENCE_STEPS:
            break
    advance(1)
    return best


def _batches(bags: Ints) -> list[Ints]:
    return [bags[start : start + BAGS_PER_STEP] for start in range(0, len(bags), BAGS_PER_STEP)]
