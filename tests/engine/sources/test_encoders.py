"""ResNet-18 with made-up weights, and people's own ONNX files."""

import hashlib

import huggingface_hub.constants
import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper
from PIL import Image
from safetensors.numpy import save_file

from engine.formats import load
from engine.formats.errors import NeedsDownload
from engine.runtime.errors import SettingsError
from engine.sources.pictures import encoders, resnet

PIXELS = np.random.default_rng(0).integers(0, 256, (64, 192, 3), np.uint8)
NORMALISED = (PIXELS / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
BLOCKS = [(f"layer{n}.{b}", 2 if n > 1 and b == 0 else 1) for n in (1, 2, 3) for b in (0, 1)]


@pytest.fixture
def picture(tmp_path):
    encoders._network.cache_clear()
    Image.fromarray(PIXELS).save(tmp_path / "picture.png")
    return tmp_path / "picture.png"


def narrow_weights():
    random, weights = np.random.default_rng(1), {}
    layers = [("conv1", "bn1", 3, 7)]
    for name, stride in BLOCKS:
        layers += [(f"{name}.conv{n}", f"{name}.bn{n}", 4, 3) for n in (1, 2)]
        layers += [(f"{name}.downsample.0", f"{name}.downsample.1", 4, 1)] * (stride > 1)
    for name, norm, inputs, side in layers:
        weights[f"{name}.weight"] = random.normal(0, 0.2, (4, inputs, side, side))
        for part in ("weight", "bias", "running_mean", "running_var"):
            weights[f"{norm}.{part}"] = random.uniform(0.5, 1, 4)
    return {name: values.astype(np.float32) for name, values in weights.items()}


def plain_resnet(x, weights):
    """Of one patch of height x width x 3, as the paper describes it."""

    def windows(x, side, stride):
        padded = np.pad(x, [(side // 2,) * 2] * 2 + [(0, 0)])
        return np.lib.stride_tricks.sliding_window_view(padded, (side, side), (0, 1))[
            ::stride, ::stride
        ]

    def layer(x, name, norm, stride):
        kernel = weights[f"{name}.weight"]
        y = np.einsum("yxcij,ocij->yxo", windows(x, kernel.shape[2], stride), kernel)
        y = (y - weights[f"{norm}.running_mean"]) / np.sqrt(weights[f"{norm}.running_var"] + 1e-5)
        return y * weights[f"{norm}.weight"] + weights[f"{norm}.bias"]

    x = windows(layer(x, "conv1", "bn1", 2).clip(0), 3, 2).max(axis=(3, 4))
    for name, stride in BLOCKS:
        y = layer(x, f"{name}.conv1", f"{name}.bn1", stride).clip(0)
        if stride > 1:
            x = layer(x, f"{name}.downsample.0", f"{name}.downsample.1", stride)
        x = (x + layer(y, f"{name}.conv2", f"{name}.bn2", 1)).clip(0)
    return np.r_[x.mean(axis=(0, 1)), x.max(axis=(0, 1))]


@pytest.fixture
def downloads(tmp_path, monkeypatch):
    """The publisher has narrow weights."""
    file, asked = tmp_path / "model.safetensors", []
    save_file(narrow_weights(), file)
    monkeypatch.setattr(resnet, "_SHA256", hashlib.sha256(file.read_bytes()).hexdigest())
    monkeypatch.setattr(
        huggingface_hub, "hf_hub_download", lambda name, *_, **__: asked.append(name) or file
    )
    return asked


def test_resnet_is_downloaded_once_and_equals_its_plain_twin(picture, downloads):
    with pytest.raises(NeedsDownload, match="ResNet-18"):
        load(picture, may_download=False)
    assert not downloads
    expected = [plain_resnet(patch, narrow_weights()) for patch in np.hsplit(NORMALISED, 3)]
    assert load(picture, patch=64).matrix == pytest.approx(np.array(expected), rel=1e-4, abs=1e-5)
    load(picture, patch=32, may_download=False)
    assert downloads == [resnet.REPOSITORY]


def test_a_wrong_checksum_installs_nothing(picture, downloads, monkeypatch):
    monkeypatch.setattr(resnet, "_SHA256", "0")
    with pytest.raises(SettingsError, match="checksum is wrong"):
        load(picture)
    assert resnet.needed_download()


def test_without_a_network_statistics_are_offered(picture, tmp_path, monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    with pytest.raises(SettingsError, match=r"no network.*--encoder statistics"):
        load(picture)


def own_encoder(path, shape, kind="ReduceMean", axes=(2, 3), keepdims=0, **metadata):
    node = helper.make_node(kind, ["x"], ["y"], axes=axes, keepdims=keepdims)
    given = helper.make_tensor_value_info("x", TensorProto.FLOAT, shape)
    made = helper.make_tensor_value_info("y", TensorProto.FLOAT, None)
    graph = helper.make_graph([node], "own", [given], [made])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    helper.set_model_props(model, metadata)
    onnx.save(model, path)
    return str(path)


@pytest.mark.parametrize(
    ("shape", "details"),
    [
        (["n", 3, "y", "x"], {}),
        ([1, 3, 32, 16], {}),
        ([2, 64, 64, 3], {"axes": (1, 2)}),
        (["n", 3, 64, 64], {"axes": (2,), "keepdims": 1}),
    ],
)
def test_own_encoders_of_many_shapes(picture, tmp_path, shape, details):
    bags = load(picture, patch=64, encoder=own_encoder(tmp_path / "own.onnx", shape, **details))
    means = [patch.mean(axis=(0, 1)) for patch in np.hsplit(NORMALISED, 3)]
    assert bags.matrix == pytest.approx(np.array(means), abs=0.02)


def test_an_own_encoder_may_state_its_normalisation(picture, tmp_path):
    encoder = own_encoder(tmp_path / "own.onnx", ["n", 3, 64, 64], mean="0", std="[1, 1, 1]")
    first = load(picture, patch=64, encoder=encoder).matrix[0]
    assert first == pytest.approx(PIXELS[:, :64].mean(axis=(0, 1)) / 255, abs=1e-4)


def test_new_bags_need_the_same_encoder(picture, tmp_path):
    file, moved = tmp_path / "own.onnx", tmp_path / "moved.onnx"
    bags = load(picture, encoder=own_encoder(file, ["n", 3, 8, 8]))
    file.rename(moved)
    with pytest.raises(SettingsError, match=r"own.onnx, is no longer there"):
        load(picture, like=bags)
    assert np.array_equal(load(picture, like=bags, encoder=moved).matrix, bags.matrix)
    own_encoder(file, ["n", 3, 8, 8], "ReduceMax")
    for options in ({}, {"encoder": "statistics"}):
        with pytest.raises(SettingsError, match="not that of the training bags"):
            load(picture, like=bags, **options)
    assert (load(picture, encoder=str(file)).matrix > bags.matrix).all()  # not from the cache


def test_what_is_no_encoder_is_refused(picture, tmp_path):
    (tmp_path / "text.onnx").write_text("no network")
    flat = own_encoder(tmp_path / "flat.onnx", ["n", 8], axes=(1,))
    for encoder, cause in [("vgg", "resnet18"), (tmp_path / "text.onnx", "used"), (flat, "input")]:
        with pytest.raises(SettingsError, match=cause):
            load(picture, encoder=encoder)
