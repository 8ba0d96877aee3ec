"""MI-Box: two bags are as alike as the number of boxes that hold an instance of each."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass, replace

import numpy as np

from engine.data.bags import BagSet
from engine.methods.compute.frame import Frame
from engine.methods.compute.simd import aligned
from engine.methods.contract.explanations import InstanceRule
from engine.methods.contract.fields import setting, with_settings
from engine.methods.contract.method import Method, Reports, Tuning
from engine.methods.contract.saved_arrays import Instances, Learned, SavedArrays
from engine.methods.contract.training import Training
from engine.methods.shared import settings as shared
from engine.methods.shared.frames import framed, restored_frame
from engine.methods.shared.moments import Moments
from engine.methods.shared.vectors.classifier import Embedded, EmbeddingSize, VectorClassifier
from engine.methods.shared.vectors.kernels import Vectors
from engine.methods.shared.vectors.model import Embedding
from engine.runtime.arrays import Floats, Ints, Matrix, Singles
from engine.runtime.compiled.metering import settle_from_python
from engine.runtime.parameters import Parameter
from engine.runtime.threads import Workers
from . import KERNEL_FAMILY
from .box_counts import Draws, log_counts, room_of, room_width
from .sample import VALUES_AT_ONCE, BagSample, dense_width, map_bags, unit_frame

GRID_STEPS = Parameter(
    "grid_steps",
    "Grid steps",
    "Each feature's training range is cut into this many steps. Boxes start and end on that grid.",
    int,
    63,
    flags=("--grid-steps",),
    minimum=1,
    maximum=65535,
)
N_DRAWS = Parameter(
    "n_draws",
    "Boxes drawn",
    "How many random boxes are drawn to estimate the count for two bags. More are more accurate.",
    int,
    8,
    flags=("--draws",),
    minimum=1,
    maximum=1024,
)
POWER = Parameter(
    "power",
    "Power",
    "The counts differ by many orders of magnitude, so they are raised to this power. Automatic "
    "gives two typical training bags a similarity of 0.14.",
    float,
    None,
    flags=("--power",),
    minimum=1e-4,
    maximum=3,
)
RULE = InstanceRule(
    "An instance’s score is its estimated share of the decision value: each training bag’s term "
    "goes to the instances that share the most boxes with that bag.",
    True,
)
MOST_LANDMARKS = 512
_LANDMARK_ROWS, _LANDMARK_VALUES = 8192, 2**24
_TYPICAL_LOG = -2.0


@dataclass(frozen=True, eq=False)
class Similarities:
    """To each of some training bags, the landmarks: their normalised box count, to a power."""

    frame: Frame  # in which the grid's marks are the whole numbers from 0 to `top`
    top: int
    landmarks: Instances
    seed: int
    draws: Draws
    room: Singles  # of the landmarks' instances
    own: Floats  # the logarithm of each landmark's count with itself
    power: float = 1.0

    @classmethod
    def of(
        cls, landmarks: Instances, frame: Frame, top: int, n_draws: int, seed: int, workers: Workers
    ) -> Similarities:
        offsets = landmarks.offsets
        room = _room(landmarks.training.store, landmarks.rows, frame, top, workers)
        draws, own = Draws.of(n_draws, len(frame.features), seed), np.empty(len(offsets) - 1)

        def with_itself(bag: int, worker: Workers) -> None:
            own[bag] = _own_log(room[offsets[bag] : offsets[bag + 1]], draws, worker)

        workers.for_each(range(len(own)), with_itself)
        return cls(frame, top, landmarks, seed, draws, room, own)

    def logs(self, matrix: Matrix, worker: Workers) -> tuple[Floats, Ints]:
        """Of a bag's normalised counts; and its instance in each draw."""
        room = _room(matrix, np.arange(matrix.shape[0]), self.frame, self.top, worker)
        logs, drawn = log_counts(room, self.room, self.landmarks.offsets, self.draws, worker)
        return np.minimum(logs - (self.own + _own_log(room, self.draws, worker)) / 2, 0), drawn

    def training_logs(self, bags: BagSet, workers: Workers) -> Floats:
        """If the training bags are all landmarks, whole, each two are counted only once."""
        offsets, are_landmarks = bags.offsets, len(self.room) == bags.n_instances
        logs = np.zeros((len(bags), len(self.own)))

        def of_bag(bag: int, matrix: Matrix, worker: Workers) -> None:
            if are_landmarks:
                room = self.room[offsets[bag] : offsets[bag + 1]]
                counts, _ = log_counts(
                    room, self.room, offsets[: bag + 1].copy(), self.draws, worker
                )
                counts -= (self.own[:bag] + self.own[bag]) / 2
                logs[bag, :bag] = logs[:bag, bag] = np.minimum(counts, 0)
            else:
                logs[bag], _ = self.logs(matrix, worker)
            settle_from_python(worker.meter(), int(offsets[bag] * bags.sizes[bag]))

        map_bags(bags, of_bag, workers)
        return logs

    def vectors(self, bags: BagSet, workers: Workers) -> Vectors:
        logs = map_bags(bags, lambda _, matrix, worker: self.logs(matrix, worker)[0], workers)
        return Vectors.of(np.exp(self.power * np.array(logs)))

    def shares(self, bags: BagSet, slopes: Floats, average: Floats, workers: Workers) -> Floats:
        def of_bag(bag: int, matrix: Matrix, worker: Workers) -> Floats:
            logs, drawn = self.logs(matrix, worker)
            terms = slopes[bag] * (np.exp(self.power * logs) - average) / drawn.shape[1]
            shares = np.bincount(drawn.ravel(), np.repeat(terms, drawn.shape[1]), matrix.shape[0])
            return shares.astype(np.float64)

        return np.concatenate(map_bags(bags, of_bag, workers))

    def arrays(self) -> Learned:
        own = {"seed": np.array([self.seed], np.int64), "power": np.array([self.power])}
        return self.frame._asdict() | {"landmarks": self.landmarks} | own


