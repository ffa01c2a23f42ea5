"""Segmenters from segmentation-models-pytorch."""

from collections.abc import Iterable
from typing import Any

import segmentation_models_pytorch as smp
import torch
from torch import Tensor, nn

from ..core.errors import UserError, require, suggest
from ..core.views import CHANNELS, View
from .network import IMAGENET_MEAN, IMAGENET_STD, Activations, Channels, Network

# These pool to one value per channel before a batch norm.
_NEED_TWO_IMAGES = {"deeplabv3", "deeplabv3plus", "pan", "upernet"}
# PAN's pyramid halves the encoder's output three more times, and DPT's once.
_STRIDES = {"pan": 128, "dpt": 32}


class Segmenter(Network):
    """An architecture of segmentation-models-pytorch.

    Args:
        classes: Number of classes. The runner fills it in.
        architecture: Such as `unet`, `deeplabv3`, `deeplabv3plus`, `fpn` or `segformer`.
        encoder: One of the library's encoders, or `tu-` and the name of a timm model.
        pretrained: Start the encoder from ImageNet weights, which are downloaded.
        options: Further arguments of the architecture, such as `decoder_channels`.
        mean: Subtracted from RGB values in [0, 1]. With `null`, the training images' own.
        std: Divides them after that.
        view: The part of the colour that it sees.
        window: Size and stride of a sliding window. By default it predicts whole images.
    """

    def __init__(
        self,
        classes: int,
        architecture: str = "deeplabv3",
        encoder: str = "resnet101",
        pretrained: bool = False,
        options: dict[str, Any] | None = None,
        mean: Channels | None = IMAGENET_MEAN,
        std: Channels | None = IMAGENET_STD,
        view: View = "rgb",
        window: tuple[int, int] | None = None,
    ) -> None:
        super().__init__("segmentation", classes, mean, std, view)
        require(
            window is None or 1 <= window[1] <= window[0],
            f"window is {window}. Give [size, stride], with a stride from 1 to the size.",
        )
        self.window = window
        architecture = architecture.lower()
        architectures, encoders = smp.MODEL_ARCHITECTURES_MAPPING, smp.encoders.get_encoder_names()
        require(
            architecture in architectures,
            f"There is no architecture {architecture!r}. {suggest(architecture, architectures)}",
        )
        require(
            encoder in encoders or encoder.startswith("tu-"),
            f"There is no encoder {encoder!r}. {suggest(encoder, encoders)}",
        )
        weights = "imagenet" if pretrained else None
        try:
            model = smp.create_model(
                architecture,
                encoder,
                weights,
                in_channels=CHANNELS[view],
                classes=classes,
                **options or {},
            )
        except (OSError, RuntimeError, TypeError, ValueError) as error:
            raise UserError(f"Cannot build {architecture} on {encoder}: {error}") from error
        require(model.classification_head is None, "aux_params is not supported. Leave it out.")
        self.model = model.to(memory_format=torch.channels_last)
        self.stride = _STRIDES.get(architecture, model.encoder.output_stride)
        self.min_batch = 2 if architecture in _NEED_TWO_IMAGES else 1

    def head_parameters(self) -> Iterable[nn.Parameter]:
        return [*self.model.decoder.parameters(), *self.model.segmentation_head.parameters()]

    def logits(self, normalised: Tensor) -> Tensor:
        return self.model(normalised.contiguous(memory_format=torch.channels_last))

    def activations(self, normalised: Tensor) -> Activations:
        if isinstance(self.model, smp.DPT):  # its encoder also hands over tokens
            return super().activations(normalised)
        features = self.model.encoder(normalised.contiguous(memory_format=torch.channels_last))
        decoded = self.model.decoder(features)
        # The first is the image itself, and transformers have an empty one at stride 2.
        encoded = [feature for feature in features[1:] if feature.shape[1]]
        return Activations(encoded, [decoded], [self.model.segmentation_head(decoded)])
