"""What the window shows. A view draws what it is given, or what the `Session` holds, and computes
nothing of its own: every number comes from the engine."""
