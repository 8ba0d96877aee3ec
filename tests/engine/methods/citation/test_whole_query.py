"""What "How it works" draws of Citation KNN and FALCON is what the engine did, and is true."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from engine.methods.citation.explaining import whole_query
from engine.methods.citation.explaining.whole_query import QuerySettings, record_query, survey
from engine.methods.citation.paper.falcon.proofs import Proof
from engine.runtime.counters import CONDITIONS
from milgui import BagSet, CitationKNN, HoldOut, Job, run
from tests.engine.methods.citation import twin

SLACK = 1e-7


def random_case(seed):
    """Every third is on a grid, so that distances tie and instances coincide."""
    random = np.random.default_rng(seed)
    bags = [
        random.uniform(0, 8, 2) + random.normal(size=(random.integers(1, 10), 2))
        for _ in range(random.integers(4, 10))
    ]
    bags = [bag.round() for bag in bags] if seed % 3 == 0 else bags
    data = BagSet.from_bags(bags, np.arange(len(bags)) % 2)
    query, references, citers = random.integers(len(bags)), *random.integers(0, 4, 2).tolist()
    density = random.choice([0.1, 0.3, 0.6])
    return data, QuerySettings(int(query), references, citers, bool(seed % 2), float(density))


def skips_of(recording):
    trace = recording.trace
    return [trace.skip(row) for row in trace.skip_rows(range(len(trace.conditions)))]


@pytest.mark.parametrize("seed", range(12))
def test_the_recording_is_the_work_of_an_ordinary_run(seed):
    data, settings = random_case(seed)
    options = {
        "references": settings.references,
        "citers": settings.citers,
        "distance": "max" if settings.maximal else "min",
        "landmark_density": settings.landmark_density,
    }
    result = run(Job(data, "falcon", options, HoldOut(settings.query)))
    recording = record_query(data, settings)
    drawn = [skip.condition for skip in skips_of(recording)]
    assert [drawn.count(each) for each in CONDITIONS] == [result.work[each] for each in CONDITIONS]
    measured = recording.trace.measured(range(len(recording.trace.conditions)))
    assert recording.computed_before(0) + len(measured) == result.work.distance_calculations
    assert recording.all_pairs == result.work.all_pairs
    others = data[np.arange(len(data)) != settings.query]
    knn = CitationKNN(variant="falcon", **options).fit(others)
    assert recording.verdict.winner == knn.predict(data[[settings.query]])[0]


def test_every_bound_holds_and_follows_from_the_drawn_lengths():
    seen = set()
    for seed in range(60):
        data, settings = random_case(seed)
        apart = cdist(data.matrix, data.matrix)
        recording = record_query(data, settings)
        table = np.sqrt(twin.hausdorff_table(list(data), "max" if settings.maximal else "min"))
        for step in map(recording.step, range(recording.n_steps)):
            between_bags = table[step.asker, step.bag]
            assert step.lower <= between_bags <= step.upper
            for row in recording.trace.skip_rows(step.rows):
                skip = recording.trace.skip(row)
                check_skip(skip, apart, between_bags)
                seen |= {(0, skip.proof), (1, skip.condition)}
    assert len(seen) == len(Proof) + len(CONDITIONS)


def check_skip(skip, apart, between_bags):
    pairs = apart[np.ix_(skip.firsts, skip.seconds)]
    radii = skip.first_radius + skip.second_radius
    if skip.proof is not Proof.REMEMBERED:
        known = apart[skip.pivot, [skip.first, skip.second]]
        assert known == pytest.approx([skip.to_first, skip.to_second])
    if skip.proof.is_upper_bound:
        about_bags = skip.proof in (Proof.NEAR_BAGS, Proof.NEAR_PAIR)
        assert (between_bags if about_bags else pairs.min(axis=1).max()) <= skip.bound + SLACK
        assert skip.bound <= skip.limit
        assert skip.bound == pytest.approx(skip.to_first + skip.to_second + radii, abs=SLACK)
        return
    about_bags = skip.proof in (Proof.ANCHOR_AND_BAG, Proof.FAR_INSTANCE, Proof.REMEMBERED)
    assert (between_bags if about_bags else pairs.min()) >= skip.bound - SLACK
    assert skip.bound >= skip.limit
    if skip.proof is Proof.FAR_INSTANCE:
        assert apart[skip.first, skip.seconds].min() >= skip.bound - SLACK
    elif skip.proof is not Proof.REMEMBERED and skip.bound > 0:
        assert skip.bound == pytest.approx(abs(skip.to_first - skip.to_second) - radii, abs=SLACK)


@pytest.mark.parametrize("seed", range(12))
def test_the_circles_hold_exactly_the_voters(seed):
    data, settings = random_case(seed)
    found, others = survey(data, settings), np.arange(len(data)) != settings.query
    table = twin.hausdorff_table(list(data), "max" if settings.maximal else "min")
    references, citers = twin.ranks(table, settings.query)
    assert np.array_equal(found.verdict.is_reference, others & (references < settings.references))
    assert np.array_equal(found.verdict.is_citer, others & (citers < settings.citers))
    inside = others & (found.distances <= found.reaches) & (settings.citers > 0)
    assert np.array_equal(inside, found.verdict.is_citer)
    lengths = np.linalg.norm(np.subtract(*data.matrix[found.pairs.T]), axis=1)
    assert lengths[others] == pytest.approx(found.distances[others])


def test_a_trace_that_overflows_is_recorded_again(monkeypatch):
    data, settings = random_case(4)
    whole = record_query(data, settings).trace.conditions
    monkeypatch.setattr(whole_query, "_FIRST_TRACE_ROWS", 3)
    assert np.array_equal(record_query(data, settings).trace.conditions, whole)
