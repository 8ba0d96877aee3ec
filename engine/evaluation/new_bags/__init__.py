"""How far the prediction for a new bag can be trusted."""
