"""Explanations in words."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from engine.evaluation.result import Result
from engine.inspection.bag_index import BagIndex
from engine.inspection.key_instances import instance_name
from engine.runtime.arrays import Ints
from milgui.gui.state.bag_scores import score_phrase
from milgui.gui.state.wording import bag_name, class_name, count, counted
from milgui.gui.targets.answer import UNFAMILIAR_BAG
from milgui.gui.targets.registry import view_of
from milgui.gui.targets.view import interval_of
from milgui.gui.widgets.plots.drawing import term
from .state import InspectState

if TYPE_CHECKING:
    from engine.methods.citation.explaining.votes import Neighbourhood, Vote
    from engine.methods.contract.explanations import Decision


def headline(state: InspectState) -> tuple[str, str]:
    """The one sentence above every page, and its tone."""
    text, tone = _explanation(state)
    result, bag_index, bag = state.result, state.bag_index, state.bag
    if result is None or bag_index is None or bag is None or result.unfamiliar is None:
        return text, tone
    if result.unfamiliar[_row(result, bag_index, bag)]:
        return f"{text} {UNFAMILIAR_BAG}", "error" if tone == "error" else "warning"
    return text, tone


def _row(result: Result, bag_index: BagIndex, bag: int) -> int:
    return int(np.searchsorted(result.bags, bag - bag_index.first_queried))


def _explanation(state: InspectState) -> tuple[str, str]:
    result, bag_index, bag = state.result, state.bag_index, state.bag
    if result is None or bag_index is None:
        return "Press Run, then click a bag to see why it got its label.", "info"
    if state.problem:
        return state.problem, "warning"
    if bag is None:
        if len(state.session.selection):
            return "This run classified none of the selected bags.", "info"
        return "Click a bag, in the map or in the list, to see why it got its label.", "info"
    if state.decision and not view_of(result.task).has_verdicts:
        return _about_number(result, bag_index, state.decision), "info"
    if state.decision and result.outputs.are_independent:
        text, tone = view_of(result.task).about_output(result, _row(result, bag_index, bag))
        return f"{text} {what_decided(bag_index, state.decision)}.", tone
    as_run = not (state.near and state.vote) or state.near.is_the_runs(state.vote)
    has_own_rule = as_run and (result.job.calibrate or result.job.threshold is not None)
    if state.near and state.vote:
        verb = "voted" if has_own_rule else "predicted"
        text, winner = _about_vote(bag_index, state.near, state.vote, verb), state.vote.winner
    elif state.decision:
        text, winner = _about_score(result, bag_index, state.decision), bag_index.predicted[bag]
    else:
        return f"Working out why bag {bag_index.ids[bag]} got its label…", "info"
    if has_own_rule:
        winner = bag_index.predicted[bag]
        rule = "threshold" if result.job.threshold is not None else "calibration"
        text += f". By the run’s {rule} it is {class_name(bag_index.classes[winner])}"
    if bag_index.codes[bag] < 0:
        verdict, tone = "", "info"
    elif bag_index.codes[bag] == winner:
        verdict, tone = " That is correct.", "success"
    else:
        verdict, tone = f" But its label is {bag_index.label(bag)}.", "error"
    reason = f" {what_decided(bag_index, state.decision)}." if state.decision else ""
    return f"{text}.{verdict}{reason}", tone


def _about_vote(bag_index: BagIndex, near: Neighbourhood, vote: Vote, verb: str) -> str:
    name, winner = bag_index.ids[near.bag], class_name(bag_index.classes[vote.winner])
    start = f"{bag_name(name)} is {verb} to be {winner}"
    if not near.is_the_runs(vote):
        start = f"With R = {vote.references} and C = {vote.citers}, "
        start += f"bag {name} would be predicted to be {winner}"
    most, total = int(vote.tally[vote.winner]), int(vote.tally.sum())
    if total == 0:
        return f"{start} because no bag votes, so the nearest decides"
    if vote.tied:
        rule = (
            "the negative class"
            if len(near.fold.target.classes) == 2
            else "the nearest voter’s class"
        )
        margin = f"on a tie at {counted(most, 'vote')} each, which goes to {rule}"
    elif len(vote.tally) == 2:
        margin = f"by {counted(most, 'vote')} to {count(total - most)}"
    else:
        margin = f"with {count(most)} of {counted(total, 'vote')}"
    references, citers = int(vote.is_reference.sum()), int(vote.is_citer.sum())
    voters = counted(references, "reference")
    if references > vote.references:
        voters += " (equally distant bags all count)"
    voters += f" and {counted(citers, 'citer')}"
    if both := int((vote.weights == 2).sum()):
        voters += (
            f", of which {both} {'is both and votes' if both == 1 else 'are both and vote'} twice"
        )
    return f"{start}, {margin}, from {voters}"


def _about_number(result: Result, bag_index: BagIndex, decision: Decision) -> str:
    bag, top = decision.bag, int(decision.instances.argmax())
    text = f"{bag_name(bag_index.ids[bag])} is predicted to be {bag_index.prediction(bag)}"
    text += interval_of(result, _row(result, bag_index, bag))
    if (voters := decision.support) and voters.are_voters:
        text += f", by {counted(len(voters.bags), 'voter')}"
    label = f" Its label is {bag_index.label(bag)}." if bag_index.codes[bag] >= 0 else ""
    instance = f"instance {name_of(bag_index, bag, top)} ({term(decision.instances[top])})"
    return f"{text}.{label} The highest instance score is that of {instance}."


def _about_score(result: Result, bag_index: BagIndex, decision: Decision) -> str:
    bag, winner = decision.bag, bag_index.predicted[decision.bag]
    start = f"{bag_name(bag_index.ids[bag])} is predicted to be "
    start += class_name(bag_index.classes[winner])
    if result.answers.votes is not None:
        votes = result.answers.votes[_row(result, bag_index, bag)]
        return f"{start}, with {count(votes[winner])} of {counted(int(votes.sum()), 'vote')}"
    return f"{start}, with a {score_phrase(result, _row(result, bag_index, bag))}"


def what_decided(bag_index: BagIndex, decision: Decision) -> str:
    """The largest of the parts that speak for the prediction."""
    group = bag_index.shown.group_of(decision.code)
    side = 1 if bag_index.predicted[decision.bag] == group else -1
    terms, adds_up = decision.instances, decision.rule.adds_up
    top = int((terms * (side if adds_up else 1)).argmax())
    instance = f"instance {name_of(bag_index, decision.bag, top)} ({term(terms[top])})"
    highest = f"The highest instance score for {class_name(bag_index.classes[group])} is that of"
    if decision.members:
        _, title, value = max(decision.members, key=lambda member: side * member.term)
        return f"The most comes from the member “{title}” ({term(value)}). {highest} {instance}"
    if not adds_up:
        return f"{highest} {instance}"
    total, start = float(terms.sum()), decision.remainder
    if side * start > side * total:
        return (
            f"The most comes from no instance: the decision value starts at {term(start)}, and "
            f"all the instances together add {term(total)}"
        )
    if side * terms[top] >= max(side * total / 2, side * start):
        return f"The most comes from {instance}"
    return f"The most comes from its instances together ({term(total)}), led by {instance}"


def name_of(bag_index: BagIndex, bag: int, position: int) -> str:
    if bag_index.new is not None and bag >= bag_index.first_queried:
        return instance_name(bag_index.new, bag - bag_index.first_queried, position)
    return instance_name(bag_index.data, bag, position)


def about_citing(
    bag_index: BagIndex, near: Neighbourhood, citers: int, other: int, closer: Ints | None
) -> str:
    """`closer` names the bags that are closer to `other`, once they have been looked for."""
    query, name = f"bag {bag_index.ids[near.bag]}", f"Bag {bag_index.ids[other]}"
    rank = int(near.citer_ranks[np.flatnonzero(near.bags == other)[0]])
    if citers == 0:
        return f"{name} does not cite {query}, because C is 0."
    number_closer = rank if closer is None else len(closer)
    bags = "no bag is" if number_closer == 0 else counted(number_closer, "bag")
    bags += "" if number_closer == 0 else " is" if number_closer == 1 else " are"
    if rank < citers:
        return f"{name} cites {query}: {bags} closer to it, and it cites its {citers} nearest."
    names = ""
    if closer is not None:
        names = f" ({', '.join(bag_index.ids[closer[:3]])}{', …' if len(closer) > 3 else ''})"
    elif rank == near.depth:
        bags = f"at least {bags}"
    return (
        f"{name} does not cite {query}: {bags} closer to it{names}, "
        f"and it cites only its {citers} nearest."
    )
