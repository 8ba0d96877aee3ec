"""Sources of bags: plug-ins that turn raw material, such as text or pictures, into instances.

`source` has what a plug-in declares, and `registry` lists the installed ones. A source reads one
file at a time. Folders, labels and groups are handled by `engine.formats`, as for feature files.
"""
