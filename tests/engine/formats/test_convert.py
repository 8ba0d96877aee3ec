import pytest

from engine.formats import load
from engine.formats.options import LOAD_OPTIONS
from engine.runtime.messages import flag
from milgui.cli import main
from tests.engine.formats.toy import assert_is_toy, text, written


def test_the_message_names_the_flag_that_makes_convert_work(tmp_path, capsys):
    path = written(tmp_path, text("BLLL*", "bag,label,class,labels,a,b,c"))
    command = ["convert", str(path), str(tmp_path / "out.arff")]
    assert main(command) == 2
    assert "--label COLUMN" in capsys.readouterr().err
    assert main([*command, "--label", "2", "--ignore", "3-4"]) == 0
    assert_is_toy(load(tmp_path / "out.arff"))


def test_every_option_of_load_has_a_flag_and_is_documented(capsys):
    with pytest.raises(SystemExit):
        main(["info", "--help"])
    usage = capsys.readouterr().out
    assert {name for name in LOAD_OPTIONS if flag(name) not in usage} == {"like", "splits"}
    assert all(f"\n{name} : " in load.__doc__ for name in LOAD_OPTIONS)


def test_convert_names_the_columns_that_it_cannot_write(tmp_path, capsys):
    path = written(tmp_path, text("BL*GG", "bag,label,a,b,c,patient,ward"))
    assert main(["convert", str(path), str(tmp_path / "out.npz")]) == 0
    assert "Did not write" not in capsys.readouterr().err
    path.write_text(path.read_text().replace("patient", "site"))
    assert main(["convert", str(path), str(tmp_path / "out.csv")]) == 0
    assert "Did not write 'site', 'ward'" in capsys.readouterr().err
