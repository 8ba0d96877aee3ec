"""`FAMER`, the scikit-learn estimator."""

import warnings
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from engine.data.bags import BagSet
from engine.data.splits import Splits
from engine.methods.contract.explanations import RunFold
from engine.methods.contract.fields import setting, with_settings
from engine.methods.contract.live import (
    BIN_WEIGHTS,
    LINEAR_SOLVER,
    SAMPLING_ERROR,
    WeightDistribution,
)
from engine.methods.contract.saved_arrays import Learned, SavedArrays
from engine.methods.contract.training import Training
from engine.methods.contract.trials import Outcomes, Trials
from engine.methods.shared.kernel_classifier import KernelClassifier
from engine.methods.shared.memory import Kept
from engine.methods.shared.moments import Moments
from engine.methods.shared.svm import Machine, n_rows
from engine.runtime.arrays import Array, Floats, Ints
from engine.runtime.monitor import Monitor
from engine.runtime.notices import Gravity, NoticeKind
from . import linear, saving, settings
from .costs import cheaper_solver, kept_memory, peak_memory
from .explaining import FamerExplainer
from .hashes import Hashes, HashSettings
from .hashing import histograms
from .model import Embedding, FamerModel, WeightSettings, famer_kernel
from .sampling_error import sampled_bags, sampling_error
from .tuning import sharing_codes, sharing_kernels

UNFINISHED_NOTE = NoticeKind(
    "solver_not_converged",
    "FAMER’s linear solver ran out of steps before it converged, so the model is approximate. "
    "A lower cost converges sooner.",
    Gravity.DOUBT,
)()


