"""Bags of cells from FCS files."""

import json
import zipfile

import numpy as np
import pytest

from engine.formats import load, reload
from engine.runtime.errors import DataError, SettingsError
from engine.runtime.monitor import Monitor
from engine.sources.previews import preview_of
from milgui.cli import main
from tests.engine.sources.material import DETECTORS, MARKERS, cells, write_tube, write_tubes

SPILL = np.array([[1, 0.2], [0.05, 1]])
SPILL_TEXT = "2,PE-A,FITC-A,1,0.2,0.05,1"


def says(bags, words):
    return any(words in warning for warning in bags.warnings)


def test_markers_are_the_features_and_time_is_not(tmp_path):
    bags = load(write_tubes(tmp_path))
    assert bags.feature_names == ("FSC-A", "CD3", "CD56", "CD8")
    assert bags.class_counts() == {"healthy": 6, "ill": 6}
    assert np.allclose(bags[0], np.arcsinh(cells(0)[:, :4] / 150))
    assert says(bags, "arcsinh(x / 150)")
    assert preview_of(bags, 60 * 6).text.startswith("Event 1: CD56")
    assert np.array_equal(load(tmp_path, arcsinh=0)[0], cells(0)[:, :4])
    assert load(tmp_path, channels="cd8, PE-A").feature_names == ("CD8", "CD56")
    with pytest.raises(SettingsError, match="no channel 'CD4'"):
        load(tmp_path, channels="CD4")


def test_the_cofactor_suits_the_values(tmp_path):
    metals = ["Event_length", "Nd142Di", "Sm152Di", "Yb174Di", "Time"]
    mass = load(write_tube(tmp_path / "a.fcs", cells(0), metals))
    assert np.allclose(mass[0], np.arcsinh(cells(0)[:, :4] / 5))
    short = write_tube(tmp_path / "c.fcs", cells(0) % 1000)
    short.write_bytes(short.read_bytes().replace(b"R/262144", b"R/001000"))
    assert load(short).schema.source.settings["arcsinh"] == 0.6
    done = cells(0)
    done[:, 1:] = np.arcsinh(done[:, 1:] / 150)
    bags = load(write_tube(tmp_path / "b.fcs", done, spillover=SPILL_TEXT))
    assert np.array_equal(bags[0], done[:, :4])
    assert says(bags, "transformed already")


@pytest.mark.parametrize("keyword", ["spillover", "spill"])
def test_compensation_undoes_the_spillover(tmp_path, keyword):
    true = cells(0)
    seen = true.copy()
    seen[:, [2, 1]] = true[:, [2, 1]] @ SPILL
    path = write_tube(tmp_path / "a.fcs", seen, **{keyword: SPILL_TEXT})
    bags = load(path, arcsinh=0)
    assert np.allclose(bags[0], true[:, :4], rtol=1e-4)
    assert says(bags, "own compensation")
    assert np.array_equal(load(path, arcsinh=0, compensate=False)[0], seen[:, :4])
    exported = ["FSC-A", "Comp-FITC-A", "Comp-PE-A", "Comp-APC-A", "Time"]
    path = write_tube(tmp_path / "b.fcs", true, exported, **{keyword: SPILL_TEXT})
    assert np.array_equal(load(path, arcsinh=0)[0], true[:, :4])


def test_channels_are_matched_by_name(tmp_path):
    order, values = [4, 3, 1, 0, 2], cells(0)
    write_tube(tmp_path / "a.fcs", values, markers=[""] * 5)
    write_tube(tmp_path / "b.fcs", values)
    write_tube(
        tmp_path / "c.fcs", values[:, order], *np.array([DETECTORS, MARKERS])[:, order].tolist()
    )
    write_tube(
        tmp_path / "d.fcs", values[:, [0, 2, 1, 3, 4]], markers=["", "cd56", "CD-3", "CD8", ""]
    )
    write_tube(tmp_path / "e.fcs", values[:, [0, 1, 2, 3, 1]], [*DETECTORS[:4], "BV421-A"])
    bags = load(tmp_path)
    assert (len(bags), bags.feature_names) == (5, ("FSC-A", "CD3", "CD56", "CD8"))
    assert all(np.array_equal(bag, bags[1]) for bag in bags)
    assert says(bags, "'e.fcs': Did not use BV421-A")


