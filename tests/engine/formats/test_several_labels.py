"""Several yes-or-no labels at once."""

import numpy as np
import pytest

from engine.data.bags import BagSet
from engine.data.label_sets import label_sets
from engine.formats import Question, load, reload, save
from engine.formats.guessing.label_codes import ARBITRARY_YES
from engine.runtime.monitor import Monitor
from tests.engine.formats.cohort import (
    AGE,
    EGFR,
    FEATURES,
    GENES,
    KRAS,
    TP53,
    N,
    assert_genes,
    in_label_table,
    in_table,
    table,
    words,
)
from tests.engine.formats.toy import told

UNKNOWN = np.full(N, -1)


@pytest.fixture(params=[in_table, in_label_table])
def read(request, tmp_path):
    def read(columns, **options):
        path, given = request.param(tmp_path, columns)
        return load(path, **given, **options)

    return read


@pytest.mark.parametrize(
    "label",
    ["TP53,KRAS,EGFR", "tp53, kras, egfr", ["TP53", "KRAS", "EGFR"], "2-4", [2, 3, 4], "all"],
)
def test_they_are_named_in_any_way(read, label):
    assert_genes(read(GENES, label=label))


def test_the_question_offers_all_of_them(read):
    with pytest.raises(Question, match="pass --label all") as asked:
        read(GENES)
    assert asked.value.together == tuple(GENES)


def test_a_columns_own_name_wins(read):
    columns = {"A": TP53, "B": KRAS, "A,B": EGFR, "all": 1 - EGFR}
    assert read(columns, label="A,B").labels.tolist() == EGFR.tolist()
    assert read(columns, label="all").labels.tolist() == (1 - EGFR).tolist()
    assert_genes(read(columns, label=["A", "A,B"]), {"A": TP53, "A,B": EGFR})


def test_the_labels_that_were_not_chosen_are_no_features(read):
    columns = {"TP53": TP53, "KRAS": KRAS, "EGFR": words(EGFR, "no", "yes")}
    assert_genes(read(columns, label="TP53,KRAS"), {"TP53": TP53, "KRAS": KRAS})


@pytest.mark.parametrize(
    ("no", "yes", "is_arbitrary"),
    [
        (-1, 1, False),
        (False, True, False),
        ("No", "Yes", False),
        ("WT", "MUT", False),
        ("wild type", "V600E", False),
        ("inactive", "active", False),
        ("-", "+", False),
        ("a", "b", True),
        (1, 2, True),
    ],
)
def test_the_word_for_yes(read, no, yes, is_arbitrary):
    data = read(GENES | {"KRAS": words(KRAS, no, yes)}, label=list(GENES))
    assert_genes(data)
    assert data.schema.label_codes["KRAS"] == {str(no): 0, str(yes): 1}
    assert ARBITRARY_YES.is_among(data.warnings) == is_arbitrary


def test_a_blank_is_unknown_for_that_label_only(read):
    gaps = {name: [None, *values[1:]] for name, values in GENES.items()}
    gaps["KRAS"][1:3] = None, "[Not Available]"
    data = read(gaps, label=list(GENES))
    assert data.labels[0] is None
    assert data.labels[2].as_dict() == {"TP53": TP53[2], "KRAS": None, "EGFR": EGFR[2]}
    assert told(data, "no label for 1 bag")
    assert told(data, "unknown for 2 bags")


@pytest.mark.parametrize("values", [AGE, TP53 + KRAS, TP53 - KRAS])
def test_more_than_two_values_are_refused(read, values):
    with pytest.raises(Question, match="must be yes or no, but column 'grade' holds"):
        read({"TP53": TP53, "grade": values}, label="TP53,grade")


def test_a_feature_that_gives_one_label_away_is_a_question():
    with pytest.raises(Question, match="--ignore vaf"):
        load(table(GENES | {"vaf": KRAS * (AGE / 100)}), label="TP53,KRAS,EGFR")


@pytest.mark.parametrize("carried", [{}, {"label": "all"}, {"label": "TP53,KRAS,EGFR"}])
def test_new_bags_may_lack_some_labels(read, carried):
    trained = read(GENES | {"KRAS": words(KRAS, "a", "b")}, label=list(GENES))
    new = read({"KRAS": ["b"] * N}, like=trained, **carried)
    assert_genes(new, {"TP53": UNKNOWN, "KRAS": np.ones(N), "EGFR": UNKNOWN})
    assert_genes(read(dict(reversed(GENES.items())), like=trained, **carried))
    new = read({"age": AGE}, like=trained, **carried)
    assert (new.labels, new.n_features) == (None, 3)
    with pytest.raises(Question, match="The training bags have 'a', 'b'"):
        read({"KRAS": words(KRAS, "b", "c")}, like=trained, **carried)


def test_a_stored_schema_is_followed(tmp_path):
    path, _ = in_table(tmp_path, GENES)
    stored = load(path, label="all").schema.to_json()
    stored["label_codes"] = stored["label_codes"] | {"KRAS": {"0": 1, "1": 0}}
    schema = type(load(path, label="all").schema).from_json(stored)
    assert_genes(reload(path, schema, {}, Monitor()), GENES | {"KRAS": 1 - KRAS})


def test_a_matrix_of_labels(tmp_path):
    X, Y = table({})[list(FEATURES)].to_numpy(), np.column_stack(list(GENES.values()))
    np.savez(tmp_path / "a.npz", X=X, offsets=3 * np.arange(N + 1), y=Y)
    genes = dict(zip(("y_1", "y_2", "y_3"), GENES.values(), strict=True))
    assert_genes(load(tmp_path / "a.npz", label="all"), genes)


def test_lists_of_labels(read):
    lists = [";".join(name for name in GENES if GENES[name][bag]) or "other" for bag in range(N)]
    found = read({"labels": lists}, label="all")
    expected = {name: GENES[name] for name in sorted(GENES)}
    assert_genes(found, expected | {"other": TP53 + KRAS + EGFR == 0})


@pytest.mark.parametrize("suffix", [".csv", ".arff", ".npz"])
def test_saved_files_read_back_the_same(tmp_path, suffix):
    values = np.column_stack([TP53, np.where(EGFR, KRAS, np.nan), np.zeros(N), np.full(N, np.nan)])
    values[0] = np.nan
    labels = label_sets(values, ["time", "=wren, 'winter'", "bag", "f1"])
    bags = [np.full((3, 2), [mark, age]) for mark, age in zip(EGFR, AGE, strict=True)]
    save(BagSet.from_bags(bags, labels, feature_names=["f1", "f2"]), tmp_path / f"a{suffix}")
    data = load(tmp_path / f"a{suffix}")
    assert (data.labels.tolist(), data.feature_names) == (labels.tolist(), ("f1", "f2"))
    assert load(tmp_path / f"a{suffix}", like=data).labels.tolist() == labels.tolist()


@pytest.mark.parametrize("names", [["TP53", "KRAS"], ["BRCA1", "BRCA2", "KRAS"]])
def test_a_gene_whose_name_ends_in_a_number_is_no_numbered_feature(names, tmp_path):
    rows = [
        [f"s{bag}", bag + row / 7, row, bag * row, *(bag >> bit & 1 for bit in range(len(names)))]
        for bag in range(12)
        for row in range(3)
    ]
    lines = [",".join(map(str, row)) for row in (["slide", "f0", "f1", "f2", *names], *rows)]
    (path := tmp_path / "genes.csv").write_text("\n".join(lines))
    with pytest.raises(Question) as asked:
        load(path)
    assert asked.value.together == tuple(names)
    assert load(path, label="KRAS").feature_names == ("f0", "f1", "f2")
