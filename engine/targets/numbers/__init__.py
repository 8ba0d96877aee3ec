"""Regression: each bag has a measured number."""
