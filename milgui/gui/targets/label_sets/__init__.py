"""How the window shows several labels at once."""
