"""Words the engine's messages for the window, with controls in place of flags."""

from engine.runtime.messages import message_of, parts_of

# By option. The options that give a column its role go by the role's title.
TITLES = {
    "bag": "Bag",
    "label": "Label",
    "instance": "Instance id",
    "instance_label": "Instance label",
    "group": "Group",
    "coordinates": "Coordinate",
    "keep": "Feature",
    "carry": "Carry along",
    "ignore": "Ignore",
    "instance_positive": "Deciding label",
    "missing": "Missing values",
    "header": "First row",
    "delimiter": "Delimiter",
    "decimal": "Decimal mark",
    "encoding": "Encoding",
    "skip_rows": "Lines to skip",
    "sheet": "Sheet or file",
    "variable": "Variable",
    "transposed": "Instances are",
    "labels": "Label table",
    "padding": "Padding",
    "label_above": "Label 1 above",
    "subfolder": "Sub-folder",
    "bag_axis": "Axis of the bags",
}
GIVE_AWAY_TITLE = "Gives label away"
_ROLE = "Click the role above a column to change it."
_REMEDIES = {
    "missing": "Choose what to do under “Missing values”.",
    "bag": "Click the role above the right column and choose Bag.",
    "label": "Click the role above a column, and choose Label if it is the one.",
    "header": "Say which under “First row”.",
    "delimiter": "Mend the file, or set “Delimiter” or “Lines to skip”.",
    "skip_rows": "Mend the file, or set “Lines to skip”.",
    "decimal": "Say which under “Decimal mark”.",
    "encoding": "Choose it under “Encoding”.",
    "transposed": "Say which under “Instances are”.",
    "sheet": "Choose one under “Sheet or file”.",
    "variable": "Choose one under “Variable”.",
    "labels": "Choose one under “Label table”.",
    "label_above": "Choose another label, or empty that field.",
    "subfolder": "Choose one under “Sub-folder”.",
    "bag_axis": "Choose one under “Axis of the bags”.",
    "instance_positive": "Rename one if two bags share that name. If the labels are per "
    "instance, choose the “Deciding label”.",
    "ignore": "Mend the file, or click the role above that column to change it. Text among "
    "numbers can also count as missing, under “Missing values”.",
}
# For a notice about something that the user may well want otherwise.
_OFFERS = {"padding": " “Padding”, among the import options, changes that."}


def without_flags(message: str) -> str:
    """The message without its advice for the command line, and with controls for options."""
    text = ""
    for part in parts_of(message):
        if isinstance(part, str):
            text += part
        elif not part.advice:
            option = part.name.removeprefix("no_")
            text += f"“{TITLES.get(option, option)}”"
        elif not text.endswith((".", "?")):  # the advice ended the sentence
            text += "."
        else:
            text += _OFFERS.get(part.name, "")
    return text


def with_remedy(problem: Exception) -> str:
    """For the import dialog: what is wrong, and the control that mends it."""
    text, option = without_flags(message_of(problem)), getattr(problem, "option", "")
    has_choices = bool(getattr(problem, "choices", None))
    if option in ("bag", "label", "group") and has_choices:
        return f"{text} Choose one under “{TITLES[option]}”, or click the role above its column."
    if option == "ignore" and has_choices:
        return f"{text} Choose what to do under “{GIVE_AWAY_TITLE}”."
    return f"{text} {_REMEDIES.get(option, _ROLE)}" if option else text
