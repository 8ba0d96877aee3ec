"""The decorators for compiled code. None uses fastmath unless it is asked for by name."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba import extending

from .cache import CodeCache
from .linking import LinkOnly, ShortPipeline, ignoring_constants
from .numba_setup import allow_enum_indices, enable_arm_features

allow_enum_indices()
enable_arm_features()

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {
    "_nrt": False,
    "error_model": "numpy",
    "fastmath": False,
    "no_cfunc_wrapper": True,
}
_INTERNAL = {**_OPTIONS, "no_cpython_wrapper": True, "pipeline_class": LinkOnly}


def compiled(function: F) -> F:
    """An entry point: called from Python, cached on disk, and run without the interpreter lock."""
    dispatcher = numba.njit(nogil=True, pipeline_class=ShortPipeline, **_OPTIONS)(function)
    dispatcher._cache = CodeCache(function)
    return cast(F, dispatcher)


def routine(function: F) -> F:
    """A function for compiled functions to call. Python cannot call it."""
    return cast(F, ignoring_constants(numba.njit(forceinline=False, **_INTERNAL)(function)))


def inlined(function: F) -> F:
    """A `routine` that is so small or so hot that a call would cost more than its body."""
    return cast(F, ignoring_constants(numba.njit(forceinline=True, **_INTERNAL)(function)))


def intrinsic(definition: Callable[..., Any]) -> Callable[..., Any]:
    """numba's decorator for functions written in LLVM, with a type."""
    return cast(Callable[..., Any], extending.intrinsic(definition))


def by_first_argument(implementations: dict[type, Callable[..., Any]]) -> Callable[..., Any]:
    """A routine with one implementation for each type of named tuple that is passed to it first.

    The choice is made at compile time, so it costs nothing.
    """

    def generic(*arguments: Any) -> Any:
        raise TypeError("Only compiled code can call this.")

    def choose(first: Any) -> Callable[..., Any]:
        chosen = implementations[first.instance_class]
        return lambda *arguments: chosen(*arguments)

    register = extending.overload(generic, jit_options={"forceinline": True, **_INTERNAL})
    register(lambda *arguments: choose(arguments[0]))  # numba wants equal signatures
    return generic
