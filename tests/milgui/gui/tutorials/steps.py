"""The steps of each tutorial, with what its page promises.

Each function yields the name of a picture when the window shows it. The tests ignore those, and
`docs/images/make_screenshots.py` takes them.
"""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from engine.sources.cache import cache_folder
from milgui import load_model, load_project

DOCS = Path(__file__).parents[4] / "docs"
NITRO = "*[N+](=O)[O-]"


def getting_started(reader):
    yield "welcome.png"
    reader.press("Try Musk1")
    reader.sees_tab("Data")
    assert reader.shows("92 bags · 476 instances")
    reader.sees_label("Method")
    reader.sees_label("Evaluation")
    reader.press("Run")
    reader.sees_tab("Live")
    reader.sees("MUSK-188 is predicted to be musk, which is correct.")
    reader.press("Test all the bags")
    assert reader.shows("Musk1, 10-fold")
    reader.press("See the results")
    assert reader.figure("Accuracy") == 91.3
    assert reader.figure("Majority baseline") == 51.1
    reader.sees_label("Run history")
    assert reader.shows("95%: ")
    reader.sees_label("AUC")

    assert len(load_project(reader.pick("File > Save project", "first.milgui")).runs) == 2
    assert "91.3%" in reader.pick("Export > HTML report…", "first.html").read_text("utf-8")


def citation_knn(reader):
    reader.pick("File > Samples > Toy bags")
    reader.sees_tab("How it works")
    reader.sees("Bag A is voted positive, 5 to 3")
    assert reader.shows("bag A: B and D.")
    assert reader.shows("own C = 3 nearest: B, C, D, E, F and G.")
    reader.click_drawn_bag("E")
    reader.sees("A is inside that circle, so E cites it.")
    yield "how-citation.png"

    reader.pick("File > Samples > Musk2")
    assert reader.shows("102 bags")
    assert reader.is_ticked("One bag held out")
    reader.press("Run")
    reader.sees(
        "MUSK-211 is predicted to be musk, which is correct. That class got 9 of 12 votes. "
        "It took 662,580 of 19,995,014 distances."
    )
    reader.press("Replay")
    assert reader.shows("REPLAY")

    reader.press("Race")
    reader.sees_tab("Compare")
    reader.sees("Identical answers: all 4 variants gave the same votes")
    *of_the_paper, of_falcon_plus = reader.column("Distances")
    assert of_the_paper == ["19,995,014", "4,201,315", "662,580"]
    assert int(of_falcon_plus.replace(",", "")) < 662_580

    reader.open_tab("Live")
    reader.press("All by FALCON+")
    reader.press("See the results")
    assert reader.figure("Accuracy") == 81.4
    assert reader.figure("Majority baseline") == 61.8
    reader.press("Only errors")
    errors = reader.table_with("Votes musk")
    assert len(reader.rows(errors)) == 19
    assert reader.rows(errors)[0][:5] == ["MUSK-213", "musk", "non-musk ✗", "5", "6"]
    reader.user.double_click_cell(errors, 0)
    reader.wait()
    reader.sees_tab("Inspect")
    assert reader.shows("MUSK-213 is predicted to be non-musk")


def famer(reader):
    reader.pick("File > Samples > Toy bags")
    reader.press("FAMER")
    assert reader.shows("One hash cuts the plane into cells")
    reader.press("2 Histograms")
    assert reader.shows("between A and B")
    reader.press("3 Weights")
    assert reader.shows("Pure bins weigh more")

    reader.press("4 Kernel")
    yield "how-kernel.png"
    lesson = reader.window.how_view.room.famer
    reader.slide("Gamma", "left")
    assert reader.shows("which is 0.9 now")
    assert lesson.famer.kernel_by_hash(0, 1)[lesson.hash.value - 1] > 0.9
    reader.slide("Gamma", "right")
    assert reader.shows("which is 4.5e-05 now")
    assert lesson.famer.kernel_by_hash(0, 1)[lesson.hash.value - 1] < 0.7

    reader.press("5 Many hashes")
    reader.slide("Hashes", "right")
    values = lesson.famer.kernel_by_hash(0, 1)
    means = np.cumsum(values) / np.arange(1, 1025)
    assert np.ptp(means[:32]) > 3 * np.ptp(means[512:])
    reader.press("6 Scores")
    for_negative, for_positive = lesson.famer.scores_at(np.array([[8.0, 5.0]]))
    assert for_positive > for_negative
    yield "how-scores.png"
    reader.slide("Hashes", "left")
    assert reader.shows("the sum over 1 hash")

    reader.pick("File > Samples > Digit bags")
    reader.choose("Method", "FAMER")
    reader.press("Run")
    reader.press("See the results")
    assert reader.shows("Gamma (γ): 10 · Hashes (M): 1024")
    assert (first := reader.figure("AUC")) > 0.85
    reader.enter("Hashes (M)", 1)
    reader.press("Run")
    assert reader.figure("AUC") < 0.7
    reader.enter("Hashes (M)", 1024)
    reader.enter("Gamma (γ)", 0.1)
    reader.press("Run")
    assert reader.shows("Run 3: FAMER (gamma 0.1)")
    assert abs(reader.figure("AUC") - first) < 0.03


