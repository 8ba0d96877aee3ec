"""How the window shows numbers."""
