"""Finds the molecules in text: SMILES among a table's cells, and the records of .smi and .sdf."""

import re
from collections.abc import Iterator

from engine.sources.source import Listing

_ATOM = r"\[[^\[\]\s]+\]|Cl|Br|[BCNOPSFIbcnops*]"
_SMILES = re.compile(rf"(?:{_ATOM})(?:{_ATOM}|[-=#$:/\\.()%\d])*(?: \|.*\|)?")
_ELEMENT = re.compile(r"\[\d*[A-Za-z]|^[^\[]")
_CODE = re.compile(r"[A-Za-z]+[-.]?\d+")  # such as C101, which is a name though its letters fit
_COUNTS_LINE = re.compile(r"[ \d]{6}.*V[23]000\s*")
_PROPERTY = re.compile(r">.*?<(.+)>")
_EXTENSION = re.compile(r"(?<=\S) \|[^|]*\|(?=\s|$)")  # of CXSMILES
_HEADER_LINES = 3  # of a molfile


def looks_like_smiles(text: str) -> bool:
    """By its spelling alone."""
    if _CODE.fullmatch(text) and not re.search(r"\d\D", text):
        return False
    return bool(_SMILES.fullmatch(text) and _ELEMENT.match(text))


def names_smiles(name: str) -> bool:
    plain = name.casefold()
    is_other = any(word in plain for word in ("scaffold", "murcko", "fragment"))
    return ("smile" in plain or plain.strip() == "smi") and not is_other


def split(text: str, suffix: str) -> Listing:
    lines = text.replace("\r\n", "\n").split("\n")
    return _smiles_list(lines) if suffix in (".smi", ".smiles") else _structure_file(lines)


def _smiles_list(lines: list[str]) -> Listing:
    """Each line has a SMILES, and then perhaps a name and further columns."""
    kept = {
        number: _EXTENSION.sub("", line).strip()
        for number, line in enumerate(lines, 1)
        if line.strip() and not (line.startswith("#") and not _is_header(line, number))
    }
    rows = dict(zip(kept, _cells(list(kept.values())), strict=True))
    first = next(iter(rows), 0)
    header = rows.pop(first) if rows and any(map(names_smiles, rows[first])) else []
    if header and len(rows) and looks_like_smiles(header[0]):  # a molecule called "smiley"
        rows, header = {first: header} | rows, []
    at = next((j for j, name in enumerate(header) if names_smiles(name)), 0)
    width = max(map(len, [header, *rows.values()]))
    columns = [[row[j] if j < len(row) else "" for row in rows.values()] for j in range(width)]
    names = [header[j] if j < len(header) else None for j in range(width)]
    others = [(names[j], columns[j]) for j in range(width) if j != at]
    return Listing(columns[at] if columns else [], list(rows), others)


def _is_header(line: str, number: int) -> bool:
    words = line.lstrip("# ").split()
    return number == 1 and bool(words) and words[0].casefold() == "smiles" and len(words) < 6


def _cells(lines: list[str]) -> list[list[str]]:
    """A name may hold blanks, so they separate columns only if every line has as many."""
    lines = [line.lstrip("# ") for line in lines]
    for mark in "\t,;":
        if lines and 2 * sum(mark in line.split(" ")[0] for line in lines) > len(lines):
            if mark == "\t" or all(line.count(mark) == lines[0].count(mark) for line in lines):
                return [[cell.strip(' "') for cell in line.split(mark)] for line in lines]
            return [[cell.strip(' "') for cell in line.split(mark, 1)] for line in lines]
    if 2 * sum("\t" in line for line in lines) > len(lines):  # a blank before the name, then tabs
        return [[*(cells := line.split("\t"))[0].split(None, 1), *cells[1:]] for line in lines]
    words = [line.split() for line in lines]
    if len(set(map(len, words))) == 1:
        return words
    if lines and any(map(names_smiles, words[0])) and len(words[0]) > 2:
        n_last = len(words[0]) - 2
        return [
            [each[0], " ".join(each[1:-n_last]), *each[-n_last:]] if each[n_last + 2 :] else each
            for each in words
        ]
    return [line.split(None, 1) for line in lines]


def _structure_file(lines: list[str]) -> Listing:
    """The entries are molfiles, and the columns their titles and their data fields."""
    blocks, starts, titles, fields = [], [], [], []
    for start, record in _records(lines):
        end = next((j + 1 for j, line in enumerate(record) if line.startswith("M  END")), None)
        counts = next((j for j, line in enumerate(record) if _COUNTS_LINE.fullmatch(line)), None)
        # Writers drop or add a blank line where the title is empty.
        counts = _HEADER_LINES if counts is None else counts
        titles.append(record[counts - _HEADER_LINES].strip() if counts >= _HEADER_LINES else "")
        blocks.append("\n" * _HEADER_LINES + "\n".join(record[counts:end]) + "\n")
        starts.append(start)
        fields.append(_data_fields(record[end:] if end else []))
    names = dict.fromkeys(name for each in fields for name in each)
    columns = [(name, [each.get(name, "") for each in fields]) for name in names]
    title = "title" if "name" in map(str.casefold, names) else "name"
    return Listing(blocks, starts, [(title, titles)] * any(titles) + columns)


def _records(lines: list[str]) -> Iterator[tuple[int, list[str]]]:
    """With the line on which each starts."""
    start = 0
    for index, line in enumerate([*lines, "$$$$"]):
        if line.startswith("$$$$"):
            if any(map(str.strip, lines[start:index])):
                yield start + 1, lines[start:index]
            start = index + 1


def _data_fields(lines: list[str]) -> dict[str, str]:
    found: dict[str, list[str]] = {}
    value: list[str] | None = None
    for line in lines:
        if not value and (match := _PROPERTY.match(line)):
            value = found[match[1]] = []
        elif not line.strip():
            value = None
        elif value is not None:
            value.append(line.strip())
    return {name: " ".join(value) for name, value in found.items()}
