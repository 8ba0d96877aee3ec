"""A time and an event column: recognised, asked about, and never among the features."""

import h5py
import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from engine.data.bags import BagSet
from engine.data.outcomes import are_outcomes, outcomes
from engine.formats import Question, load, reload, save
from engine.formats.options import LOAD_OPTIONS
from engine.runtime.errors import DataError
from engine.runtime.monitor import Monitor
from engine.storage.migrations.readings import former_readings
from engine.storage.origin import Origin
from tests.engine.formats.cohort import (
    AGE,
    EVENT,
    FEATURES,
    IDS,
    OTHER_EVENT,
    OTHER_TIME,
    TIME,
    N,
    assert_survival,
    in_label_table,
    in_table,
    table,
    words,
)
from tests.engine.formats.toy import told

ALIVE = words(EVENT, "Alive", "Dead")
GDC = {
    "vital_status": ALIVE,
    "days_to_death": np.where(EVENT, TIME, "'--"),
    "days_to_last_follow_up": np.where(EVENT, np.where(OTHER_EVENT, TIME / 2, np.nan), TIME),
    "year_of_death": np.where(EVENT, 2010 + AGE % 9, np.nan),
}
CDR = {
    "vital_status": ALIVE,
    "last_contact_days_to": np.where(EVENT, np.nan, TIME),
    "death_days_to": np.where(EVENT, TIME, np.nan),
    "OS": EVENT,
    "OS.time": TIME,
    "PFI": OTHER_EVENT,
    "PFI.time": OTHER_TIME,
}


@pytest.fixture(params=[in_table, in_label_table])
def read(request, tmp_path):
    def read(columns, **options):
        path, given = request.param(tmp_path, columns)
        return load(path, **given, **options)

    return read


def asked(read, *arguments, **options):
    with pytest.raises(Question) as caught:
        read(*arguments, **options)
    return caught.value.option, caught.value.choices


@pytest.mark.parametrize(
    "columns",
    [
        {"time": TIME, "event": EVENT},
        {"time": TIME, "status": EVENT},
        {"T": TIME, "E": EVENT},
        {"time1": TIME, "event1": EVENT},
        {"duration": TIME, "observed": EVENT.astype(bool)},
        {"futime": TIME, "fustat": EVENT},
        {"OS": EVENT, "OS.time": TIME},
        {"OS": TIME, "Status": words(EVENT, "alive", "DEAD")},
        {"OS_STATUS": words(EVENT, "0:LIVING", "1:DECEASED"), "OS_MONTHS": TIME},
        {"DFS_STATUS": words(EVENT, "0:DiseaseFree", "1:Recurred/Progressed"), "DFS_MONTHS": TIME},
        {"Overall Survival (Months)": TIME, "Patient's Vital Status": ALIVE},
        {"followUpDays": TIME, "died": words(EVENT, "no", "yes")},
        {"time_to_relapse": TIME, "relapse": EVENT.astype(float)},
        {"survival_months": TIME, "censor": words(EVENT, "censored", "death")},
        {"months": TIME, "result": ALIVE},
        {"OS_months": TIME, "OS_days": TIME * 30, "OS_event": EVENT, "vital_status": ALIVE},
        {"stage": words(OTHER_EVENT, "I", "II"), "survival_time": TIME, "event": EVENT},
        GDC,
    ],
    ids=lambda columns: "+".join(columns),
)
def test_usual_tables_need_no_option(read, columns):
    data = read(columns)
    assert_survival(data)
    assert told(data, "as the survival time")


@pytest.mark.parametrize(
    "options",
    [
        {"time": "OS.time", "event": "OS"},
        {"time": "OS.time"},
        {"event": "OS"},
        {"label": "OS.time"},
        {"label": "OS.time", "event": "vital_status"},
        {"time": "death_days_to"},
        {"time": "death_days_to", "follow_up": "last_contact_days_to", "event": "OS"},
    ],
)
def test_one_end_point_is_chosen_and_the_others_are_no_features(read, options):
    assert_survival(read(CDR, **options))


@pytest.mark.parametrize("time", ["days_to_death", "days_to_last_follow_up"])
def test_either_of_two_columns_of_times_brings_the_other(read, time):
    assert_survival(read(GDC, time=time, event="vital_status"))
    with pytest.raises(Question, match="must say which of them are censored"):
        read({name: GDC[name] for name in GDC if "days" in name}, label="days_to_death")


