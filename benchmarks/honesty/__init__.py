"""Simulations of whether scores, tests, intervals and flags mean what they say."""
