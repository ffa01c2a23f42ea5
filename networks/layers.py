"""Layers shared by the generator and the discriminator."""

from torch import nn


def instance_norm(channels: int) -> nn.Module:
    # `InstanceNorm2d` computes the same, but on one channels-last image its gradient is wrong.
    return nn.GroupNorm(channels, channels, affine=False)


def initialise_gan(module: nn.Module) -> None:
    if isinstance(module, nn.Conv2d | nn.ConvTranspose2d):
        nn.init.normal_(module.weight, std=0.02)
        if module.bias is not None:
            nn.init.zeros_(module.bias)
