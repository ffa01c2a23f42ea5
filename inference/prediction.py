"""What a pipeline says of one image, as arrays."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Literal, get_args

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ..core.drawing import tinted, to_pixels
from ..core.errors import abridge, require, suggest
from ..core.labels import IGNORE
from ..core.resizing import resize_images
from ..datamodules.formats import Cityscapes
from ..networks import LateFusion, OpenSetSegmenter, Pipeline
from ..networks.pipeline import Answer

Extra = Literal["overlay", "confidence", "outlier", "translation", "fusion", "cityscapes"]

_CITYSCAPES_IDS = {name: label for label, name in Cityscapes.ids.items()}


@dataclass
class Prediction:
    """Maps have the image's own size. An extra that was not asked for is `None`."""

    mask: NDArray[np.uint8] | None = None
    """A segmenter's `(H, W)` class indices. 254 is an unknown object, and 255 does not count."""
    label: str | None = None
    """A classifier's class."""
    confidence: NDArray[np.float32] | None = None
    """The probability of the likeliest class. A classifier always gives it, as one number."""
    overlay: NDArray[np.uint8] | None = None
    """`(H, W, 3)`: the image under the classes' colours."""
    outlier: NDArray[np.float32] | None = None
    """From 0 to 1. Above a half, the mask has 254."""
    translation: NDArray[np.uint8] | None = None
    """What the generator hands to the expert, at the working resolution."""
    fusion: dict[str, NDArray[np.float32]] = field(default_factory=dict)
    """Each fused expert's weight."""
    cityscapes: NDArray[np.uint8] | None = None
    """The likeliest class's label id, as that benchmark's server takes it."""


def check_extras(pipeline: Pipeline, extras: Collection[str]) -> None:
    """Refuse those that this pipeline cannot give."""
    require(not isinstance(extras, str), f"extras must be a list, such as [{extras!r}].")
    segments, network = pipeline.labels.task == "segmentation", pipeline.network
    strangers = [name for name in pipeline.labels.names if name not in _CITYSCAPES_IDS]
    needs = {
        "overlay": (segments, "a segmenter"),
        "outlier": (isinstance(network, OpenSetSegmenter), "an outlier stage's checkpoint"),
        "translation": (pipeline.generator is not None, "a generator, as stages b and c have"),
        "fusion": (isinstance(network, LateFusion), "a fusion stage's checkpoint"),
        "cityscapes": (
            segments and not strangers,
            f"a segmenter with Cityscapes' classes, which {abridge(strangers)} are not",
        ),
    }
    for extra in extras:
        known = get_args(Extra)
        require(extra in known, f"There is no extra {extra!r}. {suggest(extra, known)}")
        is_met, need = needs.get(extra, (True, ""))
        require(is_met, f"{extra} needs {need}. Leave it out, or use another checkpoint.")


@torch.inference_mode()
def predict(
    pipeline: Pipeline, images: Sequence[Tensor], extras: Collection[Extra]
) -> list[Prediction]:
    """`images` are `(3, H, W)` RGB bytes, all of one size."""
    pixels = torch.stack([image.permute(1, 2, 0) for image in images])
    batch = pixels.to(pipeline.network.mean.device).permute(0, 3, 1, 2) / 255
    classifies = pipeline.labels.task == "classification"
    answers = pipeline.answer(batch, confidence=classifies or "confidence" in extras)
    return [
        _as_arrays(pipeline, image, batch[index : index + 1], answers.of(index), extras)
        for index, image in enumerate(images)
    ]


def _as_arrays(
    pipeline: Pipeline, image: Tensor, images: Tensor, answer: Answer, extras: Collection[Extra]
) -> Prediction:
    labels = pipeline.labels
    found = Prediction()
    if answer.confidence is not None:
        found.confidence = answer.confidence[0].cpu().numpy()
    if "translation" in extras:
        translation = pipeline.maps(lambda shown: shown, pipeline.geometry.apply(images))
        found.translation = to_pixels(translation[0])
    if labels.task == "classification":
        found.label = labels.names[int(answer.classes)]
        return found

    found.mask = answer.decision()[0].cpu().numpy()
    if "overlay" in extras:
        found.overlay = tinted(image.permute(1, 2, 0).contiguous().numpy(), found.mask, labels)
    if "outlier" in extras and answer.outlier is not None:
        found.outlier = answer.outlier[0].cpu().numpy()
    if "fusion" in extras:
        found.fusion = _weights(pipeline, images)
    if "cityscapes" in extras:
        ids = np.zeros(IGNORE + 1, np.uint8)
        ids[: len(labels)] = [_CITYSCAPES_IDS[name] for name in labels.names]
        found.cityscapes = ids.take(answer.classes[0].cpu().numpy())
    return found


def _weights(pipeline: Pipeline, images: Tensor) -> dict[str, NDArray[np.float32]]:
    fusion, geometry, (height, width) = pipeline.network, pipeline.geometry, images.shape[-2:]
    assert isinstance(fusion, LateFusion)
    weights = pipeline.maps(
        lambda part: fusion.opinions(part).weights.exp(), geometry.apply(images)
    )
    weights = resize_images(weights, geometry.cropped_size(height, width))
    whole = geometry.restore(weights, height, width, 0)[0].cpu().numpy()
    return dict(zip(fusion.experts, whole, strict=True))