def pictures(reader):
    reader.pick("File > Samples > Leaf pictures")
    reader.sees("40 bags · 2,000 instances")
    reader.press("Run")
    reader.sees_label("Auto")
    reader.press("See the results")
    assert reader.shows("Leaf pictures, 5-fold")
    assert reader.figure("Accuracy") >= 90
    reader.sees_label("Confusion matrix")

    reader.click_bag("leaf-03")
    reader.open_tab("Inspect")
    reader.press("Key instances")
    reader.sees_label("Heat map")
    top_two = reader.rows(reader.table_with("Score"))[:2]
    assert all(has_a_spot("leaf-03", x, y) for *_, x, y in top_two)
    yield "picture-heat-map.png"
    reader.slide("Opacity", "left")
    assert reader.window.inspect_view.keys.heat_map.opacity == 0

    reader.press("Gallery")
    reader.press("All bags")
    top_nine = reader.rows(reader.table_with("Score"))[:9]
    assert all(has_a_spot(leaf, x, y) for leaf, *_, x, y in top_nine)
    assert all(reader.shows(f"{leaf} {score}") for leaf, _, score, *_ in top_nine)
    yield "gallery.png"

    report = reader.pick("Export > HTML report…", "leaves.html").read_text("utf-8")
    assert top_nine[0][0] in report
    assert report.count("data:image/") >= 9
    model = load_model(reader.pick("File > Save model…", "leaves.milmodel"))
    assert len(model.job.data) == 40


def has_a_spot(leaf, x, y):
    """Whether that patch of a diseased leaf has orange pixels."""
    with Image.open(cache_folder() / "leaves" / "rust" / f"{leaf}.png") as picture:
        patch = np.asarray(picture, int)[int(y) : int(y) + 32, int(x) : int(x) + 32]
    return (patch[..., 0] > patch[..., 1] + 25).sum() > 10


def slides(reader):
    reader.pick("File > Samples > Tissue slides")
    reader.sees_label("Auto")
    assert reader.value("Positive class") == "tumour"
    reader.press("Calibrate")
    reader.choose("Threshold", "For a sensitivity")
    assert reader.value("Wanted (%)") == "90"
    reader.press("Run")

    reader.press("See the results")
    assert reader.figure("AUC") > 0.95
    for score in ("Sensitivity", "Specificity"):
        assert float(re.search(rf"{score} ([\d.]+)%", " ".join(reader.texts()))[1]) >= 90
    yield "slide-scores.png"

    reader.click_bag("slide-01")
    reader.open_tab("Inspect")
    reader.press("Key instances")
    reader.sees_label("Heat map")
    tiles = reader.rows(reader.table_with("Score"))
    assert [rank for rank, tile in enumerate(tiles) if tile[-1] == "tumour"] == [0, 1, 2]
    assert all(int(x) < 1500 and int(y) > 3000 for *_, x, y, _ in tiles[:3])
    yield "heat-map.png"
    reader.press("Same colours for all bags")
    reader.click_bag("slide-02")
    assert reader.shows("slide-02 is predicted to be normal")
    heat_map = reader.window.inspect_view.keys.heat_map
    assert heat_map.keys.scores.max() < float(tiles[2][1]) < heat_map.reach

    (reader.folder / "tiles").mkdir()
    files = sorted(reader.pick("Export > Tiles for QuPath…", "tiles").glob("*.geojson"))
    assert len(files) == 80
    assert len(json.loads(files[0].read_text("utf-8"))["features"]) == len(tiles)
    report = reader.pick("Export > HTML report…", "slides.html").read_text("utf-8")
    assert "sensitivity of 90%" in report


