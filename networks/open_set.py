"""A segmenter with a second head, which tells known classes from anything else."""

from collections.abc import Iterable
from typing import NamedTuple

import torch
from torch import Tensor, nn

from ..core.errors import require
from ..core.resizing import resize_images
from .ladder_decoder import Heads, LadderDecoder
from .network import Network
from .outlier_scores import Evidence, ScoreName


class TwoHeads(NamedTuple):
    """Each head's logits at several resolutions. All but the last are auxiliary."""

    classes: list[Tensor]
    outlier: list[Tensor]
    """With two channels: inlier and outlier."""


class OpenSetSegmenter(Network):
    """Adds an outlier head to a trained segmenter. Called by itself, it gives the classes alone.

    Args:
        segmenter: Any trained segmenter.
        joint: Train the segmenter along with the head. Otherwise its classes cannot change.
        widths: The head has a ladder decoder of its own, with these channels. With `null` it
            reads the features that the classes are read from, as in the paper.
        score: The score that flags outliers. Calibration sets it.
        threshold: Pixels that score above this are flagged. Calibration sets it.
    """

    def __init__(
        self,
        segmenter: Network,
        joint: bool = False,
        widths: tuple[int, ...] | None = (128, 64, 32),
        score: ScoreName = "head",
        threshold: float = 0.0,
    ) -> None:
        require(
            segmenter.task == "segmentation" and not isinstance(segmenter, OpenSetSegmenter),
            "An outlier head needs a segmenter that has none yet.",
        )
        super().__init__("segmentation", segmenter.classes, (0, 0, 0), (1, 1, 1))
        self.segmenter = segmenter if joint else segmenter.freeze()
        self.joint, self.score, self.threshold = joint, score, threshold
        self.window = segmenter.window
        self.min_batch = segmenter.min_batch if joint else 1

        encoded, decoded, _ = segmenter.probe()
        self.decoder = widths and LadderDecoder(_channels(encoded), widths, 2 * widths[0], ())
        self.heads = Heads(self.decoder.widths if self.decoder else _channels(decoded), 2)

    def normalise(self, images: Tensor) -> Tensor:
        return self.segmenter.normalise(images)

    def logits(self, normalised: Tensor) -> Tensor:
        return self.segmenter.logits(normalised)

    def two_heads(self, padded: Tensor) -> TwoHeads:
        encoded, decoded, classes = self.segmenter.activations(padded)
        features = self.decoder(encoded, padded.shape[-2:]) if self.decoder else decoded
        return TwoHeads(classes, self.heads(features))

    def open_logits(self, images: Tensor) -> Tensor:
        """The class logits, with the log-odds of an outlier as a further channel."""

        def answer(padded: Tensor) -> Tensor:
            heads = self.two_heads(padded)
            finest = heads.classes[-1], heads.outlier[-1].diff(dim=1)
            return torch.cat([resize_images(maps, padded.shape[-2:]) for maps in finest], dim=1)

        return self.per_pixel(answer, images)

    def calibrate(self, score: ScoreName, threshold: float) -> None:
        self.score, self.threshold = score, threshold
        self.init_args |= {"score": score, "threshold": threshold}

    def excess(self, evidence: Evidence) -> Tensor:
        """How far each pixel's score lies above the threshold. Above 0, it is flagged."""
        return evidence.score(self.score) - self.threshold

    def head_parameters(self) -> Iterable[nn.Parameter]:
        encoder = set(self.segmenter.parameters()) - set(self.segmenter.head_parameters())
        return [parameter for parameter in self.parameters() if parameter not in encoder]


def _channels(maps: list[Tensor]) -> list[int]:
    return [features.shape[1] for features in maps]
