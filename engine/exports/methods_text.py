"""A paragraph on how a run was done, with its references, that can go into a paper."""

import inspect
import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from engine import VERSION
from engine.data.absent import knows_shape
from engine.data.balanced_splits import BalancedSplits
from engine.evaluation.decisions.thresholds import FIXED
from engine.evaluation.given.sources import ColumnValue
from engine.evaluation.protocols import GivenSplits, HoldOut, KFold, LeaveOneOut
from engine.evaluation.result import Result
from engine.evaluation.scores.auc import rankings
from engine.evaluation.scores.bootstrap import AUC_WIDENING, RESAMPLES, USUAL_WIDENING
from engine.evaluation.scores.headline import headline_values
from engine.evaluation.units import COPIES_KEPT_TOGETHER
from engine.methods.contract.method import Method
from engine.methods.registry import METHODS
from engine.runtime.parameters import Parameter
from .breakdowns import within_scores
from .score_words import chosen_on, how_chosen, in_per_cent, interval_text, resampled, score_text

_PLATT = (
    'J. Platt, "Probabilistic Outputs for Support Vector Machines and Comparisons to Regularized '
    'Likelihood Methods", Advances in Large Margin Classifiers, 1999.'
)
_EFRON = (
    'B. Efron, "Better Bootstrap Confidence Intervals", Journal of the American Statistical '
    "Association, 1987."
)
# Authors by their initials and names, a quoted title, and a venue up to its year.
_AUTHOR = r"(?:[A-Z]\.[ -]?)+[^\W\d][\w'’-]*(?: [A-Z][\w'’-]+)?"
_CITATION = re.compile(rf'{_AUTHOR}(?:(?:, | and ){_AUTHOR})*(?: et al\.)?, "[^"]+",[^"]*?\d{{4}}')


def value_words(parameter: Parameter, value: Any) -> str:
    if value is None:
        return "automatic"
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, float):
        return f"{value:g}"
    return dict(parameter.choices).get(value, str(value))


def readable_settings(method: Method, settings: Mapping[str, Any]) -> str:
    named = [each for each in method.parameters if each.name in settings]
    words = (f"{each.label}: {value_words(each, settings[each.name])}" for each in named)
    return "; ".join(words) or "no change"


def references_of(method: Method) -> list[str]:
    """The papers in its estimator's References, and in those of the estimators named there."""
    if not method.is_available:
        return []
    estimator = method.estimator()
    _, _, rest = (inspect.getdoc(type(estimator)) or "").partition("References\n----------\n")
    section = " ".join(rest.split("\n\n")[0].split())
    papers = [f"{each}." for each in _CITATION.findall(section)]
    for other in METHODS.all() if "`" in section else ():
        kind = type(other.estimator())
        if f"`{kind.__name__}`" in section and kind is not type(estimator):
            papers += references_of(other)
    return list(dict.fromkeys(papers))


def methods_text(result: Result) -> tuple[str, list[str]]:
    """The paragraph, and the references that its numbers stand for."""
    references: list[str] = []

    def cite(*papers: str) -> str:
        references.extend(papers)
        numbers = range(len(references) - len(papers) + 1, len(references) + 1)
        return f" [{', '.join(map(str, numbers))}]" if papers else ""

    job, data, method = result.job, result.job.data, result.job.declaration
    tuned = {name for chosen in result.chosen for name in chosen}
    deciding = [each.name for each in method.parameters if each.changes_answers]
    fixed = {name: job.settings[name] for name in deciding if name not in tuned}
    settings = f" ({readable_settings(method, fixed)})" if fixed else ""
    done = "Each bag’s value was predicted" if job.is_regression else "Bags were classified"
    size = (
        f"The data had {len(data):,} bags with {data.n_instances:,} instances of "
        f"{data.n_features:,} features."
    )
    how = "as implemented" if METHODS.is_ours(job.method) else "run"
    sentences = [
        *([size] if knows_shape(data.store) else []),
        f"{done} by {method.title}{cite(*references_of(method))}, {how} in milgui "
        f"{VERSION}{settings}, with the random seed {job.seed}.",
        *protocol_sentences(result),
    ]
    if blend := result.blend:
        titles = "; ".join(each.title for each in blend if each.weight)
        sentences.append(
            f"It blended these models, weighted by folds inside the training bags: {titles}."
        )
    if tuned:
        labels = ", ".join(each.label for each in method.parameters if each.name in tuned)
        sentences.append(f"These settings were chosen on {chosen_on(job)}: {labels}.")
    if job.calibrate:
        sentences.append(
            f"Scores were calibrated by Platt scaling{cite(_PLATT)}, fitted on {chosen_on(job)}."
        )
    if wanted := job.wanted_threshold:
        positive = result.classes.values[result.classes.positive]
        how = f"{wanted.value:.3g}"
        if wanted.kind != FIXED:
            how = how_chosen(result)
        sentences.append(f"The threshold for the class {positive} was {how}.")
    if len(result.repeats) > 1:
        sentences.append(f"Scores are means over the {len(result.repeats)} repeats.")
    sentences += _auc_sentences(result)
    if result.intervals:
        count, noun = resampled(result)
        allowance = "with the trained models held fixed"
        if result.scored.is_cross_validation:
            for_auc = f" ({AUC_WIDENING:g} for the AUC)" if "auc" in result.intervals else ""
            allowance = (
                f"and widened by a factor of {USUAL_WIDENING:g}{for_auc} for the dependence "
                "between the folds"
            )
        sentences.append(
            f"The 95% confidence intervals (CI) are bias-corrected and accelerated bootstrap "
            f"intervals{cite(_EFRON)}, from {RESAMPLES:,} resamples of the {count:,} tested "
            f"{noun}, {allowance}."
        )
        if any(_is_perfect(result, name) for name in result.intervals):
            sentences.append("A score of 0% or 100% has Clopper and Pearson’s bound instead.")
        sentences += _findings(result)
        sentences += [
            f"The {title} was {value} (95% CI {interval})."
            for title, value, interval in within_scores(result)
        ]
    sentences += [doubt.fact for doubt in result.doubts]
    return " ".join(sentences), references


