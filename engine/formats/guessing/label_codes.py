"""Which values of a column mean the event, or that a bag has one of several labels."""

from collections.abc import Mapping, Sequence

from engine.data.label_sets import label_names
from engine.formats.columns.column_keys import event_key_and_values, label_titles, positions_for
from engine.formats.errors import Question, listed, shown
from engine.formats.options import Options, Role, training_schema
from engine.formats.text.survival_names import survival_name
from engine.formats.text.table import Table
from engine.formats.text.yes_or_no import answer_in, event_in, unknown_among, words_of
from engine.runtime.notices import NoticeKind
from engine.targets.classes.positive import positive_class, positive_is_arbitrary

ARBITRARY_YES = NoticeKind(
    "arbitrary_yes",
    "In {column}, {yes} counts as having the label and {no} as not, though the values do not say "
    "so. To choose, write them as 1 and 0.",
)
MOST_EVENT_CODES = 10


def event_codes(
    table: Table, position: int, options: Options, notices: list[str]
) -> dict[str, int]:
    """For each value of the column: 1 for the event, 0 for censoring, or `UNKNOWN`."""
    column, trained = table.columns[position], training_schema(options)
    words = words_of(column)
    unknown = unknown_among(words)
    words = [word for word in words if word not in unknown]
    key, chosen = event_key_and_values(table, options.event)
    if chosen and position not in (positions_for(Role.EVENT, table, key) or []):
        chosen = []  # they are about a column that only the training bags have
    is_as_trained = set(words) <= set(trained.event_codes) and any(
        each.role == Role.EVENT and each.name == column.name for each in trained.columns
    )
    trained_events = {word for word, code in trained.event_codes.items() if code == 1}
    if is_as_trained and (not chosen or set(chosen) == trained_events):
        return {**trained.event_codes, **unknown}
    if chosen:
        codes = _chosen_codes(table, position, words, chosen)
        if censored := [word for word, code in codes.items() if not code]:
            meanings = f"{listed(chosen)} for the event, and {listed(censored)} for censoring"
            notices.append(f"In {table.title(position)}, took {meanings}.")
        return codes | unknown
    if None not in (said := [event_in(word) for word in words]):
        return {word: code or 0 for word, code in zip(words, said, strict=True)} | unknown
    if None in map(answer_in, words) or "-1" in words:
        fact = f"It is unclear which of {listed(words)} in {table.title(position)} is the event."
        raise _which_value(table, position, words, fact)
    if (name := survival_name(column.name)) and name.says_censoring:
        words.sort(key=lambda word: answer_in(word) or 0)
        fact = (
            f"By its name, {table.title(position)} marks the bags that did not have the event, "
            "but some tables use such a name the other way round."
        )
        raise _which_value(table, position, words, fact)
    return {word: answer_in(word) or 0 for word in words} | unknown


def _chosen_codes(
    table: Table, position: int, words: list[str], chosen: Sequence[str]
) -> dict[str, int]:
    """Every other value is censoring, as a competing risk is for the cause that is studied."""

    def fits(word: str, value: str) -> bool:
        if word.casefold() == value.casefold():
            return True
        is_same_answer = answer_in(word) is not None and answer_in(word) == answer_in(value)
        return is_same_answer and value not in words

    for value in chosen:
        is_lacking = not any(fits(word, value) for word in words)
        # A yes may be lacking among nothing but noes.
        if is_lacking and None in map(answer_in, [value, *words]):
            fact = f"No bag has {shown(value)} in {table.title(position)}, only {listed(words)}."
            raise _which_value(table, position, words, fact)
    return {word: int(any(fits(word, value) for value in chosen)) for word in words}


def _which_value(table: Table, position: int, words: list[str], fact: str) -> Question:
    if len(words) > MOST_EVENT_CODES:
        fact = (
            f"The event must be 1, or 0 for censoring, but {table.title(position)} has "
            f"{len(words):,} different values."
        )
        return Question(fact, Role.EVENT, advice="Pass another --event.")
    key = table.key(position)
    choices = [f"{key}={word}" for word in words]
    flags = [f"--event {shown(each, 80) if ' ' in each else each}" for each in choices[:4]]
    advice = f"Pass the value that means that the event happened: {' or '.join(flags)}."
    if len(words) > 2:
        advice += " Put commas between several. All other values count as censoring."
    return Question(fact, Role.EVENT, choices, advice=advice)


def label_codes(
    table: Table, positions: list[int], options: Options, notices: list[str]
) -> dict[str, dict[str, int]]:
    """By label, the code of each value. Empty unless these or the training bags have several."""
    trained_names = label_names(options.like.labels) if options.like is not None else ()
    titles = label_titles(table, positions, trained_names)
    if len(positions) < 2 and not set(titles).intersection(trained_names):
        return {}
    trained = training_schema(options).label_codes
    codes: dict[str, dict[str, int]] = {name: {} for name in trained_names}
    for title, position in zip(titles, positions, strict=True):
        codes[title] = _codes_of_label(table, position, trained.get(title, {}), notices)
    return codes


def _codes_of_label(
    table: Table, position: int, trained: Mapping[str, int], notices: list[str]
) -> dict[str, int]:
    words = words_of(table.columns[position])
    unknown = unknown_among(words)
    words = [word for word in words if word not in unknown]
    if trained and set(words) <= set(trained):
        return {**trained, **unknown}
    if None not in map(answer_in, words) and not {"-1", "0"} <= set(words):
        return {word: answer_in(word) or 0 for word in words} | unknown
    if trained or len(words) != 2:
        known = f" The training bags have {listed(list(trained))}." if trained else ""
        raise Question(
            f"Each of several labels must be yes or no, but {table.title(position)} holds "
            f"{listed(words)}.{known}",
            Role.LABEL,
            advice="Leave it out of --label, or write it as 1 and 0, and leave unknown ones empty.",
        )
    is_numeric = table.columns[position].numbers is not None
    noes = [word for word in words if answer_in(word) == 0]
    if len(noes) == 1:
        yes = words[1 - words.index(noes[0])]
    else:
        yes = words[-1] if is_numeric else positive_class(words)
        if is_numeric or positive_is_arbitrary(words):
            no = words[1 - words.index(yes)]
            notices.append(
                ARBITRARY_YES(column=table.title(position), yes=shown(yes), no=shown(no))
            )
    return {word: int(word == yes) for word in words} | unknown
