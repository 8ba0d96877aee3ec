"""How good some answers are, and how sure that is."""
