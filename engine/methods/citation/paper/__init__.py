"""The three variants of the FALCON paper: original, heap and FALCON.

They differ from the paper in these ways:

- The paper leaves ties open. Here they are included, which makes some conditions strict.
- A bag of Z instances gets ⌈Z × density⌉ landmarks, since the paper's ⌊Z / 10⌋ is 0 for small bags.
- Every bag can vote. The paper's Algorithm 1 leaves the last one out.
- Bounds are widened by the worst rounding error, so that they hold for the computed distances.
- To save calculations, k-means++ skips instances by the triangle inequality, and formula 6 is tried
  on whole groups before Lemma 3.4. A citer test first visits the bags that are known to be close,
  and does not measure the query when a bound shows that known bags push it out.
- Distances between instances are kept in a small cache, which is faster than a large one. So
  between bags of over 256 instances, a few are computed and counted twice.

`heap` and `falcon` give each thread whole queries, so one held-out bag uses one core.
"""
