import numpy as np
import pandas as pd
import pytest

from engine.methods.registry import METHODS
from milgui import BagSet, DataError, GivenSplits, Job
from tests.engine.made_up import made_up

NAMES = ["007", "008", "s.2", "s3", "s4", "s5", "s6", "s7"]
DATA = BagSet.from_bags(list(made_up(8)), [0, 1] * 4, ids=NAMES, groups=list("aabbccdd"))
PARTS = ["train"] * 4 + ["val"] * 2 + ["test"] * 2
ROWS = list(zip(NAMES, PARTS, strict=True))
LAYOUTS = {
    "clam": ",train,val,test\n0,007,s4,s6\n1,008,s5,s7\n2,s.2,,\n3,s3,,\n",
    "clam_bool": ",train,val,test\n"
    + "".join(f"{n},{p == 'train'},{p == 'val'},{p == 'test'}\n" for n, p in ROWS),
    "transmil": ",train,train_label,val,val_label,test,test_label\n0,007,0,s4,0.0,s6,0.0\n"
    "1,008,1,s5,1.0,s7,1.0\n2,s.2,0,,,,\n3,s3,1,,,,\n",
    "rows": "label;slide;set\n" + "".join(f"1;{n}.svs;{p}\n" for n, p in ROWS[::-1]),
    "no_header": "".join(f"{n},{p}\n" for n, p in ROWS),
    "longer_headings": "train_slide_path,train_label,val_id,val_label,testSlides,test_label\n"
    "f/007.pt,0,s4,0,f/s6.pt,0\nf/008.pt,1,s5,1,f/s7.pt,1\nf/s.2.pt,0,,,,\nf/s3.pt,1,,,,\n",
    "mixed_case": "slide,set\n"
    + "".join(f"{n},{p.upper() if j % 2 else p}\n" for j, (n, p) in enumerate(ROWS)),
    "patients": "train,val,test\na,c,d\nb,,\n",
}


def read(*paths, data=DATA):
    protocol = Job(data, protocol=GivenSplits(list(paths))).protocol
    notices = " ".join(note for split in protocol.splits for note in split.notices)
    return ["".join(map(str, fold)) for fold in protocol.parts], notices


def written(path, text):
    path.write_text(text)
    return path


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_split(layout, tmp_path):
    assert read(written(tmp_path / "s.csv", LAYOUTS[layout])) == (["11112233"], "")


def test_a_workbook_is_read_too(tmp_path):
    pd.DataFrame(ROWS, columns=["slide", "split"]).to_excel(tmp_path / "s.xlsx", index=False)
    assert read(tmp_path / "s.xlsx") == (["11112233"], "")


def test_numbered_bags_are_not_taken_for_row_numbers_or_flags(tmp_path):
    text = ",train,val,test\n0,4,,0\n1,5,,1\n2,6,,\n3,7,,\n"
    data = BagSet.from_bags(list(DATA), DATA.labels)
    assert read(written(tmp_path / "s.csv", text), data=data)[0] == ["33001111"]


def test_clams_folder_gives_a_fold_for_each_table_in_order(tmp_path):
    written(tmp_path / "splits_2.csv", LAYOUTS["clam"])
    written(tmp_path / "splits_2_bool.csv", LAYOUTS["clam_bool"])
    counts = written(
        tmp_path / "splits_2_descriptor.csv", ",train,val,test\nlow,21,6,4\nhigh,9,5,5"
    )
    written(tmp_path / "splits_10.csv", "train,test\ns6,007\ns7,\n")
    assert read(tmp_path)[0] == ["11112233", "30000011"]
    with pytest.raises(DataError, match=r"descriptor.*names none of the bags"):
        read(counts)


def test_a_column_of_folds_gives_them_all(tmp_path):
    text = "bag,fold\n" + "".join(f"{name},{at // 4}\n" for at, name in enumerate(NAMES))
    assert read(written(tmp_path / "s.csv", text))[0] == ["33331111", "11113333"]


def test_strangers_and_bags_in_two_parts_are_told_of(tmp_path):
    path = written(tmp_path / "s.csv", "train,val,test\n007,s6,s6\n008,s7,s7\ns6,,gone\n")
    parts, notices = read(path)
    assert parts == ["11000033"]
    assert "lacks: 1, such as 'gone'" in notices
    assert "two parts: 2" in notices
    with pytest.raises(DataError, match="'s3' is listed as test and as train"):
        read(written(path, "slide,split\ns3,train\ns4,train\ns3,test\n"))


def test_a_job_keeps_what_its_file_said(tmp_path):
    job = Job(DATA, protocol=GivenSplits(path := written(tmp_path / "s.csv", LAYOUTS["clam"])))
    path.unlink()
    assert np.array_equal(job.with_method(METHODS["stk"]).protocol.parts, job.protocol.parts)


@pytest.mark.parametrize("pattern", ["{}.csv", "{}_slides.txt", "fold0_{}.csv", "{}/slides.csv"])
@pytest.mark.parametrize("header", ["", "slide,label\n"])
def test_a_file_for_each_part_is_one_fold(pattern, header, tmp_path):
    paths = []
    for part in ("train", "val", "test"):
        (path := tmp_path / pattern.format(part)).parent.mkdir(exist_ok=True)
        rows = "".join(f"{name}{',1' * bool(header)}\n" for name, own in ROWS if own == part)
        paths.append(written(path, header + rows))
    assert read(tmp_path) == read(*paths) == (["11112233"], "")
    with pytest.raises(DataError, match="other parts' files"):
        read(paths[0])


@pytest.mark.parametrize(
    "pattern", ["k={fold}/{part}.csv", "{part}_{fold}.txt", "{part}/{fold}.txt"]
)
def test_the_parts_of_several_folds_stay_apart(pattern, tmp_path):
    for fold, lists in enumerate([("a\nb\nc", "d"), ("b\nc\nd", "a")]):
        for part, patients in zip(("train", "test"), lists, strict=True):
            (path := tmp_path / pattern.format(fold=fold, part=part)).parent.mkdir(exist_ok=True)
            written(path, patients)
    assert read(tmp_path) == (["11111133", "33111111"], "")


def test_without_test_bags_the_validation_bags_are_scored(tmp_path):
    parts, notices = read(written(tmp_path / "s.csv", ",train,val\n0,a,c\n1,b,d\n"))
    assert parts == ["11113333"]
    assert "validation bags are scored" in notices


def test_a_test_list_that_repeats_val_leaves_nothing_to_choose_on(tmp_path):
    text = "train_id,val_id,test_id\na,c,c\nb,d,d\n"
    assert read(written(tmp_path / "s.csv", text))[0] == ["11113333"]


def test_arrays_of_names_are_lists_but_positions_are_refused(tmp_path):
    np.savez(path := tmp_path / "s.npz", train_cases=["a", "b"], val_cases=["c"], test_cases=["d"])
    assert read(path) == (["11112233"], "")
    np.savez(path, train_idx=[2, 3, 4, 5], test_idx=[6, 7])
    with pytest.raises(DataError, match="holds positions"):
        read(path)
