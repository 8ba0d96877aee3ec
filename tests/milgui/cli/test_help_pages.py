import re
import shlex

import pytest

from engine.methods.contract.method import Method
from engine.methods.registry import METHODS
from engine.runtime.parameters import Parameter
from milgui.cli import main
from milgui.cli.help import flags_of
from milgui.cli.help_pages import PAGES
from milgui.cli.parsing import parsers, parsers_for


@pytest.fixture
def printed(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")

    def by(line):
        try:
            assert main(line.split()) == 0
        except SystemExit as leaving:
            assert leaving.code == 0  # noqa: PT017
        return capsys.readouterr().out

    return by


def flags_in(text):
    return set(re.findall(r"--[a-z][\w-]*", text.replace("--[no-]", "--")))


@pytest.mark.parametrize("command", PAGES)
def test_the_short_help_is_short_and_the_long_one_has_every_flag(printed, command):
    lines = printed(f"{command} --help").splitlines()
    assert len(lines) <= 45
    assert max(map(len, lines)) < 80
    flags = {flag for flag in flags_of(parsers(command)[1][command]) if flag[1] == "-"}
    unlisted = flags - flags_in(printed(f"{command} --help-all"))
    assert all(re.match("--(no-)?new-", flag) for flag in unlisted)  # --new-guessed tells of them


def test_the_examples_are_valid_commands():
    for page in PAGES.values():
        for words in map(shlex.split, page.examples.values()):
            assert parsers_for(words[0], words)[0].parse_args(words).handler


@pytest.mark.parametrize("line", ["--method famer --help", "-h --method=famer"])
def test_a_named_method_adds_its_own_flags(printed, line):
    added = flags_in(printed(f"evaluate {line}")) - flags_in(printed("evaluate --help"))
    assert added == {each.flags[0] for each in METHODS["famer"].parameters}


def test_the_methods_are_listed_with_their_uses(printed):
    text = " ".join(printed("methods").split())
    assert all(f" {each.name} {each.use}" in text for each in METHODS.all())


def test_a_method_is_described_with_its_defaults(printed, capsys):
    text = " ".join(printed("methods falcon+").split())
    assert re.search(r"-C, --citers N [^(]* \(default: 4\)", text)
    assert main(["methods", "falcons"]) == 2
    assert "must be one of auto," in capsys.readouterr().err


def test_a_plug_in_is_listed_and_described(printed):
    depth = Parameter("depth", "Depth", "How deep, up to 100%.", int, 3)
    fields = {"label": "Mine", "help": "Guesses.", "family": "Others", "estimator": object}
    METHODS.register(Method(name="mine", parameters=(depth,), **fields), "my-package")
    try:
        assert re.search(r"Others:\n  mine +Guesses. \(From my-package.\)", printed("methods"))
        for line in ("methods mine", "train --method mine --help"):
            assert re.search(r"--set depth=VALUE +How deep, .*\(default: 3\)", printed(line))
    finally:
        METHODS.unregister("mine")


@pytest.mark.parametrize(
    "flags",
    ["-R3", "--ref 3", "--method nsk --kern linear", "--weka -H 2", "--meth famer --bits 3"],
)
def test_a_line_means_the_same_as_with_every_methods_flags(flags):
    words = ["evaluate", "bags.csv", *flags.split()]
    ours, whole = (
        {name: value for name, value in vars(parser.parse_args(words)).items() if value is not None}
        for parser, _ in (parsers_for("evaluate", words), parsers("evaluate"))
    )
    assert ours == whole
