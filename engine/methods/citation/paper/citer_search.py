"""The heap optimisation of the paper's section 3.2, shared by the `heap` and `falcon` variants.

They differ only in their *measure*: how they narrow down the distance between two bags.
"""

import math
from typing import NamedTuple

import numpy as np

from engine.methods.citation.core.neighbours import Neighbours, begin, finish, offer, radius
from engine.methods.citation.core.problem import Ballot, Problem, require_memory_for_table
from engine.methods.citation.core.tally import CITER, Tally, cast_vote
from engine.methods.citation.core.voting import vote_as_references
from engine.runtime.arrays import Floats, Ints
from engine.runtime.compiled.decorators import by_first_argument, compiled, inlined, routine
from engine.runtime.compiled.heaps import push, replace_top, sort_by_key
from engine.runtime.compiled.metering import my_tasks, settle, stopped
from engine.runtime.compiled.references import by_reference
from engine.runtime.counters import STOP_DEPTH_LIMITS, Counter
from engine.runtime.monitor import Meter
from .falcon.distance_cache import Filtered
from .falcon.landmarks import Landmarks, choose_landmarks
from .falcon.measure import filtered_measures, narrow_by_filters
from .falcon.proofs import Evidence, Proof
from .falcon.trace import count_skip
from .known import Known, Question, is_answered, known_radius, note_if_close, recall, remember
from .logbook import EVERYONE, NOBODY, Logbook, Look, note_counts, write_step
from .progress import PairProgress, settle_after_test, settle_pair
from .unfiltered import Unfiltered, narrow_in_full

_narrow = by_first_argument({Unfiltered: narrow_in_full, Filtered: narrow_by_filters})
_DEPTH_LIMITS = np.array(STOP_DEPTH_LIMITS)
_FIRST_BIN = int(Counter.STOP_DEPTHS)


@by_reference
class Search(NamedTuple):
    """One thread's state."""

    measure: Unfiltered | Filtered
    known: Known
    order: Ints  # the training bags, those that seem nearest to the query first
    order_keys: Floats
    heap_bags: Ints
    heap_keys: Floats
    visited: Ints  # per bag, the number of the last citer test that visited it
    lookahead: int  # the rank of the neighbour that gives a bag's radius; 0 for a single query
    progress: PairProgress
    log: Logbook
    meter: Meter


def search_citers(
    problem: Problem,
    *,
    filtered: bool,
    log: Logbook | None = None,
    landmarks: Landmarks | None = None,
) -> Tally:
    """`falcon` if `filtered`, else `heap`. If a log watches one bag, only its test is made.

    A caller that reads the log's trace chooses the landmarks itself, since the trace names them.
    """
    require_memory_for_table(len(problem.bags))
    problem.bags.gather(problem.workers.monitor)
    logbook = log or Logbook.watching(NOBODY, 0, 0)
    make_measure = (
        filtered_measures(problem, landmarks or choose_landmarks(problem), logbook.trace)
        if filtered
        else Unfiltered.factory(problem)
    )
    n_bags, ballot, tally = len(problem.bags), problem.ballot(), problem.empty_tally()
    bounds = np.zeros(n_bags * (n_bags - 1))
    depth, make_progress = max(ballot.references, ballot.citers), PairProgress.factory(problem)

    def classify(meter: Meter) -> None:
        known = Known.sharing(bounds, n_bags, depth)
        search = Search(
            make_measure(),
            known,
            np.empty(n_bags, np.int64),
            np.empty(n_bags),
            np.empty(n_bags, np.int64),
            np.empty(n_bags),
            np.zeros(n_bags, np.int64),
            min(depth + 1, known.closest_bags.shape[1]) if len(tally.counts) > 1 else 0,
            make_progress(),
            logbook,
            meter,
        )
        _classify(search, ballot, Neighbours.among(n_bags), tally)

    problem.workers.at_most(len(tally.counts)).share(classify)
    return tally


