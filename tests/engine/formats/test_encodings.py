"""Short and long tables, with names in several scripts, in each encoding that is recognised."""

import pytest

from engine.formats import Question, load
from engine.runtime.errors import DataError
from tests.engine.formats.toy import text, told, written

WESTERN = ["é", "Ã", "€", "Müller", "ÄÖÜäöüß", "ÀÉÎÕÜ", "coding: latin1 é"]
OTHERS = ["αβγ", "細胞", "一\u3000二", "🧪"]
UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]


@pytest.mark.slow_after_first
@pytest.mark.parametrize(
    ("encoding", "mark", "names"),
    [
        *((encoding, "", WESTERN + OTHERS) for encoding in UNICODE),
        ("utf-16-be", "\ufeff", WESTERN + OTHERS),
        ("utf-32-be", "\ufeff", WESTERN + OTHERS),
        ("cp1252", "", WESTERN),
        ("latin-1", "", ["é", "Müller", "\x81é"]),
    ],
)
@pytest.mark.parametrize("n_rows", [2, 300])
@pytest.mark.parametrize(("delimiter", "end"), [(";", "\n"), ("\t", "\r")])
def test_names_keep_their_letters(tmp_path, encoding, mark, names, n_rows, delimiter, end):
    for name in names:
        ids = [f"{name}{row}" for row in range(n_rows)]
        lines = ["bag,label,f", *(f"{bag},{row % 2},-0.35" for row, bag in enumerate(ids))]
        lines += ["\x1a"] * (n_rows > 2)
        content = mark + end.join(lines).replace(",", delimiter)
        data = load(written(tmp_path, content.encode(encoding)))
        assert data.ids.tolist() == ids
        assert told(data, "cp1252") == (not encoding.startswith("utf"))


def test_zeros_that_pad_the_lines(tmp_path):
    assert load(written(tmp_path, b"bag,label,f\0\0\na,0,1\0\0\nb,1,2\0\0\n\x1a")).n_instances == 2


def test_new_bags_have_the_code_page_of_the_training_bags(tmp_path):
    path = written(tmp_path, text("BL*", "bag,label,вес,b,c").encode("cp1251"))
    assert load(path, like=load(path, encoding="cp1251")).feature_names[0] == "вес"


def test_another_code_page_is_named_by_the_user(tmp_path):
    path = written(tmp_path, text("BL*", "bag,label,вес,b,c").encode("cp1251"))
    assert told(load(path), "--encoding")
    assert load(path, encoding="cp1251").feature_names[0] == "вес"


@pytest.mark.parametrize(
    ("last", "name"), [(b"\xc3\xa9", "é"), (b"\x80", "€"), (b"\x81\xe9", "\x81é")]
)
def test_one_accent_far_down(tmp_path, last, name):
    content = b"bag,label,f\n" + b"a,0,0.5\n" * 10_000 + last + b",1,2\n"
    assert load(written(tmp_path, content)).ids.tolist() == ["a", name]


def test_an_accent_in_a_long_first_line_with_a_rare_delimiter(tmp_path):
    header = "^".join(["bag", "label", *(f"é{number}" for number in range(1000))])
    data = load(written(tmp_path, f"{header}\na^0{'^0.5' * 1000}\nb^1{'^1.5' * 1000}"))
    assert data.feature_names[-1] == "é999"


def test_text_that_is_not_the_utf8_it_declares(tmp_path):
    with pytest.raises(Question, match="line 3: This is not utf-8"):
        load(written(tmp_path, b"\xef\xbb\xbfbag,label,f\na,0,1\n\xe9,1,2\n"))


def test_a_zero_byte_inside_a_value(tmp_path):
    with pytest.raises(DataError, match="line 18: There is a zero byte"):
        load(written(tmp_path, text("BL*") + "7,1,1\x002,3,4\n"))
