"""Photos and whole slides as bags of patches."""

import json
import struct
import zipfile
import zlib

import h5py
import numpy as np
import pytest
from PIL import Image

import milgui
from engine.formats import Question, load
from engine.runtime.errors import Cancelled, DataError
from engine.sources.pictures import encoders, patches, statistics
from engine.sources.pictures.grid import usual_patch
from engine.sources.previews import preview_of
from milgui.cli import main
from milgui.generated_leaves import leaf
from milgui.gui.self_test_slide import GLASS, PATIENT, TISSUE, write_slide

PIXELS = np.random.default_rng(0).integers(0, 256, (48, 80, 3), np.uint8)


def read(path, **options):
    return load(path, **{"encoder": "statistics", **options})


def saved(path, pixels=PIXELS, **details):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, **details)
    return path


def test_patches_cover_the_edges_and_show_their_pixels(tmp_path):
    bags = read(saved(tmp_path / "a.png"), patch=32)
    assert bags.coordinates.tolist() == [[x, y] for y in (0, 16) for x in (0, 24, 48)]
    assert (bags.tile_size.tolist(), bags.schema.unit) == ([32], "px")
    assert np.array_equal(bags[0][5], statistics.describe(PIXELS[None, 16:, 48:])[0])
    assert np.array_equal(preview_of(bags, 5).image, PIXELS[16:, 48:])
    (tmp_path / "a.png").unlink()
    with pytest.raises(DataError, match="no longer there"):
        preview_of(bags, 5)


@pytest.mark.parametrize(
    ("size", "patch"), [((1024, 512), 128), ((4000, 3000), 512), ((256, 256), 32), ((28, 28), 16)]
)
def test_the_patch_follows_the_pictures_size(size, patch):
    assert usual_patch([size, size, (9000, 9000)]) == patch


def test_one_picture_in_many_forms_has_the_same_features(tmp_path):
    grey = PIXELS[..., 0].copy()
    grey[:16, :16] = 255
    rgb = np.dstack([grey] * 3)
    clear = np.dstack([rgb, np.full_like(grey, 255)])
    clear[:16, :16] = 0
    turned = Image.Exif()
    turned[0x0112] = 6
    saved(tmp_path / "rgb.png", rgb)
    saved(tmp_path / "grey.tif", grey)
    saved(tmp_path / "alpha.png", clear)
    saved(tmp_path / "deep.png", grey.astype(np.uint16) * 257)
    saved(tmp_path / "big_endian.tiff", (grey.astype(np.uint16) * 257).astype(">u2"))
    saved(tmp_path / "turned.png", np.rot90(rgb), exif=turned)
    saved(tmp_path / "turned_too.tif", np.rot90(rgb), exif=turned)
    Image.fromarray(grey).convert("P").save(tmp_path / "palette.PNG")
    bags = read(tmp_path, patch=16)
    assert len(bags) == 8
    assert [name for name, bag in zip(bags.ids, bags, strict=True) if (bag != bags[0]).any()] == []


def test_deep_pictures_share_one_white(tmp_path):
    for name, value in (("dim", 1000), ("bright", 4000)):
        saved(tmp_path / "old" / f"{name}.png", np.full((16, 16), value, np.uint16))
    bags = read(tmp_path / "old")
    assert bags.matrix[:, 0] == pytest.approx([4000 / 4095, 1000 / 4095], abs=0.003)
    new = load(saved(tmp_path / "new.png", np.full((16, 16), 9000, np.uint16)), like=bags)
    assert "outside 0 to 4,095" in new.warnings[0]


def test_bad_files_are_named_among_pictures_of_mixed_sizes(tmp_path):
    saved(tmp_path / "good.jpg")
    saved(tmp_path / "tiny.png", PIXELS[:5, :7])
    (tmp_path / "cut.jpg").write_bytes((tmp_path / "good.jpg").read_bytes()[:1200])
    for name in ("text.png", "text.svs", "text.tif"):
        (tmp_path / name).write_text("no picture")
    bags = read(tmp_path, patch=16)
    assert bags.sizes.tolist() == [15, 1]
    left_out = [each.values["file"] for each in bags.warnings if "Left out" in each]
    assert left_out == ["cut.jpg", "text.png", "text.svs", "text.tif"]


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [15_000, 900_000])
def test_an_absurd_picture_is_refused_by_its_header(tmp_path, side):
    content = saved(tmp_path / "huge.png").read_bytes()
    header = b"IHDR" + struct.pack(">II", side, side) + content[24:29]
    content = content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:]
    (tmp_path / "huge.png").write_bytes(content)
    with pytest.raises(DataError, match="limit is 200,000,000 pixels"):
        read(tmp_path / "huge.png")


def test_masks_and_label_photographs_are_no_bags(tmp_path):
    for name in (
        "images/a.png",
        "images/b.png",
        "images/a_label.png",
        "masks/a.png",
        "masks/b.png",
    ):
        saved(tmp_path / name)
    with pytest.raises(Question) as asked:
        read(tmp_path)
    assert asked.value.choices == ("images", "masks", "all")
    bags = read(tmp_path, subfolder="images")
    assert bags.ids.tolist() == ["a", "b"]
    assert any("a_label.png" in warning for warning in bags.warnings)


