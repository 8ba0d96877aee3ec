"""Every R and C of Citation KNN from one search."""

from ..citation.estimator import CitationKNN
from ..scaling import Scaler
from .trials import Outcomes, Trials


def citation_trials(trials: Trials) -> Outcomes:
    """The trials must be a cross-validation."""
    classes, repeats = trials.classes, trials.splits.repeats
    labels, positive = classes.values[trials.codes], classes.values[classes.positive]
    searches = trials.alike(range(len(trials.candidates)), ("references", "citers"))
    for done, numbers in enumerate(searches):
        settings, bags = trials.settings(numbers[0]), trials.bags
        if trials.nested:
            bags = Scaler.fit(bags, settings["scaling"]).apply(bags)
            settings["scaling"] = "none"
        depths = [(each["references"], each["citers"]) for each in map(trials.settings, numbers)]
        largest = max(1, *map(max, depths))
        knn = CitationKNN(**settings, positive_label=positive, n_jobs=trials.job.n_jobs)
        sweeps = []
        for repeat, folds in enumerate(trials.splits.folds):
            trials.advance((done + repeat / repeats) / len(searches))
            sweeps.append(
                knn.sweep(bags, labels, largest=largest, folds=folds, monitor=trials.monitor)
            )
        for number, depth in zip(numbers, depths, strict=True):
            yield number, [sweep.answers(*depth) for sweep in sweeps]
