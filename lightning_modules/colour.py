"""A colour expert."""

from typing import Any

from torch import Tensor

from ..core.batches import Examples, TrainingBatch
from ..core.errors import require
from .supervised import SupervisedModule


class ColourModule(SupervisedModule):
    """Trains a `PixelNetwork`, for which neighbouring pixels are nearly the same example.

    Args:
        pixel_stride: Learn from every so many rows and columns of a crop.
    """

    def __init__(self, pixel_stride: int = 1, **settings: Any) -> None:
        super().__init__(**settings)
        require(pixel_stride >= 1, f"pixel_stride must be at least 1, but is {pixel_stride}.")
        self.pixel_stride = pixel_stride

    def training_step(self, batch: TrainingBatch, batch_idx: int) -> Tensor:
        every = slice(None, None, self.pixel_stride)
        thinned = Examples(*(part[..., every, every] for part in batch["labelled"]))
        return super().training_step({"labelled": thinned}, batch_idx)
