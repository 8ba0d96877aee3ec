"""MATLAB files, versions 4 to 7.3, and the PRTools data sets in them."""

import warnings
from contextlib import nullcontext
from typing import Any

import numpy as np

from engine.data.matrices import is_sparse
from engine.formats.arrays.many_bags import table_from
from engine.formats.arrays.matlab_check import check_structure
from engine.formats.arrays.variables import (
    Variables,
    check_declared,
    is_numeric,
    last_part,
    vector,
)
from engine.formats.errors import Question, check_free_memory, damaged, shown
from engine.formats.inputs import Input, suffix_of
from engine.formats.inventory import Part, only_fit
from engine.formats.options import Role
from engine.formats.text.column_names import name_suggests
from engine.formats.text.table import Column, Table
from engine.runtime.errors import DataError
from . import hdf5


def recognises(source: Input) -> bool:
    head = source.head
    if head.startswith(b"MATLAB") and head[126:128] in (b"IM", b"MI"):
        return True
    return suffix_of(source.path) == ".mat" and b"\0" in head[:4]  # version 4 has no signature


def read(source: Input) -> Table:
    variables = arrays_in(source)
    sets = [name.removesuffix(".nlab") for name in variables if name.endswith(".nlab")]
    if source.options.variable in sets:
        sets = [source.options.variable]
        source.used_options.add("variable")
    if sets:
        name = only_fit(sets, "variable", "There are several data sets: {}.")
        source.inventory.uses(Part.VARIABLE, *(k for k in variables if k.startswith(f"{name}.")))
        return _prtools(variables, name)
    objects = {k: v for k, v in variables.items() if isinstance(v, hdf5.MatlabClassObject)}
    plain = {name: value for name, value in variables.items() if name not in objects}
    if objects and not any(np.size(value) > 1 for value in plain.values()):
        raise DataError(
            f"It holds a MATLAB class object, {shown(next(iter(objects)))}, which only MATLAB can "
            "decode. There, copy the object's fields into plain arrays and save those: "
            "save('plain.mat', 'features', 'bag_ids', 'labels')."
        )
    table = table_from(plain, source, in_pages=True)
    _name_objects(objects, table, source)
    return table


def _name_objects(objects: dict[str, hdf5.MatlabClassObject], table: Table, source: Input) -> None:
    """One that may be the missing bag ids or labels stops the reading."""
    options = source.options
    has_labels = any(column.per_bag for column in table.columns)
    needs_labels = not (
        has_labels or options.labels or options.label or options.time or options.like
    )
    for name, found in objects.items():
        fact = (
            f"{shown(name)} is a MATLAB {found.kind or 'class'} object, which only MATLAB can "
            "decode. There, convert it with cellstr(...) or double(...), and save it again."
        )
        if not table.structured and name_suggests(last_part(name), Role.BAG):
            raise DataError(fact)
        if needs_labels:
            advice = "Or pass a table of labels with --labels, or --label none."
            raise Question(fact, "labels", advice=advice)
        source.inventory.uses(Part.VARIABLE, name)
        source.notices.append(fact)


def arrays_in(source: Input) -> Variables:
    """Fields of structures become variables with dotted names."""
    from scipy.io import loadmat

    if source.head[512:].startswith(hdf5.SIGNATURE):
        with hdf5.walking(source) as walker:
            variables = _flattened(walker.members(walker.file, 0))
    else:
        source.monitor.report(f"Reading {source.path.name}")
        with source.open() as file, damaged("MATLAB file"):
            objects = check_structure(source)
            source.free_memory()
            # SciPy gives every object the same name, and warns of that.
            with warnings.catch_warnings(action="ignore") if objects else nullcontext():
                stored = loadmat(file, spmatrix=False)
            plain = {k: v for k, v in stored.items() if not (k.startswith("__") or _is_object(v))}
            variables = _flattened(plain)
            variables |= {name: hdf5.MatlabClassObject(kind) for name, kind in objects.items()}
    source.inventory.holds(Part.VARIABLE, variables)
    return variables


def _is_object(value: Any) -> bool:
    return isinstance(value, hdf5.MatlabClassObject) or type(value).__name__ == "MatlabOpaque"


def _fields(value: Any) -> dict[str, Any] | None:
    """Of a structure; or of several, in an array or in cells, each field with a cell for each."""
    if not isinstance(value, np.ndarray):
        return value if isinstance(value, dict) else None
    if value.dtype.names:
        return {
            name: value[name].item() if value.size == 1 else np.asarray(value[name])
            for name in value.dtype.names
        }
    if value.dtype != object or not value.size or not all(map(_is_structure, value.flat)):
        return None
    records = [_fields(cell) or {} for cell in value.flat]
    names = dict.fromkeys(name for record in records for name in record)
    check_free_memory(100 * len(names) * len(records))
    fields = {name: np.empty(value.shape, object) for name in names}
    for name, cells in fields.items():
        for index, record in zip(np.ndindex(value.shape), records, strict=True):
            cells[index] = record.get(name, np.empty((0, 0)))
    return fields


def _is_structure(cell: Any) -> bool:
    has_fields = isinstance(cell, np.ndarray) and cell.dtype.names and not _is_object(cell)
    return isinstance(cell, dict) or bool(has_fields)


def _flattened(stored: dict[str, Any]) -> Variables:
    variables: Variables = {}
    for name, value in stored.items():
        is_cells = isinstance(value, np.ndarray) and value.dtype == object
        if _is_object(value) or (is_cells and any(map(_is_object, value.flat))):
            variables[name] = hdf5.MatlabClassObject(getattr(value, "kind", ""))
        elif (fields := _fields(value)) is not None:
            variables |= _flattened({f"{name}.{key}": item for key, item in fields.items()})
        else:
            variables[name] = _checked(value)
    return variables


def _checked(value: Any) -> Any:
    if is_sparse(value):
        check_declared(value)
        value = value.tocsc()
        value.check_format(full_check=True)  # SciPy trusts the file's indices
        if (np.diff(value.indptr) < 0).any():  # which that check skips if there are no values
            raise ValueError("a sparse matrix's columns overlap")
    elif isinstance(value, np.ndarray) and value.dtype == object:
        for index, cell in np.ndenumerate(value):
            value[index] = _checked(cell)
    elif isinstance(value, np.ndarray) and value.dtype.kind == "U":
        return np.strings.rstrip(value)  # the rows of a character matrix are padded
    return value


def _prtools(variables: Variables, name: str) -> Table:
    features, bags = variables.get(f"{name}.data"), variables.get(f"{name}.ident.milbag")
    if bags is None or not is_numeric(features):
        raise DataError("This PRTools data set has no `milbag` identifiers, so it has no bags.")
    with damaged("PRTools data set"):
        classes, current = variables[f"{name}.lablist"], 0
        if classes.dtype == object and classes.ndim == 2 and classes.shape[1] == 4:
            # One row per labelling, and a last row that says which is in use.
            current = int(np.ravel(classes[-1, 1])[0]) - 1
            classes = classes[current, 0]
        numbers = np.asarray(variables[f"{name}.nlab"])[:, current].astype(np.int64)
        texts = ["", *(vector(classes).texts().tolist() if np.size(classes) else [])]
        labels = Column.of([texts[n] or None for n in numbers], name="label", role=Role.LABEL)
        bag = vector(bags, name="milbag", role=Role.BAG)
    table = Table.around(features, [bag, labels], declared=True)
    names = np.ravel(variables.get(f"{name}.featlab", []))
    if names.dtype.kind == "U" and len(names) == len(table.columns) - 2:
        table.name_features(names.tolist())
    return table
