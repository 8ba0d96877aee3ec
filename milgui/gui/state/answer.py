"""What a finished run found, in a sentence or two."""

from engine.evaluation.result import Result
from engine.exports.score_words import interval_texts, is_optimistic
from engine.methods.contract.method import Reports
from engine.targets.numbers.scores import NumberScores
from .wording import (
    bag_name,
    class_name,
    count,
    counted,
    first_prediction,
    main_score_of,
    percent,
    reports,
)

UNFAMILIAR_BAG = "It is unlike the training bags, so this prediction means little."


def answer(result: Result) -> str:
    scores = result.scores
    if len(result.bags) == 1:
        is_unfamiliar = result.unfamiliar is not None and result.unfamiliar[0]
        return _about_one_bag(result) + (f" {UNFAMILIAR_BAG}" if is_unfamiliar else "")
    if scores is None:
        return f"{counted(len(result.bags), 'bag')} got a prediction. They have no label to check."
    optimistic = " This score is optimistic." * is_optimistic(result)
    if isinstance(scores, NumberScores):
        return f"The predictions reach {main_score_of(result)}, where 1 is perfect.{optimistic}"
    return (
        f"{percent(scores.accuracy)} of the {count(scores.confusion.sum())} bags got the right "
        f"label, where naming the commonest class gets {percent(scores.baseline)}.{optimistic}"
    )


def work_saved(result: Result) -> str:
    """Empty unless the method skips distances, and did."""
    work, job = result.work, result.job
    if work.avoided <= 0 or not reports(job, Reports.AVOIDED) or reports(job, Reports.KERNEL):
        return ""
    return f"It took {count(work.distance_calculations)} of {count(work.all_pairs)} distances."


def interval_of(result: Result, row: int) -> str:
    """To follow a predicted number. Empty unless it is a new bag's."""
    return "" if result.margin is None else f" (90% interval: {interval_texts(result)[row]})"


def _about_one_bag(result: Result) -> str:
    answers, known, name = result.answers, result.labels[0], bag_name(result.ids[0])
    if result.job.is_regression:
        label = "" if known is None else f", and its label is {known}"
        return (
            f"{name} is predicted to be {first_prediction(result)}{interval_of(result, 0)}{label}."
        )
    text = f"{name} is predicted to be {class_name(answers.predictions[0])}"
    if result.truth[0] == answers.codes[0]:
        text += ", which is correct"
    elif known is not None:
        text += f", but its label is {known}"
    if answers.votes is not None and answers.votes.any():
        total = counted(int(answers.votes.sum()), "vote")
        text += f". That class got {answers.votes[0, answers.codes[0]]} of {total}"
    return f"{text}."
