"""Survival: each bag has a time, which ends in the event or in censoring."""
