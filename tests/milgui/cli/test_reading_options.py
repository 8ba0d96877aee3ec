"""Reading options that reach beyond the reader: into exports, projects and commands."""

import json

import pandas as pd
import pytest

from engine.storage.origin import Origin
from engine.storage.project import Dataset, Project, load_project, save_project
from milgui import Job, LeaveOneOut, load
from milgui.cli import main
from milgui.recipes import as_command
from tests.engine.formats.cohort import EVENT, GENES, TIME, TP53, N, in_label_table, in_table
from tests.engine.formats.layouts import LAYOUTS, Truth
from tests.engine.formats.test_nothing_left_over import frame
from tests.engine.formats.toy import LABELS


def test_carried_text_reaches_the_predictions(tmp_path):
    frame(label=LABELS, vendor=list("uvwxyz")).to_csv(table := tmp_path / "a.csv", index=False)
    options = ["--carry", "vendor", "--save-predictions", str(tmp_path / "p.csv")]
    assert main(["evaluate", str(table), "--method", "heap", "--cv", "loo", *options]) == 0
    assert pd.read_csv(tmp_path / "p.csv")["vendor"].tolist() == list("uvwxyz")


def test_several_label_tables_in_a_project_and_a_command(tmp_path):
    path, options = LAYOUTS["stamp"](tmp_path, Truth.drawn(1))
    data, origin = load(path, **options), Origin(path, options=options)
    save_project(Project((Dataset(data, origin),)), tmp_path / "a.milgui", embed=False)
    (again,) = load_project(tmp_path / "a.milgui").datasets
    assert again.origin.options["labels"] == options["labels"]
    assert again.bags.labels.tolist() == data.labels.tolist()
    assert as_command(Job(data, protocol=LeaveOneOut()), origin).count("--labels") == 2


CENSORED = {"survival_months": TIME, "censorship": 1 - EVENT}


def printed(capsys, *arguments):
    assert main([*map(str, arguments), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_info_counts_events_and_labels(tmp_path, capsys):
    path, _ = in_table(tmp_path, CENSORED | GENES)
    found = printed(capsys, "info", path, "--event", "censorship=0")
    assert (found["classes"], found["survival"]["censored"]) == ({}, N - EVENT.sum())
    found = printed(capsys, "info", path, "--label", "TP53", "--label", "KRAS")
    assert found["labels"]["TP53"] == {"yes": TP53.sum(), "no": N - TP53.sum(), "unknown": 0}


def test_times_are_a_regression_only_if_that_is_asked_for(tmp_path, capsys):
    path, _ = in_table(tmp_path, {"os_months": TIME, "os_event": EVENT})
    command = ("evaluate", path, "--method", "pooled", "--label", "os_months")
    assert printed(capsys, *command)["task"] == "survival"
    assert printed(capsys, *command, "--task", "regression")["task"] == "regression"


@pytest.mark.parametrize("embed", [True, False])
@pytest.mark.parametrize("chosen", [{"event": "censorship=0"}, {"label": ["TP53", "KRAS"]}])
def test_survival_and_several_labels_in_a_project_and_a_command(tmp_path, chosen, embed):
    path, options = in_label_table(tmp_path, CENSORED | GENES)
    data, origin = load(path, **options, **chosen), Origin(path, options=options | chosen)
    save_project(Project((Dataset(data, origin),)), tmp_path / "a.milgui", embed=embed)
    (again,) = load_project(tmp_path / "a.milgui").datasets
    assert (again.bags.labels.tolist(), again.bags.schema) == (data.labels.tolist(), data.schema)
    assert again.bags.matrix.tolist() == data.matrix.tolist()
    command = as_command(Job(data, "pooled"), again.origin)
    assert "--event censorship=0" in command or "--label TP53 --label KRAS" in command
