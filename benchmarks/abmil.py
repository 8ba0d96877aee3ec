"""`auto` beside torchmil's gated ABMIL on real pictures: AUC, top hits and time, on the same folds.

python -m benchmarks.abmil    (needs the `benchmarks` extra)

Both start from the patches' ResNet-18 features. ABMIL gets z-scored features, one bag per step and
20 epochs of Adam, at each of two learning rates. Its better figures count.
"""

import sys
from time import perf_counter

import numpy as np
import torch
from sklearn.metrics import roc_auc_score
from torchmil.models import ABMIL

from engine.runtime.arrays import Bools, Floats, Ints
from milgui import BagSet, HoldOut, Job, KFold, instance_scores, load, run
from .harness import Targets, data_folder, print_table
from .pictures import SETS, top_hits

EPOCHS = 20
LEARNING_RATES = (1e-3, 1e-4)


def abmil(data: BagSet, positive: Bools, folds: Ints, rate: float) -> tuple[float, list[Floats]]:
    """The mean of the folds' AUCs, and each bag's attention from the fold that held it out."""
    torch.manual_seed(0)
    random, aucs = np.random.default_rng(0), []
    attention: dict[int, Floats] = {}
    labels = torch.tensor(positive[:, None], dtype=torch.float32)
    for fold in np.unique(folds):
        training, held_out = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        seen = data[training].matrix
        mean, deviation = seen.mean(axis=0), seen.std(axis=0) + 1e-6
        bags = [torch.from_numpy((bag - mean) / deviation)[None] for bag in data]
        model = ABMIL(in_shape=(data.n_features,), gated=True)
        optimiser = torch.optim.Adam(model.parameters(), lr=rate)
        for bag in np.concatenate([random.permutation(training) for _ in range(EPOCHS)]):
            optimiser.zero_grad()
            [loss] = model.compute_loss(labels[bag], bags[bag])[1].values()
            loss.backward()
            optimiser.step()
        with torch.no_grad():
            answers = {bag: model.predict(bags[bag]) for bag in held_out.tolist()}
        aucs.append(roc_auc_score(positive[held_out], [float(y) for y, _ in answers.values()]))
        attention |= {bag: own[0].numpy() for bag, (_, own) in answers.items()}
    return float(np.mean(aucs)), [attention[bag] for bag in range(len(data))]


def compare(name: str, targets: Targets) -> list[tuple[str, ...]]:
    (options, positive, *_), folder = SETS[name], data_folder() / "raw" / name
    data = load(folder / "images", encoder="resnet18", **options)
    instance_scores(run(Job(data, "auto", {}, HoldOut(), positive)))  # compiles
    start = perf_counter()
    result = run(Job(data, "auto", {}, KFold(5), positive))
    scores, seconds = instance_scores(result), perf_counter() - start
    assert result.class_scores is not None
    auc, hits = result.class_scores.auc or 0, top_hits(data, scores, folder / "masks", positive)[0]
    theirs = []
    for rate in LEARNING_RATES:
        start = perf_counter()
        their_auc, attention = abmil(
            data, np.asarray(data.labels == positive), result.folds[0], rate
        )
        taken = perf_counter() - start
        theirs.append((their_auc, top_hits(data, attention, folder / "masks", positive)[0], taken))
    (best_auc, best_hits, _), least_seconds = np.max(theirs, axis=0), np.min(theirs, axis=0)[2]
    targets.goal(f"{name}: an AUC at most 0.02 below ABMIL's", auc >= best_auc - 0.02)
    targets.goal(f"{name}: top hits at most 0.02 below ABMIL's", hits >= best_hits - 0.02)
    targets.goal(f"{name}: in a fifth of its time", seconds <= least_seconds / 5)
    rivals = {"auto": (auc, hits, seconds), "ABMIL": (best_auc, best_hits, least_seconds)}
    return [(name, key, f"{a:.3f}", f"{h:.3f}", f"{s:.1f}") for key, (a, h, s) in rivals.items()]


if __name__ == "__main__":
    found = Targets()
    rows = [row for each in SETS for row in compare(each, found)]
    print_table("5-fold", ("Set", "Method", "AUC", "Top hits", "Seconds"), rows)
    sys.exit(found.exit_code)