@with_settings
class MIBox(VectorClassifier):
    """The box-counting kernel: an SVM on how many boxes a bag shares with each training bag.

    Two bags share an axis-parallel box if it holds an instance of each. The counts are estimated
    from random boxes, by a simpler scheme than the paper's.

    References
    ----------
    Q. Tao, S. Scott, N. Vinodchandran and T. Osugi, "SVM-Based Generalized Multiple-Instance
    Learning via Approximate Box Counting", ICML 2004.

    Notes
    -----
    The grid, the normalising, the power and the use of a bag's kernel values as the features of a
    linear SVM are reconstructed from the paper's abstract. The estimate has no bound on its error,
    and was not compared with Tao's own program. With few features the boxes overlap more, so more
    draws help.

    A new value beyond a feature's training range counts as the end of that range. Bags are compared
    with at most 512 training bags, and never with test bags.

    Examples
    --------
    >>> from milgui import MIBox, load_sample
    >>> bags = load_sample("musk1")
    >>> model = MIBox().fit(bags[::2])
    >>> model.score(bags[1::2], bags.labels[1::2]) > 0.6
    True
    """

    kernel = "linear"
    _: KW_ONLY
    power: float | None = setting(POWER)
    grid_steps: int = setting(GRID_STEPS)
    n_draws: int = setting(N_DRAWS)

    @property
    def instance_rule(self) -> InstanceRule:
        return RULE

    def _effort(self, bags: BagSet) -> float:
        """For forecasts: a generous count of one fit's operations."""
        width, sizes = dense_width(self._size(bags, len(bags))), bags.sizes.astype(np.float64)
        pairs = bags.n_instances * min(bags.n_instances, _LANDMARK_ROWS) + sizes @ sizes
        checks = 2 * self.n_draws * bags.n_instances * min(len(bags), MOST_LANDMARKS)
        return float((pairs + checks) * (2 * width + 64 + 4 * self.n_draws))

    def _embed(self, training: Training) -> Embedded:
        bags, moments = training.bags, Moments.of_training(training)
        features = unit_frame(training, self.scaling).features
        low, ranges = moments.low[features], (moments.high - moments.low)[features]
        frame = Frame(features, low, self.grid_steps / np.where(ranges > 0, ranges, np.inf))
        most = min(_LANDMARK_ROWS, _LANDMARK_VALUES // room_width(len(features)))
        sample = BagSample.of(training, most, MOST_LANDMARKS)
        landmarks = Instances(bags, sample.rows, sample.offsets)
        found = Similarities.of(
            landmarks, frame, self.grid_steps, self.n_draws, training.seed, training.workers
        )

        logs = found.training_logs(bags, training.workers)
        power = float(self.power or _TYPICAL_LOG / min(np.median(logs), _TYPICAL_LOG))
        return Embedded(replace(found, power=power), np.exp(power * logs))

    def _restored_embedding(self, saved: SavedArrays, training: Training) -> tuple[Embedding, int]:
        bags = saved.take_bags("landmarks", training.bags.n_features)
        landmarks = Instances.of_bags(bags, np.arange(len(bags)))
        frame, workers = restored_frame(saved, bags.n_features), training.workers
        seed = int(saved.take("seed", 1, kind=np.int64)[0])
        found = Similarities.of(landmarks, frame, self.grid_steps, self.n_draws, seed, workers)
        return replace(found, power=float(saved.take("power", 1)[0])), len(bags)

    def _sizes(self, bags: BagSet, n_training: int) -> EmbeddingSize:
        fold, count = self._size(bags, n_training), min(n_training, MOST_LANDMARKS)
        width, largest = room_width(dense_width(fold)), int(bags.sizes.max())
        rows = min(bags.n_instances, _LANDMARK_ROWS) + fold.threads * largest + 3 * self.n_draws
        parts = 48 * min(VALUES_AT_ONCE, bags.n_instances * width) + 24 * count * self.n_draws
        return EmbeddingSize(count, fold.threads * parts + 8 * count * len(bags), 4 * rows * width)


def _room(store: Matrix, rows: Ints, frame: Frame, top: int, workers: Workers) -> Singles:
    """Of some rows. Values beyond the grid count as its nearest end."""
    room = aligned((len(rows), room_width(len(frame.features))))
    step = max(1, VALUES_AT_ONCE // len(frame.features))
    for start in range(0, len(rows), step):
        workers.monitor.check()
        # Just over a half, so that rounding errors do not decide where whole numbers go.
        places = framed(store[rows[start : start + step]], frame) + 0.500001
        room[start : start + step] = room_of(np.clip(places, 0, top).astype(np.int64), top)
    return room


def _own_log(room: Singles, draws: Draws, worker: Workers) -> float:
    return float(log_counts(room, room, np.array([0, len(room)]), draws, worker)[0][0])


METHOD = Method(
    name="mibox",
    label="MI-Box",
    help="An SVM on how many boxes hold an instance of both a bag and a training bag.",
    use="If a bag needs several kinds of instance, or lacks some.",
    family=KERNEL_FAMILY,
    estimator=MIBox,
    parameters=MIBox.parameters,
    tuning=Tuning(lambda settings, bags: {"cost": shared.COSTS}),
    reports=Reports.KERNEL,
    is_reconstruction=True,
)
