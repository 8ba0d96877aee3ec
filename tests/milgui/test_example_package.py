"""The manual's example package, as pip installs it, and a broken package beside it."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from PySide6.QtWidgets import QInputDialog, QLineEdit

import milgui
from engine import plugins
from engine.methods.registry import METHODS
from engine.sources.registry import SOURCES
from milgui import KFold
from milgui.cli import main
from milgui.gui.tabs.inspect.view import KEYS
from tests.engine.sources.test_sources import write_reviews
from tests.milgui.gui.forms.importing.test_importing import Importer

EXAMPLE = Path(__file__).parents[2] / "docs" / "example-plugin"


@pytest.fixture(scope="module")
def site_packages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plug-ins")
    package, site = shutil.copytree(EXAMPLE, folder / "package"), folder / "site"
    options = ["--quiet", "--no-index", "--no-deps", "--no-build-isolation", "--target", site]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, package], check=True)
    broken = site / "broken-1.0.dist-info"
    broken.mkdir()
    (broken / "METADATA").write_text("Metadata-Version: 2.1\nName: broken\nVersion: 1.0\n")
    (broken / "entry_points.txt").write_text("[milgui.plugins]\nlost = no_such_module:METHOD\n")
    return site


def forget_packages():
    plugins._installed.cache_clear()
    for registry in (METHODS, SOURCES):
        for name in list(registry._packages):
            registry.unregister(name)
        registry._has_asked_packages = False


@pytest.fixture
def reviews(site_packages, tmp_path, monkeypatch):
    """A folder of text files, with the packages on Python's path."""
    monkeypatch.syspath_prepend(site_packages)
    forget_packages()
    yield write_reviews(tmp_path / "reviews")
    forget_packages()


def test_its_method_and_source_work_in_a_study(reviews, capsys):
    methods = "nearest-centre:power=1,stk"
    assert main(["study", str(reviews), "--methods", methods, "--cv", "3", "--json"]) == 0
    printed = capsys.readouterr()
    cells = json.loads(printed.out)["cells"]
    assert [cell["method"] for cell in cells] == methods.split(",")
    assert cells[0]["accuracy"] == 1
    assert "'lost' of broken" in printed.err


def test_a_model_names_the_package_that_it_needs(reviews, site_packages, tmp_path):
    model = milgui.train(milgui.Job(milgui.load(reviews), "nearest-centre", protocol=KFold(3)))
    milgui.save_model(model, tmp_path / "model")
    (tmp_path / "new.txt").write_text("I bought very very very very very many. It works well!")
    opened = milgui.load_model(tmp_path / "model")
    new = milgui.load(tmp_path / "new.txt", like=opened.job.data)
    assert opened.classify(new).answers.predictions.tolist() == ["good"]
    sys.path.remove(str(site_packages))
    forget_packages()
    with pytest.raises(milgui.MilError, match="milgui-example"):
        milgui.load_model(tmp_path / "model")


def test_they_work_in_the_window(reviews, user, window):
    user.drop(reviews)
    Importer(user).open()
    assert "'lost' of broken" in window.notice.text
    user.configure("nearest-centre", KFold, folds=3, power=1)
    result = user.run()
    assert (result.job.settings["power"], result.scores.accuracy) == (1, 1)
    view = window.inspect_view
    user.show_tab(view)
    user.click(view.buttons[KEYS])
    window.session.select([7])
    user.qtbot.waitUntil(lambda: view.keys.preview.text.toPlainText() == "It works well!")


def test_the_window_takes_an_estimator_by_its_name(reviews, user, window):
    def add(name):
        window.own_estimators.add_action.trigger()
        (dialog,) = [each for each in window.findChildren(QInputDialog) if each.isVisible()]
        user.type(dialog.findChild(QLineEdit), name)
        dialog.accept()

    user.drop(reviews)
    Importer(user).open()
    add("tests.own_estimators:Missing")
    assert "Missing" in window.notice.text
    add("tests.own_estimators:MaxLogistic")
    user.configure(protocol=KFold, folds=3)
    result = user.run()
    assert (result.job.method, result.scores.accuracy) == ("tests.own_estimators:MaxLogistic", 1)
