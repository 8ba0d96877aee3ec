"""Bags, readers, algorithms and evaluation. Imports neither Qt nor `milgui`.

Data flows one way: file -> BagSet -> Job -> run(job, monitor) -> Result.
Programs import from `milgui`, which re-exports the public names.
"""

# Lets `milgui` tell this package from another module called `engine`.
BELONGS_TO = "milgui"
VERSION = "0.2.0"
