"""Project and model files: zip archives of one JSON document and some arrays.

Nothing is pickled and no class or module is named, so a file runs no code and outlives any
refactoring. docs/reference/files.md describes the formats. Only today's format is written. To
change it, raise `archive.VERSION`, add a step to `migrations`, and add a sample file to the tests.
"""
