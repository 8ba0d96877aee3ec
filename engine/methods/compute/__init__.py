"""Distances between many instances, and what is made of them. It knows no method.

Vector operations
    `simd` is the only layer of them.
Distance tiles
    A tile holds the squared distances from a few rows to a few columns. There is a kind for each
    way to hold instances: `float32`, `eight_bit` and `sparse`. `frame` says how instances are
    centred and scaled on their way in. `point_distances` has tiles of a single row, for searches.
Reductions
    They use up the tiles as they come, so that memory does not grow with the number of pairs.
    `distance_blocks` passes blocks of distances to any function. `kernel_sums` and
    `neighbour_counts` are compiled together with the tiles.
"""
