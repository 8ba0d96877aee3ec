"""How the window shows survival."""