@compiled
def _classify(search: Search, ballot: Ballot, near: Neighbours, tally: Tally) -> None:
    rows, meter, watched = len(tally.counts), search.meter, search.log.watched
    settle(meter, 0)  # traces the grouping, before any progress
    tests_all = watched in (NOBODY, EVERYONE)
    if watched == EVERYONE:
        note_counts(search.log, meter.counts)
    for row in my_tasks(rows, meter):
        repeat, number = divmod(row, len(ballot.queries))
        query, folds = ballot.queries[number], ballot.folds[repeat]
        order = search.order[: _order_training_bags(search, query, folds)]
        if tests_all:
            count = _find_references(search, query, order, ballot.references, near)
            vote_as_references(ballot, repeat, query, near, count, tally)
        for place in range(len(order)):
            if stopped(meter):
                return
            if ballot.citers > 0 and (tests_all or watched == order[place]):
                distance = _citer_test(search, query, folds, order, place, ballot.citers)
                if distance >= 0:
                    code = ballot.codes[order[place]]
                    cast_vote(tally, row, CITER, ballot.citers - 1, code, distance)
            done = (row + (place + 1) / len(order)) / rows
            settle_after_test(search.progress, done, 1 / (rows * len(order)), meter)


@routine
def _narrow_and_remember(
    search: Search, question: Question, lower: float, upper: float
) -> tuple[float, float]:
    a, b, floor, ceiling = question
    if search.lookahead > 0:
        # Later queries will ask about this pair again, at most as far as either bag's radius.
        # Answering that now is cheaper than going through its instances twice.
        radii = search.known.closest_bounds[:, search.lookahead - 1]
        question = Question(a, b, floor, max(ceiling, radii[a], radii[b]))
    lower, upper = _narrow(search.measure, question, lower, upper, search.known, search.meter)
    remember(search.known, a, b, lower, upper)
    return lower, upper


@inlined
def _ask(search: Search, question: Question) -> tuple[float, float]:
    """Bounds on a squared distance that are tight enough to answer the question."""
    lower, upper = recall(search.known, question.a, question.b)
    if is_answered(question, lower, upper):
        search.meter.counts[Counter.REUSED] += 1
        if question.ceiling < lower < upper:
            # Condition 1, by a lower bound from an earlier question.
            offsets, trace, meter = search.measure.bags.offsets, search.log.trace, search.meter
            a, b = offsets[question.a], offsets[question.b]
            evidence = Evidence(Proof.REMEMBERED, a, a, b, 0.0, 0.0)
            count_skip(trace, Counter.CONDITION_1, evidence, lower, question.ceiling, meter)
    else:
        lower, upper = _narrow_and_remember(search, question, lower, upper)
    if lower >= upper or question.floor < math.inf:  # more than a first look, to order the bags
        settle_pair(search.progress, question.a, question.b, search.meter)
    note_if_close(search.known, question.a, question.b, upper)
    note_if_close(search.known, question.b, question.a, upper)
    return lower, upper


@routine
def _order_training_bags(search: Search, query: int, folds: Ints) -> int:
    """Fills `search.order`, and returns its length."""
    count = 0
    for bag in range(len(folds)):
        if folds[bag] != folds[query] and not stopped(search.meter):
            lower, upper = _ask(search, Question(query, bag, math.inf, math.inf))  # any will do
            _log_step(search, Look(query, bag, lower, upper, math.inf), 0)
            search.order[count], search.order_keys[count] = bag, upper
            count += 1
    sort_by_key(search.order_keys, search.order, count)
    return count


@routine
def _find_references(search: Search, query: int, order: Ints, depth: int, near: Neighbours) -> int:
    begin(near, depth)
    for bag in order:
        if stopped(search.meter):
            break
        lower, upper = _ask(search, Question(query, bag, 0.0, radius(near)))
        _log_step(search, Look(query, bag, lower, upper, radius(near)), 0)
        if lower <= radius(near):
            offer(near, bag, upper)
    return finish(near, search.order_keys[:0])


