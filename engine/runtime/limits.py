"""How large data may be, and whether it fits in memory. See docs/reference/limits.md.

Check a size as soon as a file declares it, before anything of that size is made.
"""

import math
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from .errors import DataError

MAX_ROWS = 1_000_000_000
MAX_FEATURES = 10_000_000
MAX_LINE_BYTES = 10**9  # relational ARFF holds a whole bag in one line
MAX_UNPACKED_BYTES = 200 * 10**9
MAX_NESTED_ARCHIVES = 4
MAX_PACKING_RATIO = 1_000
MAX_EMPTY_CELLS = 2_000_000  # in a worksheet, beyond a share of those with a value
MAX_WORKBOOK_STYLES = 500_000  # XML elements; Excel allows 65,490 formats of a few elements each
ANY_RATIO_BYTES = 10**9  # up to here, a file may be packed however tightly

# Asking the system takes longer than making anything this small.
_UNCHECKED_BYTES = 1 << 24
_MOST_HOLLOW = 1 << 20
_HOW_TO_OVERRULE = " To run anyway, add --no-memory-check, or in Python memory_check=False."
_OWN_GROUPS = Path("/proc/self/cgroup")
_GROUPS = Path("/sys/fs/cgroup")
# The files with a group's limit and usage, and how the names in its memory.stat start.
_VERSION_1 = ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_")
_VERSION_2 = ("memory.max", "memory.current", "")


class OverLimit(DataError):
    """Data that may well be sound, but is too large."""


class MayNotFit(OverLimit):
    """A refusal that rests on a forecast of memory, and that the user can therefore overrule."""

    @property
    def fact(self) -> str:
        """The message for the window, which has no flags."""
        return str(self).removesuffix(_HOW_TO_OVERRULE)


def check_rows(count: int) -> None:
    if count > MAX_ROWS:
        raise OverLimit(f"There are {count:,} rows. The limit is {MAX_ROWS:,}.")


def check_features(count: int, called: str = "features") -> None:
    if count > MAX_FEATURES:
        raise OverLimit(f"There are {count:,} {called}. The limit is {MAX_FEATURES:,}.")


def check_shape(rows: int, features: int) -> None:
    check_rows(rows)
    check_features(features)


def is_hollow(shape: Sequence[int], n_bytes: int) -> bool:
    """Like 0 × 2,000,000,000, which takes no bytes to store and a long time to loop over."""
    return math.prod(filter(None, shape)) > max(n_bytes, _MOST_HOLLOW)


def check_line(size: int) -> None:
    if size > MAX_LINE_BYTES:
        raise OverLimit(f"A line is longer than {in_units(MAX_LINE_BYTES)}, the limit.")


def check_unpacked(size: int, packed: int) -> None:
    """`size` is what `packed` bytes declare to hold, or have given so far."""
    if size > MAX_UNPACKED_BYTES:
        raise OverLimit(f"It unpacks to more than {in_units(MAX_UNPACKED_BYTES)}, the limit.")
    if size > max(ANY_RATIO_BYTES, MAX_PACKING_RATIO * packed):
        raise OverLimit(
            f"Its {in_units(packed)} unpack to {in_units(size)} or more. Beyond "
            f"{in_units(ANY_RATIO_BYTES)}, the limit is {MAX_PACKING_RATIO:,} times the packed "
            "size. If you trust the file, unpack it first."
        )


def check_memory(size: int, doing: str, advice: str = "") -> None:
    """Refuse to take `size` more bytes than are free. `doing` is such as `Reading it`."""
    if size > _UNCHECKED_BYTES and size > (free := available_memory()):
        raise OverLimit(
            f"{doing} needs about {in_units(size)} of memory, and {in_units(free)} are free. "
            f"{advice}".rstrip()
        )


def check_forecast(size: int, doing: str, advice: str) -> None:
    """`check_memory` for a size that is only an estimate."""
    try:
        check_memory(size, doing, advice)
    except OverLimit as error:
        raise MayNotFit(f"{error}{_HOW_TO_OVERRULE}") from None


def available_memory() -> int:
    """The bytes that this process can still take without swapping or being ended."""
    import psutil

    free = [psutil.virtual_memory().available]
    if sys.platform == "linux":
        import resource

        free += _left_in_groups()
        addresses = resource.getrlimit(resource.RLIMIT_AS)[0]
        if addresses != resource.RLIM_INFINITY:
            free.append(addresses - psutil.Process().memory_info().vms)
    return max(0, int(min(free)))


def in_units(size: float) -> str:
    """Such as `1.5 GB`, in powers of 1,000."""
    for unit in ("bytes", "kB", "MB", "GB", "TB"):
        if size < 999.5 or unit == "TB":
            break
        size /= 1000
    return f"{size:.2g} {unit}" if size < 9.95 else f"{size:,.0f} {unit}"


def _left_in_groups() -> Iterator[int]:
    """Under each control group that holds this process, as a container or a batch job does."""
    try:
        memberships = [line.split(":", 2) for line in _OWN_GROUPS.read_text().splitlines()]
    except OSError:
        return
    for _, controllers, name in memberships:
        if controllers and "memory" not in controllers.split(","):
            continue
        root, files = (_GROUPS / "memory", _VERSION_1) if controllers else (_GROUPS, _VERSION_2)
        group = Path(name.lstrip("/"))
        for level in (group, *group.parents):
            try:
                yield _left_in(root / level, *files)
            except (OSError, ValueError):  # hidden from a container, or `max`
                continue


def _left_in(group: Path, limit: str, usage: str, prefix: str) -> int:
    left = int((group / limit).read_text()) - int((group / usage).read_text())
    counts = dict(line.split() for line in (group / "memory.stat").read_text().splitlines())
    # Cached files count as used, but are given up on demand.
    return left + sum(int(counts.get(f"{prefix}{kind}_file", 0)) for kind in ("active", "inactive"))
