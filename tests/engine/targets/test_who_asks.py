"""A new kind of label is one folder of `engine.targets` and one view, so little else may ask."""

import ast
from pathlib import Path

from engine.targets.registry import TASKS

ROOT = Path(__file__).parents[3]
KNOW_THE_KINDS = ("engine/targets/", "milgui/gui/targets/")
# Types and values that stand for one kind.
NAMES = {
    *("Classes", "ClassTarget", "Classification", "Scores", "CLASSES", "class_scores"),
    *("NumberOutput", "NumberTarget", "NumberAnswers", "Regression", "NumberScores", "NUMBERS"),
    *("Labels", "LabelTarget", "LabelAnswers", "MultiLabel", "LabelScores", "LABEL_SETS"),
}
GUESSES = {"look_like_numbers", "is_regression", "are_numbers"}

# Old files marked a regression in a way of their own. Users' estimators take only some kinds.
MAY_ASK = {
    "engine/evaluation/result.py",
    "engine/methods/outside.py",
    "engine/storage/migrations/without_outline.py",
    "milgui/cli/load_options.py",  # --task says how a column of times is read
}


def names_in(node):
    parts = list(ast.walk(node))
    names = {getattr(each, "id", None) or getattr(each, "attr", None) for each in parts}
    return names | {each.value for each in parts if isinstance(each, ast.Constant)}


def is_question(node):
    if isinstance(node, ast.Compare | ast.match_case):
        subject = node.pattern if isinstance(node, ast.match_case) else node
        return bool(names_in(subject) & (NAMES | TASKS.keys()))
    if isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("isinstance", "issubclass"):
        return bool(names_in(node.args[1]) & NAMES)
    return isinstance(node, ast.Name | ast.Attribute) and bool(names_in(node) & GUESSES)


def test_only_a_handful_of_files_ask_which_kind_of_label_they_have():
    asking = set()
    for path in (*(ROOT / "engine").rglob("*.py"), *(ROOT / "milgui").rglob("*.py")):
        name, text = path.relative_to(ROOT).as_posix(), path.read_text("utf-8")
        if name.startswith(KNOW_THE_KINDS) or not any(
            w in text for w in (*NAMES, *GUESSES, *TASKS)
        ):
            continue
        if any(map(is_question, ast.walk(ast.parse(text)))):
            asking.add(name)
    assert asking == MAY_ASK
