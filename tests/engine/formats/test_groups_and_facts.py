"""Columns that say which bags belong together, or where a bag comes from."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

from engine.formats import Question, load, save

N_BAGS = 60
NUMBER = np.arange(N_BAGS)
OWNER = NUMBER // 3
PEOPLE = np.char.add("P", OWNER.astype(str))
SITES = np.array(["north", "south", "east"])[NUMBER % 3]


def table(size=3, **facts):
    """Four features of noise. Each of `facts` has a value per bag."""
    facts = {"bag": np.char.add("b", NUMBER.astype(str)), "label": OWNER % 2, **facts}
    about = pd.DataFrame({name: np.repeat(values, size) for name, values in facts.items()})
    noise = np.random.default_rng(0).normal(size=(len(about), 4)).round(3)
    return about.join(pd.DataFrame(noise).add_prefix("f"))


def with_label_table(folder, frame, **options):
    """The same, with the features in one file and all else in another."""
    features = ["f0", "f1", "f2", "f3"]
    frame[["bag", *features]].to_csv(folder / "bags.csv", index=False)
    frame.drop(columns=features).drop_duplicates().to_csv(folder / "about.csv", index=False)
    return load(folder / "bags.csv", labels=folder / "about.csv", **options)


@pytest.mark.parametrize("size", [1, 3])
@pytest.mark.parametrize(
    ("name", "values"), [("site", SITES), ("anything", SITES), ("Centre_ID", NUMBER % 3)]
)
def test_a_site_is_a_fact_and_no_feature(name, values, size):
    data = load(table(size, **{name: values}))
    assert data.n_features == 4
    assert data.groups is None
    assert data.bag_columns[name].tolist() == values.tolist()
    assert load(table(size, **{name: values}), keep=name).n_features > 4


@pytest.mark.parametrize("values", [PEOPLE, OWNER])
@pytest.mark.parametrize(
    "name", ["scaffold", "murcko_scaffold", "donor", "animal", "case_submitter_id", "PATIENT_ID"]
)
def test_names_of_groups(name, values, tmp_path):
    frame = table(**{name: values})
    for data in (load(frame), load(frame, splits=[name]), with_label_table(tmp_path, frame)):
        assert data.groups.tolist() == values.astype(str).tolist()
        assert data.n_features == 4
        assert name in data.bag_columns
    ungrouped = load(frame, group="none")
    assert ungrouped.groups is None
    assert ungrouped.n_features == 4


def test_names_that_only_resemble_a_group():
    data = load(table(donor=NUMBER % 4, acceptor=NUMBER % 5, patient_age=NUMBER % 7 + 50))
    assert data.groups is None
    assert data.n_features == 7
    pets = table(animal=np.array(["cat", "dog"])[OWNER % 2]).drop(columns="label")
    assert load(pets).class_counts() == {"cat": 30, "dog": 30}


def test_of_two_groups_none_is_split():
    data = load(table(case=NUMBER // 2, patient=NUMBER // 4))
    assert len(set(data.groups)) == 15
    assert data.n_features == 4
    for crossing in ({"scaffold": NUMBER % 20}, {"group": OWNER % 2}):
        with pytest.raises(Question) as asked:
            load(frame := table(patient=PEOPLE, **crossing))
        assert set(asked.value.choices) == {"patient", *crossing}
        assert load(frame, group="patient").n_features == 4


def test_splits_takes_several_columns(tmp_path):
    frame = table(patient=PEOPLE, where=SITES, year=2000 + NUMBER % 4)
    names = ["patient", "where", "year"]
    save(data := load(frame, splits=names), tmp_path / "a.npz")
    again = load(tmp_path / "a.npz", splits=[*names, "groups"])
    for each in (data, again, with_label_table(tmp_path, frame, splits=names)):
        assert set(names) <= set(each.bag_columns)
        assert each.n_features == 4
        assert each.groups.tolist() == PEOPLE.tolist()
    with pytest.raises(Question, match="no column 'ward'"):
        load(frame, splits=["where", "ward"])


def alike_by_owner(frame):
    centres = np.random.default_rng(1).normal(size=(N_BAGS, 4)) * 3
    frame[["f0", "f1", "f2", "f3"]] += np.repeat(centres[OWNER], 3, axis=0)
    return frame


UNRELATED = np.random.default_rng(2).integers(2, size=N_BAGS)


@pytest.mark.parametrize(
    ("name", "frame"),
    [
        ("origin", table(origin=PEOPLE, label=UNRELATED)),  # by its values
        ("lesion_id", table(lesion_id=OWNER, label=UNRELATED)),  # by its name
        ("origin", table(origin=OWNER)),  # by the labels
        ("origin", alike_by_owner(table(origin=OWNER * 7, label=UNRELATED))),  # by the features
    ],
)
def test_an_unknown_group_is_a_question(name, frame, tmp_path):
    for read in (partial(load, frame), partial(with_label_table, tmp_path, frame)):
        with pytest.raises(Question, match=f"--group {name}") as asked:
            read()
        assert (asked.value.option, asked.value.choices) == ("group", (name,))
        assert len(set(read(group=name).groups)) == 20
        assert read(group=name).n_features == 4
        ungrouped = read(group="none")
        assert ungrouped.groups is None
        assert load(frame, like=ungrouped).n_features == ungrouped.n_features
        save(ungrouped, tmp_path / "saved.csv")
        assert load(tmp_path / "saved.csv").n_features == ungrouped.n_features
    assert load(frame.assign(patient=frame["bag"])).groups is not None


@pytest.mark.parametrize("seed", range(5))
def test_a_clinical_table_raises_no_question(seed, tmp_path):
    rng = np.random.default_rng(seed)
    age = rng.integers(45, 75, N_BAGS)
    frame = table(
        label=(age + rng.normal(0, 12, N_BAGS) > 60).astype(int),
        age=age,
        year=rng.integers(2000, 2020, N_BAGS),
        seen=[f"2020-03-{day:02}" for day in rng.integers(1, 29, N_BAGS)],
        stage=rng.choice(["I", "IA", "IB", "II", "IIA", "IIB", "III", "IIIA", "IV"], N_BAGS),
        tnm=[f"T{t}N{n}M0" for t, n in rng.integers(4, size=(N_BAGS, 2))],
        ward=rng.choice(["W1", "W2", "W3", "W4"], N_BAGS),
    ).sort_values("label", kind="stable")
    assert load(frame).n_features == 6
    assert with_label_table(tmp_path, frame).n_features == 4


@pytest.mark.slow_after_first
@pytest.mark.parametrize("group", [{"patient": PEOPLE}, {"patient": OWNER}, {"donor_id": OWNER}])
def test_facts_in_a_file_per_bag(group, tmp_path):
    frame = table(**group, hospital=SITES, batch=NUMBER % 4)
    (tmp_path / "bags").mkdir()
    for name, rows in frame.groupby("bag"):
        rows.drop(columns=["bag", "label"]).to_csv(tmp_path / f"bags/{name}.csv", index=False)
    frame[["bag", "label"]].drop_duplicates().to_csv(tmp_path / "labels.csv", index=False)
    data = load(tmp_path / "bags", labels=tmp_path / "labels.csv")
    assert (data.n_features, len(set(data.groups))) == (4, 20)
    assert set(data.bag_columns) == {*group, "hospital", "batch"}


def test_a_patient_beside_named_arrays(tmp_path):
    arrays = {"X": np.eye(N_BAGS), "offsets": np.arange(N_BAGS + 1), "y": OWNER % 2}
    np.savez(tmp_path / "a.npz", **arrays, patient=PEOPLE)
    assert load(tmp_path / "a.npz").groups.tolist() == PEOPLE.tolist()


def test_a_site_is_not_taken_for_the_label():
    frame = table(site=SITES, response=OWNER % 2).drop(columns="label")
    with pytest.raises(Question) as asked:
        load(frame)
    assert (asked.value.option, asked.value.choices) == ("label", ("site", "response"))


def test_a_slip_in_one_cell_is_not_passed_over():
    frame = table(scaffold=PEOPLE, site=NUMBER % 3)
    frame.loc[4, ["scaffold", "site"]] = ["P0?", 7]
    with pytest.raises(Question, match="'b1' has more than one value in column 'scaffold'"):
        load(frame)
    assert load(frame, group="none").n_features == 4