def test_an_odd_tube_costs_nothing_else(tmp_path):
    write_tubes(tmp_path)
    write_tube(tmp_path / "ill/panel.fcs", cells(0), markers=["", "CD3", "CD19", "CD8", ""])
    write_tube(tmp_path / "ill/done.fcs", np.arcsinh(cells(0) / 150))
    write_tube(tmp_path / "ill/matrix.fcs", cells(0), spillover="2,PE-A,FITC-A,1,1,1,1")
    (tmp_path / "ill/cut.fcs").write_bytes((tmp_path / "ill/donor01.fcs").read_bytes()[:-50])
    (tmp_path / "ill/text.fcs").write_text("no tube")
    bags = load(tmp_path)
    assert (len(bags), bags.n_features) == (12, 4)
    for name, cause in {
        "panel": "It lacks the channel CD56",
        "done": "Its values look transformed",
        "matrix": "Its compensation matrix",
        "cut": "This FCS file is damaged",
        "text": "It is no FCS file",
    }.items():
        assert says(bags, f"ill/{name}.fcs: {cause}")


def test_a_large_tube_gives_a_sample_of_its_cells(tmp_path):
    values = cells(0, 12_000)
    path = write_tube(tmp_path / "a.fcs", values)
    bags = load(path, arcsinh=0)
    events = bags.instance_ids.astype(int) - 1
    assert len(set(events)) == 10_000
    assert events.max() > 11_900
    assert np.array_equal(bags[0], values[events, :4])
    assert says(bags, "random 10,000")
    assert load(path, cells=0).n_instances == 12_000


def test_a_model_classifies_new_tubes_and_holds_no_identity(tmp_path, capsys):
    header = {"op": "Ada Operator", "src": "Patient Zed", "fil": "zed.fcs", "date": "03-MAR-1999"}
    folder, model = write_tubes(tmp_path / "tubes", **header), str(tmp_path / "m.milmodel")
    assert b"Patient Zed" in (folder / "ill/donor01.fcs").read_bytes()
    assert main(["train", str(folder), "-o", model, "--method", "pooled", "--with-examples"]) == 0
    with zipfile.ZipFile(model) as archive:
        content = b"".join(map(archive.read, archive.namelist()))
    for word in header.values():
        assert word.encode() not in content
        assert word.encode("utf-32-le") not in content
    backwards = DETECTORS[::-1], MARKERS[::-1]
    write_tube(tmp_path / "new/a.fcs", cells(50, n_rare=4)[:, ::-1], *backwards)
    write_tube(tmp_path / "new/b.fcs", cells(51)[:, ::-1], *backwards)
    capsys.readouterr()
    assert main(["classify", model, str(tmp_path / "new"), "--json"]) == 0
    answers = json.loads(capsys.readouterr().out)["predictions"]
    assert [each["predicted"] for each in answers] == ["ill", "healthy"]


def test_tubes_are_read_again_as_they_were(tmp_path):
    bags = load(write_tubes(tmp_path, 4), channels="CD8,CD3")
    assert np.array_equal(reload(tmp_path, bags.schema, {}, Monitor()).matrix, bags.matrix)


def test_a_new_tube_must_have_the_training_channels(tmp_path):
    bags = load(write_tubes(tmp_path / "tubes", 2))
    new = write_tube(tmp_path / "new.fcs", cells(0), markers=["", "CD3", "CD19", "CD8", ""])
    with pytest.raises(DataError, match="lacks the channel CD56"):
        load(new, like=bags)


def test_tubes_are_read_again_by_their_schema(tmp_path):
    bags = load(write_tubes(tmp_path))
    again = reload(tmp_path, bags.schema, {}, Monitor())
    assert np.array_equal(again.matrix, bags.matrix)
    assert (again.labels.tolist(), again.schema.source) == (
        bags.labels.tolist(),
        bags.schema.source,
    )