@with_settings
class FAMER(KernelClassifier[FamerModel]):
    """An SVM on weighted histograms of hashed instances.

    It compares no pair of instances, so its time is linear in their number. It works on data that
    stays on disk, and gives each instance's exact part in a decision.

    References
    ----------
    W. Ping, Y. Xu, J. Wang and X.-S. Hua, "FAMER: Making Multi-Instance Learning Better and
    Faster", SDM 2011.

    Notes
    -----
    Each of M hashes turns a bag of n instances into its counts per bin, T. With k classes, a bin
    weighs W = ln k − H + `weight_floor`. H is the entropy of the labels of the bin's training
    instances, after `smoothing` is added to each class's count. The kernel, formula (3.6) of the
    authors' talk, is exp(−γ) + (1 − exp(−γ)) S, where S = (W ∘ T_i) · T_j / (M n_i n_j).

    The weights need classes. For numbers, these are the higher and the lower half of the training
    bags. For survival, they are the halves that fared worse and better than expected. With several
    labels, each bag counts for its rarest one.

    The linear solver stops at a duality gap of about 1%, so its decision values can differ from the
    kernel solver's by a few hundredths. At a cost so low that a range of intercepts is equally
    good, it takes the middle, while LIBSVM may take an end. If it has not converged after 200
    visits per bag, `fit` issues a `ConvergenceWarning`. `solver_` says which solver was used.

    Examples
    --------
    >>> from milgui import FAMER, load_sample
    >>> bags = load_sample("musk1")
    >>> model = FAMER(n_hashes=256).fit(bags[::2])
    >>> model.score(bags[1::2], bags.labels[1::2]) > 0.7
    True
    """

    _: KW_ONLY
    gamma: float = setting(settings.GAMMA)
    n_hashes: int = setting(settings.N_HASHES)
    n_bits: int | None = setting(settings.N_BITS)
    family: str = setting(settings.HASH_FAMILY)
    width: float = setting(settings.WIDTH)
    weighted: bool = setting(settings.WEIGHTED)
    smoothing: float = setting(settings.SMOOTHING)
    weight_floor: float = setting(settings.WEIGHT_FLOOR)
    solver: str = setting(settings.SOLVER)

    def fit(self, X: Any, y: Any = None, *, monitor: Monitor | None = None) -> Self:
        super().fit(X, y, monitor=monitor)
        if monitor is None and not self._model.converged:  # a monitor gets it as a note
            warnings.warn(UNFINISHED_NOTE, ConvergenceWarning, stacklevel=2)
        return self

    @property
    def model_(self) -> FamerModel:
        """What was learned: hashes, bin weights and the SVM. It reads bags that are `prepared`."""
        check_is_fitted(self)
        return self._model

    @property
    def solver_(self) -> str:
        """The one that was used: kernel or linear."""
        return self.model_.solver

    def _solver_for(self, bags: BagSet, n_training: int, n_machines: int | None = None) -> str:
        """For a fit on so many of these bags. It depends on sizes only, so is the same anywhere."""
        if self.solver != "auto":
            return self.solver
        n_machines = n_machines or self._size(bags, n_training).n_rows
        return cheaper_solver(bags, n_training, self._hash_settings(), n_machines)

    def _settings_at_size(self, bags: BagSet, n_training: int) -> dict[str, Any]:
        return {"solver": self._solver_for(bags, n_training)}

    def memory_needed(self, bags: BagSet, n_training: int) -> int:
        hashing, is_linear = self._hash_settings(), self._solver_for(bags, n_training) == "linear"
        hashing.check()
        return peak_memory(self._size(bags, n_training), hashing, is_linear)

    def _memory_kept(self, bags: BagSet, n_training: int) -> Kept:
        return Kept(kept_memory(self._size(bags, n_training), self._hash_settings()))

    def _memory_per_answer(self, tried: Sequence[Mapping[str, Any]]) -> int:
        """Settings that share their hashes keep their answers until the last fold is done."""
        sharing = Counter(tuple(map(each.get, HashSettings._fields)) for each in tried)
        return super()._memory_per_answer(tried) + 16 * max(sharing.values())

    def bag_matrix(self, bags: BagSet, monitor: Monitor) -> Floats:
        return KernelClassifier.bag_matrix(clone(self).set_params(solver="kernel"), bags, monitor)

    def _learned_arrays(self, model: FamerModel) -> Learned:
        return saving.arrays_of(model)

    def _restore(self, saved: SavedArrays, training: Training) -> FamerModel:
        """The model that `_learned_arrays` came from."""
        machine = Machine.restored(saved, training.target, self.normalize, 1)
        return saving.restored(saved, machine, self.gamma, training.bags)

    def _decision_explainer(self, fold: RunFold) -> FamerExplainer:
        """Splits the decisions of one fold."""
        return FamerExplainer(fold)

    def _cheap_settings(self, splits: Splits) -> Sequence[str]:
        """All that leave the hashes as they are."""
        return [each.name for each in self.parameters if each.name not in HashSettings._fields]

    def _run_trials(self, trials: Trials) -> Outcomes:
        """Candidates with the same hashes hash the bags only once."""
        numbers, size = range(len(trials.candidates)), (len(trials.bags), n_rows(trials.target))
        solvers = {trials.estimator_for(each)._solver_for(trials.bags, *size) for each in numbers}
        return sharing_kernels(trials) if solvers == {"kernel"} else sharing_codes(trials)

    def _hash_settings(self) -> HashSettings:
        """Those of its settings that decide the hashes."""
        return HashSettings(self.family, self.n_hashes, self.n_bits, self.width, self.scaling)

    def _weight_settings(self) -> WeightSettings:
        """Those of its settings that decide the bins' weights."""
        return WeightSettings(self.weighted, self.smoothing, self.weight_floor)

    def _learn(self, training: Training) -> FamerModel:
        bags = training.bags
        if self._solver_for(bags, len(bags), n_rows(training.target)) == "linear":
            return self._learn_linear(training)
        if len(bags) > settings.MOST_KERNEL_BAGS:
            doing = f"The kernel solver on {len(bags):,} bags"
            self._require_memory(bags, doing, "Use the linear solver.")
        return super()._learn(training)

    def _kernel(self, training: Training) -> tuple[Floats, Callable[[Machine], FamerModel]]:
        target, workers, gamma = training.target.as_classes(), training.workers, float(self.gamma)
        hashing, moments = self._hash_settings(), Moments.of_training(training)
        embedding = Embedding.of(training.bags, hashing, training.seed, workers, moments)
        weights, occupied, collisions = embedding.weigh(
            target.codes, len(target.classes), self._weight_settings(), workers
        )
        if training.watched:
            workers.monitor.post(BIN_WEIGHTS, WeightDistribution.of(weights[occupied]))
            self._show_error(embedding.counts.__getitem__, embedding.hashes, weights, training)
        model_of = partial(FamerModel.of, embedding, weights, gamma, workers=workers)
        return famer_kernel(collisions, gamma), model_of

    def _show_error(
        self,
        counts_of: Callable[[Ints], Array],
        hashes: Hashes,
        weights: Floats,
        training: Training,
    ) -> None:
        """Posts the kernel's sampling error. The first fold stands for all, which saves time."""
        monitor = training.workers.monitor
        if SAMPLING_ERROR in monitor.posted:
            return
        some = sampled_bags(len(training.bags), hashes)
        counts, sizes = counts_of(some), training.bags.sizes[some]
        if error := sampling_error(counts, sizes, hashes, weights, self.gamma, self.normalize):
            monitor.post(SAMPLING_ERROR, error)

    def _learn_linear(self, training: Training) -> FamerModel:
        monitor, gamma = training.workers.monitor, float(self.gamma)
        monitor.note([LINEAR_SOLVER()])
        weighed = linear.WeighedBags.of(training, self._hash_settings(), self._weight_settings())
        if training.watched:
            monitor.post(BIN_WEIGHTS, WeightDistribution.of(weighed.weights[weighed.occupied]))
            shown, collisions = weighed.sample(training)
            self._show(famer_kernel(collisions, gamma), shown, training)
            hashes, bags = weighed.coded.hashes, weighed.coded.bags

            def counts_of(some: Ints) -> Array:
                return histograms(bags[some], hashes, np.zeros_like(some), training.workers)

            self._show_error(counts_of, hashes, weighed.weights, training)
        model = weighed.solve(training, gamma, self._svm_settings())
        if not model.converged:
            monitor.note([UNFINISHED_NOTE])
        return model
