"""Classification: each bag belongs to one of several classes."""
