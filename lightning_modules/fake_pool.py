"""The history of generated images of Shrivastava et al., "Learning from Simulated and
Unsupervised Images through Adversarial Training" (2017)."""

import numpy as np
import torch
from torch import Tensor

from .ranks import join_shards, own_shard


class FakePool:
    """Shows a discriminator earlier fakes too, so that it does not forget them.

    Every rank holds the same pool, so one rank's checkpoint restores any number of them.
    """

    def __init__(self, size: int) -> None:
        self.size = size
        self.images: list[Tensor] = []

    def exchange(self, fakes: Tensor, rng: np.random.Generator) -> Tensor:
        """Once the pool is full, swap each fake for an earlier one with probability ½."""
        if self.size == 0:
            return fakes.detach()
        shown = []
        for fake in join_shards(fakes.detach()):
            if len(self.images) < self.size:
                self.images.append(fake.clone())
            elif rng.random() < 0.5:
                slot = rng.integers(self.size)
                fake, self.images[slot] = self.images[slot].to(fake), fake.clone()
            shown.append(fake)
        return own_shard(torch.stack(shown))