@inlined
def _citer_test(
    search: Search, query: int, folds: Ints, order: Ints, place: int, citers: int
) -> float:
    """The squared distance to the query if `order[place]` cites it, else -1.

    The query enters the bag's max-heap first. Once it drops out, C bags are strictly closer.
    """
    bag, known, counts = order[place], search.known, search.meter.counts
    counts[Counter.CITER_TESTS] += 1
    search.visited[bag] = test = counts[Counter.CITER_TESTS]
    # Beyond this radius a lower bound serves as well, since known bags will push the query out.
    reach = known_radius(known, bag, citers, folds, folds[query])
    if bag == search.log.watched:
        note_counts(search.log, counts)
    to_query, upper = _ask(search, Question(query, bag, 0.0, reach))
    search.heap_keys[0], search.heap_bags[0], size, depth = to_query, query, 1, 0
    _log_step(search, Look(bag, query, to_query, upper, reach), size)
    if to_query == 0:  # nothing can be strictly closer
        _count_stop(counts, 0, len(order) - 1)
        return 0.0
    just_closer, just_farther = np.nextafter(to_query, 0.0), np.nextafter(to_query, math.inf)
    n_closest = known.closest_bags.shape[1]
    for step in range(-n_closest, 2 * max(place, len(order) - place)):
        other, upper = _bag_to_visit(known, bag, order, place, step)
        if other < 0 or folds[other] == folds[query] or search.visited[other] == test:
            continue
        search.visited[other] = test
        depth += 1
        lower = 0.0
        if upper < to_query:
            counts[Counter.REUSED] += 1
        elif stopped(search.meter):
            break
        else:
            lower, upper = _ask(search, Question(bag, other, to_query, just_closer))
        # A bag that ties with the query must leave the heap before it.
        key = upper if upper < to_query else max(lower, just_farther)
        size, pushed_out = _add_to_heap(search, size, citers, key, other)
        _log_step(search, Look(bag, other, lower, upper, to_query), size)
        if pushed_out == query:
            _count_stop(counts, depth, len(order) - 1)
            return -1.0
    return to_query


@inlined
def _bag_to_visit(known: Known, bag: int, order: Ints, place: int, step: int) -> tuple[int, float]:
    """A citer test's next bag, or -1, and an upper bound on its distance from `bag`.

    Negative steps take the bags that are known to be close. The others take those that are about
    as far from the query as `bag` is, nearer and farther in turn.
    """
    if step < 0:
        rank = step + known.closest_bags.shape[1]
        return known.closest_bags[bag, rank], known.closest_bounds[bag, rank]
    offset = 1 + (step >> 1)
    at = place - offset if step & 1 == 0 else place + offset
    return order[at] if 0 <= at < len(order) else -1, math.inf


@inlined
def _add_to_heap(search: Search, size: int, citers: int, key: float, bag: int) -> tuple[int, int]:
    """The heap keeps the C closest bags. Returns its new size, and the bag that was pushed out."""
    pushed_out = NOBODY
    if size < citers:
        push(search.heap_keys, search.heap_bags, size, key, bag)
        size += 1
    elif key < search.heap_keys[0]:
        pushed_out = search.heap_bags[0]
        replace_top(search.heap_keys, search.heap_bags, size, key, bag)
    return size, pushed_out


@inlined
def _log_step(search: Search, look: Look, size: int) -> None:
    if search.log.watched in (EVERYONE, look.bag):
        heap_bags, counts = search.heap_bags[:size], search.meter.counts
        write_step(search.log, look, heap_bags, search.heap_keys, counts)


@inlined
def _count_stop(counts: Ints, depth: int, n_others: int) -> None:
    """Count a citer test as an early stop if it visited fewer than all the other bags."""
    if depth < n_others:
        counts[Counter.EARLY_STOPS] += 1
        counts[Counter.STOP_DEPTH_SUM] += depth
        found = 0
        while _DEPTH_LIMITS[found] < depth:
            found += 1
        counts[_FIRST_BIN + found] += 1