def test_several_end_points_are_a_question(read):
    option, choices = asked(read, CDR)
    assert (option, choices) == ("time", ("OS.time", "PFI.time"))
    assert_survival(read(CDR, time=choices[1]), OTHER_TIME, OTHER_EVENT)


@pytest.mark.parametrize("options", [{}, {"label": "survival_months"}, {"event": "censorship"}])
def test_a_column_of_censoring_is_a_question(read, options):
    columns = {"survival_months": TIME, "censorship": 1.0 - EVENT}
    assert asked(read, columns, **options) == ("event", ("censorship=0", "censorship=1"))


def test_the_value_of_the_event_can_be_named(read):
    columns = {"survival_months": TIME, "censorship": 1 - EVENT}
    assert_survival(read(columns, event="censorship=0"))
    assert_survival(read(columns, event="censorship=1"), event=1 - EVENT)


@pytest.mark.parametrize(
    ("status", "value"),
    [
        (EVENT + 1, "2"),
        (EVENT * (1 + OTHER_EVENT), "1,2"),
        (np.where(EVENT, 1, 2 * OTHER_EVENT), "1"),
        (words(EVENT, "A", "D"), "D"),
        (np.where(EVENT, "Dead", words(OTHER_EVENT, "Alive", "Moved, then lost")), "dead"),
    ],
)
def test_other_codes_are_a_question(read, status, value):
    columns = {"time": TIME, "status": status}
    option, choices = asked(read, columns)
    assert (option, choices) == ("event", tuple(f"status={each}" for each in np.unique(status)))
    assert_survival(read(columns, event=f"status={value}"))
    with pytest.raises(Question, match="No bag has '7'"):
        read(columns, event="status=7")


@pytest.mark.parametrize(
    "columns",
    [
        {"survival_months": TIME, "arrest": EVENT},
        {"time_to_arrest": TIME, "arrest": EVENT},
        {"target": TIME, "event": EVENT},
        {"lifespan": TIME, "dead": EVENT},
    ],
)
def test_a_label_that_may_be_censored_is_a_question(read, columns):
    time, event = columns
    assert asked(read, columns, label=time) == ("event", (event,))
    assert_survival(read(columns, label=time, event=event))


@pytest.mark.parametrize(
    ("options", "labels"),
    [
        ({"label": "OS.time", "event": "none"}, TIME),
        ({"time": "OS.time", "event": "none"}, TIME),
        ({"label": "OS.time", "label_above": 20}, TIME > 20),
        ({"label": "OS"}, EVENT),
    ],
)
def test_plain_labels_can_be_asked_for(read, options, labels):
    data = read(CDR, **options)
    assert (data.labels.tolist(), data.n_features) == (labels.tolist(), 3)


@pytest.mark.parametrize(
    ("columns", "n_features"),
    [
        ({"label": OTHER_EVENT, "time": TIME, "event": EVENT}, 5),
        ({"diagnosis": OTHER_EVENT, "os_months": TIME, "os_event": EVENT}, 5),
        ({"status": words(OTHER_EVENT, "healthy", "sick"), "time": TIME}, 4),
        ({"event": words(OTHER_EVENT, "bark", "siren"), "duration": TIME}, 4),
        ({"status": OTHER_EVENT, "day": AGE * 1.5}, 4),
        ({"smoking_status": OTHER_EVENT, "smoking_years": TIME}, 4),
    ],
)
def test_other_labels_stay_what_they_are(columns, n_features):
    data = load(table(columns))
    assert data.labels.tolist() == next(iter(columns.values())).tolist()
    assert data.n_features == n_features


def test_the_time_of_each_instance_is_a_feature():
    frame = table({"event": EVENT}).assign(time=np.arange(3 * N) / 7)
    data = load(frame)
    assert (data.labels.tolist(), data.feature_names) == (EVENT.tolist(), (*FEATURES, "time"))


def test_a_plain_time_and_status_beside_a_class_are_a_question():
    frame = table({"kind": words(OTHER_EVENT, "x", "y"), "time": TIME, "status": EVENT})
    assert asked(load, frame) == ("label", ("kind", "time"))


