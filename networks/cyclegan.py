"""The four networks of a CycleGAN."""

import torch

from .base import Rebuildable
from .discriminator import Discriminator
from .generator import Generator


class CycleGAN(Rebuildable):
    """Two generators and two discriminators.

    Args:
        generator: G_R→S, which translates real images into the source domain. G_S→R is a second
            one of the same form.
        discriminator: D_S, which judges the source domain. D_R is a second one of the same form.
    """

    def __init__(self, generator: Generator, discriminator: Discriminator) -> None:
        super().__init__()
        self.to_source = generator
        self.to_target = type(generator)(**generator.init_args)
        self.source_discriminator = discriminator
        self.target_discriminator = type(discriminator)(**discriminator.init_args)
        self.min_size = max(generator.min_size, discriminator.min_size)
        self.to(memory_format=torch.channels_last)
