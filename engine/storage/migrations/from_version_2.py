"""Rewrites the documents of versions 1 and 2 as version 3."""

from typing import Any, TypeAlias

from engine.data.schema import Schema

Json: TypeAlias = dict[str, Any]

# How the warnings began that code acts on, with the code and the gravity that they now have.
_KNOWN_WARNINGS = {
    "The best score of a grid is optimistic": ("settings_picked_on_test_bags", "doubt"),
    "These scores are optimistic, since the threshold": ("threshold_picked_on_test_bags", "doubt"),
    "Groups with bags on both sides of a fold": ("split_groups", "doubt"),
    "Groups that training and test bags share": ("split_groups", "doubt"),
    "Test bags with the same instances": ("split_copies", "doubt"),
    "FAMER used its linear solver": ("linear_solver", "note"),
    "Every bag was predicted": ("one_prediction", "note"),
    "This run’s accuracy": ("accuracy_of_guessing", "note"),
    "This run is no better than chance": ("auc_of_guessing", "note"),
    "This run is hardly better": ("r2_of_guessing", "note"),
}
# In place of a task, a regression named this as its positive class.
_REGRESSION_MARK = "a higher value"
# What it meant that a key was absent.
_METHOD_DEFAULTS: Json = {"package": "", "task": None, "calibrate": False, "threshold": None}
_JOB_DEFAULTS: Json = {"threads": -1, "tune": False, "by": ()}
_ENTRY_DEFAULTS: Json = {"package": "", "label": ""}
_RESULT_DEFAULTS: Json = {
    **dict.fromkeys(("balance", "units", "unfamiliar", "margin", "learned")),
    **dict.fromkeys(("blends", "thresholds"), ()),
}


def project(document: Json) -> None:
    for dataset in document["datasets"]:
        if "bags" in dataset:
            _bags(dataset["bags"])
    for job in (*document["results"], *document["grids"]):
        if job["protocol"]["kind"] == "hold-out":  # which learned from the rest of the bag's group
            job["protocol"]["grouped"] = False
        _method(job)
        _fill(job, _JOB_DEFAULTS)
    for entry in document.get("study", {}).get("entries", ()):
        _fill(entry, _ENTRY_DEFAULTS)
    for data in document.get("study", {}).get("data", ()):
        if data.get("positive_label") == _REGRESSION_MARK:
            data |= {"positive_label": None, "task": "regression"}
    for result in document["results"]:
        result["notices"] = [_notice([text]) for text in result.pop("warnings")]
        _fill(result, _RESULT_DEFAULTS)


def model(document: Json) -> None:
    document["checks"] = {"familiarity": {}, "margin": None}
    document.setdefault("rule", {"sigmoids": None, "threshold": None})
    _bags(document["bags"])
    _method(document)


def _fill(stored: Json, defaults: Json) -> None:
    stored |= defaults | stored


def _method(job: Json) -> None:
    _fill(job, _METHOD_DEFAULTS)
    job["resolved_task"] = "classification"
    if job["positive_label"] == _REGRESSION_MARK:
        job |= {"resolved_task": "regression", "positive_label": None}


def _bags(bags: Json) -> None:
    texts = bags.pop("warnings")
    in_parts = bags.pop("warning_parts", None) or [[text] for text in texts]
    bags["notices"] = [_notice(parts) for parts in in_parts]
    # All that these versions kept of the reading was this sentence. Without it they counted from
    # 1, which was wrong if the training file had been converted from rows that count from 0.
    from_zero = "The feature indices count from 0." in texts
    schema = Schema(index_base=0 if from_zero else 1, index_base_is_assumed=not from_zero)
    bags["schema"] = schema.to_json()
    _fill(bags, {"carried": [], "bag_columns": [], "tile_size": None, "files": None})


def _notice(parts: list[Any]) -> Json:
    for start, (code, gravity) in _KNOWN_WARNINGS.items():
        if str(parts[0]).startswith(start):
            return {"parts": parts, "code": code, "values": {}, "gravity": gravity}
    return {"parts": parts}
