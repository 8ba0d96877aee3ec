"""The process that `ahead` starts, and how a listing writes numba's types.

python -m engine.runtime.compiled.helper PROCESS LISTING RUN...
"""

import gc
import sys
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from numba import types

from .ahead import busy_mark, listed
from .references import ReferenceType


def type_as_json(kind: Any) -> Any:
    """A number's name, an array as `float64 2`, or a named tuple as [class, *fields]."""
    if isinstance(kind, types.Array):
        return f"{kind.dtype} {kind.ndim}{'' if kind.mutable else ' read-only'}"
    if isinstance(kind, ReferenceType | types.BaseNamedTuple):
        fields = (kind.target if isinstance(kind, ReferenceType) else kind).types
        mark = "&" if isinstance(kind, ReferenceType) else ""
        return [
            f"{mark}{kind.instance_class.__module__}:{kind.instance_class.__name__}",
            *map(type_as_json, fields),
        ]
    return str(kind)


def type_from_json(text: Any) -> Any:
    if isinstance(text, list):
        owner, fields = resolve_name(text[0].removeprefix("&")), list(map(type_from_json, text[1:]))
        if text[0].startswith("&"):
            return ReferenceType(types.NamedTuple(fields, owner))
        return types.BaseTuple.from_types(fields, owner)
    name, *array = text.split()
    number = types.boolean if name == "bool" else getattr(types, name)
    return types.Array(number, int(array[0]), "C", readonly=len(array) > 1) if array else number


def main(process: str, listing: str, *runs: str) -> None:
    gc.set_threshold(500_000)
    for call in listed(Path(listing), runs):
        function, signature = (
            resolve_name(call["function"]),
            tuple(map(type_from_json, call["arguments"])),
        )
        path = function._cache.path(signature, function.targetctx.codegen())
        if not path.is_file():
            path.parent.mkdir(exist_ok=True)
            busy_mark(path, int(process)).touch()
            try:
                function.compile(signature)
            finally:
                busy_mark(path, int(process)).unlink()


if __name__ == "__main__":
    main(*sys.argv[1:])
