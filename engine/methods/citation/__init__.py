"""Citation KNN: one meaning, computed in several ways.

For a query Q, a training bag B is a *reference* if fewer than R training bags are strictly closer
to Q than B is, and a *citer* if fewer than C other training bags are strictly closer to B than Q
is. Every variant decides this on squared distances from the one routine in `distance`, and fills
the same `Tally`, so their answers are identical. Cheaper estimates serve only as bounds.
"""
