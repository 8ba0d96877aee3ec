"""FAMER's candidates share their histograms, and those with equal weights share their kernel."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from engine.methods.contract.training import Training
from engine.methods.contract.trials import Outcomes, Trials
from engine.methods.shared.svm import Machine, SvmSettings
from engine.runtime.arrays import Floats, Ints
from engine.runtime.threads import Workers
from engine.targets.answers import Answers, in_bag_order
from .collisions import collision_matrix
from .hashing import histograms
from .histograms import bin_sums, histogram_products
from .model import Embedding, WeightSettings, famer_kernel, parts_by_each

_OF_THE_MACHINE = ("gamma", *SvmSettings._fields)
_OF_THE_WEIGHTS = ("weighted", "smoothing", "weight_floor")


# Takes a fold's repeat, training bags and held-out bags, and gives each candidate's answers.
_FoldWork = Callable[[int, Ints, Ints], Iterator[tuple[int, Answers]]]


def sharing_kernels(trials: Trials) -> Outcomes:
    def prepare(numbers: list[int], workers: Workers) -> _FoldWork:
        famer, shared = trials.estimator_for(numbers[0]), None
        if trials.nested:
            filled = famer._scaler_for(trials.bags, trials.monitor).apply(trials.bags)
            shared = Embedding.of(filled, famer._hash_settings(), trials.seed, workers)

        def work(repeat: int, training: Ints, held_out: Ints) -> Iterator[tuple[int, Answers]]:
            embedding = shared or _embed(trials, famer, training, held_out, repeat, workers)
            return _fold(trials, numbers, embedding, training, held_out, workers)

        return work

    return _per_hashing(trials, prepare)


def sharing_codes(trials: Trials) -> Outcomes:
    """For the linear solver, which has no kernel."""
    return _per_hashing(trials, lambda *given: partial(_linear_fold, trials, *given))


def _per_hashing(trials: Trials, prepare: Callable[[list[int], Workers], _FoldWork]) -> Outcomes:
    workers = Workers.of(trials.estimator.n_jobs, trials.monitor)
    hashings = trials.alike(range(len(trials.candidates)), _OF_THE_MACHINE + _OF_THE_WEIGHTS)
    folds = list(trials.splits.each_fold())
    for done, numbers in enumerate(hashings):
        work = prepare(numbers, workers)
        found: dict[tuple[int, int], list[tuple[Ints, Answers]]] = defaultdict(list)
        for step, (repeat, training, held_out) in enumerate(folds):
            trials.advance((done + step / len(folds)) / len(hashings))
            for number, answers in work(repeat, training, held_out):
                found[number, repeat].append((held_out, answers))
        for number in numbers:
            yield number, [in_bag_order(found[number, r]) for r in range(trials.splits.repeats)]


def _linear_fold(
    trials: Trials,
    numbers: list[int],
    workers: Workers,
    repeat: int,
    training: Ints,
    held_out: Ints,
) -> Iterator[tuple[int, Answers]]:
    famers, target = list(map(trials.estimator_for, numbers)), trials.target[training].narrowed()
    seen, new = trials.bags[training], trials.bags[held_out]
    scaler = famers[0]._scaler_for(seen, trials.monitor, will_fill=new.has_missing)
    # It keeps the hashed bags for all that learn from it.
    shared = Training(scaler.apply(seen), target, scaler, trials.seed + repeat, workers)
    models = [famer._learn(shared) for famer in famers]
    parts = parts_by_each(models, scaler.apply_to_new(new), workers)
    for number, (decisions, _) in zip(numbers, parts, strict=True):
        yield number, target.outputs.answers(decisions).over(trials.target.outputs.values)


def _embed(
    trials: Trials,
    famer: Any,
    training: Ints,
    held_out: Ints,
    repeat: int,
    workers: Workers,
) -> Embedding:
    """All the bags, under the hashes that a plain run draws from the training bags."""
    seen, bags = trials.bags[training], trials.bags
    scaler = famer._scaler_for(seen, trials.monitor, will_fill=bags.has_missing)
    learned = Embedding.of(
        scaler.apply(seen), famer._hash_settings(), trials.seed + repeat, workers
    )
    queries = scaler.apply_to_new(bags[held_out])
    asked = histograms(queries, learned.hashes, np.zeros(len(queries), np.int64), workers)
    counts = np.empty((len(bags), asked.shape[1]), np.result_type(learned.counts, asked))
    counts[training], counts[held_out] = learned.counts, asked
    return Embedding(learned.hashes, counts, bags.sizes)


def _fold(
    trials: Trials,
    numbers: list[int],
    embedding: Embedding,
    training: Ints,
    held_out: Ints,
    workers: Workers,
) -> Iterator[tuple[int, Answers]]:
    target = trials.target[training].narrowed()
    members = np.zeros((len(target.as_classes().classes), len(trials.bags)))
    members[target.as_classes().codes, training] = 1  # held-out bags count for no class
    class_counts = bin_sums(embedding.counts, members, workers)
    for alike in trials.alike(numbers, _OF_THE_MACHINE):
        weighting = trials.estimator_for(alike[0])._weight_settings()
        collisions, own = _collisions(embedding, class_counts, weighting, held_out, workers)
        for number in alike:
            famer = trials.estimator_for(number)
            kernel = famer_kernel(collisions[:, training], famer.gamma)
            machine = Machine.fit(kernel[training], target, famer._svm_settings(), workers)
            decisions = machine.decide(kernel[held_out], famer_kernel(own, famer.gamma))
            yield number, target.outputs.answers(decisions).over(trials.target.outputs.values)


def _collisions(
    embedding: Embedding,
    class_counts: Floats,
    weighting: WeightSettings,
    held_out: Ints,
    workers: Workers,
) -> tuple[Floats, Floats]:
    """Between all the bags, and of each held-out bag with itself, where unseen bins count too."""
    counts, sizes, n_hashes = embedding.counts, embedding.sizes, embedding.hashes.n_hashes
    weights = weighting.weights(class_counts)
    between = collision_matrix(counts, sizes, weights * class_counts.any(axis=0), n_hashes, workers)
    own, _ = histogram_products(counts[held_out], weights, np.empty((0, len(weights))), workers)
    return between, own / sizes[held_out] ** 2 / n_hashes
