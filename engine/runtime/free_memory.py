"""Makes glibc give freed memory back to the system. Elsewhere this does nothing.

It keeps a heap for each thread, and in each the gaps between what is still in use. So a program
that runs every task on a new thread, and keeps a small result of each, only ever grows.
"""

import ctypes
import sys

_LIBRARY = ctypes.CDLL(None) if sys.platform == "linux" else None
_M_ARENA_MAX = -8


def share_one_heap() -> None:
    """Call it before threads start. Only the first heap can be released in full."""
    if mallopt := getattr(_LIBRARY, "mallopt", None):
        mallopt(_M_ARENA_MAX, 1)


def release_free_memory() -> None:
    if trim := getattr(_LIBRARY, "malloc_trim", None):
        trim(ctypes.c_size_t(0))
