"""Finds columns that would let a model see its test labels, and asks about them."""
