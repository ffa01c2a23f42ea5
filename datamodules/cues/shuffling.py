"""The colour cue as an image: its pixels in a random order."""

import torch
from torch import Tensor


def shuffle_pixels(*pictures: Tensor) -> list[Tensor]:
    """`(..., H, W)` images and masks of one size, all in the same fixed order."""
    height, width = pictures[0].shape[-2:]
    order = torch.randperm(height * width, generator=torch.Generator().manual_seed(0))
    return [picture.flatten(-2)[..., order].view(picture.shape) for picture in pictures]
