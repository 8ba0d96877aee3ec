"""The methods. Each is a module or folder that follows `contract`, with a line in `registry`."""
