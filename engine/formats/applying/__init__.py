"""Makes a `BagSet` of a table by a `Schema`, and never guesses. See `bag_set`."""
