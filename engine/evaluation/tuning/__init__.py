"""Tries many settings on the same folds, sharing whatever work they have in common.

For Citation KNN and FAMER, the inner folds share the training fold's scaling and hashes, which use
no labels. The first candidate wins a tie.
"""
