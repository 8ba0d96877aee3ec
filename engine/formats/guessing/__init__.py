"""Proposes a `Schema` for a table. Every guess about its columns is made here: see `proposal`."""