def protocol_sentences(result: Result) -> Iterator[str]:
    job, protocol = result.job, result.job.protocol
    if isinstance(protocol, KFold):
        times = f", repeated {len(result.repeats)} times" * (len(result.repeats) > 1)
        groups = ", with all the bags of a group in one fold" if protocol.grouped else ""
        kind = "stratified " * (not job.is_regression) + f"{result.folds.max() + 1}-fold"
        yield f"Performance was estimated by {kind} cross-validation{times}{groups}."
    elif isinstance(protocol, LeaveOneOut):
        yield f"Performance was estimated by {protocol} cross-validation."
    elif isinstance(protocol, GivenSplits):
        yield f"The split was given in advance, with {protocol.sizes}."
        for each in (each for each in protocol.sources if isinstance(each, ColumnValue)):
            yield f"The test bags were those with {each}."
    elif isinstance(protocol, HoldOut):
        yield "One bag was held out, and classified by a model of the others."
    else:
        yield f"A model of all the labelled bags was applied to {len(result.bags):,} new bags."
    if COPIES_KEPT_TOGETHER.is_among(result.warnings):
        yield "Copies and near copies of a bag were held out together."
    if isinstance(result.splits, BalancedSplits):
        unit = "bag" if resampled(result)[1] == "bags" else "group"
        yield (
            f"So that the training classes were not tilted against the held-out bags, one random "
            f"{unit} of each other class was also left out of each fold’s training."
        )
    steps = ["Feature scaling"] * (job.settings.get("scaling", "none") != "none")
    steps += ["the filling of missing values"] * (
        job.data.has_missing or result.queried.has_missing
    )
    if words := " and ".join(steps):
        yield f"{words[0].upper()}{words[1:]} used the training bags only."


def _auc_sentences(result: Result) -> list[str]:
    """How the AUC was put together from the folds, if there are several."""
    if getattr(result.scores, "auc", None) is None:
        return []
    first = next(result.scored.each_repeat())
    if not np.ptp(first.folds):
        return []
    found = rankings(first.truth, first.answers.scores, first.folds)
    if any(each.strata.any() for each in found):
        return ["The AUC compares only bags of the same fold; other scores pool the folds."]
    return ["All scores, the AUC included, pool the folds’ predictions."]


def _is_perfect(result: Result, name: str) -> bool:
    is_share = in_per_cent(name) or name == "auc"
    return is_share and getattr(result.scores, name, None) in (0, 1)


def _findings(result: Result) -> list[str]:
    values = headline_values(result.scores)
    names = {"auc": "AUC", "accuracy": "accuracy", "r2": "R²", "rmse": "RMSE", "mae": "MAE"}
    names["spearman"] = "Spearman correlation"
    if result.job.threshold is not None:
        names |= {"sensitivity": "sensitivity", "specificity": "specificity"}
    names |= {"brier": "Brier score"} if result.job.calibrate else {}
    parts = [
        f"the {words} was {score_text(name, values[name])} (95% CI {interval_text(result, name)})"
        for name, words in names.items()
        if name in result.intervals
    ]
    text = " and ".join(filter(None, (", ".join(parts[:-1]), *parts[-1:])))
    return [f"T{text[1:]}."] if text else []
