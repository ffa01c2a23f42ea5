"""From files on disk to batches."""

from .augmentation import Augmentation
from .streams import Stream, StreamsDataModule

__all__ = ["Augmentation", "Stream", "StreamsDataModule"]
