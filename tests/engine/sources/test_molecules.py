"""Molecules from tables, .smi and .sdf files."""

import gzip
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from rdkit import Chem

import milgui
from engine.formats import Question, load, reload
from engine.runtime.errors import Cancelled, DataError
from engine.runtime.monitor import Monitor
from engine.sources.molecules import encoding
from engine.sources.previews import preview_of
from engine.sources.registry import SOURCES
from milgui.cli import main
from tests.engine.sources.material import molecules, write_molecules

ROWS = molecules()
NAMES, SMILES, LABELS = map(list, zip(*ROWS, strict=True))


def written(tmp_path, text, name="list.csv", encoding="utf-8"):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_bytes(text.encode(encoding))
    return tmp_path / name


def lines(pattern):
    return "".join(pattern.format(*row) + "\n" for row in ROWS)


def smiles_of(bags):
    return bags.carried["smiles"][bags.offsets[:-1]].tolist()


def record(name, smiles, **fields):
    block = Chem.MolToMolBlock(Chem.MolFromSmiles(smiles))
    return name + block + "".join(f">  <{k}>  (1)\n{v}\n\n" for k, v in fields.items()) + "$$$$\n"


def test_fragments_cover_the_molecule_and_keep_its_numbering(tmp_path):
    bags = load(written(tmp_path, "smiles\n[Na+].[O-]C(=O)c1ccc(N)cc1\nCCO\n"))
    found = dict(zip(bags.carried["fragment"], bags.carried["atoms"], strict=True))
    assert found == {"*C(=O)O": "1 2 3", "*c1ccc(*)cc1": "4 5 6 7 9 10", "*N": "8", "CCO": "0 1 2"}
    assert bags.groups.tolist() == ["c1ccccc1", "CCO"]
    assert bags[1][0, bags.feature_names.index("carbon atoms")] == 2


@pytest.mark.parametrize("parts", ["fragments", "conformers"])
def test_spelling_and_salts_do_not_change_the_features(tmp_path, parts):
    text = "smiles\nOC(=O)CCc1ccccc1N\nNC1=CC=CC=C1CCC(O)=O\n[K+].c1ccc(N)c(CCC([O-])=O)c1\n"
    bags = load(written(tmp_path, text), parts=parts)
    assert len(bags[0]) > 1
    assert np.array_equal(bags[0], bags[1])
    assert np.array_equal(bags[0], bags[2])
    assert preview_of(bags, 1).image.std() > 0


@pytest.mark.parametrize(
    ("name", "text", "coding"),
    [
        ("a.csv", "name,smiles,result\n" + lines("{},{},{}"), "utf-8"),
        ("a.csv", "Run 3\n\nID;Canonical SMILES;Résultat\n" + lines('{};"{}";{}'), "cp1252"),
        ("a.txt", "Compound\tStructure\tResult\n" + lines("{}\t{}\t{}"), "utf-16"),
        ("a.csv", lines("{1},{0},{2}"), "utf-8"),
        ("a.csv", "smiles,mol_id,label,mw\n" + lines("{1},{0},{2},1.5"), "utf-8"),
        ("a.smi", lines("{1} {0} {2}"), "utf-8"),
        ("a.smi", "SMILES\tName\tResult\r\n" + lines("{1}\t{0}\t{2}\r"), "utf-8-sig"),
    ],
    ids=range(7),
)
def test_a_list_however_it_was_saved(tmp_path, name, text, coding):
    bags = load(written(tmp_path, text, name, coding))
    assert (bags.ids.tolist(), smiles_of(bags), bags.labels.tolist()) == (NAMES, SMILES, LABELS)
    assert len(set(bags.groups)) == 8


def test_workbooks_frames_and_packed_files(tmp_path):
    frame = pd.DataFrame(ROWS, columns=["name", "SMILES", "result"])
    frame.to_excel(tmp_path / "a.xlsx", index=False)
    frame.to_csv(tmp_path / "a.csv.zip", index=False)
    (tmp_path / "a.smi.gz").write_bytes(gzip.compress(lines("{1} {0} {2}").encode()))
    for origin in (frame, tmp_path / "a.xlsx", tmp_path / "a.csv.zip", tmp_path / "a.smi.gz"):
        bags = load(origin)
        assert (smiles_of(bags), bags.labels.tolist()) == (SMILES, LABELS)


def test_names_in_a_smi_file_may_hold_blanks(tmp_path):
    bags = load(written(tmp_path, "CC(=O)O acetic acid\nCCO ethanol\nCO wood spirit\n", "a.smi"))
    assert (bags.ids.tolist(), bags.labels) == (["acetic acid", "ethanol", "wood spirit"], None)


