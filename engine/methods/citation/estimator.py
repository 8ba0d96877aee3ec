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

    Examples
    --------
    >>> from milgui import CitationKNN, load_sample
    >>> bags = load_sample("musk1")
    >>> model = CitationKNN(references=2, citers=4).fit(bags[::2])
    >>> model.score(bags[1::2], bags.labels[1::2]) > 0.7
    True
    """
