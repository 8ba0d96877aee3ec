"""Words the engine's messages for the window, with controls in place of flags."""

from engine.formats.options import BAG_ROLES, LOAD_OPTIONS, Role
from engine.runtime.messages import message_of, parts_of
from engine.sources.registry import source_parameters

TITLES = {name: option.title for name, option in LOAD_OPTIONS.items()}
GIVE_AWAY_TITLE = "Doubtful columns"
_ROLE = "Click the role above a column to change it."
# For a notice about something that the user may well want otherwise.
_OFFERS = {
    "padding": " “Padding”, among the import options, changes that.",
    "unknown": " “Words for unknown”, among the import options, changes that.",
}


def without_flags(message: str) -> str:
    """The message without its advice for the command line, and with controls for options."""
    text = ""
    for part in parts_of(message):
        if isinstance(part, str):
            text += part
        elif not part.advice:
            option = part.name.removeprefix("no_")
            text += f"“{_title(option)}”"
        elif not text.endswith((".", "?")):  # the advice ended the sentence
            text += "."
        else:
            text += _OFFERS.get(part.name, "")
    return text


def _title(option: str) -> str:
    if option in TITLES:
        return TITLES[option]
    setting = source_parameters().get(option)
    return setting.label if setting else option


def with_remedy(problem: Exception) -> str:
    """For the import dialog: what is wrong, and the control that mends it."""
    text, option = without_flags(message_of(problem)), getattr(problem, "option", "")
    has_choices = bool(getattr(problem, "choices", None))
    if option == Role.EVENT and any("=" in each for each in getattr(problem, "choices", ())):
        return f"{text} Under “{TITLES[option]}”, choose the value that means that it happened."
    if option in (Role.BAG, *BAG_ROLES) and has_choices:
        return f"{text} Choose one under “{TITLES[option]}”, or click the role above its column."
    if option == "ignore" and has_choices:
        return f"{text} Choose what to do under “{GIVE_AWAY_TITLE}”."
    if option not in LOAD_OPTIONS and option in source_parameters() and has_choices:
        return f"{text} Choose one under “{source_parameters()[option].label}”."
    if option not in LOAD_OPTIONS:
        return text
    return f"{text} {LOAD_OPTIONS[option].remedy or _ROLE}"
