"""Where each pipeline's tiles end up in QuPath's pixels."""

import json

import h5py
import numpy as np
import pytest

import milgui
from engine.formats import Question
from tests.engine.formats.test_pipelines import EMBEDDINGS, GRID, NAMES, annotated, slides, table
from tests.engine.formats.toy import LABELS

STEPS = GRID - GRID[0]


def result_of(folder, **options):
    data = milgui.load(folder, labels=table(folder.parent, slide=NAMES, label=LABELS), **options)
    return milgui.run(milgui.Job(data, "stk", protocol=milgui.KFold(2), n_jobs=1))


def first_tile(result, folder, **options):
    path = milgui.export_geojson(result, folder / "tiles", **options)[0]
    ring = json.loads(path.read_text())["features"][0]["geometry"]["coordinates"][0]
    return [*ring[0], *ring[2]]


def in_micrometres(folder):
    (folder / "slides").mkdir()
    for name, bag in zip(NAMES, EMBEDDINGS, strict=True):
        with h5py.File(folder / "slides" / f"{name}.h5", "w") as file:
            file["feats"], file["coords"] = bag, 512.0 + 256 * STEPS
            file.attrs.update({"unit": "um", "tile_size_um": 256.0, "tile_size_px": 224})
    return folder / "slides"


def test_micrometres_need_a_scale(tmp_path):
    result = result_of(folder := in_micrometres(tmp_path))
    with pytest.raises(Question, match="--microns-per-pixel"):
        first_tile(result, tmp_path)
    assert first_tile(result, tmp_path, microns_per_pixel=0.5) == [1024, 1024, 1536, 1536]
    assert first_tile(result_of(folder, microns_per_pixel=2), tmp_path) == [256, 256, 384, 384]


def test_an_index_holds_centres(tmp_path):
    folder = slides(tmp_path, EMBEDDINGS)
    for name in NAMES:
        np.savez(folder / f"{name}.index.npz", 256 + 512 * STEPS)
    result = result_of(folder)
    assert first_tile(result, tmp_path) == [0, 0, 512, 512]
    assert first_tile(result, tmp_path, tile_size=100) == [206, 206, 306, 306]


@pytest.mark.parametrize(
    ("uns", "tile"),
    [
        ({"tile_spec/base_width": 300}, [1000, 1000, 1300, 1300]),
        ({"spatial/a/scalefactors/spot_diameter_fullres": 90.0}, [955, 955, 1045, 1045]),
    ],
)
def test_anndata_states_its_tiles_or_spots(uns, tile, tmp_path):
    for name, bag in zip(NAMES, EMBEDDINGS, strict=True):
        annotated(tmp_path / "slides" / f"{name}.h5ad", bag, 1000 + 150 * STEPS, uns)
    assert first_tile(result_of(tmp_path / "slides"), tmp_path) == tile


def test_positions_that_count_tiles_need_a_size(tmp_path):
    result = result_of(slides(tmp_path, [np.c_[np.full(6, 16), GRID, bag] for bag in EMBEDDINGS]))
    with pytest.raises(Question, match="--tile-size"):
        first_tile(result, tmp_path)
    assert first_tile(result, tmp_path, tile_size=100) == [8400, 6400, 8500, 6500]
