"""The window's view of each kind of label. Tabs get it from `registry`."""
