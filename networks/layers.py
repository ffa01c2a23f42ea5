"""Layers shared by the generator and the discriminator."""

import torch
from torch import Tensor, nn

_EPSILON, _MOST_LAUNCHES = 1e-5, 8


class InstanceNorm(nn.Module):
    """Batch norm of each image alone.

    On channels-last images, `InstanceNorm2d` has a wrong gradient for a batch of one, and
    `GroupNorm` takes several times as long.
    """

    def forward(self, features: Tensor) -> Tensor:
        if torch.compiler.is_compiling() or (features.is_cuda and len(features) > _MOST_LAUNCHES):
            return nn.functional.group_norm(features, features.shape[1], eps=_EPSILON)
        count, channels, height, width = features.shape
        images = [
            # Not `F.batch_norm`, which spans all ranks during training.
            torch.batch_norm(pixels, None, None, None, None, True, 0, _EPSILON, True)
            for pixels in features.permute(0, 2, 3, 1).reshape(count, -1, channels)
        ]
        joined = torch.cat(images) if count > 1 else images[0]
        return joined.view(count, height, width, channels).permute(0, 3, 1, 2)


def initialise_gan(module: nn.Module) -> None:
    if isinstance(module, nn.Conv2d | nn.ConvTranspose2d):
        nn.init.normal_(module.weight, std=0.02)
        if module.bias is not None:
            nn.init.zeros_(module.bias)
