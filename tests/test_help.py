"""`help()` is enough: every public name documents its parameters and results, and examples run."""

import doctest
import inspect
import re
from enum import Enum
from typing import get_type_hints

import pytest
from sklearn.base import BaseEstimator

import milgui

every_name = pytest.mark.parametrize("name", milgui.__all__)


def section(text, title):
    found = re.search(rf"^{title}\n-+\n(.*?)(?=^\w+\n-+\n|\Z)", text, re.MULTILINE | re.DOTALL)
    return found[1] if found else ""


def named_in(text):
    """The entries of a NumPy-style section."""
    heads = re.findall(r"^(\S.*?)(?: :.*)?$", text, re.MULTILINE)
    return {name.lstrip("*") for head in heads for name in head.split(", ")}


@every_name
def test_the_parameters_and_results_are_described(name):
    thing = getattr(milgui, name)
    text = inspect.cleandoc(thing.__doc__)
    described = named_in(section(text, "Parameters")) | named_in(section(text, "Attributes"))
    if inspect.isclass(thing) and issubclass(thing, BaseException | Enum | dict | tuple):
        assert text.split("\n")[0].endswith(".")
        return
    parameters = inspect.signature(thing).parameters.values()
    wanted = {each.name for each in parameters if each.kind is not each.VAR_KEYWORD}
    wanted = {name for name in wanted if not name.startswith("_")}
    assert wanted - {"store"} <= described  # a BagSet's `matrix`, as it is kept
    if inspect.isfunction(thing) and inspect.signature(thing).return_annotation not in (
        None,
        "None",
    ):
        assert section(text, "Returns")


@every_name
def test_the_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    thing = getattr(milgui, name)
    examples = doctest.DocTestParser().get_doctest(thing.__doc__, {}, name, None, 0)
    assert doctest.DocTestRunner().run(examples).failed == 0
    if inspect.isclass(thing) and issubclass(thing, BaseEstimator):
        if not inspect.isabstract(thing):
            assert examples.examples
            assert section(inspect.getdoc(thing), "References")
        members = inspect.getmembers(thing, inspect.isfunction)
        assert [key for key, each in members if key[0] != "_" and not inspect.getdoc(each)] == []


def test_the_types_that_functions_return_are_public():
    public = [getattr(milgui, name) for name in milgui.__all__]
    returned = {get_type_hints(each)["return"] for each in public if inspect.isfunction(each)}
    ours = {each for each in returned if each.__module__.startswith(("engine", "milgui"))}
    assert milgui.Model in ours
    assert ours <= set(public)