def molecules(reader):
    reader.pick("File > Samples > Toxic molecules")
    reader.sees_tab("Data")
    reader.sees("in 12 groups")
    assert reader.is_ticked("Keep groups together")
    reader.press("Run")
    reader.sees_label("Auto")
    assert reader.shows("5-fold by group")
    reader.press("See the results")
    assert reader.figure("Accuracy") > 95

    reader.open_tab("Inspect")
    reader.press("Fragments")
    assert (reader.column("Molecules")[0], reader.column("Share toxic")[0]) == ("36", "100%")
    ranking = reader.table_with("Fragment")
    assert reader.rows(ranking)[0][0] == NITRO
    reader.click_row(ranking, NITRO)
    assert reader.shows("72, 36 selected")
    drawing = reader.window.inspect_view.fragments.drawing
    assert drawing.caption.startswith("mol-01")
    yield "molecules.png"
    reader.press("→")
    assert drawing.caption.startswith("mol-02")

    page = (DOCS / "tutorials" / "molecules.md").read_text("utf-8")
    (reader.folder / "new.csv").write_text(re.search(r"```csv\n(.*?)```", page, re.DOTALL)[1])
    reader.pick("File > Save model…", "toxic")
    reader.pick("File > Classify with a model…", "toxic.milmodel")
    reader.press("Choose the file to classify…")
    reader.name_file("new.csv")
    reader.sees_tab("Results")
    first, second = reader.rows(reader.table_with("Score for toxic"))
    assert {"first", "toxic"} <= set(first)
    assert {"second", "non-toxic"} <= set(second)
    saved = pd.read_csv(reader.pick("Export > Predictions…", "answers.csv"))
    assert saved["top_instance"][0] == NITRO


def paper_table(reader):
    reader.pick("File > Samples > Toxic molecules")
    reader.choose("Method", "FAMER")
    reader.open_tab("Study")
    reader.press("Start a study")
    reader.pick("Add data > Sample: Leaf pictures")
    reader.pick("Add data > Sample: Tissue slides")
    reader.pick("Add method > Kernel SVM > All of these")
    reader.pick("Add method > One vector per bag > MILES")
    assert reader.value("Folds") == "5"
    reader.press("Run study")
    yield "study.png"

    rows = reader.rows(reader.table_with("Tissue slides"))
    accuracy = {row[0]: [float(cell.split()[0]) for cell in row[1:4]] for row in rows}
    assert list(accuracy) == ["FAMER", "NSK", "STK", "miGraph", "MILES"]
    assert all(on_molecules > 90 for on_molecules, _, _ in accuracy.values())
    assert accuracy["STK"][2] > accuracy["FAMER"][2] + 20
    assert reader.value("Baseline") == "FAMER"
    wins, ties, losses = np.array([e.split("/") for e in reader.column("W/T/L")[1:]], int).sum(0)
    assert ties > wins + losses
    unmarked = [(row[0], at) for row in rows for at in range(3) if row[at + 1][-1].isdigit()]
    assert any(abs(accuracy[name][at] - accuracy["FAMER"][at]) >= 10 for name, at in unmarked)
    reader.open_tab("Ranks")
    assert reader.shows("Those joined by a bar do not differ.")
    assert reader.shows("so the methods do not differ significantly")
    reader.open_tab("Table")
    reader.choose("Show", "AUC")
    assert reader.shows("AUC")
    assert reader.rows(reader.table_with("Tissue slides")) != rows

    table = reader.pick("Export > Study > Table…", "table.tex").read_text("utf-8")
    assert all(words in table for words in ("\\caption", "AUC", *accuracy))
    report = reader.pick("Export > Study > HTML report…", "study.html").read_text("utf-8")
    assert all(words in report for words in ("Critical-difference diagram", "Ping"))
    assert reader.value("Repeats") == "1"


TUTORIALS = {
    "getting-started.md": getting_started,
    "tutorials/citation-knn.md": citation_knn,
    "tutorials/famer.md": famer,
    "tutorials/pictures.md": pictures,
    "tutorials/slides.md": slides,
    "tutorials/molecules.md": molecules,
    "tutorials/paper-table.md": paper_table,
}
