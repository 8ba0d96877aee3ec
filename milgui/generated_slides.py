"""Made-up tissue slides, in which a few patches decide the label."""

import numpy as np

from engine.data.bags import BagSet
from engine.data.label_sets import label_sets
from engine.data.outcomes import outcomes
from engine.runtime.arrays import Array, Floats, offsets_of

TILE_PIXELS = 256
_SIDE = 18  # tiles across a slide
_KINDS, _REGIONS = 8, 5  # of healthy tissue in all, and in one slide
_MARKERS, _RAISED_BY = 4, 3.0  # the features that are higher in a tumour, and by how much
_TUMOUR_SHARE = 0.02
_SMALL_SIDE, _SMALL_FEATURES = 11, 24  # of the slides for survival and for mutations
_GENES = {"TP53": 0.5, "KRAS": 0.35, "EGFR": 0.25}  # and how often each is mutated


def generated_slides(n_slides: int = 80, n_features: int = 32, seed: int = 0) -> BagSet:
    """Every second slide has one small tumour. Each slide has a stain and regions of its own."""
    random = np.random.RandomState(seed)  # unlike a Generator's, its stream never changes
    kinds = random.normal(size=(_KINDS, n_features))
    markers = random.permutation(n_features)[:_MARKERS]
    kinds[:, markers] *= 0.3
    patches, places, tumours = [], [], []
    for slide in range(n_slides):
        tiles = _tissue(random)
        middles = tiles[random.choice(len(tiles), _REGIONS + 1, replace=False)]
        gaps = np.linalg.norm(tiles[:, None] - middles, axis=2)
        features = kinds[random.randint(_KINDS, size=_REGIONS)][gaps[:, 1:].argmin(axis=1)]
        features += random.normal(size=features.shape) + 0.3 * random.normal(size=n_features)
        ranks = gaps[:, 0].argsort(kind="stable").argsort()
        tumour = ranks < (slide + 1) % 2 * round(_TUMOUR_SHARE * len(tiles))
        features[np.ix_(tumour, markers)] += _RAISED_BY
        patches.append(features.astype(np.float32))
        places.append(tiles * TILE_PIXELS)
        tumours.append(tumour)
    names = np.array(["normal", "tumour"])
    return BagSet.from_arrays(
        np.concatenate(patches),
        offsets_of([len(each) for each in patches]),
        names[[int(each.any()) for each in tumours]],
        ids=[f"slide-{slide + 1:02}" for slide in range(n_slides)],
        instance_labels=names[np.concatenate(tumours).astype(np.int64)],
        coordinates=np.concatenate(places),
    )


def survival_slides(n_slides: int = 160, seed: int = 0) -> BagSet:
    """The larger a slide's tumour, the sooner the event. Times are in months."""
    random = np.random.RandomState(seed)
    shares = random.uniform(0, 0.3, n_slides)
    event = random.exponential(200 * np.exp(-12 * shares))
    follow_up = random.uniform(12, 120, n_slides)
    labels = outcomes(np.ceil(10 * np.minimum(event, follow_up)) / 10, event <= follow_up)
    return _slides_with_regions(shares[:, None], labels, random)


def mutation_slides(n_slides: int = 120, seed: int = 0) -> BagSet:
    """Each mutated gene shows in a small region with a look of its own."""
    random = np.random.RandomState(seed)
    is_mutated = random.random_sample((n_slides, len(_GENES))) < list(_GENES.values())
    shares = is_mutated * random.uniform(0.04, 0.12, is_mutated.shape)
    return _slides_with_regions(shares, label_sets(is_mutated, list(_GENES)), random)


def _slides_with_regions(shares: Floats, labels: Array, random: np.random.RandomState) -> BagSet:
    """`shares` is slides x kinds of region: how much of the slide each covers."""
    kinds = random.normal(size=(_KINDS, _SMALL_FEATURES))
    markers = random.permutation(_SMALL_FEATURES).reshape(-1, _MARKERS)[: shares.shape[1]]
    kinds[:, markers] *= 0.3
    patches, places = [], []
    for own_shares in shares:
        tiles = _tissue(random, _SMALL_SIDE)
        middles = tiles[random.choice(len(tiles), len(markers) + _REGIONS, replace=False)]
        gaps = np.linalg.norm(tiles[:, None] - middles, axis=2)
        features = kinds[random.randint(_KINDS, size=_REGIONS)][gaps[:, -_REGIONS:].argmin(axis=1)]
        features += random.normal(size=features.shape) + 0.3 * random.normal(size=_SMALL_FEATURES)
        for region, share in enumerate(own_shares):
            nearest = gaps[:, region].argsort(kind="stable")[: round(share * len(tiles))]
            features[np.ix_(nearest, markers[region])] += _RAISED_BY
        patches.append(features.astype(np.float32))
        places.append(tiles * TILE_PIXELS)
    return BagSet.from_arrays(
        np.concatenate(patches),
        offsets_of([len(each) for each in patches]),
        labels,
        ids=[f"slide-{slide + 1:03}" for slide in range(len(shares))],
        coordinates=np.concatenate(places),
    )


def _tissue(random: np.random.RandomState, side: int = _SIDE) -> Floats:
    """The tiles within a rounded outline."""
    tiles = np.indices((side, side)).reshape(2, -1).T.astype(np.float64)
    x, y = (tiles - (side - 1) / 2).T
    bulges = sum(np.cos(waves * np.arctan2(y, x) + random.uniform(0, 7)) for waves in (2, 3))
    return np.asarray(tiles[np.hypot(x, y) < side * random.uniform(0.36, 0.44) + 0.8 * bulges])
