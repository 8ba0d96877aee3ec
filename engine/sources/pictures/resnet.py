"""The default encoder: ResNet-18's weights from their publisher, made into an ONNX file.

The features are the averages and maxima of its third layer, which locates small things better than
the last. An average describes a texture, and a maximum a spot that the average would dilute.
"""

import os
import threading
from concurrent.futures import Future, wait
from pathlib import Path
from typing import Any

import numpy as np
from platformdirs import user_cache_path

from engine.runtime.arrays import Array
from engine.runtime.errors import DataError
from engine.runtime.limits import in_units
from engine.runtime.messages import advised
from engine.runtime.monitor import Monitor
from engine.runtime.safe_write import replacing
from engine.runtime.user_folders import writable_folder
from engine.sources.cache import content_digest
from engine.sources.source import Download, DownloadFailed
from .settings import STATISTICS

REPOSITORY = "timm/resnet18.a1_in1k"
_REVISION = "491b427b45c94c7fb0e78b5474cc919aff584bbf"
_SHA256 = "80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612"
_BYTES = 46_807_446
_EPSILON = 1e-5  # of its batch norms


def onnx_file() -> Path:
    def usual() -> Path:
        chosen = os.environ.get("MILGUI_ENCODER_DIR")
        return Path(chosen or user_cache_path("milgui", False) / "encoders")

    folder = writable_folder(usual, "encoders")
    if folder is None:
        raise DataError("There is no folder in which ResNet-18 could be kept.")
    return folder / "resnet18-layer3-mean-max.onnx"


def needed_download() -> Download | None:
    if onnx_file().is_file():
        return None
    what = f"ResNet-18 ({in_units(_BYTES)}) from its publisher, huggingface.co/{REPOSITORY}"
    return Download(what, _install, {"encoder": STATISTICS})


def _install(monitor: Monitor) -> None:
    from safetensors.numpy import load_file

    weights = _download(monitor)
    if content_digest(weights, monitor) != _SHA256:
        weights.resolve().unlink()  # so that the next try downloads it again
        raise _failure("its checksum is wrong")
    with replacing(onnx_file()) as file:
        file.write(as_onnx(load_file(weights)))


def _download(monitor: Monitor) -> Path:
    """On a thread of its own, so that Stop need not wait for a silent network."""
    from huggingface_hub import errors, hf_hub_download
    from tqdm import tqdm

    class Progress(tqdm):  # type: ignore[misc]
        received = 0

        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(disable=True)
            Progress.received = options.get("initial", 0)

        def update(self, n: int = 1) -> None:
            Progress.received += n
            monitor.check()

    def fetch() -> None:
        try:
            found = hf_hub_download(
                REPOSITORY, "model.safetensors", revision=_REVISION, tqdm_class=Progress
            )
            done.set_result(Path(found))
        except BaseException as error:
            done.set_exception(error)

    done: Future[Path] = Future()
    threading.Thread(target=fetch, name="milgui-download", daemon=True).start()
    while not wait([done], 0.1).done:
        monitor.report("Downloading ResNet-18", min(Progress.received / _BYTES, 1))
    try:
        return done.result()
    except errors.LocalEntryNotFoundError as error:
        raise _failure("there is no network, or its publisher cannot be reached") from error
    except Exception as error:  # the network's libraries have many kinds
        raise _failure(str(error)[:200].rstrip(".")) from error


def _failure(cause: str) -> DownloadFailed:
    fact = f"ResNet-18 could not be downloaded: {cause}."
    advice = "Try again later, or pass --encoder statistics, which needs no download."
    return DownloadFailed(advised(fact, "encoder", advice), "encoder")


def as_onnx(weights: dict[str, Array]) -> bytes:
    """The network up to its third layer, from weights under PyTorch's names."""
    from onnx import TensorProto, helper, numpy_helper

    nodes: list[Any] = []
    constants: list[Any] = []

    def node(kind: str, *inputs: str, **attributes: Any) -> str:
        output = f"{kind}{len(nodes)}"
        nodes.append(helper.make_node(kind, inputs, [output], **attributes))
        return output

    def convolution(x: str, name: str, norm: str, stride: int) -> str:
        """With the batch norm that follows it folded in."""
        scale = weights[f"{norm}.weight"] / np.sqrt(weights[f"{norm}.running_var"] + _EPSILON)
        kernel = weights[f"{name}.weight"] * scale[:, None, None, None]
        bias = weights[f"{norm}.bias"] - weights[f"{norm}.running_mean"] * scale
        constants.extend(map(numpy_helper.from_array, (kernel, bias), (name, norm)))
        return node("Conv", x, name, norm, strides=[stride] * 2, pads=[kernel.shape[2] // 2] * 4)

    def residual_block(x: str, name: str, stride: int) -> str:
        y = node("Relu", convolution(x, f"{name}.conv1", f"{name}.bn1", stride))
        y = convolution(y, f"{name}.conv2", f"{name}.bn2", 1)
        if stride > 1:
            x = convolution(x, f"{name}.downsample.0", f"{name}.downsample.1", stride)
        return node("Relu", node("Add", x, y))

    x = node("Relu", convolution("patches", "conv1", "bn1", 2))
    x = node("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for layer, stride in (("layer1", 1), ("layer2", 2), ("layer3", 2)):
        x = residual_block(residual_block(x, f"{layer}.0", stride), f"{layer}.1", 1)
    pooled = node("GlobalAveragePool", x), node("GlobalMaxPool", x)
    x = node("Flatten", node("Concat", *pooled, axis=1))
    given = helper.make_tensor_value_info("patches", TensorProto.FLOAT, ["n", 3, "y", "x"])
    made = helper.make_tensor_value_info(x, TensorProto.FLOAT, ["n", "features"])
    graph = helper.make_graph(nodes, "resnet18", [given], [made], constants)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    return bytes(model.SerializeToString())
