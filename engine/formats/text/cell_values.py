"""How people and spreadsheets spell numbers, missing values and names in a cell."""

import math
import re
import unicodedata
from collections.abc import Collection, Iterable

MISSING_WORDS = frozenset(
    {"", "?", "NA", "N/A", "n/a", "NaN", "nan", "NAN", "-nan", "NULL", "null", "<NA>", "<null>"}
    | {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"}
)
TRUTH_VALUES = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
# These could be a class or a name, so they are missing only where a number is due.
_NO_NUMBER = MISSING_WORDS | {"-", "--", "–", "—", ".", "None", "none", "na"}
_UNKNOWN = re.compile(
    r"'?-{2,}|\?+|n\.a\.?|n/a|<null>|\[(?:unknown|discrepancy|pending)\]"
    r"|\[?not[ _](?:available|applicable|reported|evaluated|assessed|known|collected)\]?",
    re.I,
)
_PERHAPS_UNKNOWN = frozenset({"unknown", "unk", "missing", "na", "-", "–", "—", "."})
_PLAIN = re.compile(r"[+-]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?|inf|infinity)", re.I | re.A)
_GROUPED = {
    ".": re.compile(r"[+-]?[1-9]\d{0,2}([, '’])\d{3}(?:\1\d{3})*(?:\.\d*)?", re.A),
    ",": re.compile(r"[+-]?[1-9]\d{0,2}([. '’])\d{3}(?:\1\d{3})*(?:,\d*)?", re.A),
}
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")
# What a spreadsheet would compute, with the full-width forms, after any number of apostrophes.
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[-=+@\uff0d\uff1d\uff0b\uff20])")
_SIGNED_NUMBER = re.compile(r"[-+]\d+(\.\d+)?", re.A)
_LITERAL_ESCAPE = re.compile(r"\\([\\r0])")
_UNESCAPED = {"\\": "\\", "r": "\r", "0": "\0"}
_LONGEST_NUMBER = 400
_ERROR = re.compile(
    r"error|exception|fail|could not|cannot|can't|invalid|missing|undefined|timeout|overflow|"
    r"by zero|empty sequence|no attribute|encountered",
    re.I,
)


def number_in(text: str, decimal: str) -> float | None:
    """The value of a cell, given its decimal mark: NaN if it is missing, None if it is text."""
    text = text.strip()
    if text in _NO_NUMBER:
        return math.nan
    if len(text) > _LONGEST_NUMBER:
        return None
    if not text.isascii():
        if any(unicodedata.category(character) == "No" for character in text):
            return None  # 10² is not 102
        text = unicodedata.normalize("NFKC", text).replace("−", "-").replace("–", "-")
    if text.endswith("%"):
        share = number_in(text[:-1], decimal)
        return None if share is None or math.isnan(share) else float(f"{share / 100:.15g}")
    text = _with_leading_minus(text)
    if grouped := _GROUPED[decimal].fullmatch(text):
        text = text.replace(grouped[1], "")
    if decimal == ",":
        if "." in text:
            return None
        text = text.replace(",", ".")
    return float(text) if _PLAIN.fullmatch(text) else None


def _with_leading_minus(text: str) -> str:
    """Accountants write -5 as (5) or 5-."""
    if text.startswith("(") and text.endswith(")"):
        return "-" + text[1:-1]
    return "-" + text[:-1] if text.endswith("-") else text


def is_plain_number(text: str) -> bool:
    return _PLAIN.fullmatch(text) is not None


def is_number(text: str) -> bool:
    if _PLAIN.fullmatch(text):
        return True
    values = (number_in(text, mark) for mark in ".,")
    return any(value is not None and not math.isnan(value) for value in values)


def is_missing(text: str) -> bool:
    return text.strip() in _NO_NUMBER


def is_word(text: str) -> bool:
    return not _PLAIN.fullmatch(text) and not is_missing(text) and not is_number(text)


def are_errors(texts: list[str], beside_numbers: bool) -> bool:
    """Whether these are what a program wrote where it could not work out a number.

    A short text, such as `failed`, could as well be a class, unless numbers stand beside it.
    """
    return bool(texts) and all(
        _ERROR.search(text) and (beside_numbers or len(text.split()) > 2) for text in texts
    )


def evident_decimals(cells: Iterable[str]) -> set[str]:
    """The decimal marks that some cell cannot be read without."""
    marks: set[str] = set()
    for cell in cells:
        if "." in marks and "," not in cell and cell.count(".") < 2:
            continue  # it can tell nothing new
        if "." in cell or "," in cell:
            possible = [mark for mark in ".," if number_in(cell, mark) is not None]
            if len(possible) == 1:
                marks.add(possible[0])
    return marks


def is_ambiguous(cell: str) -> bool:
    """Like 1,234, which is a thousand times more with one decimal mark than with the other."""
    point, comma = number_in(cell, "."), number_in(cell, ",")
    return point is not None and comma is not None and abs(point - comma) > 0


def is_literal(cell: str) -> bool:
    """Single quotes keep a cell's text exactly, and keep spreadsheets from computing it."""
    return len(cell) >= 2 and cell[0] == cell[-1] == "'"


def word_in(cell: str, missing: Collection[str] = MISSING_WORDS) -> str | None:
    """The name or label in a cell, or None if there is none."""
    cell = cell.strip()
    if is_literal(cell):
        return _LITERAL_ESCAPE.sub(lambda match: _UNESCAPED[match[1]], cell[1:-1])
    if not (cell.isascii() and cell.isprintable()):
        cell = (
            unicodedata.normalize("NFC", _COLOUR_CODE.sub("", cell)).strip("\ufeff\u200b").strip()
        )
    return None if cell in missing else cell


def means_unknown(word: str) -> bool:
    """Such as `--` or `[Not Available]`, which clinical tables have for an unknown value."""
    return _UNKNOWN.fullmatch(word) is not None


def may_mean_unknown(word: str) -> bool:
    """Also the words that could be a class, such as `-` beside `+`."""
    return means_unknown(word) or word.casefold() in _PERHAPS_UNKNOWN


def as_literal(text: str) -> str:
    """The cell that `word_in` reads as exactly `text`."""
    return "'" + text.replace("\\", "\\\\").replace("\r", "\\r").replace("\0", "\\0") + "'"


def escape_formula(text: str) -> str:
    """With an apostrophe before text that a spreadsheet would compute."""
    return f"'{text}" if _FORMULA.match(text) and not _SIGNED_NUMBER.fullmatch(text) else text


def unescape_formula(text: str) -> str:
    """Undoes `escape_formula`."""
    return text[1:] if escape_formula(text[1:]) == text else text
