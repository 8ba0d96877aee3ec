"""What compiled functions are built from: the decorators, their cache and atomics.

They allocate nothing. They take named tuples of arrays from a thin Python layer and are
compiled without reference counting, whose atomic updates would dominate small calls.
They avoid `:=`, which numba fails to type.
"""
