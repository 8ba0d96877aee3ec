"""A recorded query as a row of moments, each with its words. It knows no widgets."""

from __future__ import annotations

import math
from enum import Enum, auto
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from engine.runtime.arrays import Ints
from engine.runtime.counters import Counter
from milgui.gui.state.skip_words import (
    QUERY_DISTANCE,
    RULES,
    about_skip,
    condition_title,
    length,
    limit_name,
)
from milgui.gui.state.wording import count, counted, percent
from milgui.gui.widgets.plots.falcon_figures import HeapEntry, Reading
from .lesson import Caption
from .query_controls import about_verdict, listed
from .sketch import Sketch

if TYPE_CHECKING:
    from engine.methods.citation.explaining.skips import Skip
    from engine.methods.citation.explaining.steps import Step
    from engine.methods.citation.explaining.whole_query import QuerySettings, Recording

_NO_SKIP = -1


class Phase(Enum):
    LANDMARKS = auto()
    FIRST_LOOK = auto()
    REFERENCES = auto()
    CITER_TEST = auto()
    VERDICT = auto()


class Story:
    """The landmarks, the first look, each later step's skips and outcome, and the verdict."""

    def __init__(self, sketch: Sketch, settings: QuerySettings, recording: Recording) -> None:
        self.sketch, self.settings, self.recording = sketch, settings, recording
        # So many steps are first looks, and as many again look for references.
        self.n_training = len(sketch.bags) - 1
        log, n_steps = recording.log, recording.n_steps
        ends = log.trace_ends[1 : n_steps + 1]
        skips, outcomes = (
            recording.trace.skip_rows(range(ends[-1])),
            np.arange(self.n_training, n_steps),
        )
        steps = np.concatenate(
            [[-1, self.n_training - 1], ends.searchsorted(skips, "right"), outcomes, [n_steps]]
        )
        rows = np.full(len(steps), _NO_SKIP)
        rows[2 : 2 + len(skips)] = skips
        order = np.argsort(steps, kind="stable")
        self.steps, self.rows = steps[order], rows[order]  # per moment

    def __len__(self) -> int:
        return len(self.steps)

    def moments_of(self, condition: Counter) -> Ints:
        skips = np.flatnonzero(self.rows != _NO_SKIP)
        return np.asarray(skips[self.recording.trace.conditions[self.rows[skips]] == condition])

    def clearest_of(self, moments: Ints) -> int:
        return int(moments[self.recording.trace.clarity_order(self.rows[moments])[0]])

    def highlights(self) -> Ints:
        """The moments that are no skip, and of each step the clearest skip by each condition."""
        trace, skips = self.recording.trace, np.flatnonzero(self.rows != _NO_SKIP)
        skips = skips[trace.clarity_order(self.rows[skips])]
        kinds = self.steps[skips] * len(Counter) + trace.conditions[self.rows[skips]]
        firsts = np.unique(kinds, return_index=True)[1]
        return np.union1d(np.flatnonzero(self.rows == _NO_SKIP), skips[firsts])

    def early_stops(self) -> Ints:
        """The last moments of the citer tests that left some bags unvisited."""
        log, n_steps = self.recording.log, self.recording.n_steps
        askers = log.bags[2 * self.n_training : n_steps, 0]
        is_short = np.bincount(askers, minlength=1)[askers] < self.n_training
        is_last = np.diff(askers, append=-1) != 0
        steps = 2 * self.n_training + np.flatnonzero(is_short & is_last)
        return self.steps.searchsorted(steps, "right") - 1

    def place_of(self, moment: Moment) -> int:
        """The moment that is most like one of an earlier story, so that an edit keeps the place."""
        if moment.step is None:
            return len(self) - 1 if moment.phase is Phase.VERDICT else moment.position
        looks = self.recording.log.bags[: self.recording.n_steps]
        by_asker = (looks[:, 0] == moment.step.asker) & (np.arange(len(looks)) >= self.n_training)
        same = np.flatnonzero(by_asker & (looks[:, 1] == moment.step.bag))
        steps = same if len(same) else np.flatnonzero(by_asker)
        if len(steps) == 0:
            return min(moment.position, len(self) - 1)
        places = np.flatnonzero(self.steps == steps[-1]).tolist()
        if moment.skip is None:
            return int(places[-1])
        skips = [self.recording.trace.skip(self.rows[each]) for each in places[:-1]]
        likeness = [_likeness(each, moment.skip) for each in skips]
        return int(places[np.argmax(likeness) if skips else -1])


