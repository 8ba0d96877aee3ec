"""Gated attention: a small neural network that learns which instances matter."""
