"""Holistically-nested edge detection (Xie and Tu, 2015)."""

from collections.abc import Iterable

import timm
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ..core.errors import require
from ..core.labels import LabelSpace
from ..core.resizing import resize_images
from .network import IMAGENET_MEAN, IMAGENET_STD, Channels, Network
from .timm_models import building

EDGE_LABELS = LabelSpace(["background", "edge"], palette=["#ffffff", "#000000"])


class EdgeDetector(Network):
    """A side output after each stage of a trunk, and a learnt fusion of them.

    As a segmenter it has two classes, and the probability of `edge` is the mean of all outputs.

    Args:
        trunk: The name of a timm model.
        stages: How many of its stages to use.
        pretrained: Start the trunk from ImageNet weights, which are downloaded.
        mean: Subtracted from RGB values in [0, 1].
        std: Divides them after that.
    """

    def __init__(
        self,
        trunk: str = "vgg16",
        stages: int = 5,
        pretrained: bool = True,
        mean: Channels = IMAGENET_MEAN,
        std: Channels = IMAGENET_STD,
    ) -> None:
        super().__init__("segmentation", len(EDGE_LABELS), mean, std)
        require(stages >= 1, f"stages must be at least 1, but is {stages}.")
        with building(trunk, f"build {stages} stages of {trunk}", "stages and pretrained"):
            self.trunk = timm.create_model(
                trunk, pretrained, features_only=True, out_indices=tuple(range(stages))
            )
        info = self.trunk.feature_info
        self.stride = info.reduction()[-1]  # type: ignore[union-attr, operator]
        self.sides = nn.ModuleList(nn.Conv2d(width, 1, 1) for width in info.channels())  # type: ignore[union-attr, operator]
        self.fuse = nn.Conv2d(stages, 1, 1)
        for parameter in (*self.sides.parameters(), *self.fuse.parameters()):
            nn.init.zeros_(parameter)
        nn.init.constant_(self.fuse.weight, 1 / stages)
        self.to(memory_format=torch.channels_last)

    def outputs(self, images: Tensor) -> list[Tensor]:
        """The two classes' logits of each side output, and then of their fusion."""
        height, width = images.shape[-2:]
        edges = self._edge_logits(self.normalise(images))[..., :height, :width]
        return [F.pad(edge, (0, 0, 0, 0, 1, 0)) for edge in edges.split(1, dim=1)]

    def logits(self, normalised: Tensor) -> Tensor:
        edges = self._edge_logits(normalised).float()
        return torch.stack([F.logsigmoid(sign * edges).logsumexp(1) for sign in (-1, 1)], dim=1)

    def head_parameters(self) -> Iterable[nn.Parameter]:
        return [*self.sides.parameters(), *self.fuse.parameters()]

    def _edge_logits(self, normalised: Tensor) -> Tensor:
        features = self.trunk(normalised.contiguous(memory_format=torch.channels_last))
        coarse = (side(feature) for side, feature in zip(self.sides, features, strict=True))
        sides = torch.cat([resize_images(side, normalised.shape[-2:]) for side in coarse], dim=1)
        return torch.cat([sides, self.fuse(sides)], dim=1)
