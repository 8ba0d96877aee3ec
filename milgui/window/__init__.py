"""The window, and the controllers that connect it to the engine.

`Opening` and `Running` do their work through a background `Runner` and put what they get into the
`Session`, which the views watch. Nothing here imports numba, scikit-learn or pandas at the top of
a module, so the window can show first.
"""

from .quick_import import import_pyqtgraph

import_pyqtgraph()
