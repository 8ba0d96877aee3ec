from dataclasses import replace

import numpy as np
import pytest

from engine.data.features import matched_features
from engine.formats import Question, load
from engine.formats.errors import LabelsOnly
from tests.engine.formats.toy import (
    BAGS,
    LABELS,
    MARKS,
    OWNER,
    X,
    assert_is_toy,
    rows,
    text,
    told,
    written,
)

WORDS = [["plain", "musk"][label] for label in LABELS]
LAYOUTS = ["LB*", "TN*", "BL*", "B*L", "N*T", "BI*L", "NU*L", "UNL*", "IBL*", "BLIJ*", "LB*J"]


def lines(table):
    return "\n".join(",".join(row) for row in table)


@pytest.mark.parametrize("layout", [*LAYOUTS, "*BL", "*LB", "LBI*", "JB*", "B*J", "BI*J", "UNJ*"])
def test_layouts_without_a_header(tmp_path, layout):
    data = load(written(tmp_path, text(layout)))
    assert_is_toy(data, WORDS if "T" in layout else LABELS)
    assert (data.instance_ids is not None) == bool({"I", "U"} & set(layout))
    if "J" in layout:
        assert data.instance_labels.tolist() == MARKS.tolist()
    assert told(data, "per instance") == ("J" in layout and "L" not in layout)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_scattered_rows_keep_the_order_of_first_appearance(tmp_path, layout):
    order = np.random.default_rng(1).permutation(len(X))
    table = rows(layout)
    data = load(written(tmp_path, lines(table[row] for row in order)))
    bags = list(dict.fromkeys(OWNER[order]))
    assert data.labels.tolist() == [(WORDS if "T" in layout else LABELS)[bag] for bag in bags]
    for found, bag in zip(data, bags, strict=True):
        np.testing.assert_array_equal(found, X[order][OWNER[order] == bag])


@pytest.mark.parametrize(
    ("layout", "header"),
    [
        ("*LB", "a,b,c,Class,Bag ID"),
        ("GNU*L", "case_id,slide_id,patch,a,b,c,label"),
        ("N*L", "Probe,a,b,c,Klasse"),
        ("BLJ*", "bag,bag_label,label,a,b,c"),
        ("BJ*", "bag,instance_label,a,b,c"),
        ("BL*", "bag,label,x,y,z"),
        ("B*L", "id,f1,f2,f3,y"),
        ("LB*", "V1,V2,V3,V4,V5"),
    ],
)
def test_headers(tmp_path, layout, header):
    data = load(written(tmp_path, text(layout, header)))
    assert_is_toy(data)
    if "G" in layout:
        assert data.groups.tolist() == ["p0", "p0", "p1", "p1", "p2", "p2"]


@pytest.mark.parametrize(
    ("layout", "header"), [("B*", None), ("N*", None), ("BI*", None), ("B*", "bag,a,b,c")]
)
def test_unlabelled_files(tmp_path, layout, header):
    assert_is_toy(load(written(tmp_path, text(layout, header))), None)


def test_a_numbered_binary_feature_is_no_label(tmp_path):
    data = load(written(tmp_path, text("B*J", "bag,f1,f2,f3,f4")))
    assert data.labels is None
    assert data.n_features == 4


@pytest.mark.parametrize(("layout", "column"), [("LB*J", 6), ("BI*L", 2)])
def test_left_out_columns_have_a_notice_and_a_way_back(tmp_path, layout, column):
    path = written(tmp_path, text(layout))
    assert told(load(path), f"--keep {column}")
    assert load(path, keep=column).n_features == 4


def test_a_two_valued_last_column_that_is_not_the_label_stays(tmp_path):
    table = [[*row, str(number % 2)] for number, row in enumerate(rows("LB*"))]
    assert load(written(tmp_path, lines(table))).n_features == 4


@pytest.mark.parametrize(
    ("content", "option", "answer"),
    [
        (text("NB*L", "probe,serial,a,b,c,label"), "bag", {"bag": "probe", "ignore": "serial"}),
        (text("B*J", "bag,a,b,c,red"), "label", {"label": "red"}),
        (text("BLL*", "bag,label,class,a,b,c"), "label", {"label": 2, "ignore": [3]}),
    ],
)
def test_doubt_is_a_question_whose_answer_works(tmp_path, content, option, answer):
    path = written(tmp_path, content)
    with pytest.raises(Question, match=f"--{option}") as asked:
        load(path)
    assert asked.value.option == option
    assert_is_toy(load(path, **answer))


def test_an_ordinary_table_sorted_by_class_is_not_two_bags(tmp_path):
    with pytest.raises(Question, match="No column groups the rows"):
        load(written(tmp_path, lines(sorted(rows("L*")))))


def test_bags_numbered_afresh_in_each_class_are_not_merged(tmp_path):
    table = [f"{bag},{label},0.5" for label in (1, 0) for bag in (1, 1, 2, 2, 3, 3)]
    with pytest.raises(Question, match="share that name"):
        load(written(tmp_path, "\n".join(["bag,label,f", *table])))


def test_instance_labels_in_words_need_their_positive(tmp_path):
    table = [[bag, ["odd", "even"][1 - int(mark)], *rest] for bag, mark, *rest in rows("BJ*")]
    path = written(tmp_path, "bag,label,a,b,c\n" + lines(table))
    with pytest.raises(Question, match="--instance-positive"):
        load(path)
    assert_is_toy(load(path, instance_positive="odd"), [["even", "odd"][n] for n in LABELS])


