"""`CitationKNN`, the scikit-learn estimator. Its work is done in `plain`."""

from typing import Any

from engine.methods.contract.estimator import BagClassifier
from engine.methods.contract.fields import with_settings
from .plain import PlainCitationKNN


@with_settings
class CitationKNN(PlainCitationKNN, BagClassifier[Any]):
    """Classifies a bag by the votes of the training bags near it.

    Its R nearest training bags vote (its references), and so does each training bag that has it
    among its own C nearest (its citers).

    References
    ----------
    J. Wang and J.-D. Zucker, "Solving the Multiple-Instance Problem: A Lazy Learning Approach",
    ICML 2000. The heap and falcon variants: S. Yang and X. Shen, "FALCON: A Fast Drop-In
    Replacement of Citation KNN for Multiple Instance Learning", CIKM 2018.

    Notes
    -----
    A bag is a reference if fewer than R training bags are strictly closer to the query. It is a
    citer if fewer than C other training bags are strictly closer to it than the query is. Queries
    never see each other. If nobody votes, the nearest bags decide and `votes` stays zero.

    An instance's score is (other − own) / (other + own). Own is its distance to the nearest
    instance in a training bag of the class, and other is that to the nearest in any other training
    bag.

    Scaling divides sparse data but does not centre it. That rounds differently, so an exact tie can
    fall otherwise than for a dense copy.

    Examples
    --------
    >>> from milgui import CitationKNN, load_sample
    >>> bags = load_sample("musk1")
    >>> model = CitationKNN(references=2, citers=4).fit(bags[::2])
    >>> model.score(bags[1::2], bags.labels[1::2]) > 0.7
    True
    """
