"""The parts of the build that need no PyInstaller. `packaging/check_build.py` checks the whole."""

import importlib
import os
import plistlib
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

PACKAGING = Path(__file__).parents[2] / "packaging"


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(PACKAGING)
    return importlib.import_module


def test_only_requirements_may_be_bundled(script):
    excluded = set(script("contents").excluded_modules())
    assert {"pytest", *filter(importlib.util.find_spec, ("dask", "distributed"))} <= excluded
    assert excluded.isdisjoint({"engine", "milgui", "llvmlite", "shiboken6", "et_xmlfile"})
    assert excluded.isdisjoint({"PIL", "flowio", "google", "onnxruntime", "openslide_bin", "rdkit"})


def test_the_licences_follow_the_bundled_files(script):
    index, _, texts = script("licences").licence_text([np.__file__, os.__file__]).partition("====")
    assert f"- numpy {np.__version__}" in index
    assert "scipy" not in index
    assert "Other system libraries" not in index
    assert "NumPy Developers" in texts


@pytest.mark.parametrize(("name", "start"), [("a.ico", b"\0\0\1\0"), ("a.icns", b"icns")])
def test_the_icons_have_their_systems_formats(script, tmp_path, name, start):
    assert Path(script("icons").draw_icon(tmp_path / name)).read_bytes().startswith(start)


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("gio"), reason="needs GLib's gio")
def test_the_menu_entry_starts_the_program_in_any_folder(tmp_path):
    folder = shutil.copytree(PACKAGING / "linux", tmp_path / 'my "100%" $app\'s \\ `folder`')
    (folder / "milgui.svg").touch()
    (folder / "milgui").write_text('#!/bin/sh\necho "$1" >"$HOME/part"; mv "$HOME/part" "$1"\n')
    (folder / "milgui").chmod(0o755)
    environment, opened = {"HOME": str(tmp_path), "PATH": os.defpath}, tmp_path / "my bags.csv"
    subprocess.run([folder / "add-to-menu.sh"], env=environment, check=True)
    entry = tmp_path / ".local/share/applications/milgui.desktop"
    subprocess.run([shutil.which("gio"), "launch", entry, opened], env=environment, check=True)
    deadline = time.monotonic() + 60
    while not opened.exists() and time.monotonic() < deadline:
        time.sleep(0.02)
    assert opened.read_text() == f"{opened}\n"


def test_the_macos_app_owns_projects_and_models(script):
    plist = plistlib.loads(plistlib.dumps(script("macos").INFO_PLIST))
    suffixes = {
        each["UTTypeIdentifier"]: each["UTTypeTagSpecification"]["public.filename-extension"]
        for each in plist["UTExportedTypeDeclarations"]
    }
    (owned,) = (each for each in plist["CFBundleDocumentTypes"] if each["LSHandlerRank"] == "Owner")
    assert [suffixes[kind] for kind in owned["LSItemContentTypes"]] == [["milgui"], ["milmodel"]]


def test_the_lowest_versions_are_those_that_are_allowed(script):
    contents = script("contents")
    for_tests = contents.PROJECT["optional-dependencies"]["dev"]
    allowed = {
        (canonicalize_name(each.name), Version(limit.version))
        for each in map(Requirement, [*contents.REQUIREMENTS, *for_tests])
        for limit in each.specifier
        if limit.operator == ">="
    }
    lines = (PACKAGING / "constraints-lowest.txt").read_text().splitlines()
    pins = (line.split("==") for line in lines if not line.startswith("#"))
    assert {(canonicalize_name(name), Version(number)) for name, number in pins} == allowed
