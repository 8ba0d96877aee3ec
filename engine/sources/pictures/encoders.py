"""Turns patches into features: by ResNet-18, by statistics, or by someone's own ONNX file."""

import hashlib
import json
import os
import threading
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from engine.runtime.arrays import Array
from engine.runtime.errors import SettingsError
from engine.runtime.messages import Message, Option, advised
from engine.runtime.monitor import Monitor
from engine.sources.cache import content_digest
from . import resnet, statistics
from .settings import RESNET, STATISTICS

_IMAGENET = {"mean": "[0.485, 0.456, 0.406]", "std": "[0.229, 0.224, 0.225]"}
_INPUT_TYPES = {
    "tensor(float)": np.float32,
    "tensor(float16)": np.float16,
    "tensor(double)": np.float64,
    "tensor(uint8)": np.uint8,
}
_loading = threading.Lock()


class Encoder(NamedTuple):
    size: tuple[int, int]  # the width and height that patches are scaled to
    encode: Callable[[Array], Array]  # patches x height x width x 3 in uint8, to features
    feature_names: Sequence[str] | None = None


def identified(settings: Mapping[str, Any], monitor: Monitor) -> dict[str, str]:
    """The settings that say which encoder it is. New bags must have that of the training bags."""
    name = checksum = settings["encoder"]
    trained = settings.get("encoder_checksum")
    if name not in (RESNET, STATISTICS):
        path = _own_file(name, is_remembered=trained is not None)
        name, checksum = str(path), _checksum(path, monitor)
    if trained not in (None, checksum):
        was = trained if trained in (RESNET, STATISTICS) else "another file, or it has changed"
        fact = f" {name} is not that of the training bags: that was {was}."
        raise SettingsError(Message(Option("encoder"), fact), "encoder")
    return {"encoder": name, "encoder_checksum": checksum}


def encoder_for(settings: Mapping[str, Any]) -> Encoder:
    name, patch = settings["encoder"], settings["patch"]
    if name == STATISTICS:
        return Encoder((min(patch, 256),) * 2, statistics.describe, statistics.FEATURE_NAMES)
    # ResNet-18 shrinks a patch 16 times, and was trained on pictures of some 200 pixels.
    side = int(np.clip(patch, 64, 256)) if name == RESNET else patch
    path = resnet.onnx_file() if name == RESNET else Path(name)
    with _loading:
        network = _network(path, settings["encoder_checksum"])
    return Encoder(network.size_for(side), network.encode)


def _own_file(name: str, is_remembered: bool) -> Path:
    path = Path(name).expanduser().absolute()
    if path.is_file():
        return path
    if is_remembered:
        fact = f"The encoder of the training bags, {path}, is no longer there."
        advice = "If it has moved, pass its new place with --encoder."
        raise SettingsError(advised(fact, "encoder", advice), "encoder")
    raise SettingsError(f"There is no encoder {path}.", "encoder")


def _checksum(path: Path, monitor: Monitor) -> str:
    """Of the file, and of those beside it that hold its weights."""
    import onnx

    try:
        tensors = onnx.load(path, load_external_data=False).graph.initializer
        outside = {e.value for each in tensors for e in each.external_data if e.key == "location"}
        files = [path, *(path.parent / name for name in sorted(outside))]
        digests = "".join(content_digest(each, monitor) for each in files)
    except Exception as error:
        raise _refusal(path, error) from error
    return hashlib.sha256(digests.encode()).hexdigest()


@lru_cache(maxsize=1)
def _network(path: Path, checksum: str) -> "_Network":
    return _Network(path)


class _Network:
    """An ONNX model with one input of RGB pictures. Each calling thread uses one core."""

    def __init__(self, path: Path) -> None:
        # Or it would report to its maker as it starts, before the call below can forbid that.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        self._path = path
        try:
            self._session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
            stated = _IMAGENET | self._session.get_modelmeta().custom_metadata_map
            mean, spread = (np.array(json.loads(stated[key]), np.float32) for key in _IMAGENET)
        except Exception as error:  # onnxruntime's errors have no common class
            raise _refusal(path, error) from error
        inputs = self._session.get_inputs()
        if len(inputs) != 1 or len(inputs[0].shape) != 4 or inputs[0].type not in _INPUT_TYPES:
            raise _refusal(path, "it must have one input, of patches × 3 × height × width")
        self._input, self._type = inputs[0].name, _INPUT_TYPES[inputs[0].type]
        self._shape = [each if isinstance(each, int) else None for each in inputs[0].shape]
        self._colours_last = self._shape[3] == 3 and self._shape[1] != 3
        self._output = min(self._session.get_outputs(), key=lambda each: len(each.shape) != 2).name
        per_colour = (-1,) if self._colours_last else (-1, 1, 1)
        self._gain = (1 / (255 * spread)).reshape(per_colour)
        self._offset = (mean / spread).reshape(per_colour)

    def size_for(self, side: int) -> tuple[int, int]:
        height, width = self._shape[1:3] if self._colours_last else self._shape[2:]
        return width or side, height or side

    def encode(self, patches: Array) -> Array:
        values = patches if self._colours_last else patches.transpose(0, 3, 1, 2)
        if self._type is not np.uint8:
            values = values.astype(np.float32, order="C") * self._gain - self._offset
        values = np.ascontiguousarray(values, self._type)
        batch = self._shape[0] or len(values)
        starts = range(0, len(values), batch)
        features = np.vstack([self._run(values[at : at + batch], batch) for at in starts])
        if not np.isfinite(features).all():
            raise _refusal(self._path, "it gives values that are no numbers")
        return features[: len(patches)]

    def _run(self, values: Array, batch: int) -> Array:
        if len(values) < batch:
            values = np.resize(values, (batch, *values.shape[1:]))
        try:
            (made,) = self._session.run([self._output], {self._input: values})
        except Exception as error:
            raise _refusal(self._path, error) from error
        if np.ndim(made) not in (2, 3, 4) or len(made) != batch:
            raise _refusal(self._path, "it must give features for each patch")
        made = made.astype(np.float32)
        if made.ndim == 4:  # a map of features
            return np.asarray(made.mean(axis=(1, 2) if self._colours_last else (2, 3)))
        return np.asarray(made[:, 0] if made.ndim == 3 else made)  # a transformer's class token


def _refusal(path: Path, cause: object) -> SettingsError:
    words = " ".join(str(cause).split())[:300].rstrip(".")
    return SettingsError(f"{path} cannot be used as an encoder: {words}.", "encoder")
