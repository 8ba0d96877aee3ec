"""Turns one bag's sorted neighbours into votes: they are its references, and it cites them."""

from engine.runtime.arrays import Ints
from engine.runtime.compiled.decorators import routine
from .neighbours import Neighbours
from .problem import Ballot
from .tally import CITER, REFERENCE, Tally, cast_vote


@routine
def is_deep_enough(ballot: Ballot, bag: int, near: Neighbours, count: int, in_fold: Ints) -> bool:
    """Whether R and C neighbours remain, whichever fold is held out.

    `in_fold` is scratch space, with a count per fold. It is all zeros before and after.
    """
    enough = True
    for repeat in range(len(ballot.folds)):
        folds = ballot.folds[repeat]
        for other in near.bags[:count]:
            in_fold[folds[other]] += 1
        if ballot.query_numbers[bag] >= 0:
            enough &= count - in_fold[folds[bag]] >= ballot.references
        for other in near.bags[:count]:
            fold = folds[other]
            has_more = in_fold[fold] < ballot.fold_sizes[repeat, fold]
            if has_more and fold != folds[bag] and ballot.query_numbers[other] >= 0:
                enough &= count - in_fold[fold] >= ballot.citers
        for other in near.bags[:count]:
            in_fold[folds[other]] = 0
    return enough


@routine
def vote_as_references(
    ballot: Ballot, repeat: int, query: int, near: Neighbours, count: int, tally: Tally
) -> None:
    """The query's R nearest bags outside its fold vote on it."""
    folds = ballot.folds[repeat]
    row = repeat * len(ballot.queries) + ballot.query_numbers[query]
    rank, seen, previous = 0, 0, -1.0
    for place in range(count):
        other, distance = near.bags[place], near.distances[place]
        if folds[other] == folds[query]:
            continue
        if distance > previous:
            rank, previous = seen, distance
        if rank >= ballot.references:
            break
        cast_vote(tally, row, REFERENCE, rank, ballot.codes[other], distance)
        seen += 1


@routine
def vote_as_citer(
    ballot: Ballot, repeat: int, bag: int, near: Neighbours, count: int, in_fold: Ints, tally: Tally
) -> None:
    """The bag votes on each query that would be among its C nearest bags."""
    folds, closer = ballot.folds[repeat], 0
    for place in range(count):
        query, distance = near.bags[place], near.distances[place]
        while near.distances[closer] < distance:
            in_fold[folds[near.bags[closer]]] += 1
            closer += 1
        rank = closer - in_fold[folds[query]]  # queries never see each other
        if rank < ballot.citers and ballot.query_numbers[query] >= 0 and folds[query] != folds[bag]:
            row = repeat * len(ballot.queries) + ballot.query_numbers[query]
            cast_vote(tally, row, CITER, rank, ballot.codes[bag], distance)
    for other in near.bags[:closer]:
        in_fold[folds[other]] = 0


@routine
def vote(
    ballot: Ballot, bag: int, near: Neighbours, count: int, in_fold: Ints, tally: Tally
) -> None:
    """Cast all the votes that follow from the first `count` of a bag's neighbours."""
    for repeat in range(len(ballot.folds)):
        if ballot.query_numbers[bag] >= 0:
            vote_as_references(ballot, repeat, bag, near, count, tally)
        vote_as_citer(ballot, repeat, bag, near, count, in_fold, tally)
