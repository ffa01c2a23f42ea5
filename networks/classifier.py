"""Classifiers from timm."""

from typing import Any

import timm
import torch
from torch import Tensor

from .network import IMAGENET_MEAN, IMAGENET_STD, Channels, Network
from .timm_models import building


class Classifier(Network):
    """A model of timm.

    Args:
        classes: Number of classes. The runner fills it in.
        architecture: The model's name in timm.
        pretrained: Start from timm's pretrained weights, which are downloaded.
        options: Further arguments of `timm.create_model`, such as `drop_rate`.
        mean: Subtracted from RGB values in [0, 1]. With `null`, the training images' own.
        std: Divides them after that.
    """

    # On small images the last feature map is a single pixel, which batch norm cannot train on.
    min_batch = 2

    def __init__(
        self,
        classes: int,
        architecture: str = "resnet18",
        pretrained: bool = False,
        options: dict[str, Any] | None = None,
        mean: Channels | None = IMAGENET_MEAN,
        std: Channels | None = IMAGENET_STD,
    ) -> None:
        super().__init__("classification", classes, mean, std)
        with building(architecture, f"build {architecture}", "pretrained and options"):
            model = timm.create_model(
                architecture, pretrained=pretrained, num_classes=classes, **options or {}
            )
        self.model = model.to(memory_format=torch.channels_last)

    def logits(self, normalised: Tensor) -> Tensor:
        return self.model(normalised.contiguous(memory_format=torch.channels_last))
