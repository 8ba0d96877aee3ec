"""How the window shows classes."""
