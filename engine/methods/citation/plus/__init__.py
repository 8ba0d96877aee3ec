"""FALCON+: Citation KNN as one search for each bag's nearest bags.

A bag's neighbours are its references, and also the bags that it cites, so leave-one-out is one
pass over the bags, and a new bag's citers are those within a radius stored at `fit`. Votes are
read off each search as it ends, so no graph is stored, however many bags tie.

A *route* does the searching. It rules bags out by cheap lower bounds that are widened by their
worst rounding error, and computes exact distances for the rest. `route_choice` picks one:

- `tree_route`: minimal Hausdorff, in a few principal directions (`projection`, `tree`).
- `probe_route`: maximal Hausdorff, in the same directions (`outlines`, `exact_maximum`).
- `eight_bit_route`: every pair by 8-bit products, where those two would be slower (`budget`).
- `sparse_route`: products through an inverted index. Both of these end in `verify`.

`rows` supplies the instances for exact distances, from memory or from disk. `duplicates` answers
for bags that share an instance with very many others. `findings` spares a search what those before
it have found.
"""
