"""From the offer of `auto` to what it found."""

import json

import numpy as np
import pytest

from engine.data.bags import BagSet
from engine.evaluation.protocols import KFold
from engine.formats import save
from engine.methods.contract.live import BLEND
from engine.storage.project import load_project
from milgui.cli import main
from milgui.generated_slides import generated_slides
from milgui.gui.state.session import Source
from milgui.gui.tabs.inspect.view import KEYS
from milgui.gui.tabs.live.panel import Frame
from tests.milgui.gui.chemist import write_molecules
from tests.milgui.gui.tabs.inspect.viewer import Viewer, cells


def test_auto_is_offered_for_own_data_and_runs_in_one_click(user, window, tmp_path):
    user.open_sample("musk1")
    assert window.data_view.offer.isHidden()
    window.opening.open_path(write_molecules(tmp_path / "few.csv", n_bags=8), ignore=["scaffold"])
    user.wait()
    window.form.tune.setChecked(True)
    user.show_tab(window.data_view)
    job = user.run(window.data_view.offer.offer_button).job
    assert (job.method, job.protocol, job.tune) == ("auto", KFold(4), False)
    assert window.form.tune.isHidden()


@pytest.mark.slow
def test_a_run_at_chance_offers_auto_which_does_not_offer_itself(user, window):
    twins = np.repeat(np.random.default_rng(0).normal(size=(12, 3, 2)), 2, axis=0)
    window.session.open(Source(BagSet.from_bags(twins, np.arange(24) % 2)))
    user.configure("falcon+", KFold, folds=2)
    user.run()
    user.show_tab(window.results_view)
    notice = window.results_view.warnings
    assert "no better than chance" in notice.text
    assert user.run(notice.offer_button).job.method == "auto"
    assert "no better than chance" in notice.text
    assert notice.offer_button.isHidden()


@pytest.mark.slow
def test_auto_lights_up_the_tumours_and_its_panel_shows_the_members(user, window):
    viewer = Viewer(user)
    result = viewer.show(generated_slides(), "auto", protocol=KFold(2), page=KEYS)
    viewer.click_in_list(0)
    page, tumour = viewer.view.keys, result.queried[[0]].instance_labels == "tumour"
    assert set(cells(page.table, "Label")[:2]) == {"tumour"}
    assert cells(page.table, "Label")[: 2 * tumour.sum()].count("tumour") == tumour.sum()
    assert float(page.auc.text().split()[2].rstrip(",")) > 0.95
    assert result.scores.auc > 0.9
    assert window.results_view.summary.text == result.blend.sentence
    user.show_tab(window.live_view)
    panel = window.live_view.panel
    assert [bar.value for bar in panel.members.bars] == [100 * each.auc for each in result.blend]
    assert panel.leader.figure.text() == max(result.blend, key=lambda each: each.weight).title
    panel.draw(Frame(result.job, result.work, {BLEND: result.posted[BLEND]}))
    assert [bar.value for bar in panel.members.bars] == [100 * e.auc for e in result.posted[BLEND]]
    assert panel.leader.remark.text().endswith("in the present fold")


@pytest.mark.slow
def test_the_blend_is_in_the_json_the_terminal_the_report_and_the_project(tmp_path, capsys):
    data, report, project = (tmp_path / name for name in ("a.npz", "a.html", "a.milgui"))
    save(generated_slides(12, 6), data)
    command = ["evaluate", str(data), "--method", "auto", "--cv", "2"]
    outputs = ["--json", "--save-report", str(report), "--save-project", str(project)]
    assert main([*command, *outputs]) == 0
    shown = json.loads(capsys.readouterr().out)["blend"]
    assert sum(member["weight"] for member in shown["members"]) == pytest.approx(1)
    blend = load_project(project).runs[0].result.blend
    assert [each._asdict() for each in blend] == shown["members"]
    assert main(command) == 0
    for text in (capsys.readouterr().out, report.read_text(encoding="utf-8")):
        assert shown["summary"] in text
        assert all(each.title in text for each in blend)
