"""Pictures: how well `auto` classifies and locates, how fast they are encoded, and a huge slide.

python -m benchmarks.pictures [accuracy] [statistics] [speed] [slide]

ResNet-18 is downloaded if need be.
"""

import os
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any
from unittest.mock import patch

import numpy as np
from PIL import Image
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from engine.data.bags import BagSet
from engine.evaluation.result import Result
from engine.runtime.arrays import Bools, Floats
from engine.runtime.threads import thread_count
from engine.sources.pictures import encoders, resnet
from milgui import Job, KFold, instance_scores, load, run
from milgui.gui.self_test_slide import write_slide
from .apart import apart, peak_memory
from .harness import Targets, data_folder, print_table

# The options of `load`, the positive class, and the goals for the AUC and the top hits.
SETS: dict[str, tuple[dict[str, Any], str, float, float]] = {
    "coffee-leaves": ({}, "diseased", 0.97, 0.90),
    "ball-screw": ({"group": "position"}, "pitted", 0.83, 0.50),
}
LEAST_MARKED = 50  # pixels of a mask that make a patch a true one
WHOLE_SIDE = 224  # the shorter side of a whole picture, for the baseline
SLIDE_SIDE, SLIDE_TISSUE = 50_000, (15_000, 35_000)


def accuracy(targets: Targets, encoder: str = "resnet18") -> None:
    rows = []
    for name, (options, positive, least_auc, least_hits) in SETS.items():
        folder = data_folder() / "raw" / name
        bags = load(folder / "images", encoder=encoder, **options)
        job = partial(Job, protocol=KFold(5), positive_label=positive)
        result = run(job(bags, "auto"))
        linear = make_pipeline(
            FunctionTransformer(np.vstack), StandardScaler(), LogisticRegression(max_iter=1000)
        )
        auc, without = _auc(result), _auc(run(job(_whole_pictures(bags), linear)))
        hits, chance = top_hits(bags, instance_scores(result), folder / "masks", positive)
        rows.append((name, f"{without:.3f}", f"{auc:.3f}", f"{hits:.2f} ({chance:.2f})"))
        if encoder == "resnet18":
            targets.goal(f"{name}: an AUC of {least_auc}", auc >= least_auc)
            targets.goal(f"{name}: top hits of {least_hits}", hits >= least_hits)
    header = ("Set", "AUC without MIL", "AUC of auto", "Top hits (by chance)")
    print_table(f"5-fold, {encoder}", header, rows)


def _auc(result: Result) -> float:
    assert result.class_scores is not None
    return result.class_scores.auc or 0


def _whole_pictures(bags: BagSet) -> BagSet:
    """One instance for each: the whole picture, by the same encoder."""
    assert bags.files is not None
    assert bags.schema is not None
    assert bags.schema.source is not None
    encoder, features = encoders.encoder_for(bags.schema.source.settings), []
    for file in bags.files:
        with Image.open(file) as image:
            width, height = (side * WHOLE_SIDE // min(image.size) for side in image.size)
            pixels = np.asarray(image.convert("RGB").resize((width, height)))
        features.append(encoder.encode(pixels[None]))
    return BagSet.from_bags(features, bags.labels, ids=bags.ids, groups=bags.groups)


def top_hits(
    data: BagSet, all_scores: list[Floats], masks: Path, positive: str
) -> tuple[float, float]:
    """The share of positive pictures whose top patch is a true one, and that of a random patch."""
    hits, chances = [], []
    assert data.labels is not None
    for bag, scores in enumerate(all_scores):
        if data.labels[bag] == positive:
            true = _true_patches(data, bag, masks / f"{data.ids[bag]}.png")
            hits.append(true[scores.argmax()])
            chances.append(true.mean())
    return float(np.mean(hits)), float(np.mean(chances))


def _true_patches(data: BagSet, bag: int, mask_file: Path) -> Bools:
    assert data.coordinates is not None
    assert data.tile_size is not None
    with Image.open(mask_file) as image:
        mask, side = np.asarray(image) > 0, int(data.tile_size[bag])
    corners = data.coordinates[data.offsets[bag] : data.offsets[bag + 1]].astype(int)
    marked = np.array([mask[y : y + side, x : x + side].sum() for x, y in corners])
    return np.asarray(marked >= np.clip(marked.max(), 1, LEAST_MARKED))


def speed(targets: Targets) -> None:
    folder = data_folder() / "raw" / "coffee-leaves" / "images"
    load(next(folder.rglob("*.jpg")))  # downloads and imports
    with _empty_cache():
        (first, bags), (second, again) = _timed_load(folder), _timed_load(folder)
    assert bags.tile_size is not None
    own = _onnxruntime_alone(bags.n_instances, int(bags.tile_size[0]))
    row = (bags.n_instances, f"{own:.1f}", f"{first:.1f}", f"{own / first:.0%}", f"{second:.2f}")
    header = ("Patches", "onnxruntime alone, s", "First opening, s", "Pace", "Second opening, s")
    print_table("coffee-leaves, ResNet-18", header, [row])
    targets.goal("80% of onnxruntime's own pace", own / first >= 0.8)
    targets.goal("a second opening in under a tenth of the first", second < first / 10)
    targets.require("the cache gives the same features", np.array_equal(bags.matrix, again.matrix))


def _timed_load(path: Path, **options: Any) -> tuple[float, BagSet]:
    start = perf_counter()
    bags = load(path, **options)
    return perf_counter() - start, bags


def _onnxruntime_alone(n_patches: int, side: int) -> float:
    """Seconds for ready tensors of that number and size, with its threads or ours."""
    import onnxruntime  # by now our encoder has loaded it, with its telemetry off

    batch = np.random.default_rng(0).normal(size=(16, 3, side, side)).astype(np.float32)
    cores, times = thread_count(-1), []
    for inside, outside in ((cores, 1), (1, cores)):
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = inside
        encode = partial(onnxruntime.InferenceSession(resnet.onnx_file(), options).run, None)
        start = perf_counter()
        with ThreadPoolExecutor(outside) as pool:
            list(pool.map(encode, [{"patches": batch}] * (n_patches // len(batch))))
        times.append(perf_counter() - start)
    return min(times)


def slide(targets: Targets) -> None:
    with tempfile.TemporaryDirectory() as folder, _empty_cache():
        path = write_slide(Path(folder) / "slide.svs", SLIDE_SIDE, SLIDE_TISSUE)
        n_patches, seconds, peak = apart(_read_slide, path)
    row = (n_patches, f"{seconds:.0f}", f"{peak / 1e9:.2f}")
    title = f"A slide of {SLIDE_SIDE:,} × {SLIDE_SIDE:,} pixels, ResNet-18"
    print_table(title, ("Patches of tissue", "Seconds", "Peak, GB"), [row])
    targets.goal("under 1 GB", peak < 1e9)


def _read_slide(path: Path) -> tuple[int, float, int]:
    seconds, bags = _timed_load(path)
    return bags.n_instances, seconds, peak_memory()


@contextmanager
def _empty_cache() -> Iterator[None]:
    with tempfile.TemporaryDirectory() as cache, patch.dict(os.environ, MILGUI_INSTANCES_DIR=cache):
        yield


def statistics(targets: Targets) -> None:
    accuracy(targets, "statistics")


PARTS = {part.__name__: part for part in (accuracy, statistics, speed, slide)}

if __name__ == "__main__":
    found = Targets()
    for chosen in sys.argv[1:] or PARTS:
        PARTS[chosen](found)
    sys.exit(found.exit_code)
