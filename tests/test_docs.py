"""Every example on every page is run, on small made-up files with the names that it uses.

Three kinds are only parsed: those that need a cluster, those that install or build, and commands
within a sentence or a table, which are outlines or benchmarks.
"""

import re
import shlex
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import milgui
from milgui import cli
from milgui.cli.parsing import parsers
from tests.engine.sources.material import write_molecules, write_tubes
from tests.milgui.gui.own_files import write_slides

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
NOT_CODE = {"text", "csv", "json"}  # output, diagrams and the contents of files


def read(path):
    return path.read_text(encoding="utf-8")


def on_each(pages):
    return pytest.mark.parametrize(
        "page", pages, ids=lambda page: page.relative_to(ROOT).as_posix()
    )


@pytest.fixture
def users_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    bags = np.repeat(np.arange(20), 3)
    values = np.random.default_rng(0).normal(size=(len(bags), 3)) + bags[:, None] % 2
    table = pd.DataFrame(values, columns=["x", "y", "z"]).assign(bag=bags, label=bags % 2)
    table.to_csv("FILE", index=False)
    sites = np.where(bags < 8, "north", "south")
    patients = [f"p{bag // 2}" for bag in bags]
    table.assign(patient=patients, site=sites).to_csv("bags.csv", index=False)
    table.drop(columns="label").assign(pIC50=5 + bags / 7, scaffold=bags // 2).to_csv(
        "conformers.csv", index=False
    )
    table.drop(columns="label").to_csv("new.csv", index=False)
    table.rename(columns={"bag": "molecule", "label": "activity"}).to_excel(
        "table.xlsx", index=False
    )
    Path("splits.csv").write_text(
        "train,val,test\n" + "".join(f"{n},{n + 6},{n + 12}\n" for n in range(6))
    )
    for folder in ("slides", "new_slides"):
        Path(folder).mkdir()
        for bag in range(4):
            np.save(f"{folder}/s{bag}.npy", values[bags == bag])
    Path("cohort.csv").write_text("slide,grade\ns0,low\ns1,high\ns2,low\ns3,high\n")
    write_slides(Path("study"), 32)
    write_molecules(Path("assay.csv"))
    Path("new.smi").write_text("CCOc1cccs1\n")
    write_tubes(Path("tubes"))
    write_tubes(Path("new-tubes"), 2)
    for number in range(20):
        pixels = np.random.default_rng(number).integers(0, 255, (100, 200, 3), np.uint8)
        for folder in (f"leaves/{'rust' if number % 2 else 'healthy'}", "new-leaves"):
            Path(folder).mkdir(parents=True, exist_ok=True)
            Image.fromarray(pixels).save(f"{folder}/{number}.png", compress_level=0)


def check_command(line):
    match shlex.split(line, comments=True):
        case ["milgui", *words] if "--scheduler" in words:
            parsers(words[0])[0].parse_args(words)
        case ["milgui", "evaluate" | "train" as command, "leaves", *words]:  # with no download
            assert cli.main([command, "leaves", *words, "--encoder", "statistics"]) == 0, line
        case ["milgui", *words]:
            assert cli.main(words) == 0, line
        case ["dask", program, *words]:
            pytest.importorskip("distributed")
            import_module(f"distributed.cli.dask_{program}").main.make_context(program, words)
        case ["pip", "install", package]:
            extra = re.fullmatch(r"\.\[(\w+)\]", package)[1]
            assert f"\n{extra} = [" in read(ROOT / "pyproject.toml")
        case ["python3", script, action, *words]:
            assert f'"{action}"' in read(ROOT / script), line
            assert all((ROOT / word).exists() for word in words if word.endswith(".py")), line
        case _:
            pytest.fail(f"There is no check for: {line}")


def help_of(command):
    return parsers(command)[1][command].format_help()


def script_of(benchmark):
    package = ROOT / "benchmarks" / benchmark
    return read(package / "__main__.py" if package.is_dir() else package.with_suffix(".py"))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", read(page)), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


@on_each(PAGES)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`]*`", "", BLOCK.sub("", read(page)))  # a SMILES can look like a link
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", prose):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


def test_the_site_lists_every_page():
    listed = re.findall(r"^ +- (?:.*: )?(\S+\.md)$", read(ROOT / "mkdocs.yml"), re.MULTILINE)
    assert sorted(ROOT / "docs" / name for name in listed) == sorted((ROOT / "docs").rglob("*.md"))


def test_the_api_page_has_every_public_name():
    listed = re.findall(r"^::: milgui\.(\w+)$", read(ROOT / "docs/reference/api.md"), re.MULTILINE)
    assert sorted(listed) == sorted(milgui.__all__)


def test_every_picture_is_used():
    text = "".join(map(read, [*PAGES, ROOT / "mkdocs.yml"]))
    pictures = [each for each in (ROOT / "docs" / "images").glob("*.*") if each.suffix != ".py"]
    assert [each.name for each in pictures if f"images/{each.name}" not in text] == []


@pytest.mark.slow_after_first
@on_each([page for page in PAGES if "```" in read(page)])
def test_the_examples_run(page, users_folder):
    blocks = BLOCK.findall(read(page))
    assert 2 * len(blocks) == read(page).count("```")
    for language, text in blocks:
        if language == "python":
            exec(text, {})
        elif language == "toml":
            assert text in read(ROOT / "docs" / "example-plugin" / "pyproject.toml")
        elif language not in NOT_CODE:
            for line in text.splitlines():
                check_command(line)


def test_commands_within_the_text_exist_and_have_their_flags():
    text = " ".join(BLOCK.sub("", read(page)) for page in PAGES)
    ours = re.findall(r"`milgui\s+([a-z-]+)([^`]*)`", text)
    benchmarks = re.findall(r"python\s+-m\s+benchmarks\.([a-z_]+)([^`]*)`", text)
    assert ours
    assert benchmarks
    described = [
        *((help_of(name), rest) for name, rest in ours if name[0] != "-"),
        *((script_of(name), rest) for name, rest in benchmarks),
    ]
    for description, rest in described:
        for flag in re.findall(r"(?<![\w-])--?[a-zA-Z][\w-]*", rest):
            assert re.search(rf"(?<![\w-]){flag}(?![\w-])", description), rest
