"""What the names of columns and variables suggest. Content has the last word."""

import re
from collections.abc import Sequence

from engine.formats.options import Role

# What writers call features that have no names; it is read as no name again.
PLACEHOLDER = "unnamed_{}"
CARRIED_MARK = "carried:"  # in the files that we write, before the name of a carried column
LABEL_MARK = "label:"  # likewise, before the name of each of several labels

# Per role, sets of names from the surest to the least sure.
_NAMES: dict[Role, tuple[str, ...]] = {
    Role.BAG: ("bag milbag", "slide wsi molecule mol image img document doc"),
    Role.LABEL: (
        "baglabel bagclass bagclasslabel slidelabel",
        "label class classlabel",
        "target y outcome diagnosis",
    ),
    Role.INSTANCE: ("instance inst", "patch tile conformation conformer id idx index"),
    Role.INSTANCE_LABEL: (
        "instancelabel instlabel instanceclass instanceclasslabel patchlabel tilelabel",
    ),
    Role.GROUP: ("group", "patient case subject"),
}
_RANKS = {
    name: (role, rank)
    for role, ranks in _NAMES.items()
    for rank, names in enumerate(ranks)
    for name in names.split()
}
_MARKS = re.compile(r"[\W_]+")
_ENDING = re.compile(r"(?:e?s|ids?|names?|no|nr|num|number|index|idx)$")
_COORDINATE = re.compile(
    r"coord(?:inate)?s?(?:[xyz]|\d+)|[xyz]coord(?:inate)?s?|(?:patch|tile)[xy]"
)
_PLACES = re.compile(r"^coord(?:s|inates)|coord(?:s|inates)$|^(?:xy|locs|locations|positions)$")
_MASK = re.compile(
    r"(?:bag|att(?:n|ention)|(?:src)?(?:key)?pad(?:ding)?|inst(?:ance)?|valid|x)?masks?"
)
_LENGTHS = re.compile(
    r"(?:bag|seq|x)?(?:len(?:gth)?s?|sizes?|counts)|n(?:um)?(?:inst(?:ances)?|patches|tiles)"
)
_LABEL_WORD = re.compile(
    r"(?:^|[\W_])(?:labels?|class(?:es)?|targets?|outcomes?)(?:$|[\W_\d])|^y[\W_]?\d+$", re.I
)
_DESCRIPTIONS = re.compile(
    r".*(?:smiles|scaffold)|inchi(?:key)?|selfies|(?:file)?path|filename|url"
)
_ID = r"(?:submitter|study)?(?:id|uid|uuid|identifier|name|no|nr|num|number|code|barcode|idx|index)"
_GROUPS = re.compile(
    r"(?:bcr|tcga|anon|anonymi[sz]ed|unique|study|source)?"
    r"(?:patient|case|subject|donor|participant|individual|person|volunteer|animal|mouse|rat)"
    rf"(?:{_ID})?"
    rf"|(?:pat|subj|usubj){_ID}|mrn"
    r"|(?:bemis|bm|generic)*(?:(?:murcko)?(?:generic)?scaffold|murcko(?:framework)?)"
    rf"(?:smiles|smi|{_ID})?"
)
_SITES = re.compile(
    r"(?:tissue|source|study|clinical|medical|data|scan|stain|staining|submitting|seq)*"
    r"(?:site|batch|cent(?:er|re)|hospital|clinic|institut(?:e|ion)|lab|laboratory|scanner|cohort"
    rf"|plate|provider)(?:{_ID})?"
)


def normalized(name: str | None) -> str:
    return _MARKS.sub("", (name or "").casefold())


def role_by_name(name: str | None) -> tuple[Role, int] | None:
    """The role that a name suggests, and its rank: 0 is the surest."""
    if not name or (name[-1].isdigit() and "coord" not in name.lower()):
        return None  # spares the rest for the numbered columns of a wide table
    plain = normalized(name)
    if _COORDINATE.fullmatch(plain):
        return Role.COORDINATE, 0
    return _RANKS.get(plain) or _RANKS.get(_ENDING.sub("", plain))


def name_suggests(name: str | None, role: Role) -> bool:
    found = role_by_name(name)
    return found is not None and found[0] == role


def names_group(name: str | None) -> bool:
    """Also `donor` or `scaffold`, which count only once the bag and the label are known."""
    if series_of(name):
        return False  # spares the rest for the numbered columns of a wide table
    return name_suggests(name, Role.GROUP) or _GROUPS.fullmatch(normalized(name)) is not None


def names_site(name: str | None) -> bool:
    """Of a column that says where or with what a bag was measured."""
    return _SITES.fullmatch(normalized(name)) is not None


def names_id(name: str | None) -> bool:
    """Such as `lesion_id` or `blockNo`, but not `lipid`."""
    return re.fullmatch(_ID, _last_word(name)) is not None


def names_key(name: str | None) -> bool:
    """As `names_id`, but not `atom_number` or `icd_code`, which may be features."""
    return _last_word(name) in ("id", "uid", "uuid", "identifier", "barcode")


def _last_word(name: str | None) -> str:
    return re.split(r"[\W_]+|(?<=[a-z])(?=[A-Z])", (name or "").strip())[-1].casefold()


def names_places(name: str) -> bool:
    """Of an array of coordinates."""
    return _PLACES.search(normalized(name)) is not None


def names_centre(name: str | None) -> bool:
    """Of a coordinate, such as `x_centroid`."""
    return re.search("cent(?:er|re|roid)", normalized(name)) is not None


def names_mask(name: str) -> bool:
    plain = normalized(name)
    return _MASK.fullmatch(plain) is not None or plain in ("valid", "isvalid", "padding", "ispad")


def names_lengths(name: str) -> bool:
    return _LENGTHS.fullmatch(normalized(name)) is not None


def mentions_label(name: str | None) -> bool:
    """Also `label2` and `train_targets`, which `role_by_name` does not take for the label."""
    return bool(name) and (bool(_LABEL_WORD.search(name or "")) or name_suggests(name, Role.LABEL))


def names_description(name: str | None) -> bool:
    """Text such as SMILES, which says what a row is, and is neither a feature nor a label."""
    return _DESCRIPTIONS.fullmatch(normalized(name)) is not None


def series_of(name: str | None) -> str | None:
    """`f` for `f12`: numbered columns are features."""
    stem = (name or "").rstrip("0123456789")
    return stem if name and stem != name else None


def category_prefix(name: str | None, number: int) -> str:
    """`colour=`, for the features `colour=red` and `colour=blue`. `number` counts from 1."""
    return f"{name or PLACEHOLDER.format(number)}="


def real_names(names: Sequence[str | None]) -> list[str] | None:
    """The features' names, unless they have none or only placeholders."""
    if all(name in (None, PLACEHOLDER.format(j + 1)) for j, name in enumerate(names)):
        return None
    return [PLACEHOLDER.format(j + 1) if name is None else name for j, name in enumerate(names)]
