"""The raw material that `milgui self-test` opens, and the answers that it must give.

Each check writes its files, has the window open them, and says what it found.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from PySide6.QtCore import QByteArray
from PySide6.QtSvg import QSvgRenderer

from engine.data.bags import BagSet
from engine.runtime.arrays import Array
from engine.sources.drawings import drawing_of
from engine.sources.pictures.resnet import as_onnx
from engine.sources.pictures.settings import STATISTICS
from engine.sources.previews import preview_of
from .self_test_slide import TISSUE, write_slide

_COLOURS = np.array([[220, 40, 150], [130, 200, 30]], np.uint8)
_IMAGENET_MEAN, _IMAGENET_SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class Failure(Exception):
    pass


class Opener(Protocol):
    def __call__(self, path: Path, **options: Any) -> BagSet: ...


def _check_pictures(folder: Path, open_bags: Opener) -> str:
    from PIL import Image

    encoder = _write_narrow_resnet(folder)
    halves = Image.fromarray(_COLOURS[None].repeat(64, axis=0).repeat(64, axis=1))
    (pictures := folder / "pictures").mkdir()
    halves.save(pictures / "a.png")
    halves.save(pictures / "b.tif", compression="tiff_lzw")
    halves.save(pictures / "c.jpg", quality=100, subsampling=0)
    data = open_bags(pictures, patch=64, encoder=str(encoder))
    # Each of the six blocks doubles what passes. A plain colour's mean is its maximum.
    levels = ((_COLOURS / 255 - _IMAGENET_MEAN) / _IMAGENET_SPREAD).clip(0)
    if not _is_near(data.matrix / 2**6, np.tile(levels, (3, 2)), 0.02):  # JPEG may be off by one
        raise Failure("the pictures' features differ from those of a plain calculation.")
    if not _is_near(_preview(data, 1).mean(axis=(0, 1)), _COLOURS[1], 0):
        raise Failure("a patch's preview has the wrong colour.")

    slide = write_slide(folder / "slide.svs", 1024, (256, 768), levels=2)
    data = open_bags(slide, encoder=STATISTICS)
    if not _is_near(data.coordinates, [[256, 256], [512, 256], [256, 512], [512, 512]], 0):
        raise Failure("the slide's patches are not where its tissue is.")
    if not _is_near(_preview(data, 0).mean(axis=(0, 1)), TISSUE, 2):
        raise Failure("the slide's patches have the wrong colour.")
    _load_downloader()
    return (
        "Pictures: a narrow ResNet-18 gave the expected features of PNG, TIFF and JPEG, "
        "and a slide's patches lie on its tissue."
    )


def _write_narrow_resnet(folder: Path) -> Path:
    """Made as the real one is. It has three channels, which each convolution passes on."""
    from safetensors.numpy import load_file, save_file

    layers = [("conv1", "bn1")]
    for block in (f"layer{layer}.{number}" for layer in (1, 2, 3) for number in (0, 1)):
        layers += [(f"{block}.conv{n}", f"{block}.bn{n}") for n in (1, 2)]
        layers += [(f"{block}.downsample.0", f"{block}.downsample.1")]
    weights: dict[str, Array] = {}
    for name, norm in layers:
        weights[f"{name}.weight"] = np.eye(3, dtype=np.float32).reshape(3, 3, 1, 1)
        for part, value in {"weight": 2, "running_var": 4, "bias": 1, "running_mean": 1}.items():
            weights[f"{norm}.{part}"] = np.full(3, value, np.float32)
    save_file(weights, stored := folder / "weights.safetensors")
    (path := folder / "narrow.onnx").write_bytes(as_onnx(load_file(stored)))
    return path


def _load_downloader() -> None:
    """What fetches the real weights loads its parts late. This asks for nothing."""
    from huggingface_hub import get_session, hf_hub_download  # noqa: F401

    get_session()


def _check_molecules(folder: Path, open_bags: Opener) -> str:
    path = folder / "molecules.smi"
    path.write_text("Oc1ccccc1 phenol\nClc1ccncc1 chloropyridine\nCCCCO butanol\n")
    data = open_bags(path)
    carbons = data.matrix[:, list(data.feature_names or ()).index("carbon atoms")]
    found = dict(zip(data.carried["fragment"], carbons.tolist(), strict=True))
    if found != {"*O": 0, "*c1ccccc1": 6, "*Cl": 0, "*c1ccncc1": 5, "CCCCO": 4}:
        raise Failure(f"the molecules gave other fragments or counts of carbon: {found}.")
    red, blue = (1, 0, 0), (0, 0, 1)
    drawing = drawing_of(data, np.arange(2), np.array([1.0, -1.0]), 1, (red, blue))
    if not QSvgRenderer(QByteArray(drawing.encode())).isValid() or drawing.count("<ellipse") != 7:
        raise Failure("the drawing of phenol lacks its seven coloured atoms.")
    if not _preview(data, 0).std():
        raise Failure("a fragment's preview is blank.")
    data = open_bags(path, parts="conformers")
    if len(data) != 3 or data.sizes[2] < 2 or not _preview(data, 0).std():
        raise Failure("the molecules' conformers could not be made or drawn.")
    return "Molecules: three SMILES gave the expected fragments, conformers and a drawing."


def _check_cytometry(folder: Path, open_bags: Opener) -> str:
    from flowio import create_fcs

    true = np.random.RandomState(0).randint(0, 100_000, (50, 2))
    measured = true @ [[1, 0.25], [0, 1]]
    header = {"spillover": "2,FITC-A,PE-A,1,0.25,0,1"}
    with (path := folder / "tube.fcs").open("wb") as file:
        create_fcs(file, measured.ravel().tolist(), ["FITC-A", "PE-A"], ["CD3", "CD8"], header)
    data = open_bags(path)
    is_named = list(data.feature_names or ()) == ["CD3", "CD8"]
    if not is_named or not _is_near(data.matrix, np.arcsinh(true / 150), 1e-4):
        raise Failure("the tube's cells differ from those of a plain calculation.")
    return "Cytometry: an FCS file gave its cells, compensated and transformed as expected."


def _preview(data: BagSet, row: int) -> Array:
    preview = preview_of(data, row)
    if preview is None or preview.image is None:
        raise Failure("an instance has no preview.")
    return preview.image


def _is_near(found: Any, expected: Any, tolerance: float) -> bool:
    return np.shape(found) == np.shape(expected) and np.allclose(found, expected, 0, tolerance)


CHECKS: dict[str, Callable[[Path, Opener], str]] = {
    "pictures": _check_pictures,
    "molecules": _check_molecules,
    "cytometry": _check_cytometry,
}
