"""The window. It shows before numba, scikit-learn, SciPy or pandas is loaded, so no module here
imports them at its top. Work runs in the background (see `state.scheduler`) and ends in the
`Session`, which the views watch.
"""

import PySide6.QtCore  # noqa: F401  # pyqtgraph uses whichever Qt binding is already loaded
