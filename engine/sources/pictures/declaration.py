"""The source of pictures, as milgui lists it."""

from collections.abc import Callable
from typing import Any

from engine.sources.source import Source
from .settings import PARAMETERS, PHOTO_SUFFIXES, SLIDE_SUFFIXES, VERSION


def _later(name: str) -> Callable[..., Any]:
    """A function of `patches`, whose libraries are optional and slow to import."""

    def call(*arguments: Any) -> Any:
        from . import patches

        return getattr(patches, name)(*arguments)

    return call


PICTURES = Source(
    name="pictures",
    title="Pictures and slides",
    suffixes=PHOTO_SUFFIXES + SLIDE_SUFFIXES,
    settle=_later("settle"),
    download=_later("download"),
    sketch=_later("sketch"),
    read=_later("read"),
    preview=_later("patch_preview"),
    unit="px",
    version=VERSION,
    modules=("PIL", "openslide", "onnxruntime", "onnx", "huggingface_hub", "safetensors"),
    extra="images",
    parameters=PARAMETERS,
)
