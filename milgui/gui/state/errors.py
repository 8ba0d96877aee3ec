"""What to tell the user about an error."""

import sys
import traceback
from collections.abc import Callable
from contextlib import suppress

from engine.runtime.errors import MilError
from engine.runtime.limits import MayNotFit
from milgui.log_file import OUT_OF_MEMORY, record, unexpected

# Each is given the sentence and the details of every unexpected error, on any thread.
listeners: list[Callable[[str, str], object]] = []


def explain(error: BaseException) -> str:
    """What to tell the user about a failure. An unexpected one is logged, and offered in full."""
    if isinstance(error, MayNotFit):
        return error.fact
    if isinstance(error, MilError):
        return str(error)
    details = record(error)
    if isinstance(error, MemoryError):
        traceback.clear_frames(error.__traceback__)  # they hold what filled the memory
        return OUT_OF_MEMORY
    sentence = unexpected(error)
    with suppress(AttributeError, OSError, ValueError):  # there may be no terminal
        sys.stderr.write(details)
    for listener in listeners:
        listener(sentence, details)
    return sentence
