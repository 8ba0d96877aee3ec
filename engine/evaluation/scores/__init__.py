"""A run's scores broken down by a column of the bags, or by their groups."""
