"""Guesses the columns' roles: settles the kind of label, and then applies `RoleRules`."""

from dataclasses import replace
from functools import cache

from engine.data.label_sets import label_names
from engine.data.outcomes import are_outcomes
from engine.formats.errors import Question
from engine.formats.options import (
    SINGLE_ROLES,
    SURVIVAL_ROLES,
    Options,
    Role,
)
from engine.formats.text.table import Table
from .guess import Guess, Guesser, Labelling
from .role_rules import RoleRules
from .several_labels import (
    all_labels,
    asks_for_all,
    labels_as_in_training,
    marked_labels,
    offering_all,
)
from .survival import SurvivalGuess


def guess_roles(table: Table, options: Options) -> Guess:
    guess = _guess(table, options)
    like, numbers = options.like, [getattr(options, role) for role in (*SINGLE_ROLES, Role.IGNORE)]
    if like is None or table.is_sparse or not any(numbers) or _fits(guess, like.n_features):
        return guess
    # Column numbers meant for the training file are off by one in a file without labels. A
    # number may also have counted all columns, and not those of a label table.
    retries = [Options(like=like)]
    if str(options.label).isdigit() and table.has_label_table:
        retries.append(replace(options, label=f"+{options.label}"))
    guesses = (_guess(table, each) for each in retries)
    return next((each for each in guesses if _fits(each, like.n_features)), guess)


def _guess(table: Table, options: Options) -> Guess:
    """Labels that take several columns are settled first."""
    wants_all = asks_for_all(table, options) and options.time is None
    options = replace(options, label=None) if wants_all else options
    plain = cache(lambda: RoleRules(table, options).run(None))

    def guess(labelling: Labelling | None) -> Guess:
        return plain() if labelling is None else RoleRules(table, options).run(labelling)

    try:
        if wants_all and options.like is None:
            return guess(marked_labels(table) or all_labels(table, options, guess))
        found = guess(_labelling(table, options, guess))
        question = found.question and offering_all(table, found.question)
    except Question as error:
        found, question = guess(None), error
    return replace(found, question=question)


def _labelling(table: Table, options: Options, guess: Guesser) -> Labelling | None:
    like, names_survival = options.like, any(getattr(options, role) for role in SURVIVAL_ROLES)
    if options.has_plain_label:
        return None
    if like is not None and are_outcomes(like.labels):
        return SurvivalGuess(table, options, guess).for_new_bags()
    if like is not None and label_names(like.labels):
        return labels_as_in_training(table, options)
    if like is not None and not names_survival:
        return None
    marked = None if names_survival or options.label is not None else marked_labels(table)
    return marked or SurvivalGuess(table, options, guess).labelling()


def _fits(guess: Guess, n_features: int) -> bool:
    return guess.question is None and len(guess.columns_of(Role.FEATURE)) == n_features
