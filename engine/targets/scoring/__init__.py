"""What the scores of every kind of label share: repeats, folds and the bootstrap."""
