"""The interface of a method: its base classes, its optional capabilities and its declaration."""
