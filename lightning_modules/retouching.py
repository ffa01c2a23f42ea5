"""Stage c without a CycleGAN: a retoucher learns to make the frozen expert right."""

import copy
from typing import Any, cast

from torch import Tensor

from ..core.batches import TrainingBatch
from ..core.errors import require
from ..networks import Network, Pipeline, Retoucher
from ..networks.pipeline import from_signed, to_signed
from .ranks import global_batch_norm
from .supervised import SupervisedModule


class RetouchModule(SupervisedModule):
    """Trains a `Retoucher` in front of `network`, which stays frozen. Its reader starts as a copy.

    Args:
        reader_weight: That of the loss on the reader's own classes, beside the expert's.
    """

    def __init__(self, reader_weight: float = 3.0, **settings: Any) -> None:
        super().__init__(**settings)
        require(reader_weight >= 0, f"reader_weight must be 0 or more, but is {reader_weight}.")
        self.reader_weight = reader_weight
        expert = self.pipeline.network
        retoucher = Retoucher(copy.deepcopy(expert))
        self.pipeline = Pipeline(
            expert.freeze(), settings["labels"], settings["geometry"], retoucher
        )
        self._head = {*retoucher.reader.head_parameters(), *retoucher.brush.parameters()}

    @property
    def learner(self) -> Network:
        return self._retoucher.reader

    def training_step(self, batch: TrainingBatch, batch_idx: int) -> Tensor:
        images, labels = batch["labelled"]
        with global_batch_norm():
            outputs = self.trained_outputs(images)
        task, reader = (self.cross_entropy(logits, labels) for logits in outputs)
        loss = task + self.reader_weight * reader
        self.log_losses(loss=loss, task=task, reader=reader)
        return loss

    def trained_outputs(self, images: Tensor) -> list[Tensor]:
        retouched = self._retoucher.retouch(to_signed(images))
        return [self.pipeline.network(from_signed(retouched.images)), retouched.logits]

    @property
    def _retoucher(self) -> Retoucher:
        return cast(Retoucher, self.pipeline.generator)
