"""Where the standalone app starts."""

import multiprocessing
import os
import sys

from processors import variables_for_this_machine

# A Windows program without a console has no streams.
for stream in ("stdout", "stderr"):
    if getattr(sys, stream) is None:
        setattr(sys, stream, open(os.devnull, "w", encoding="utf-8"))  # noqa: PTH123, SIM115

multiprocessing.freeze_support()  # its helper processes are this program again

if sys.platform == "linux":
    # Our loader has read this already. A browser that we start must not get our libraries.
    os.environ.pop("LD_LIBRARY_PATH", None)
    if original := os.environ.pop("LD_LIBRARY_PATH_ORIG", None):
        os.environ["LD_LIBRARY_PATH"] = original
    os.environ["PYINSTALLER_RESET_ENVIRONMENT"] = "1"  # but another copy of this program must

if not {"NUMBA_CPU_NAME", "NUMBA_CPU_FEATURES"} & os.environ.keys():
    os.environ.update(variables_for_this_machine())

from milgui.cli import main  # noqa: E402

sys.exit(main())
