"""The sample of the "How it works" view: ten bags in the plane, placed so that each idea shows."""

from engine.data.bags import BagSet

# A positive bag reaches into the middle of the plane, around (8, 5). No negative bag does.
_BAGS = {
    "A": [(6.9, 5.3), (6.2, 6.1), (5.0, 5.9), (4.4, 4.9), (5.3, 4.1), (5.7, 5.0)],
    "B": [(8.0, 5.9), (8.7, 6.9), (8.4, 8.1), (7.3, 8.4), (7.1, 7.2), (7.8, 7.4)],
    "C": [(9.0, 5.1), (10.0, 5.9), (11.3, 5.6), (11.6, 4.5), (10.3, 4.2), (10.6, 5.1)],
    "D": [(8.1, 4.0), (9.0, 3.1), (8.8, 1.8), (7.6, 1.6), (7.2, 2.8), (8.1, 2.6)],
    "E": [(3.7, 7.2), (4.6, 8.2), (3.9, 9.2), (2.6, 8.9), (2.5, 7.7), (3.4, 8.3)],
    "F": [(2.6, 4.6), (1.9, 5.8), (0.7, 5.5), (0.5, 4.2), (1.6, 3.6), (1.5, 4.8)],
    "G": [(4.2, 2.1), (3.1, 2.4), (2.2, 1.6), (2.8, 0.6), (4.1, 0.8), (3.3, 1.5)],
    "H": [(11.5, 7.9), (12.6, 7.4), (13.6, 8.2), (13.1, 9.3), (11.8, 9.1), (12.5, 8.4)],
    "J": [(13.7, 5.0), (14.5, 6.0), (15.6, 5.4), (15.5, 4.1), (14.4, 3.8), (14.8, 4.9)],
    "K": [(11.4, 1.7), (12.4, 2.5), (13.6, 2.0), (13.4, 0.8), (12.1, 0.6), (12.6, 1.5)],
}
_POSITIVE = "ABCD"


def plane_sample() -> BagSet:
    labels = ["positive" if name in _POSITIVE else "negative" for name in _BAGS]
    return BagSet.from_bags(_BAGS.values(), labels, ids=list(_BAGS), feature_names=("x", "y"))
