"""The Help menu, the window that shows the manual, and the About box."""
