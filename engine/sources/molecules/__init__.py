"""Molecules as bags of fragments or of conformers, by RDKit.

Only `source` and `files` can be imported without RDKit.
"""
