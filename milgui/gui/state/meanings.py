"""What each figure means and what is good, by its title. Tiles and columns show it as a tooltip."""

_FEWER = "Fewer is faster, and changes no answer."
_DISTANCES = f"How many distances between two instances were worked out in full. {_FEWER}"
_AVOIDED = (
    "How many fewer distances this run calculated than the Original algorithm needs, or 0 if it "
    "saved none. More is better. It says nothing about how right the answers are."
)
_OPTIMISTIC = "It was picked on the bags that score it, so new bags will score lower."
WITHIN = (
    "The score when only bags with the same value in this column, such as one site, are compared. "
    "If it is far below the overall score, the method may be recognising the column."
)
MEANINGS = {
    "Unfamiliar": "Whether the bag is unlike the training bags. If so, its prediction means "
    "little, however sure it looks.",
    "90% interval": "Nine in ten true values lie in their interval, for bags like the training "
    "bags.",
    "Accuracy": "The share of the tested bags that got their own label. 100% is perfect. It is "
    "only good if it is clearly above the majority baseline.",
    "Balanced accuracy": "The mean, over the classes, of the share of a class’s bags that got "
    "their label. 100% is perfect. With two classes, guessing gives 50% however rare one is.",
    "AUC": "The area under the ROC curve: how often a bag of the class scores higher than one "
    "outside it. Only bags that one model scored are compared, unless the folds are too small "
    "for that. 1 is perfect, and guessing gives 0.5.",
    "Majority baseline": "The accuracy of always predicting the commonest class. A method has "
    "learned something only if it does better.",
    "Sensitivity": "The share of the positive bags that were found. 100% is perfect.",
    "Specificity": "The share of the other bags that were cleared. 100% is perfect.",
    "Brier score": "The mean squared error of the scores as probabilities. 0 is perfect, and "
    "always saying 50% gives 0.25.",
    "Precision": "Of the bags predicted as a class, the share that belong to it. 100% is perfect.",
    "Recall": "Of the bags of a class, the share that were found. 100% is perfect.",
    "F1": "One figure for precision and recall, their harmonic mean. 100% is perfect.",
    "R²": "The share of the labels’ variance that the predictions account for. 1 is perfect, and "
    "always predicting the mean gives 0.",
    "RMSE": "The root of the mean squared error, in the labels’ unit. Lower is better; 0 is "
    "perfect.",
    "MAE": "The mean absolute error: how far off a prediction is on average, in the labels’ unit. "
    "Lower is better; 0 is perfect.",
    "Spearman": "How well the predictions put the bags in order: 1 is perfect, and 0 is chance.",
    "Kappa": "Agreement with the true grades, where an error counts as the square of its size. 1 "
    "is perfect, and guessing gives 0.",
    "Harrell’s C": "Of two bags, how often the one whose event came first has the higher risk. 1 "
    "is perfect, and guessing gives 0.5.",
    "Log-rank test": "How often groups that survive alike would differ this much by chance. Below "
    "0.05 is usually called significant.",
    "Events": "The tested bags whose event, such as death, was seen. The others are censored: they "
    "were followed for a time without it.",
    "Survival": "Each bag has a time, which ends in the event or is censored. Methods predict a "
    "risk. More events make a score surer.",
    "Bags classified": "How many bags got a prediction in this run.",
    "Best of the grid: optimistic": f"The highest score of all the settings tried. {_OPTIMISTIC}",
    "Chosen cell: optimistic": f"The score of the settings that you clicked. {_OPTIMISTIC}",
    "Nested cross-validation": "The score when each fold’s settings are chosen without its test "
    "bags. Higher is better, and this is the one to report.",
    "Distances calculated": _DISTANCES,
    "Distances": _DISTANCES,
    "Avoided": _AVOIDED,
    "Spent on bounds": "The distances that were calculated so that others could be skipped: to "
    "group instances, and to rule out bags and pairs. They are among the distances calculated.",
    "Other work": f"Projections, estimates and hash codes, each cheaper than a distance. {_FEWER}",
    "Heap early stops": "A citer test asks whether a training bag votes. These are the tests that "
    "had their answer before they had looked at every bag. More is better.",
    "Bags ruled out": "Over all searches, the bags that a quick estimate showed to be too far to "
    "vote. More is better.",
    "Pairs compared": "Pairs of instances from different bags that were compared. Fewer is faster.",
    "Pairs avoided": "The pairs of instances that NSK compares and this run did not. More is "
    "better.",
    "Hash codes": "FAMER’s work in place of comparing pairs: one code for each instance and hash. "
    "A code is cheaper than a pair, but on a small set there are more of them.",
    "NSK’s pairs": "The pairs of instances that NSK would compare for the same job. FAMER compares "
    "none.",
    "Sampling error": "How much a kernel value would change with other random hashes, as a "
    "standard error. More hashes lower it.",
    "Pairs within bags": "Pairs of instances within one bag that were compared. Fewer is faster.",
    "Largest weight": "The method that counts most in the blend, since it did best inside the "
    "training bags.",
    "Settings": "Those that differ from the defaults.",
    "Time": "How long the run took, without compiling. Lower is better.",
    "Progress": "How much of the job is done.",
    "Speed-up": "How many times as fast as the first method. Higher is better.",
    "Bags": "A bag is the thing that has a label, such as a molecule or a slide. More labelled "
    "bags make a score surer.",
    "Instances": "The parts of the bags, such as conformers or patches. They need no labels.",
    "Features": "The numbers that describe each instance.",
    "Classes": "The different labels. It is best if none has very few bags.",
    "Labels": "These are numbers, so methods predict a number rather than a class.",
}
