"""`AutoMIL`, the scikit-learn estimator, and its declaration."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import KW_ONLY, replace
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from engine.data.bags import BagSet
from engine.data.pieces import at_hand
from engine.data.scaling import Scaler
from engine.methods.contract.cross_validation import Progress
from engine.methods.contract.estimator import SplittingClassifier
from engine.methods.contract.explanations import Explainer, InstanceRule, RunFold
from engine.methods.contract.fields import with_settings
from engine.methods.contract.live import BLEND
from engine.methods.contract.method import ANY_TARGET, Method, Reports, Tuning
from engine.methods.contract.saved_arrays import Learned, SavedArrays, scaler_arrays
from engine.methods.contract.training import Training
from engine.methods.shared.inner_folds import MOST_INNER_BAGS, InnerFolds
from engine.methods.shared.svm import n_rows
from engine.runtime.monitor import ChildMonitor
from engine.runtime.threads import Workers
from engine.targets.answers import Answers
from engine.targets.blend import Blend, Standing
from engine.targets.target import Outputs
from .explaining import BlendExplainer
from .members import MEMBERS, members_for, memory_of
from .model import BlendedModel, Part, Sample
from .weights import InnerResult, instance_weights, soft_weights

RULE = InstanceRule(
    "An instance’s score is a weighted mean of how far each member scores it above the usual "
    "training instance."
)


@with_settings
class AutoMIL(SplittingClassifier[BlendedModel]):
    """Tries several methods and scalings, and blends those that do best. It needs no settings.

    It judges them by folds within the training bags, so its own score on other bags is fair. If
    the bags have groups, those stay whole. A fitted one says in `blend_` which members won.

    References
    ----------
    The members' papers are in the help of `Pooled`, `MInD`, `MILES`, `MiFV`, `NSK` and
    `FAMER`. Weighting models by their cross-validated answers goes back to D. Wolpert,
    "Stacked Generalization", Neural Networks, 1992.

    Examples
    --------
    >>> from milgui import AutoMIL, load_sample
    >>> bags = load_sample("musk1")
    >>> model = AutoMIL().fit(bags[::2])
    >>> model.score(bags[1::2], bags.labels[1::2]) > 0.7
    True
    >>> round(sum(member.weight for member in model.blend_), 6)
    1.0
    """

    _: KW_ONLY
    positive_label: Any = None
    n_jobs: int | None = -1
    random_state: Any = 0

    @property
    def blend_(self) -> Blend:
        """Each member's `title`, inner `auc` and `weight`. Its `sentence` names the winners."""
        check_is_fitted(self)
        return _blend(self._model.standings)

    @property
    def instance_rule(self) -> InstanceRule:
        return RULE

    def _learn(self, training: Training) -> BlendedModel:
        target, workers, progress = training.target, training.workers, Progress(training)
        keys = members_for(training.bags, len(target), type(target), len(target.outputs))
        folds = InnerFolds.of(training, MOST_INNER_BAGS)
        tried, results, truth = {}, {}, target[folds.held_out]
        with ChildMonitor(workers.monitor) as child:
            base = replace(
                training,
                bags=at_hand(training.bags),
                workers=Workers(workers.threads, child),
                watched=False,
            )
            for key in keys:
                member = MEMBERS[key].estimator_on(training.bags, len(target), type(target))
                tried[key] = member._try_on(scaled_for(key, base), folds)
                decisions, _, recentred = tried[key]
                results[key] = InnerResult.of(decisions, truth, recentred=recentred)
                weights = soft_weights(results, truth)
                standings = {k: (results[k].score, float(weights[k].mean())) for k in results}
                if training.watched:
                    workers.monitor.post(BLEND, _blend(standings))
                progress.reach(len(tried) / (len(keys) + 1), workers)
            for_instances = instance_weights(weights, results, truth)
            parts = [
                Part(
                    key,
                    tried.pop(key).model(),
                    scaled_for(key, base).scaler,
                    weight,
                    for_instances[key],
                    weight / results[key].spreads,
                    results[key].centre,
                )
                for key, weight in weights.items()
                if weight.any()
            ]
        return BlendedModel(tuple(parts), standings, Sample.small(training))

    def _answer(
        self, model: BlendedModel, bags: BagSet, outputs: Outputs, workers: Workers
    ) -> Answers:
        return replace(
            super()._answer(model, bags, outputs, workers), blend=_blend(model.standings)
        )

    def memory_needed(self, bags: BagSet, n_training: int) -> int:
        return memory_of(bags, n_training, self._target_type, self.n_jobs)

    def _learned_arrays(self, model: BlendedModel) -> Learned:
        """Every member's standing, and the models of those that count."""
        arrays: Learned = {f"{key}/standing": np.array(s) for key, s in model.standings.items()}
        for part, usual in zip(model.parts, model.usual_scores(self._workers(None)), strict=True):
            member = MEMBERS[part.key]
            own = member.estimator._learned_arrays(part.model) | {"usual_scores": usual}
            own |= {"blend_factor": part.factor, "blend_centre": part.centre}
            if model.damps:
                own["instance_weights"] = part.instance_weight
            if len(part.weight) > 1:  # a single one is in the standing
                own["blend_weights"] = part.weight
            arrays |= {f"{part.key}/{name}": array for name, array in own.items()}
            if member.clips:
                arrays |= scaler_arrays(part.scaler, "clipping")
        return arrays

    def _restore(self, saved: SavedArrays, training: Training) -> BlendedModel:
        """The model that `_learned_arrays` came from."""
        parts, standings, usual = [], {}, []
        # Models of the formats 1 and 2 keep the instance scores that they had.
        damps = any(name.endswith("/instance_weights") for name in saved)
        clipping = saved.take_scaler("clipping", training.bags.n_features)
        for key in [name.partition("/")[0] for name in saved if name.endswith("/standing")]:
            own = SavedArrays({name.removeprefix(f"{key}/"): saved[name] for name in saved})
            _, weight = standings[key] = tuple(own.take("standing", 2).tolist())
            if weight:
                model = MEMBERS[key].estimator_for(type(training.target))._restore(own, training)
                scaler = clipping if MEMBERS[key].clips else training.scaler
                count = len(training.target.separately())
                factor = own.take("blend_factor", count)
                weights = own.take("blend_weights", count) if count > 1 else np.array([weight])
                centre = own.take("blend_centre", n_rows(training.target))
                for_instances = own.take("instance_weights", count) if damps else weights
                parts.append(Part(key, model, scaler, weights, for_instances, factor, centre))
                usual.append(own.take("usual_scores", 2))
        if not parts:
            raise ValueError("the blend has no members")
        return BlendedModel(tuple(parts), standings, np.array(usual), damps)

    def _decision_explainer(self, fold: RunFold) -> Explainer:
        """Splits a decision by member."""
        return BlendExplainer(fold)


def scaled_for(key: str, training: Training) -> Training:
    """Members share the bags, and their work on them. Only clipping is done beforehand."""

    def clipped() -> Training:
        scaler = Scaler.fit(training.bags, "clipped", training.workers.monitor)
        return replace(training, bags=scaler.apply(training.bags), scaler=scaler)

    return training.once("clipped", clipped) if MEMBERS[key].clips else training


def _blend(standings: Mapping[str, tuple[float, float]]) -> Blend:
    return Blend(
        Standing(MEMBERS[key].title, None if np.isnan(auc) else auc, weight)
        for key, (auc, weight) in standings.items()
    )


METHOD = Method(
    name="auto",
    label="Auto",
    help="Tries several methods and scalings inside the training bags, and blends the best.",
    use="As the first try on your own data. It has no settings.",
    family="Auto",
    estimator=AutoMIL,
    parameters=AutoMIL.parameters,
    tuning=Tuning(lambda settings, bags: {}),
    reports=Reports.BLEND,
    targets=ANY_TARGET,
)
