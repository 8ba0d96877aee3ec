"""The methods and scalings that `auto` tries, and which of them are cheap enough for some data."""

from typing import Any, NamedTuple

from engine.data.bags import BagSet
from engine.data.splits import pairs_between_bags
from engine.methods.famer.estimator import FAMER
from engine.methods.mifv import MiFV
from engine.methods.miles import MILES
from engine.methods.mind import MInD
from engine.methods.misvm_bag import BagMISVM
from engine.methods.nsk import NSK
from engine.methods.pooled import Pooled
from engine.methods.shared.inner_folds import MOST_INNER_BAGS
from engine.methods.shared.memory import of_reading
from engine.methods.shared.vectors.landmarks import MOST_KERNEL_BAGS
from engine.methods.shared.vectors.nearest import FEWER, is_large, is_mostly_zeros
from engine.targets.goals import Hazards, Sides
from engine.targets.target import Target
from .composition import Composition
from .soft_maximum.estimator import SoftMaximum

MOST_CLIPPED_VALUES = 2**25  # clipping makes a copy, or else slows every reading of the data
MOST_PAIR_VALUES = 2**30  # pairs of instances x features, for a member that compares them all
_PROTOTYPES = 1024


class Member(NamedTuple):
    title: str
    estimator: Any  # it must have `_try_on`

    def estimator_for(self, target_type: type[Target]) -> Any:
        return self.estimator._for_targets(target_type)

    def estimator_on(self, bags: BagSet, n_training: int, target_type: type[Target]) -> Any:
        """For a new fit. Large data gets fewer prototypes, as it does from MILES and MInD."""
        estimator = self.estimator_for(target_type)
        if getattr(estimator, "n_prototypes", None) and is_large(bags, n_training):
            estimator.n_prototypes = FEWER
        return estimator

    @property
    def instance_share(self) -> float:
        """Small if it scores an instance by its effect on the bag, which depends on the others.

        Pooled, for one, credits a bag's highest value to one instance, however usual that is.
        MILES credits whichever instance is nearest to a prototype, however far it is.
        """
        return {Pooled: 0.25, MiFV: 0.25, MILES: 0.05}.get(type(self.estimator), 1.0)

    @property
    def clips(self) -> bool:
        return bool(self.estimator.scaling == "clipped")


def _witnesses(reverse: bool) -> BagMISVM:
    return BagMISVM(kernel="linear", cost=1.0, pool_size=256, rounds=1, reverse=reverse)


# Model files name members by these keys, so a key must never come to mean other settings.
MEMBERS = {
    "pooled-clipped": Member("Pooled, clipped", Pooled(kernel="laplace")),
    "pooled-unscaled": Member("Pooled, unscaled", Pooled(kernel="laplace", scaling="none")),
    "pooled-linear": Member("Pooled, linear, unscaled", Pooled(kernel="linear", scaling="none")),
    "miles-clipped": Member("MILES, clipped", MILES(kernel="linear", n_prototypes=_PROTOTYPES)),
    "miles-minmax": Member(
        "MILES, min-max", MILES(kernel="linear", n_prototypes=_PROTOTYPES, scaling="minmax")
    ),
    "miles-rbf": Member(
        "MILES, RBF, min-max", MILES(kernel="rbf", n_prototypes=_PROTOTYPES, scaling="minmax")
    ),
    "mind-unscaled": Member("MInD, unscaled", MInD(scaling="none")),
    "mind-minmax": Member("MInD, min-max", MInD(n_prototypes=_PROTOTYPES, scaling="minmax")),
    "mifv-clipped": Member("miFV, clipped", MiFV()),
    "mifv-zscore": Member("miFV, z-score", MiFV(scaling="zscore")),
    "nsk-clipped": Member("NSK, clipped", NSK(scaling="clipped")),
    # Without weights its kernel sees no label, and so the inner folds can share it.
    "famer-minmax": Member(
        "FAMER, min-max", FAMER(weighted=False, n_bits=3, width=1.0, scaling="minmax")
    ),
    "pooled-rbf": Member("Pooled, RBF, clipped", Pooled()),
    "mind-rbf": Member("MInD, RBF, clipped", MInD(kernel="rbf", n_prototypes=_PROTOTYPES)),
    "composition": Member("Kinds of instance", Composition(n_components=16, scaling="zscore")),
    "soft-zscore": Member("Soft maximum, z-score", SoftMaximum()),
    "soft-unscaled": Member("Soft maximum, unscaled", SoftMaximum(scaling="none")),
    "soft-zscore-reversed": Member("Soft maximum, z-score, other class", SoftMaximum(reverse=True)),
    "soft-unscaled-reversed": Member(
        "Soft maximum, unscaled, other class", SoftMaximum(scaling="none", reverse=True)
    ),
    # Saved models have these, but no new fit tries them.
    "witnesses": Member("MI-SVM, z-score", _witnesses(False)),
    "witnesses-reversed": Member("MI-SVM, other class", _witnesses(True)),
}


def members_for(
    bags: BagSet, n_training: int, target_type: type[Target], n_outputs: int
) -> list[str]:
    """The members for a fit on `n_training` of these bags. The machine has no say."""
    share = n_training / len(bags)
    can_clip = bags.n_values * share <= MOST_CLIPPED_VALUES
    has_few_bags = n_training <= MOST_KERNEL_BAGS
    pair_values = pairs_between_bags(bags.sizes) * share**2 * bags.n_features
    has_sides, are_classes = target_type.goal_type is Sides, target_type.is_exclusive
    wanted = {
        "mifv-zscore": not can_clip,
        "nsk-clipped": can_clip and has_few_bags and pair_values <= MOST_PAIR_VALUES,
        "famer-minmax": has_few_bags,
        "pooled-rbf": can_clip and not has_sides,
        "mind-rbf": can_clip and not has_sides,
        "composition": target_type.goal_type is Hazards,
        **dict.fromkeys(("mind-unscaled", "pooled-linear"), has_few_bags and is_mostly_zeros(bags)),
        **dict.fromkeys(("miles-rbf", "soft-zscore", "soft-unscaled"), has_sides),
        **dict.fromkeys(
            ("soft-zscore-reversed", "soft-unscaled-reversed"), are_classes and n_outputs == 2
        ),
        **dict.fromkeys(("witnesses", "witnesses-reversed"), False),
    }
    keys = [key for key in MEMBERS if wanted.get(key, can_clip or not MEMBERS[key].clips)]
    return keys[:1] if are_classes and n_outputs == 1 else keys


def memory_of(bags: BagSet, n_training: int, target_type: type[Target], n_jobs: int | None) -> int:
    """Members work one at a time, so only what they keep until the weights are known adds up."""
    reading, own, shared, working = 0, 0, {}, 0
    for key in members_for(bags, n_training, target_type, max(target_type.count_outputs(bags), 2)):
        member = MEMBERS[key].estimator_on(bags, n_training, target_type)
        member.n_jobs = n_jobs
        kept = member._memory_kept(bags, n_training)
        read = of_reading(member._size(bags, n_training))
        passing = member.memory_needed(bags, n_training) - read - kept.own - kept.shared
        reading, working = max(reading, read), max(working, passing)
        own += kept.own
        shared[kept.shared_as] = kept.shared
    inner_kernel = 8 * min(n_training, MOST_INNER_BAGS) ** 2
    return reading + own + sum(shared.values()) + working + inner_kernel
