"""The network, and its gradient by backpropagation. `by_x` is the loss's derivative by x."""

from __future__ import annotations

from math import prod
from typing import NamedTuple

import numpy as np

from engine.runtime.arrays import Array, Ints
from engine.targets.goals import NetworkGoal


class Shape(NamedTuple):
    features: int
    hidden: int
    attention: int
    classes: int

    @property
    def layers(self) -> list[tuple[int, ...]]:
        features, hidden, attention, classes = self
        gates = 2 * attention
        return [
            (features, hidden),
            (hidden,),
            (hidden, gates),
            (gates,),
            (attention,),
            (hidden, classes),
            (classes,),
        ]

    @property
    def size(self) -> int:
        return sum(map(prod, self.layers))


class _Pass(NamedTuple):
    """A row per instance."""

    hidden: Array
    signals: Array  # tanh(V h)
    gates: Array  # sigmoid(U h)
    attention_logits: Array  # before the softmax over the bag
    instance_logits: Array  # per class: the bag's logits, if this instance got all its attention

    def logits(self) -> Array:
        """The attention's column, and then one for each class."""
        return np.column_stack([self.attention_logits, self.instance_logits])


class Network(NamedTuple):
    """Views of one flat array, which the optimiser updates at once."""

    encoder: Array
    encoder_bias: Array
    gating: Array  # V and U, side by side
    gating_bias: Array
    attention: Array
    classifier: Array
    classifier_bias: Array

    @classmethod
    def over(cls, flat: Array, shape: Shape) -> Network:
        parts = np.split(flat, np.cumsum([prod(layer) for layer in shape.layers])[:-1])
        return cls(*(part.reshape(layer) for part, layer in zip(parts, shape.layers, strict=True)))

    def forward(self, instances: Array, dropout: Array | int = 1) -> _Pass:
        hidden = np.maximum(instances @ self.encoder + self.encoder_bias, 0) * dropout
        both, units = hidden @ self.gating + self.gating_bias, len(self.attention)
        signals, gates = np.tanh(both[:, :units]), (np.tanh(both[:, units:] / 2) + 1) / 2
        attention_logits = (signals * gates) @ self.attention
        return _Pass(hidden, signals, gates, attention_logits, hidden @ self.classifier)

    def loss(
        self,
        instances: Array,
        offsets: Ints,
        goal: NetworkGoal,
        gradient: Network | None = None,
        dropout: Array | int = 1,
    ) -> float:
        """Summed over these bags, each of which has a row of the goal's `wanted`."""
        hidden, signals, gates, attention_logits, instance_logits = self.forward(instances, dropout)
        attention = softmax_per_bag(attention_logits, offsets)[:, None]
        pooled = np.add.reduceat(attention * instance_logits, offsets[:-1])
        logits = pooled + self.classifier_bias
        loss, by_logits = goal.loss(logits, goal.wanted)
        if gradient is not None:
            sizes = np.diff(offsets)
            by_instance_logits = attention * by_logits.repeat(sizes, axis=0)
            above_bag = instance_logits - pooled.repeat(sizes, axis=0)
            by_attention_logits = (by_instance_logits * above_bag).sum(axis=1)
            by_product = by_attention_logits[:, None] * self.attention * gates
            by_both = np.hstack([by_product * (1 - signals**2), by_product * signals * (1 - gates)])
            by_hidden = by_instance_logits @ self.classifier.T + by_both @ self.gating.T
            by_hidden *= (hidden > 0) * dropout
            gradient.classifier_bias[:] = by_logits.sum(axis=0)
            gradient.classifier[:] = hidden.T @ by_instance_logits
            gradient.attention[:] = by_attention_logits @ (signals * gates)
            gradient.gating_bias[:] = by_both.sum(axis=0)
            gradient.gating[:] = hidden.T @ by_both
            gradient.encoder_bias[:] = by_hidden.sum(axis=0)
            gradient.encoder[:] = instances.T @ by_hidden
        return loss


def softmax_per_bag(values: Array, offsets: Ints) -> Array:
    sizes, starts = np.diff(offsets), offsets[:-1]
    powers = np.exp(values - np.maximum.reduceat(values, starts).repeat(sizes))
    return np.asarray(powers / np.add.reduceat(powers, starts).repeat(sizes))


def initial_weights(shape: Shape, random: np.random.Generator) -> Array:
    flat = np.zeros(shape.size, np.float32)
    network = Network.over(flat, shape)
    for layer in (network.encoder, network.gating, network.attention, network.classifier):
        layer[:] = random.uniform(-1, 1, layer.shape) / np.sqrt(len(layer))
    return flat
