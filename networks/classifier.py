"""Classifiers from timm."""

from typing import Any

import timm
import torch
from torch import Tensor

from ..core.errors import UserError, suggest
from .network import IMAGENET_MEAN, IMAGENET_STD, Channels, Network


class Classifier(Network):
    """A model of timm.

    Args:
        classes: Number of classes. The runner fills it in.
        architecture: The model's name in timm.
        pretrained: Start from timm's pretrained weights, which are downloaded.
        options: Further arguments of `timm.create_model`, such as `drop_rate`.
        mean: Subtracted from RGB values in [0, 1].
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
        mean: Channels = IMAGENET_MEAN,
        std: Channels = IMAGENET_STD,
    ) -> None:
        super().__init__("classification", classes, mean, std)
        if not timm.is_model(architecture):
            remedy = suggest(architecture, timm.list_models())
            raise UserError(f"timm has no model {architecture!r}. {remedy}")
        try:
            model = timm.create_model(
                architecture, pretrained=pretrained, num_classes=classes, **options or {}
            )
        except (RuntimeError, TypeError, ValueError) as error:
            raise UserError(f"Cannot build {architecture}: {error}") from error
        self.model = model.to(memory_format=torch.channels_last)

    def logits(self, normalised: Tensor) -> Tensor:
        return self.model(normalised.contiguous(memory_format=torch.channels_last))
