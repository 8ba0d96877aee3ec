"""The kinds of label. Only this package knows how they differ.

A kind of label is a folder with three classes, and an entry in `registry`:

- a `Target` holds the labels, as methods learn from them;
- a `PredictionTask` splits the bags into folds, and scores and tests the predictions;
- a `Reporter` puts a run into words, tables and figures.
"""
