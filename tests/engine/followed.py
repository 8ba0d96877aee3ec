"""Bags with survival times."""

import numpy as np

from milgui import BagSet, outcomes


def followed(n_bags=90, seed=0, *, strength=1.5, slides=1, **details):
    """The share of shifted instances sets the hazard. A patient's slides are alike."""
    random = np.random.default_rng(seed)
    share = random.random(n_bags // slides)
    death = random.exponential(30 * np.exp(-strength * (share - 0.5) / share.std()))
    follow_up = random.uniform(5, 90, len(share))
    times = np.ceil(np.minimum(death, follow_up))  # whole months, so that there are ties
    styles = random.normal(0, 0.5 * (slides > 1), (len(share), 4))
    bags = [
        random.normal(size=(10, 4)) + style + np.outer(random.random(10) < each, [3, 3, 0, 0])
        for each, style in zip(share.repeat(slides), styles.repeat(slides, axis=0), strict=True)
    ]
    labels = outcomes(times.repeat(slides), (death <= follow_up).repeat(slides))
    groups = np.arange(len(share)).repeat(slides) if slides > 1 else None
    return BagSet.from_bags(bags, labels, groups=groups, **details)
