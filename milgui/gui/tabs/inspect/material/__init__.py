"""Pages on the instances of a whole run, for material that has more to show."""
