"""Query strategies: which images of a pool are worth a label."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from .clustering import Floats, medoids

_THUMBNAIL, _LAYOUT = 8, 4


@dataclass(frozen=True)
class Pool:
    """The images that may be queried, in an order drawn from the seed, which breaks ties."""

    scores: Floats
    """`(N,)`: each image's uncertainty."""
    features: Floats
    """`(N, D)`: its description."""
    labelled: Floats
    """`(M, D)`: the descriptions of the images that were asked for before, or have a label."""


class Strategy(ABC):
    """Rates images one at a time, and then chooses from all the ratings."""

    needs_model = True

    @abstractmethod
    def uncertainty(self, probabilities: Tensor) -> Tensor:
        """`(N, classes, H, W)` to `(N, H, W)`, higher for less sure. A classifier's are 1x1."""

    def describe(self, images: Tensor, probabilities: Tensor) -> Tensor:
        """`(N, D)` features, for a strategy that compares images. Those are RGB in [0, 1]."""
        return images.new_empty(len(images), 0)

    def choose(self, pool: Pool, count: int, rng: np.random.Generator) -> list[int]:
        """The places in the pool of `count` different images."""
        return np.argsort(-pool.scores, kind="stable")[:count].tolist()


class Random(Strategy):
    """Takes the pool in its order. From held-back labels, that is what `labelled: N` draws."""

    needs_model = False

    def uncertainty(self, probabilities: Tensor) -> Tensor:
        return torch.zeros_like(probabilities[:, 0])


class LeastConfidence(Strategy):
    """One minus the highest probability."""

    def uncertainty(self, probabilities: Tensor) -> Tensor:
        return 1 - probabilities.amax(1)


class Margin(Strategy):
    """One minus the lead of the most probable class over the second."""

    def uncertainty(self, probabilities: Tensor) -> Tensor:
        first, second = probabilities.topk(2, dim=1).values.unbind(1)
        return 1 - (first - second)


class Entropy(Strategy):
    """The entropy of the probabilities, in nats."""

    def uncertainty(self, probabilities: Tensor) -> Tensor:
        return torch.special.entr(probabilities).sum(1)


class Diverse(Entropy):
    """Clusters the pool, with uncertain images weighing more, and takes one from each cluster.

    After Prabhu et al., "Active Domain Adaptation via Clustering Uncertainty-weighted Embeddings"
    (2021). Here each labelled image is a further centre that never moves, so its near copies are
    not asked for. And an image is described from outside the network, so any network will do.
    """

    def describe(self, images: Tensor, probabilities: Tensor) -> Tensor:
        """A thumbnail and a coarse map of the classes, each per cell."""
        thumbnail = F.adaptive_avg_pool2d(images, _THUMBNAIL) / _THUMBNAIL
        layout = F.adaptive_avg_pool2d(probabilities, _LAYOUT) / _LAYOUT
        return torch.cat([thumbnail.flatten(1), layout.flatten(1)], dim=1)

    def choose(self, pool: Pool, count: int, rng: np.random.Generator) -> list[int]:
        return medoids(pool.features, pool.scores, pool.labelled, count, rng)
