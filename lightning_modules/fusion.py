"""Training the gate of a late fusion."""

from typing import Any

from torch import Tensor

from ..core.errors import require
from .supervised import SupervisedModule


class FusionModule(SupervisedModule):
    """Trains a `LateFusion` by the negative log-likelihood of its combined softmax.

    Args:
        sharpness: In the loss alone, raise that softmax to this power and normalise it again.
            Above 1, the gate is judged more by which class wins and less by how sure it is.
    """

    def __init__(self, sharpness: float = 1.0, **settings: Any) -> None:
        super().__init__(**settings)
        require(sharpness > 0, f"sharpness must be above 0, but is {sharpness}.")
        self.sharpness = sharpness

    def trained_outputs(self, images: Tensor) -> list[Tensor]:
        return [self.sharpness * self.pipeline.network(images)]
