"""The ladder network (Smetko, section 3.1), on any backbone of timm."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any, Self

import timm
import torch
from torch import Tensor, nn

from .ladder_decoder import Heads, LadderDecoder
from .network import IMAGENET_MEAN, IMAGENET_STD, Activations, Channels, Network
from .timm_models import building

_ANY_IMAGE_SIZE: list[dict[str, Any]] = [{"dynamic_img_size": True}, {"strict_img_size": False}]
"""What timm's families of transformers need in order to take images of any size."""


class Ladder(Network):
    """A backbone, pyramid pooling, and upsampling blocks with auxiliary outputs.

    Args:
        classes: Number of classes. The runner fills it in.
        backbone: The name of a timm model, convolutional or a transformer.
        pretrained: Start it from timm's weights, which are downloaded.
        freeze_backbone: Train only what follows it.
        options: Further arguments of `timm.create_model`, such as `out_indices`.
        widths: The channels of each upsampling block. The last works at stride 4.
        pooling_width: The channels that pyramid pooling works at.
        grids: The rows of each pooling grid.
        mean: Subtracted from RGB values in [0, 1]. With `null`, the training images' own.
        std: Divides them after that.
    """

    def __init__(
        self,
        classes: int,
        backbone: str = "densenet121.tv_in1k",
        pretrained: bool = True,
        freeze_backbone: bool = False,
        options: dict[str, Any] | None = None,
        widths: tuple[int, ...] = (256, 256, 128),
        pooling_width: int = 512,
        grids: tuple[int, ...] = (1, 2, 4, 8),
        mean: Channels | None = IMAGENET_MEAN,
        std: Channels | None = IMAGENET_STD,
    ) -> None:
        super().__init__("segmentation", classes, mean, std)
        self.backbone = _create(backbone, pretrained, len(widths) + 1, options or {})
        self.backbone.requires_grad_(not freeze_backbone)
        self.freeze_backbone = freeze_backbone
        self.stride = max(self.backbone.feature_info.reduction())
        self.decoder = LadderDecoder(
            self.backbone.feature_info.channels(), widths, pooling_width, grids
        )
        self.heads = Heads(self.decoder.widths, classes)
        self.to(memory_format=torch.channels_last)
        self.probe()  # some backbones are built for one image size
        self.train()

    def logits(self, normalised: Tensor) -> Tensor:
        return self.activations(normalised).logits[-1]

    def activations(self, normalised: Tensor) -> Activations:
        encoded = self.backbone(normalised.contiguous(memory_format=torch.channels_last))
        if getattr(self.backbone, "output_fmt", None) == "NHWC":
            encoded = [features.permute(0, 3, 1, 2) for features in encoded]
        decoded = self.decoder(encoded, normalised.shape[-2:])
        return Activations(encoded, decoded, self.heads(decoded))

    def head_parameters(self) -> Iterable[nn.Parameter]:
        return [*self.decoder.parameters(), *self.heads.parameters()]

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.backbone.train(self.training and not self.freeze_backbone)
        return self


def _create(name: str, pretrained: bool, levels: int, options: dict[str, Any]) -> Any:
    """The model as an extractor of its last few feature maps."""
    arguments: dict[str, Any] = {"features_only": True, "out_indices": levels} | options
    remedy = "backbone, pretrained, options, and the number of widths"
    with building(name, f"take {levels} feature maps from {name}", remedy):
        for any_size in _ANY_IMAGE_SIZE:
            with suppress(TypeError):
                return timm.create_model(name, pretrained, **any_size | arguments)
        return timm.create_model(name, pretrained, **arguments)
