"""One decision of a blend, split by member, and the training bags behind each member."""

from dataclasses import replace

import numpy as np

from engine.data.folds import even_sample
from engine.methods.contract.explanations import (
    Decision,
    Examples,
    Explainer,
    MemberTerm,
    RunFold,
)
from engine.runtime.monitor import Monitor
from .members import MEMBERS

MOST_SEARCHED = 200  # training bags, since some members compare each instance with every other
_TOP_INSTANCES = 3


class BlendExplainer(Explainer):
    def decision(
        self, fold: RunFold, bag: int, code: int, label: object, monitor: Monitor
    ) -> Decision:
        auto = self.fitted(monitor)
        alone = auto._prepared(fold.pool[[fold.place(bag)]], monitor)
        terms = auto._model.terms(alone, auto._workers(monitor))
        column, sign = self._column_of(label)
        members = [
            MemberTerm(number, MEMBERS[part.key].title, sign * float(terms[number][0, column]))
            for number, part in enumerate(auto._model.parts)
            if part.weight.take(column, mode="wrap")  # it may count only for other labels
        ]
        members.sort(key=lambda member: -abs(member.term))
        return replace(super().decision(fold, bag, code, label, monitor), members=tuple(members))

    def examples(self, part: int, label: object, monitor: Monitor) -> Examples:
        """The training bags, and their instances, that one member scores highest for a label."""
        fold, auto = self._fold, self.fitted(monitor)
        searched = fold.training[even_sample(fold.target.as_classes().codes, MOST_SEARCHED, 0)]
        bags, workers = auto._prepared(fold.pool[searched], monitor), auto._workers(monitor)
        member, (column, sign) = auto._model.parts[part], self._column_of(label)
        scaled = member.scaler.apply_to_new(bags)
        decisions = member.factor * (member.model.decide(scaled, workers) - member.centre)
        values = sign * decisions[:, column]
        scores = sign * member.model.instance_terms(scaled, np.full(len(bags), column), workers)
        per_bag, order = np.split(scores, bags.offsets[1:-1]), np.argsort(-values, kind="stable")
        tops = [np.argsort(-per_bag[at], kind="stable")[:_TOP_INSTANCES] for at in order]
        return Examples(fold.numbers[searched[order]], values[order], tops, len(bags))

    def _column_of(self, label: object) -> tuple[int, int]:
        """Of the decision values, and its sign."""
        outputs = self._fold.target.outputs
        return outputs.decision_of(outputs.values.tolist().index(label))
