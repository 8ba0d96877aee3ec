"""Jobs and their results. The window, the command line and Python all go through `run`."""
