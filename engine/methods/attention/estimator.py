"""`AttentionMIL`, the scikit-learn estimator, and its declaration."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any

import numpy as np

from engine.data.bags import BagSet
from engine.data.pieces import at_hand, each_bag
from engine.methods.compute.frame import Frame
from engine.methods.contract.cross_validation import Progress
from engine.methods.contract.fields import setting, with_settings
from engine.methods.contract.method import ANY_TARGET, Method, Tuning
from engine.methods.contract.saved_arrays import Learned, SavedArrays
from engine.methods.contract.training import Training
from engine.methods.shared import memory
from engine.methods.shared import settings as shared
from engine.methods.shared.frames import frame_of, framed_parts, restored_frame
from engine.methods.shared.inner_folds import InnerFolds
from engine.methods.shared.instance_svm.classifier import INSTANCE_FAMILY
from engine.methods.shared.scaled_reading import ScalesAsItReads
from engine.runtime.arrays import Array, Floats, Ints, Matrix
from engine.runtime.monitor import ChildMonitor
from engine.runtime.parameters import Parameter
from engine.runtime.threads import Workers, serial_blas
from .network import Network, Shape, softmax_per_bag
from .training import BAGS_PER_STEP, MOST_INSTANCES, Schedule, TrainingSet, train_network

HIDDEN_UNITS = Parameter(
    "hidden_units",
    "Hidden units",
    "The size of the layer that encodes each instance. The attention layer is half as large.",
    int,
    128,
    flags=("--hidden-units",),
    minimum=2,
    maximum=1024,
)
N_NETWORKS = Parameter(
    "n_networks",
    "Networks",
    "How many networks are trained and averaged. Each keeps a different fifth of the training bags "
    "for early stopping. More give steadier answers and take longer.",
    int,
    5,
    flags=("--networks",),
    minimum=1,
    maximum=5,
)
EPOCHS = Parameter(
    "epochs",
    "Most epochs",
    "The maximum number of passes over the training bags. Early stopping usually ends it sooner.",
    int,
    100,
    flags=("--epochs",),
    minimum=1,
    maximum=10000,
)
LEARNING_RATE = Parameter(
    "learning_rate",
    "Learning rate",
    "The optimiser's step size. A larger one learns faster, but less steadily.",
    float,
    1e-3,
    flags=("--learning-rate",),
    minimum=1e-6,
    maximum=1,
)
WEIGHT_DECAY = Parameter(
    "weight_decay",
    "Weight decay",
    "Pulls the weights towards 0, which gives a smoother model.",
    float,
    1e-3,
    flags=("--weight-decay",),
    minimum=0,
    maximum=1,
)


@dataclass(frozen=True, eq=False)
class AttentionModel:
    frame: Frame
    shape: Shape
    weights: Array  # a row per network
    scale: Floats  # what is added to its outputs, and their unit
    is_exclusive: bool  # whether they are classes' logits, of which only the differences count

    def decide(self, bags: BagSet, workers: Workers) -> Floats:
        biases = [Network.over(row, self.shape).classifier_bias for row in self.weights]
        sums = [shares.sum(axis=0) for shares in self._shares(bags, workers)]
        return np.asarray(
            sums + self._as_decisions(np.mean(biases, axis=0, dtype=np.float64)) + self.scale[0]
        )

    def instance_terms(self, bags: BagSet, columns: Ints, workers: Workers) -> Floats:
        pairs = zip(self._shares(bags, workers), columns, strict=True)
        return np.concatenate([shares[:, column] for shares, column in pairs])

    def _shares(self, bags: BagSet, workers: Workers) -> list[Floats]:
        """Per bag, instances x decision values: attention weight × instance score."""
        networks = [Network.over(row, self.shape) for row in self.weights]

        def of_bag(bag: int, matrix: Matrix) -> Floats:
            seen = []
            for part in framed_parts(matrix, self.frame):
                workers.monitor.check()
                instances = part.astype(np.float32)
                seen.append([network.forward(instances).logits() for network in networks])
            whole = np.array([0, matrix.shape[0]])
            outputs = np.concatenate(seen, axis=1, dtype=np.float64)
            shares = [softmax_per_bag(each[:, 0], whole)[:, None] * each[:, 1:] for each in outputs]
            return self._as_decisions(np.mean(shares, axis=0))

        return each_bag(bags, of_bag, workers)

    def _as_decisions(self, logits: Floats) -> Floats:
        """From logits to decision values with the same softmax. Two classes keep one column."""
        if not self.is_exclusive:
            return np.asarray(logits * self.scale[1])
        centred = logits - logits.mean(axis=-1, keepdims=True)
        return np.asarray(centred[..., 1:] if self.shape.classes == 2 else centred)


@with_settings
class AttentionMIL(ScalesAsItReads[AttentionModel]):
    """Gated attention: a neural network that classifies a weighted mean of a bag's instances.

    It learns the weights too. Training stops once the loss on some held-out training bags
    no longer falls.

    References
    ----------
    M. Ilse, J. Tomczak and M. Welling, "Attention-based Deep Multiple Instance Learning",
    ICML 2018.

    Notes
    -----
    The network has one hidden layer and a dropout of 0.25, and is trained by Adam. A step reads 8
    bags, and up to 512 random instances of each. Each network holds out another fifth of the
    training bags, with groups kept whole, and keeps the weights that did best on those.

    For numbers it minimises the squared errors, and for survival Cox's loss within each batch.
    Several labels share the attention, and each has an output of its own.

    Examples
    --------
    >>> from milgui import AttentionMIL, load_sample
    >>> bags = load_sample("musk1")
    >>> model = AttentionMIL(n_networks=2).fit(bags[::2])
    >>> model.score(bags[1::2], bags.labels[1::2]) > 0.7
    True
    """

    _: KW_ONLY
    hidden_units: int = setting(HIDDEN_UNITS)
    n_networks: int = setting(N_NETWORKS)
    epochs: int = setting(EPOCHS)
    learning_rate: float = setting(LEARNING_RATE)
    weight_decay: float = setting(WEIGHT_DECAY)
    balanced: bool = setting(shared.BALANCED)
    scaling: str = setting(shared.CLIPPED)
    positive_label: Any = None
    n_jobs: int | None = -1
    random_state: Any = 0

    def _learn(self, training: Training) -> AttentionModel:
        bags, codes = at_hand(training.bags), training.target.codes
        features, centre, factors = frame_of(training, self.scaling)
        frame = Frame(features, centre, factors * np.sqrt(len(features)))  # a variance of 1 each
        shape = self._shape(len(features), len(training.target.outputs))
        goal = training.target.for_networks(balanced=self.balanced)
        training_set, is_exclusive = TrainingSet(bags, frame, goal), training.target.is_exclusive
        # A network that is left without a class would only dilute the others.
        folds = InnerFolds.of(training, len(bags)).sides()
        sides = [
            each for each in folds if not is_exclusive or len(set(codes[each[0]])) == shape.classes
        ]
        sides = sides[: self.n_networks] or [(np.arange(len(bags)), np.arange(0))]
        weights = np.empty((len(sides), shape.size), np.float32)
        schedule = Schedule(self.epochs, float(self.learning_rate), float(self.weight_decay))

        def train(number: int, worker: Workers) -> None:
            advance = partial(Progress(training, len(sides)).reach, workers=worker)
            seed = training.seed, number
            weights[number] = train_network(
                training_set, sides[number], shape, schedule, seed, advance
            )

        # Small bags get fewer threads, which would only wait for the interpreter lock.
        with serial_blas():
            training.workers.at_most(bags.n_instances // len(bags) // 16).for_each(
                range(len(sides)), train
            )
        scale = np.array([goal.mean or 0.0, goal.unit])
        model = AttentionModel(frame, shape, weights, scale, is_exclusive)
        if goal.mean is None:
            with ChildMonitor(training.workers.monitor) as child:
                scale[0] = -np.median(model.decide(bags, Workers(training.workers.threads, child)))
        return model

    def memory_needed(self, bags: BagSet, n_training: int) -> int:
        fold = self._size(bags, n_training)
        shape = self._shape(fold.features_in_use, fold.n_classes)
        largest = int(bags.sizes.max())
        rows = BAGS_PER_STEP * min(largest, MOST_INSTANCES)
        per_value = bags.dtype_of_values.itemsize + 16 + 4 * fold.clipped
        step = rows * (per_value * shape.features + 64 * shape.hidden) + 40 * shape.size
        query = largest * (32 * shape.hidden + 160 * shape.classes) + 20 * min(
            2**20, largest * shape.features
        )
        shares = 8 * shape.classes * bags.n_instances
        return memory.of_reading(fold) + fold.threads * (step + query) + 20 * shape.size + shares

    def _learned_arrays(self, model: AttentionModel) -> Learned:
        """The networks' weights."""
        return model.frame._asdict() | {"weights": model.weights, "number_scale": model.scale}

    def _restore(self, saved: SavedArrays, training: Training) -> AttentionModel:
        """The model that `_learned_arrays` came from."""
        frame = restored_frame(saved, training.bags.n_features)
        shape = self._shape(len(frame.features), len(training.target.outputs))
        weights = saved.take("weights", None, shape.size, kind=np.float32)
        scale = saved.take("number_scale", 2)
        return AttentionModel(frame, shape, weights, scale, training.target.is_exclusive)

    def _shape(self, n_features: int, n_classes: int) -> Shape:
        return Shape(n_features, self.hidden_units, self.hidden_units // 2, n_classes)


METHOD = Method(
    name="attention",
    label="Attention",
    help="A small neural network that learns which instances matter.",
    use="For hundreds of bags or more, such as slides.",
    family=INSTANCE_FAMILY,
    estimator=AttentionMIL,
    parameters=AttentionMIL.parameters,
    tuning=Tuning(lambda settings, bags: {"weight_decay": (1e-4, 1e-2)}),
    advice=lambda settings: "use fewer networks or epochs",
    targets=ANY_TARGET,
)
