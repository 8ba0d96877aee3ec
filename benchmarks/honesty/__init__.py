"""Simulations of whether the figures that the app reports can be trusted."""