def _likeness(one: Skip, other: Skip) -> int:
    fields = ("condition", "proof", "pivot", "first", "second")
    return sum(getattr(one, each) == getattr(other, each) for each in fields)


class Moment:
    def __init__(self, story: Story, position: int) -> None:
        self.story, self.position, self.query = story, position, story.settings.query
        self._number, self._row = int(story.steps[position]), int(story.rows[position])
        self._ids, recording = story.sketch.bags.ids, story.recording
        starts = [0, story.n_training, 2 * story.n_training, recording.n_steps]
        self.phase = list(Phase)[int(np.searchsorted(starts, self._number, "right"))]
        has_step = self.phase in (Phase.REFERENCES, Phase.CITER_TEST)
        self.step = recording.step(self._number) if has_step else None
        self.skip = recording.trace.skip(self._row) if self._row != _NO_SKIP else None

    @property
    def trace_rows(self) -> range:
        """What this moment's step has done so far. The verdict has the whole query's."""
        ends, n_steps = self.story.recording.log.trace_ends, self.story.recording.n_steps
        if self.step is None:
            return range(ends[min(self._number + 1, n_steps)])
        return range(self.step.rows.start, self._row + 1) if self.skip else self.step.rows

    @property
    def computed(self) -> int:
        """The distances so far, with those that choosing the landmarks took."""
        recording = self.story.recording
        so_far = recording.trace.measured(range(self.trace_rows.stop))
        return recording.computed_before(0) + len(so_far)

    @cached_property
    def settled(self) -> list[Step]:
        """The steps of the present search or citer test whose outcome is known."""
        if self.step is None:
            return []
        recording, end = self.story.recording, self._number + (self.skip is None)
        numbers = np.flatnonzero(recording.log.bags[:end, 0] == self.step.asker)
        return [recording.step(each) for each in numbers.tolist() if each >= self.story.n_training]

    @property
    def threshold_name(self) -> str:
        assert self.step is not None
        if self.phase is Phase.REFERENCES:
            return "the farthest reference so far"
        return "its C-th nearest so far" if self.step.bag == self.query else QUERY_DISTANCE

    @property
    def reading(self) -> Reading:
        step = self.step
        assert step is not None
        if self.skip:
            return Reading.of(self.skip, limit_name(self.skip, step.threshold, self.threshold_name))
        return self._reading_of(step)

    @property
    def is_pushed_out(self) -> bool:
        in_test = self.phase is Phase.CITER_TEST and len(self.settled) > 0
        return in_test and self.query not in dict(self.settled[-1].heap)

    def entry(self, step: Step) -> HeapEntry:
        is_query, reading = step.bag == self.query, self._reading_of(step)
        name = f"{'Query' if is_query else 'Bag'} {self._ids[step.bag]}"
        fill = "warning" if is_query else "success" if step.closer else "stripe"
        is_new = self.skip is None and step is self.settled[-1]
        return HeapEntry(
            name if len(name) < 12 else self._ids[step.bag], reading.words, fill, is_new
        )

    def heap(self) -> list[HeapEntry]:
        by_bag = {each.bag: each for each in self.settled}
        return [self.entry(by_bag[bag]) for bag, _ in self.settled[-1].heap] if by_bag else []

    def nearest(self) -> list[HeapEntry]:
        """The references so far, nearest first."""
        measured = [each for each in self.settled if each.lower == each.upper]
        measured.sort(key=lambda each: each.upper)
        return [self.entry(each) for each in measured[: max(1, self.story.settings.references)]]

    def caption(self) -> Caption:
        if self.skip:
            text = about_skip(self.skip, self.story.sketch.names, self.reading.threshold_name)
            return Caption(condition_title(self.skip.condition), text, RULES[self.skip.condition])
        if self.step is None:
            return self._overview()
        if self.phase is Phase.REFERENCES:
            return self._about_reference(self.step)
        return self._about_citer_test(self.step)

    def _reading_of(self, step: Step) -> Reading:
        return Reading(step.lower, step.upper, step.threshold, self.threshold_name)

    def _overview(self) -> Caption:
        story, query = self.story, self._ids[self.query]
        if self.phase is Phase.LANDMARKS:
            return Caption(
                "First, each bag picks landmarks",
                "Every instance measures the way to its nearest landmark, once. Such known lengths "
                "later bound the third side of a triangle, which then needs no measuring. "
                "Press Play, or click a condition.",
                "FALCON finds Citation KNN’s voters while measuring few distances.",
            )
        if self.phase is Phase.FIRST_LOOK:
            return Caption(
                "A first look at every bag",
                "Those that seem nearest are visited first, so the threshold shrinks early and "
                "more can be skipped.",
                f"One distance each, from {query}’s first landmark to theirs, puts the "
                "bags in a rough order.",
            )
        verdict, all_pairs = story.recording.verdict, story.recording.all_pairs
        saving = (
            f": {percent(1 - self.computed / all_pairs)} avoided"
            if self.computed < all_pairs
            else ""
        )
        return Caption(
            about_verdict(story.sketch, self.query, verdict),
            f"References: {listed(self._ids[verdict.is_reference].tolist()) or 'none'}. "
            f"Citers: {listed(self._ids[verdict.is_citer].tolist()) or 'none'}. "
            "These are exactly the voters that measuring every pair finds.",
            f"It took {counted(self.computed, 'distance')} in place of {count(all_pairs)}{saving}.",
        )

    def _distance(self, step: Step) -> str:
        """Such as "B is at least 1.40 from A"."""
        value = self._reading_of(step).words.replace("≥", "at least").replace("≤", "at most")
        return f"{self._ids[step.bag]} is {value} from {self._ids[step.asker]}"

    def _about_reference(self, step: Step) -> Caption:
        if step.threshold == math.inf:
            outcome = "There is still room among the nearest, so it joins them."
        elif step.lower <= step.threshold:
            outcome = (
                f"The farthest so far is {length(step.threshold)} away, so it joins the nearest."
            )
        else:
            outcome = (
                f"The farthest so far is only {length(step.threshold)} away, so it is no reference."
            )
        heading = f"Which bags are nearest to {self._ids[self.query]}?"
        return Caption(heading, f"{outcome} {_cost(step)}", f"{self._distance(step)}.")

    def _about_citer_test(self, step: Step) -> Caption:
        asker, query, citers = (
            self._ids[step.asker],
            self._ids[self.query],
            self.story.settings.citers,
        )
        heading, recording = f"Does bag {asker} cite {query}?", self.story.recording
        if step.bag == self.query:
            lead = f"The query enters {asker}’s heap first: {self._distance(step)}."
            text = f"That is the threshold. {counted(citers, 'closer bag')} would push it out."
        else:
            lead = (
                f"{self._distance(step)}, {'closer' if step.closer else 'no closer'} "
                "than the query."
            )
            text = (
                f"Closer so far: {sum(each.closer for each in self.settled)} "
                f"of {citers}. {_cost(step)}"
            )
        following = self._number + 1
        if following < recording.n_steps and recording.log.bags[following, 0] == step.asker:
            return Caption(heading, text, lead)
        unvisited = self.story.n_training - len(self.settled)
        if self.is_pushed_out:
            text = (
                f"With {counted(citers, 'closer bag')}, the query drops out of the heap: "
                f"{asker} does not cite it."
            )
        else:
            text = f"The query stays among {asker}’s {citers} nearest, so {asker} cites it."
        if unvisited:
            return Caption(
                f"{heading} Early stop",
                f"{text} That spares a look at {counted(unvisited, 'more bag')}.",
                lead,
            )
        return Caption(heading, text, lead)


def _cost(step: Step) -> str:
    computed = step.distance_calculations
    return (
        f"This took {counted(computed, 'new distance')}."
        if computed
        else "This took no new distance."
    )