@pytest.mark.parametrize(
    "twin", [TIME * 30, np.where(EVENT, TIME, np.nan), 1 - EVENT, np.where(EVENT, TIME, 999)]
)
def test_an_outcome_under_another_name_is_a_question(twin):
    frame = table({"time": TIME, "event": EVENT, "x7": twin})
    assert asked(load, frame, missing="fill") == ("ignore", ("x7",))


def test_covariates_of_single_instances_are_features():
    frame = table({"time": TIME, "event": EVENT, "age": AGE, "treated": OTHER_EVENT}, size=1)
    assert load(frame).feature_names == ("age", "treated", *FEATURES)


def test_bad_times_are_named(read):
    def with_time(value):
        return {"time": [*TIME[:5], value, *TIME[6:]], "event": EVENT}

    with pytest.raises(DataError, match=r"'case05.*-3 in column 'time'.* cannot be negative"):
        read(with_time(-3))
    with pytest.raises(DataError, match=r"'case05.*'>60' in column 'time', which is not a number"):
        read(with_time(">60"))
    with pytest.raises(Question, match=r"No censored bag has a time.* --follow-up"):
        read({"days_to_death": GDC["days_to_death"], "vital_status": ALIVE})


def test_a_bag_has_one_time():
    frame = table({"time": TIME, "event": EVENT})
    frame.loc[4, "time"] = 1000
    with pytest.raises(Question, match="row 5: Bag 'case01' has '1000' in column 'time' here"):
        load(frame)


def test_a_missing_time_or_event_leaves_the_bag_unlabelled(read):
    time, status = [None, "[Not Available]", *TIME[2:]], [*ALIVE[:2], "Unknown", "", *ALIVE[4:]]
    data = read({"os_months": time, "os_status": status})
    assert data.labels.tolist() == [None] * 4 + outcomes(TIME, EVENT).tolist()[4:]
    assert told(data, "no label for 4 bags")


def test_new_bags_are_read_like_the_training_bags(read):
    columns = {"survival_months": TIME, "censorship": 1 - EVENT}
    trained = read(columns, event="censorship=0")
    for carried in ({}, {"event": "censorship=0"}, {"label": "survival_months"}):
        assert_survival(read(columns, like=trained, **carried))
        assert_survival(read({"time": TIME, "event": EVENT}, like=trained, **carried))
        for other in ({"survival_months": TIME}, {"PFI.time": TIME, "PFI": EVENT}, {"age": AGE}):
            new = read(other, like=trained, **carried)
            assert (new.labels, new.n_features) == (None, 3)


def test_tables_without_a_header(tmp_path):
    frame, path = table({"t": TIME, "e": EVENT}), tmp_path / "bags.csv"
    frame.to_csv(path, header=False, index=False)
    trained = load(path, time=2, event=3)
    assert_survival(trained)
    assert_survival(load(path, like=trained))
    frame.drop(columns=["t", "e"]).to_csv(path, header=False, index=False)
    new = load(path, like=trained, time=2, event=3)
    assert (new.labels, new.n_features) == (None, 3)


def test_a_stored_schema_is_followed(tmp_path):
    path, _ = in_table(tmp_path, {"time": TIME, "status": EVENT + 1})
    schema = load(path, event="status=2").schema
    assert_survival(reload(path, type(schema).from_json(schema.to_json()), {}, Monitor()))


@pytest.mark.parametrize("suffix", [".csv", ".arff", ".npz"])
@pytest.mark.parametrize("event", [EVENT, np.zeros(N), [None, *EVENT[1:]]])
def test_saved_files_read_back_the_same(tmp_path, suffix, event):
    bags = [np.full((2, 3), [time, number % 2, 0.5]) for number, time in enumerate(OTHER_TIME)]
    names = ("time", "event", "OS_MONTHS")
    save(
        BagSet.from_bags(bags, outcomes(TIME / 3, event), feature_names=names),
        tmp_path / f"a{suffix}",
    )
    data = load(tmp_path / f"a{suffix}")
    assert_survival(data, TIME / 3, event)
    assert data.feature_names == names
    assert not told(data, "Did not use")


@pytest.mark.parametrize("suffix", [".csv", ".arff", ".npz"])
def test_saved_times_without_events_stay_plain(tmp_path, suffix):
    save(load(table(CDR), label="OS.time", event="none"), tmp_path / f"a{suffix}")
    assert not are_outcomes(load(tmp_path / f"a{suffix}").labels)


