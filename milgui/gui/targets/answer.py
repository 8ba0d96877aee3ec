"""What a finished run found, in a sentence or two."""

from engine.evaluation.result import Result
from engine.exports.score_words import is_optimistic
from engine.methods.contract.method import Reports
from milgui.gui.state.wording import (
    count,
    counted,
    reports,
)
from .registry import view_of

UNFAMILIAR_BAG = "It is unlike the training bags, so this prediction means little."


def answer(result: Result) -> str:
    view = view_of(result.task)
    if len(result.bags) == 1:
        is_unfamiliar = result.unfamiliar is not None and result.unfamiliar[0]
        return view.about_one_bag(result) + (f" {UNFAMILIAR_BAG}" if is_unfamiliar else "")
    if result.scores is None:
        return f"{counted(len(result.bags), 'bag')} got a prediction. They have no label to check."
    optimistic = " This score is optimistic." if is_optimistic(result) else ""
    return view.about_scores(result) + optimistic


def work_saved(result: Result) -> str:
    """Empty unless the method skips distances, and did."""
    work, job = result.work, result.job
    if work.avoided <= 0 or not reports(job, Reports.AVOIDED) or reports(job, Reports.KERNEL):
        return ""
    return f"It took {count(work.distance_calculations)} of {count(work.all_pairs)} distances."
