"""Late fusion of frozen experts (Mütze, section 5.4)."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torchvision.models import resnet18
from torchvision.models.segmentation.deeplabv3 import DeepLabHead

from ..core.errors import require
from ..core.resizing import pad_to_multiple, resize_images
from .network import Network

_GATE_STRIDE = 8
_INITIAL_RANGE = 1e-3


class Opinions(NamedTuple):
    """What the experts say and how much each counts, both as logarithms."""

    classes: Tensor
    """`(N, experts, classes, H, W)`."""
    weights: Tensor
    """`(N, experts, H, W)`."""

    def fused(self) -> Tensor:
        return (self.weights[:, :, None] + self.classes).logsumexp(1)


class LateFusion(Network):
    """A convex combination of the experts' softmaxes, with weights that differ by pixel.

    The gate, a DeepLabV3 on half a ResNet-18, sees those softmaxes and not the image. The logits
    are the combination's logarithm, so cross entropy on them is its negative log-likelihood.

    Args:
        experts: Trained segmenters by name. Each sees the image in its own view.
    """

    min_batch = 2

    def __init__(self, experts: dict[str, Network]) -> None:
        require(len(experts) >= 2, f"Fusion takes two or more experts, but got {list(experts)}.")
        classes = next(iter(experts.values())).classes
        require(
            all((net.task, net.classes) == ("segmentation", classes) for net in experts.values()),
            "Fusion takes segmenters with the same classes.",
        )
        super().__init__("segmentation", classes, (0, 0, 0), (1, 1, 1))
        self.experts = nn.ModuleDict({name: net.freeze() for name, net in experts.items()})

        channels, resnet = len(experts) * classes, resnet18()
        self.gate = nn.Sequential(
            nn.BatchNorm2d(channels, affine=False),
            nn.Conv2d(channels, 64, 7, stride=2, padding=3, bias=False),
            *(resnet.bn1, resnet.relu, resnet.maxpool, resnet.layer1, resnet.layer2),
            DeepLabHead(128, len(experts)),
        ).to(memory_format=torch.channels_last)
        for layer in self.gate.modules():
            for parameter in layer.parameters() if isinstance(layer, nn.Conv2d) else ():
                nn.init.uniform_(parameter, -_INITIAL_RANGE, _INITIAL_RANGE)

    def logits(self, normalised: Tensor) -> Tensor:
        return self.opinions(normalised).fused()

    def opinions(self, images: Tensor) -> Opinions:
        height, width = images.shape[-2:]
        said = [expert(images).float().log_softmax(1) for expert in self.experts.values()]
        padded = pad_to_multiple(torch.cat(said, dim=1).exp(), _GATE_STRIDE)
        votes = self.gate(padded.contiguous(memory_format=torch.channels_last)).float()
        votes = resize_images(votes, padded.shape[-2:])[..., :height, :width]
        return Opinions(torch.stack(said, dim=1), votes.log_softmax(1))