def test_coordinates(tmp_path):
    data = load(written(tmp_path, text("BLII*", "bag,label,coord_x,coord_y,a,b,c")))
    assert_is_toy(data)
    assert data.coordinates[:3].tolist() == [[1, 1], [2, 2], [3, 3]]


@pytest.mark.parametrize(
    ("training", "new"),
    [
        ("LB*", "B*"),
        ("LB*", "LB*"),
        ("BI*L", "BI*"),
        ("BI*L", "BI*L"),
        ("UNL*", "UN*"),
        ("TN*", "TN*"),
        ("LB*J", "LB*J"),
        ("BLIJ*", "BLIJ*"),
    ],
)
@pytest.mark.parametrize("bags", [[0], [1], [2], [1, 3], [0, 1], [0, 1, 2, 3, 4, 5]])
def test_new_bags_may_be_few_and_of_one_class(tmp_path, training, new, bags):
    like = load(written(tmp_path, text(training), "train.csv"))
    table = [row for row, bag in zip(rows(new), OWNER, strict=True) if bag in bags]
    data = load(written(tmp_path, lines(table)), like=like)
    assert [bag.tolist() for bag in data] == [BAGS[bag].tolist() for bag in bags]
    if {"L", "T"} & set(new):
        assert data.labels.tolist() == like.labels[bags].tolist()
    else:
        assert data.labels is None


def test_new_bags_ignore_column_numbers_meant_for_the_training_file(tmp_path):
    like = load(written(tmp_path, text("LB*"), "train.csv"), bag=2, label=1)
    assert_is_toy(load(written(tmp_path, text("B*")), like=like, bag=2, label=1), None)


def test_new_bags_are_matched_by_name_categories_included(tmp_path):
    training = "bag,label,n,colour\n1,1,4,red\n1,1,4,blue\n2,0,5,green\n"
    like = load(written(tmp_path, training, "train.csv"), keep="colour")
    new = load(written(tmp_path, "colour,note,thing,n\nred,x,A,1\npink,y,A,2\n"), like=like, bag=3)
    assert like.feature_names == ("n", "colour=blue", "colour=green", "colour=red")
    assert matched_features(new, like.feature_names, 4)[0].tolist() == [[1, 0, 0, 1], [2, 0, 0, 0]]
    assert told(new, "'pink'")


def test_labels_from_a_table_of_their_own(tmp_path):
    table = "name,grade\n" + "".join(f"mol {n + 1},{LABELS[n]}\n" for n in reversed(range(6)))
    labels = written(tmp_path, table, "grades.csv")
    assert_is_toy(load(written(tmp_path, text("N*")), labels=labels))


def test_a_lone_new_bag_follows_the_training_file(tmp_path):
    like = load(written(tmp_path, text("BL*"), "train.csv"))
    new = written(tmp_path, "1,0,1.5,2.5,3.5\n1,0,2.5,3.5,4.5\n")
    assert load(new, like=like[1:]).labels.tolist() == [0]
    with pytest.raises(Question, match="more than one way"):
        load(new, like=replace(like, schema=None))


def test_features_of_whole_bags_at_the_end_are_no_bag_and_label(tmp_path):
    table = [
        [*row, str(bag // 2 % 2), str(bag // 2)] for row, bag in zip(rows("B*"), OWNER, strict=True)
    ]
    assert load(written(tmp_path, lines([*row, "0.5"] for row in table))).labels is None
    data = load(written(tmp_path, lines(table)))
    assert len(data) == 6


def test_ids_and_images_may_name_instances(tmp_path):
    assert_is_toy(load(written(tmp_path, text("BLI*", "bag,label,id,a,b,c"))))
    assert_is_toy(load(written(tmp_path, text("UNL*", "image,patient,label,a,b,c"))))


@pytest.mark.parametrize("header", ["file,label\n", "slide_id,label\n", ""])
def test_a_table_of_labels_alone_asks_for_the_folder(tmp_path, header):
    path = written(tmp_path, header + "".join(f"s{n}.svs,{WORDS[n]}\n" for n in range(6)))
    with pytest.raises(LabelsOnly, match="--labels"):
        load(path)


def test_an_empty_column_is_skipped_with_a_notice(tmp_path):
    data = load(written(tmp_path, lines([*row[:3], "", *row[3:]] for row in rows("LB*"))))
    assert_is_toy(data)
    assert told(data, "column 4, which is empty")


def test_labels_never_stand_in_for_a_feature_that_new_bags_lack(tmp_path):
    def table(name, features):
        rows = [f"b{n // 2},{n // 2 % 2}" + f",{n}.5" * features for n in range(12)]
        (tmp_path / name).write_text("\n".join(rows))
        return tmp_path / name

    training = load(table("train.csv", 3))
    with pytest.raises(Question, match="column 2 is one, but it looks like the labels"):
        load(table("new.csv", 2), like=training)
    assert load(tmp_path / "new.csv", like=training, label="none")[1][0].tolist() == [1, 2.5, 2.5]


def test_a_spare_column_labels_new_bags_only_with_the_training_classes(tmp_path):
    def table(column, values):
        body = "".join(f"b{n // 3},{values[n // 3 % 2]},{n}.5,{n}.25\n" for n in range(24))
        return written(tmp_path, f"bag,{column},a,b\n{body}")

    like = load(table("label", ["ill", "well"]))
    assert load(table("site", ["north", "south"]), like=like).labels is None
    assert load(table("state", ["ill", "well"]), like=like).labels.tolist() == ["ill", "well"] * 4