def test_an_sdf_file_keeps_its_own_atom_numbers(tmp_path):
    text = record("one", "Nc1ccccc1C", pIC50=5.5) + "broken\n$$$$\n" + record("two", "CCO", pIC50=7)
    bags = load(written(tmp_path, text, "a.sdf"), label="pIC50", label_above=6)
    assert (bags.ids.tolist(), bags.labels.tolist()) == (["one", "two"], [0, 1])
    amine = bags.carried["fragment"].tolist().index("*N")
    assert bags.carried["atoms"][amine] == "0"
    drawn = Chem.MolFromSmiles(bags.carried["smiles"][amine])
    assert drawn.GetAtomWithIdx(int(bags.carried["smiles_atoms"][amine])).GetSymbol() == "N"
    line = text.split("\n").index("broken") + 1
    assert any(each.startswith(f"Left out line {line}:") for each in bags.warnings)


def test_labels_from_folders_files_or_a_table(tmp_path):
    for name, smiles, label in ROWS:
        (tmp_path / "sorted").mkdir(exist_ok=True)
        written(tmp_path / "sorted", record("", smiles), f"{label}/{name}.sdf")
    for label in ("safe", "toxic"):
        text = "".join(f"{row[1]} {row[0]}\n" for row in ROWS if row[2] == label)
        written(tmp_path, text, f"lists/{label}.smi")
    table = written(tmp_path, "name,label\n" + lines("{0},{2}"))
    for bags in (
        load(tmp_path / "sorted"),
        load(tmp_path / "sorted", labels=table),
        load(tmp_path / "lists"),
        load(written(tmp_path, lines("{1} {0}"), "a.smi"), labels=table),
    ):
        assert dict(zip(bags.ids, bags.labels, strict=True)) == dict(
            zip(NAMES, LABELS, strict=True)
        )
        assert len(set(bags.groups)) == 8


def test_salts_and_bad_rows_are_named_by_line(tmp_path):
    bad = ["C1CC", "", "C(C)(C)(C)(C)C", "CCO CC", "C" * 1001, "CCé"]
    rows = [
        *ROWS[:4],
        ("salt", "CCN.Cl", "safe"),
        *((f"x{j}", s, "safe") for j, s in enumerate(bad)),
    ]
    bags = load(write_molecules(tmp_path / "a.csv", rows + ROWS[4:]))
    assert bags.ids.tolist() == [*NAMES[:4], "salt", *NAMES[4:]]
    assert bags.labels.tolist() == [*LABELS[:4], "safe", *LABELS[4:]]
    places = [each.values.get("place") or each.values["places"] for each in bags.warnings]
    assert places == [f"line {line}" for line in (7, 8, 9, 10, 11, 12, 6)]
    assert "valence" in bags.warnings[2]


def test_numbers_as_labels(tmp_path):
    text = "".join(f"{row[0]};{row[1]};{j},25;\n" for j, row in enumerate(ROWS))
    for whole in ("ID;SMILES;pIC50;Remarks\n" + text, text.replace(";\n", "\n")):
        assert load(written(tmp_path, whole)).labels.tolist() == [j + 0.25 for j in range(32)]
    with pytest.raises(DataError, match="line 5: '>3,25' in column 'pIC50' is not a finite"):
        load(written(tmp_path, "ID;SMILES;pIC50;Remarks\n" + text.replace(";3,", ";>3,")))
    with pytest.raises(DataError, match="line 5: 'inf'"):
        load(written(tmp_path, "ID;SMILES;pIC50;Remarks\n" + text.replace(";3,25", ";inf")))


def test_a_label_in_another_spelling_is_named(tmp_path):
    bags = load(write_molecules(tmp_path / "a.csv", [*ROWS, ("last", "CCO", "Safe")]))
    assert [each.values for each in bags.warnings] == [{"labels": "'Safe', 'safe'"}]


@pytest.mark.parametrize("source", [None, "none"])
def test_a_file_is_read_again_as_it_was(tmp_path, source):
    rows = [(*row, j * j % 11 + 0.5) for j, row in enumerate(ROWS)]
    path = write_molecules(tmp_path / "a.csv", rows, "mol_id,Structure,label,weight")
    bags = load(path, source=source, carry="Structure" if source else None)
    again = reload(path, bags.schema, {}, Monitor())
    assert again.n_features == (1 if source else 24)
    assert np.array_equal(again.matrix, bags.matrix)


def test_rows_of_one_name_stay_apart(tmp_path):
    bags = load(write_molecules(tmp_path / "a.csv", [*ROWS, ("m1", "CCO", "safe")]))
    assert len(bags) == len(ROWS) + 1


