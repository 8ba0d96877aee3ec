"""Support vector machines on kernels between bags: FAMER, NSK, STK and miGraph.

Each method learns a *model* from one training fold: plain arrays that give the decision values of
any bag, whatever bags come with it. All hand a kernel matrix to the one SVM path in `svm`.

FAMER runs in stages, and a search over settings need only repeat those after the one it changes:
`hashes` (family, bits, width) -> `hashing` -> `histograms` (weights) -> `svm` (γ, cost). For many
bags, `linear` takes over after `hashing`: it keeps `coded_bags`, and solves by `descent`.

Scaling is never applied to a copy of the data. `moments` measures it, and each method folds it
into the pass that reads the instances, so sparse data is centred without becoming dense.
"""
