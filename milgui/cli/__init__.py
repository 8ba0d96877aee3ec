"""The command line. Results go to standard output, all else to standard error."""

from collections.abc import Sequence

from .interrupts import leave_on_ctrl_c


def main(argv: Sequence[str] | None = None) -> int:
    """Without `argv`, this is the whole program."""
    if argv is None:
        leave_on_ctrl_c()  # before the slow imports
    from .dispatch import dispatch

    return dispatch(argv)