def test_thumbnails_beside_tables_are_not_the_bags(tmp_path):
    for number in range(8):
        np.savetxt(tmp_path / f"bag{number}.csv", PIXELS[number, :3] / 7, delimiter=",")
        for view in ("front", "back"):
            saved(tmp_path / f"{view}{number}.png")
    assert load(tmp_path).n_features == 3


@pytest.mark.parametrize(
    ("microns", "options", "side", "said"),
    [
        (0.5, {}, 256, "read at 0.5 µm"),
        (0.2521, {}, 512, "read at 0.5 µm"),
        (0.5, {"resolution": 1.0, "patch": 128}, 256, "read at 1 µm"),
        (None, {}, 256, "states no scale"),
        (None, {"microns_per_pixel": 0.25}, 512, "read at 0.5 µm"),
    ],
)
def test_a_slide_is_read_at_a_resolution_without_background(tmp_path, microns, options, side, said):
    bags = read(write_slide(tmp_path / "s.svs", 2048, (512, 1536), microns), **options)
    steps = range(512, 1536, side)
    assert bags.coordinates.tolist() == [[x, y] for y in steps for x in steps]
    assert bags.tile_size.tolist() == [side]
    assert said in bags.warnings[0]
    assert preview_of(bags, 0).image.mean(axis=(0, 1)) == pytest.approx(TISSUE, abs=2)


def test_a_slides_label_and_description_reach_nothing(tmp_path):
    for number in range(4):
        (folder := tmp_path / "slides" / "ab"[number % 2]).mkdir(parents=True, exist_ok=True)
        write_slide(folder / f"s{number}.svs", 1024, (0, 300 + 100 * number))
    bags = read(tmp_path / "slides")
    assert bags.matrix[:, bags.feature_names.index("red-green p0")].min() >= 0  # a label is green
    model = milgui.train(milgui.Job(bags, "stk", protocol=milgui.KFold(2)))
    milgui.save_model(model, tmp_path / "m", with_examples=True)
    with zipfile.ZipFile(tmp_path / "m") as archive:
        assert not any(PATIENT.encode() in archive.read(name) for name in archive.namelist())


def test_a_stopped_slide_resumes_within_itself(tmp_path, monkeypatch):
    slide, encoded, limit = write_slide(tmp_path / "s.svs", 1024, (0, 512)), [], [2]

    def describe(pixels):
        if len(encoded) == limit[0]:
            raise Cancelled
        encoded.append(len(pixels))
        return pixels.mean(axis=(1, 2))

    monkeypatch.setattr(patches, "_PATCHES_PER_PART", 16)
    monkeypatch.setattr(encoders, "encoder_for", lambda _: encoders.Encoder((8, 8), describe))
    with pytest.raises(Cancelled):
        read(slide, patch=64)
    limit[0] = None
    assert read(slide, patch=64).n_instances == sum(encoded) == 64


def test_ready_made_features_find_their_slides(tmp_path):
    for name in ("features", "slides"):
        (tmp_path / name).mkdir()
    for number, name in enumerate(("case.1", "case.2")):
        with h5py.File(tmp_path / "features" / f"{name}.h5", "w") as file:
            file["features"], file["coords"] = PIXELS[number, :2] / 7, [[0, 0], [512, 512]]
            file["coords"].attrs["patch_size"] = 256
    write_slide(tmp_path / "slides" / "case.1.svs", 1024, (512, 1024))
    saved(tmp_path / "slides" / "case.1.png")
    bags = load(tmp_path / "features", slides=tmp_path / "slides")
    assert any("no slide" in warning and "'case.2'" in warning for warning in bags.warnings)
    for row, colour in enumerate((GLASS, TISSUE)):
        assert preview_of(bags, row).image.mean(axis=(0, 1)) == pytest.approx(colour, abs=2)
    assert bags.schema.source is None


def test_a_model_classifies_new_pictures_with_its_own_patch(tmp_path, capsys):
    for number in range(12):
        label = ("healthy", "rust")[number % 2]
        saved(tmp_path / "old" / label / f"{number}.png", leaf(number, number % 2))
    saved(tmp_path / "new" / "large.png", np.tile(leaf(21, True), (2, 2, 1)))
    model = str(tmp_path / "m.milmodel")
    training = ["train", str(tmp_path / "old"), "--encoder", "statistics", "--method", "stk"]
    assert main([*training, "-o", model]) == 0
    capsys.readouterr()
    assert main(["classify", model, str(tmp_path / "new"), "--json"]) == 0
    assert len(json.loads(capsys.readouterr().out)["predictions"]) == 1
    new = load(tmp_path / "new", like=milgui.load_model(model).job.data)
    assert (new.tile_size.tolist(), new.n_features) == ([32], 42)


def test_a_label_table_of_text_repeats_the_class_folders(tmp_path):
    rows = ["file,class,patient"]
    for number in range(8):
        saved(tmp_path / "ab"[number % 2] / f"{number}.png")
        rows.append(f"{number}.png,{'ab'[number % 2]},patient {number // 2}")
    (tmp_path / "labels.csv").write_text("\n".join(rows))
    bags = read(tmp_path)
    assert sorted(set(bags.groups)) == [f"patient {number}" for number in range(4)]
    assert "folder" not in bags.bag_columns  # it would seem to give the label away
