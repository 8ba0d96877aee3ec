"""A member of `auto` that knows a bag by its make-up, such as a slide's share of each tissue."""

from typing import NamedTuple

import numpy as np

from engine.data.bags import BagSet
from engine.data.pieces import each_bag
from engine.methods.contract.fields import with_settings
from engine.methods.contract.saved_arrays import Learned, SavedArrays
from engine.methods.contract.training import Training
from engine.methods.mifv import MiFV, Mixture
from engine.methods.shared.frames import framed_parts
from engine.methods.shared.vectors.classifier import Embedded, EmbeddingSize
from engine.methods.shared.vectors.kernels import Vectors
from engine.methods.shared.vectors.model import Embedding
from engine.runtime.arrays import Floats, Matrix
from engine.runtime.threads import Workers


class KindShares(NamedTuple):
    """Each Gaussian of the mixture is a kind of instance."""

    mixture: Mixture

    def vectors(self, bags: BagSet, workers: Workers) -> Vectors:
        found = each_bag(bags, lambda _, matrix: self._kinds(matrix).mean(axis=0), workers)
        return Vectors.of(np.array(found))

    def shares(self, bags: BagSet, slopes: Floats, average: Floats, workers: Workers) -> Floats:
        def of_bag(bag: int, matrix: Matrix) -> Floats:
            return np.asarray((self._kinds(matrix) - average) @ slopes[bag] / matrix.shape[0])

        return np.concatenate(each_bag(bags, of_bag, workers))

    def arrays(self) -> Learned:
        return self.mixture.arrays()

    def _kinds(self, matrix: Matrix) -> Floats:
        """Instances x kinds: the chance that each is of each kind."""
        parts = framed_parts(matrix, self.mixture.frame)
        return np.concatenate([self.mixture.posteriors(part) for part in parts])


@with_settings
class Composition(MiFV):
    """A model of the share of each kind of instance in a bag."""

    def _embed(self, training: Training) -> Embedded:
        kinds = KindShares(Mixture.of(training, self.scaling, self.n_components))
        return Embedded(kinds, kinds.vectors(training.bags, training.workers).values)

    def _restored_embedding(self, saved: SavedArrays, training: Training) -> tuple[Embedding, int]:
        mixture = Mixture.restored(saved, training.bags.n_features)
        return KindShares(mixture), len(mixture.weights)

    def _sizes(self, bags: BagSet, n_training: int) -> EmbeddingSize:
        mixture = MiFV(n_jobs=self.n_jobs)._sizes(bags, n_training)
        held = self.n_components * mixture.held
        return EmbeddingSize(self.n_components, mixture.scratch + 8 * held, held)
