"""FAMER (Ping, Xu, Wang and Hua): an SVM on weighted histograms of hashed instances.

It runs in stages, and a search over settings need only repeat those after the one it changes:
`hashes` (family, bits, width) -> `hashing` -> `histograms` (weights) -> the SVM (γ, cost). For many
bags, `linear` takes over after `hashing`: it keeps `coded_bags`, and solves by `descent`.

A hash of b bits puts two instances x and y in one bin with the probability p^b, where p is:

- for stripes of width w, ½ + (4/π²) Σ exp(−(π k ‖x − y‖ / w)² / 2) / k², over odd k;
- for thresholds, 1 − the mean share of the training values that lie between x and y;
- for hyperplanes, 1 − their angle / π.
"""