def test_other_numbers_are_features_only_when_asked_for(tmp_path):
    rows = [(n, j % 3, 100.5 + j * j % 17, s, j * 0.25) for j, (n, s, _) in enumerate(ROWS)]
    path = write_molecules(tmp_path / "a.csv", rows, "Compound ID,rings,weight,smiles,logS")
    with pytest.raises(Question) as asked:
        load(path)
    assert asked.value.choices == ("rings", "weight", "logS")
    plain, more = load(path, label=5), load(path, label="logS", keep="weight")
    assert plain.labels.tolist() == [j * 0.25 for j in range(len(ROWS))]
    assert set(more.feature_names) - set(plain.feature_names) == {"weight"}
    new = load(written(tmp_path, "rings,weight,SMILES\n0,46.5,CCO\n"), like=more)
    assert (new.feature_names, new.labels, new[0][0, 0]) == (more.feature_names, None, 46.5)


@pytest.mark.parametrize("bag", ["bag", "molecule", "drug", None])
def test_a_table_of_bags_only_carries_its_smiles(tmp_path, bag):
    rows = [
        (n, s, y, j * 0.37 + k, j * k % 5 + 0.5) for j, (n, s, y) in enumerate(ROWS) for k in (1, 2)
    ]
    header = f"{bag},smiles,label,size,charge"
    if bag is None:
        rows, header = [row[1:] for row in rows], "smiles,label,size,charge"
    path = write_molecules(tmp_path / "a.csv", rows, header)
    bags = load(path, bag="drug" if bag == "drug" else None)
    assert (len(bags), bags.feature_names, bags.schema.source) == (32, ("size", "charge"), None)
    assert load(path, smiles="smiles").schema.source.name == "molecules"


def test_the_column_is_asked_for_when_in_doubt(tmp_path):
    path = written(tmp_path, "parent,product,label\n" + lines("{1},C{1},{2}").replace("CO=", "O="))
    with pytest.raises(Question) as asked:
        load(path)
    assert (asked.value.option, asked.value.choices) == ("smiles", ("parent", "product"))
    assert smiles_of(load(path, smiles="product"))[2] == "C" + SMILES[2]
    with pytest.raises(DataError, match="'structure' is not among"):
        load(path, smiles="structure")


def test_a_model_classifies_new_smiles(tmp_path, capsys):
    path, model = write_molecules(tmp_path / "a.csv"), str(tmp_path / "m.milmodel")
    assert main(["train", str(path), "-o", model, "--method", "stk", "--smiles", "smiles"]) == 0
    for name, text in (
        ("new.smi", "O=[N+]([O-])c1ccccn1\nCCOc1cccs1\n"),
        ("new.txt", "O=[N+]([O-])c1ccccn1\nCCOc1cccs1\n"),
        ("new.csv", "Structure,weight\nO=[N+]([O-])c1ccccn1,124\nCCOc1cccs1,128\n"),
    ):
        capsys.readouterr()
        assert main(["classify", model, str(written(tmp_path, text, name)), "--json"]) == 0
        answers = json.loads(capsys.readouterr().out)["predictions"]
        assert [each["predicted"] for each in answers] == ["toxic", "safe"]


def test_converted_bags_are_not_encoded_again(tmp_path):
    bags = load(write_molecules(tmp_path / "a.csv"))
    milgui.save(bags, tmp_path / "b.csv")
    for again in (load(tmp_path / "b.csv"), load(tmp_path / "b.csv", like=bags)):
        assert np.array_equal(again.matrix, bags.matrix)


def test_a_stopped_reading_resumes(tmp_path, monkeypatch):
    path = written(tmp_path, "".join(f"{'C' * (1 + j % 9)}O m{j}\n" for j in range(450)), "a.smi")
    encode, calls, monitor = encoding.encode, [], Monitor()

    def counting(entry, parts):
        calls.append(entry)
        if len(calls) == 250:
            monitor.cancel()
        return encode(entry, parts)

    monkeypatch.setattr(encoding, "encode", counting)
    with pytest.raises(Cancelled):
        load(path, monitor=monitor)
    before = len(calls)
    assert len(load(path)) == 450
    assert len(calls) - before <= 350


def test_a_missing_library_is_named(tmp_path, monkeypatch):
    without = replace(SOURCES["molecules"], modules=("rdkit_is_absent",))
    monkeypatch.setitem(SOURCES._loaded, "molecules", without)
    with pytest.raises(DataError, match="extra 'chem'"):
        load(write_molecules(tmp_path / "a.csv"))
