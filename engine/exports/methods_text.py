"""A paragraph on how a run was done, with its references, that can go into a paper."""

import inspect
import re
from collections.abc import Iterator, Mapping
from typing import Any

from engine import VERSION
from engine.data.absent import knows_shape
from engine.data.balanced_splits import BalancedSplits
from engine.evaluation.decisions.thresholds import FIXED
from engine.evaluation.given.sources import ColumnValue
from engine.evaluation.protocols import GivenSplits, HoldOut, KFold, LeaveOneOut
from engine.evaluation.result import Result
from engine.evaluation.units import COPIES_KEPT_TOGETHER
from engine.methods.contract.capabilities import CountsVotes
from engine.methods.contract.method import Method
from engine.methods.registry import METHODS
from engine.runtime.parameters import Parameter
from engine.targets.registry import headline_values
from engine.targets.scoring.bootstrap import (
    AUC_WIDENING,
    RESAMPLES,
    SCORES_OF_PAIRS,
    USUAL_WIDENING,
)
from .breakdowns import within_scores
from .score_words import chosen_on, how_chosen, in_per_cent, interval_text, resampled, score_text

_PLATT = (
    'J. Platt, "Probabilistic Outputs for Support Vector Machines and Comparisons to Regularized '
    'Likelihood Methods", Advances in Large Margin Classifiers, 1999.'
)
_CLOPPER_PEARSON = (
    'C. Clopper and E. Pearson, "The Use of Confidence or Fiducial Limits Illustrated in the Case '
    'of the Binomial", Biometrika, 1934.'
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


class Bibliography:
    """Numbers papers in the order in which they are first cited."""

    def __init__(self) -> None:
        self.papers: list[str] = []

    def cite(self, *papers: str) -> str:
        """Such as " [1, 2]". Empty without papers."""
        self.papers += [paper for paper in papers if paper not in self.papers]
        numbers = [str(self.papers.index(paper) + 1) for paper in papers]
        return f" [{', '.join(numbers)}]" if numbers else ""


def methods_text(result: Result) -> tuple[str, list[str]]:
    """The paragraph, and the references that its numbers stand for."""
    cited = Bibliography()
    sentences = [
        *_method_sentences(result, cited),
        *protocol_sentences(result),
        *_choice_sentences(result, cited),
        *_score_sentences(result, cited),
        *(doubt.fact for doubt in result.doubts),
    ]
    return " ".join(sentences), cited.papers


def tuned_names(result: Result) -> set[str]:
    """The settings that any fold chose."""
    return {name for chosen in result.chosen for name in chosen}


def _method_sentences(result: Result, cited: Bibliography) -> Iterator[str]:
    job, data, method = result.job, result.job.data, result.job.declaration
    if knows_shape(data.store):
        yield (
            f"The data had {len(data):,} bags with {data.n_instances:,} instances of "
            f"{data.n_features:,} features."
        )
    deciding = {each.name for each in method.parameters if each.changes_answers}
    fixed = {name: job.settings[name] for name in deciding - tuned_names(result)}
    settings = f" ({readable_settings(method, fixed)})" if fixed else ""
    how = "as implemented" if METHODS.is_ours(job.method) else "run"
    yield (
        f"{result.task.reporter.what_was_done} by {method.title}"
        f"{cited.cite(*references_of(method))}, {how} in milgui {VERSION}{settings}, "
        f"with the random seed {job.seed}."
    )
    if METHODS.is_ours(job.method):
        yield from result.task.reporter.model_sentences(by_votes=method.offers(CountsVotes))
    if method.is_reconstruction:
        yield (
            "This implementation is a reconstruction from the paper’s abstract, and its formulas "
            "may differ from the authors’."
        )


def _choice_sentences(result: Result, cited: Bibliography) -> Iterator[str]:
    """What each fold chose for itself."""
    job, bags = result.job, chosen_on(result.job)
    if blend := result.blend:
        titles = "; ".join(each.title for each in blend if each.weight)
        yield f"It blended these models, weighted by folds inside the training bags: {titles}."
    if tuned := tuned_names(result):
        labels = ", ".join(each.label for each in job.declaration.parameters if each.name in tuned)
        yield f"These settings were chosen on {bags}: {labels}."
    if job.calibrate:
        yield f"Scores were calibrated by Platt scaling{cited.cite(_PLATT)}, fitted on {bags}."
    if wanted := job.wanted_threshold:
        positive = result.classes.values[result.classes.positive]
        how = f"{wanted.value:.3g}" if wanted.kind == FIXED else how_chosen(result)
        subject = result.task.reporter.threshold_subject or f"the class {positive}"
        yield f"The threshold for {subject} was {how}."


def _score_sentences(result: Result, cited: Bibliography) -> Iterator[str]:
    if len(result.repeats) > 1:
        yield f"Scores are means over the {len(result.repeats)} repeats."
    if result.scores is not None:
        yield from result.task.reporter.score_sentences(result)
    if not result.intervals:
        return
    yield _interval_sentence(result, cited)
    if any(_is_perfect(result, name) for name in result.intervals):
        yield (
            "A score at the end of its range cannot be bootstrapped, and has a Clopper–Pearson "
            f"interval{cited.cite(_CLOPPER_PEARSON)} instead."
        )
    yield from _findings(result)
    for title, value, interval in within_scores(result):
        yield f"The {title} was {value} (95% CI {interval})."


def _interval_sentence(result: Result, cited: Bibliography) -> str:
    count, noun = resampled(result)
    has_exceptions = any(_is_perfect(result, name) for name in result.intervals)
    which = "Unless stated otherwise, the" if has_exceptions else "The"
    allowance = "with the trained models held fixed"
    if result.scored.is_cross_validation:
        for_auc = f" ({AUC_WIDENING:g} for the AUC)" if "auc" in result.intervals else ""
        only_pairs = set(result.intervals) <= set(SCORES_OF_PAIRS)
        factor = f"{AUC_WIDENING:g}" if only_pairs else f"{USUAL_WIDENING:g}{for_auc}"
        allowance = f"and widened by a factor of {factor} for the dependence between the folds"
    return (
        f"{which} 95% confidence intervals (CI) are bias-corrected and accelerated bootstrap "
        f"intervals{cited.cite(_EFRON)}, from {RESAMPLES:,} resamples of the {count:,} tested "
        f"{noun}, {allowance}."
    )


def protocol_sentences(result: Result) -> Iterator[str]:
    yield from _split_sentences(result)
    yield from _leak_sentences(result)


def _split_sentences(result: Result) -> Iterator[str]:
    protocol = result.job.protocol
    if isinstance(protocol, KFold):
        times = f", repeated {len(result.repeats)} times" if len(result.repeats) > 1 else ""
        groups = ", with all the bags of a group in one fold" if protocol.grouped else ""
        kind = f"{result.task.reporter.kind_of_folds}{result.folds.max() + 1}-fold"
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


def _leak_sentences(result: Result) -> Iterator[str]:
    """What was done to keep the held-out bags from helping or harming their own scores."""
    job = result.job
    if COPIES_KEPT_TOGETHER.is_among(result.warnings):
        yield "Copies and near copies of a bag were held out together."
    if isinstance(result.splits, BalancedSplits):
        by_label = ", label by label" if result.splits.withholds_labels else ""
        unit = "bag" if resampled(result)[1] == "bags" else "group"
        yield (
            f"So that the training classes were not tilted against the held-out bags, one random "
            f"{unit} of each other class was also left out of each fold’s training{by_label}."
        )
    steps = []
    if job.settings.get("scaling", "none") != "none":
        steps.append("Feature scaling")
    if job.data.has_missing or result.queried.has_missing:
        steps.append("the filling of missing values")
    if words := " and ".join(steps):
        yield f"{words[0].upper()}{words[1:]} used the training bags only."


def _is_perfect(result: Result, name: str) -> bool:
    is_share = in_per_cent(name) or name in SCORES_OF_PAIRS
    return is_share and getattr(result.scores, name, None) in (0, 1)


def _findings(result: Result) -> list[str]:
    values = headline_values(result.scores)
    parts = [
        f"the {words} was {score_text(name, values[name])} "
        f"(95% {'Clopper–Pearson CI' if _is_perfect(result, name) else 'CI'} "
        f"{interval_text(result, name)})"
        for name, words in result.task.reporter.findings(result).items()
        if name in result.intervals
    ]
    text = " and ".join(filter(None, (", ".join(parts[:-1]), *parts[-1:])))
    return [f"T{text[1:]}."] if text else []
