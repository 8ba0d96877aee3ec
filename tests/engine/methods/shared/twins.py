"""Slow, obvious versions of the kernels, in float64. They share no code with the engine."""

import numpy as np
from scipy.spatial.distance import cdist, pdist
from sklearn.svm import SVC


def random_bags(seed, n_bags=24, n_features=7, classes=2, largest=45, density=1.0):
    """Bags of uneven size. Each class but the first has a key instance of its own."""
    random = np.random.default_rng(seed)
    labels = np.arange(n_bags) % classes
    bags = [random.normal(size=(random.integers(1, largest + 1), n_features)) for _ in labels]
    for bag, label in zip(bags, labels, strict=True):
        bag *= random.random(bag.shape) < density
        if label:
            bag[0, label - 1 :: classes] += 5
    return bags, labels


def scaled(training, bags, scaling):
    if scaling == "clipped":
        return [np.clip(bag, -3, 3) for bag in scaled(training, bags, "zscore")]
    instances = np.vstack(training)
    shift, spread = {
        "none": (0, np.ones(instances.shape[1])),
        "zscore": (instances.mean(axis=0), instances.std(axis=0)),
        "minmax": (instances.min(axis=0), np.ptp(instances, axis=0)),
    }[scaling]
    return [(bag - shift) / np.where(spread > 0, spread, 1) for bag in bags]


def hash_codes(hashes, instances):
    """Instances x hashes, from the drawn directions, offsets and thresholds."""
    features, centre, scale = hashes.frame
    standard = (instances[:, features] - centre) * scale
    pool = [direction for strip in hashes.directions for direction in strip.T]
    columns = []
    for kind, n_hashes, n_bits, first_bit, _ in hashes.groups:
        for h in range(n_hashes):
            code = np.zeros(len(instances), int)
            for place in range(n_bits):
                bit = first_bit + place * n_hashes + h
                if kind == 1:
                    value = standard[:, hashes.first[bit]].astype(np.float32) > hashes.level[bit]
                else:
                    along = standard @ (
                        pool[hashes.first[bit]] + hashes.sign[bit] * pool[hashes.second[bit]]
                    )
                    value = (
                        np.floor(along + hashes.level[bit] + 0.5) % 2 if kind == 0 else along > 0
                    )
                code += value.astype(int) * 2**place
            columns.append(code)
    return np.array(columns).T


def pairwise_form(codes_a, codes_b, gamma):
    """Formula (3.5), averaged over the hashes."""
    collide = codes_a[:, None, :] == codes_b[None, :, :]
    return np.exp(-gamma * (1 - collide)).mean()


def famer_kernel(codes, labels, gamma, smoothing, floor):
    """Formula (3.6) between all bags, with weights from the first `len(labels)`."""
    n_hashes, classes = codes[0].shape[1], np.unique(labels)
    weighted = np.zeros((len(codes), len(codes)))
    for h in range(n_hashes):
        for code in np.unique(np.concatenate([bag[:, h] for bag in codes])):
            counts = np.array([(bag[:, h] == code).sum() for bag in codes])
            per_class = np.array([counts[: len(labels)][labels == c].sum() for c in classes])
            shares = (per_class + smoothing) / (per_class.sum() + len(classes) * smoothing)
            weight = np.log(len(classes)) - (shares * np.log(1 / shares)).sum() + floor
            weighted += weight * np.outer(counts, counts)
    pairs = n_hashes * np.outer(*[[len(bag) for bag in codes]] * 2)
    return (weighted + (pairs - weighted) * np.exp(-gamma)) / pairs


def nsk(a, b, gamma):
    return np.exp(-gamma * cdist(a, b, "sqeuclidean")).mean()


def linear_nsk(a, b):
    return (a @ b.T).mean()


def stk(a, b, degree):
    return (a.min(axis=0) @ b.min(axis=0) + a.max(axis=0) @ b.max(axis=0) + 1) ** degree


def migraph(a, b, gamma):
    def weights(bag):
        near = cdist(bag, bag) < (pdist(bag).mean() if len(bag) > 1 else 0)
        return 1 / (near | np.eye(len(bag), dtype=bool)).sum(axis=1)

    products = np.outer(weights(a), weights(b))
    return np.average(np.exp(-gamma * cdist(a, b, "sqeuclidean")), weights=products)


def decisions(kernel, labels, cost=10, balanced=True, normalize=True):
    """Of the bags after the first `len(labels)`, given the kernel between all bags."""
    n = len(labels)
    if normalize:
        kernel = kernel / np.sqrt(np.outer(kernel.diagonal(), kernel.diagonal()))
        kernel = kernel / (kernel.diagonal()[:n].mean() - kernel[:n, :n].mean())
    svm = SVC(C=cost, kernel="precomputed", class_weight="balanced" if balanced else None)
    classes = np.unique(labels)
    each = [_decided(svm, kernel[:, :n], labels == c)[n:] for c in classes]
    return each[1] if len(classes) == 2 else np.array(each).T


def _decided(svm, kernel, members):
    """If every dual is at its bound, a whole range of intercepts is as good.

    Rounding then decides which of them LIBSVM gives. This takes the middle one.
    """
    n = len(members)
    values = svm.fit(kernel[:n], members).decision_function(kernel)
    bounds = svm.C * svm.class_weight_[1 * members[svm.support_]]
    if len(bounds) < n or not np.allclose(np.abs(svm.dual_coef_[0]), bounds):
        return values
    return values - (values[:n][members].max() + values[:n][~members].min()) / 2