def workbook(path, frame):
    frame.to_excel(path := path.with_suffix(".xlsx"), index=False)
    return path


def european(path, frame):
    frame.to_csv(
        path := path.with_suffix(".csv"), index=False, sep=";", decimal=",", encoding="utf-16"
    )
    return path


def flat_arff(path, frame):
    kinds = {"bag": "string", "event": "{0,1}"}
    header = "".join(f"@attribute {name} {kinds.get(name, 'numeric')}\n" for name in frame)
    rows = frame.to_csv(index=False, header=False)
    (path := path.with_suffix(".arff")).write_text(f"@relation r\n{header}@data\n{rows}")
    return path


def arrays(frame):
    return {"X": frame[list(FEATURES)].to_numpy(), "time": TIME, "event": EVENT}


def npz(path, frame):
    np.savez(path := path.with_suffix(".npz"), offsets=3 * np.arange(N + 1), **arrays(frame))
    return path


def matlab(path, frame):
    savemat(path := path.with_suffix(".mat"), arrays(frame) | {"bag_ids": np.repeat(range(N), 3)})
    return path


def annotated(path, frame):
    with h5py.File(path := path.with_suffix(".h5ad"), "w") as file:
        file.attrs["encoding-type"] = "anndata"
        file["X"] = frame[list(FEATURES)].to_numpy()
        cells = {"_index": frame.index.astype(str), "donor": frame["bag"]}
        for name, values in cells.items():
            file[f"obs/{name}"] = np.array(list(values), "S")
        file["obs/time"], file["obs/event"] = frame["time"], frame["event"]
        file["obs"].attrs.update({"_index": "_index", "column-order": ["donor", "time", "event"]})
        file["var/_index"] = np.array(FEATURES, "S")
        file["var"].attrs["_index"] = "_index"
    return path


def table_per_bag(path, frame):
    path.mkdir()
    for name, rows in frame.groupby("bag"):
        rows.drop(columns="bag").to_csv(path / f"{name}.csv", index=False)
    return path


@pytest.mark.parametrize(
    "write", [workbook, european, flat_arff, npz, matlab, annotated, table_per_bag]
)
def test_every_format(tmp_path, write):
    assert_survival(load(write(tmp_path / "bags", table({"time": TIME, "event": EVENT}))))


def test_a_label_table_comes_before_the_files_own_columns(tmp_path):
    path, _ = in_table(tmp_path, {"time": OTHER_TIME, "event": OTHER_EVENT})
    clinical = pd.DataFrame({"bag": IDS, "time": TIME, "event": EVENT})
    clinical.to_csv(tmp_path / "clinical.csv", index=False)
    assert_survival(load(path, labels=tmp_path / "clinical.csv"))


def test_molecules(tmp_path):
    pytest.importorskip("rdkit")
    smiles = ["C" * length + "O" for length in range(5, 5 + N)]
    frame = pd.DataFrame({"smiles": smiles, "survival_days": AGE, "dead": EVENT})
    trained = load(frame)
    assert_survival(trained, AGE, n_features=trained.n_features)
    assert_survival(load(frame, like=trained), AGE, n_features=trained.n_features)
    assert load(frame[["smiles"]], like=trained).labels is None


def test_tubes(tmp_path):
    material = pytest.importorskip("tests.engine.sources.material")
    for number, name in enumerate(IDS[:8]):
        material.write_tube(tmp_path / "tubes" / f"{name}.fcs", material.cells(number))
    clinical = pd.DataFrame({"tube": IDS, "OS.time": TIME, "OS": EVENT, "age": AGE})[:8]
    clinical.to_csv(tmp_path / "tubes" / "clinical.csv", index=False)
    assert load(tmp_path / "tubes").labels.tolist() == outcomes(TIME, EVENT).tolist()[:8]


def test_an_older_project_can_still_read_its_times_as_plain_numbers(tmp_path):
    path, _ = in_table(tmp_path, {"time": TIME, "event": EVENT})
    origin, data = next(former_readings(Origin(path, options={"label": "time"}), Monitor()))()
    assert (data.labels.tolist(), data.feature_names) == (TIME.tolist(), ("event", *FEATURES))
    assert set(origin.options) <= set(LOAD_OPTIONS)
