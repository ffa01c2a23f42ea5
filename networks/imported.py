"""A user's own `nn.Module` as a network."""

from collections.abc import Mapping
from typing import Any

from torch import Tensor, nn

from ..core.errors import UserError, require
from ..core.labels import Task
from .base import import_allowed
from .network import IMAGENET_MEAN, IMAGENET_STD, Channels, Network


class ImportedNetwork(Network):
    """Any module that maps normalised images to logits.

    Args:
        classes: Number of classes. The runner fills it in.
        builder: Import path of the module's class, or of a function that returns the module.
        arguments: What to call it with.
        task: Whether it gives logits per pixel or per image.
        stride: Images are padded to a multiple of this.
        mean: Subtracted from RGB values in [0, 1].
        std: Divides them after that.
    """

    def __init__(
        self,
        classes: int,
        builder: str,
        arguments: dict[str, Any] | None = None,
        task: Task = "segmentation",
        stride: int = 1,
        mean: Channels = IMAGENET_MEAN,
        std: Channels = IMAGENET_STD,
    ) -> None:
        super().__init__(task, classes, mean, std)
        require(stride >= 1, f"stride must be at least 1, but is {stride}.")
        self.stride = stride
        build = import_allowed(builder)
        try:
            self.model = build(**arguments or {})
        except TypeError as error:
            raise UserError(f"Cannot call {builder}: {error}. Check its arguments.") from error
        require(isinstance(self.model, nn.Module), f"{builder} must give a torch.nn.Module.")

    def logits(self, normalised: Tensor) -> Tensor:
        output = self.model(normalised.contiguous())
        if isinstance(output, Mapping):  # torchvision says `out`, transformers says `logits`
            return output["out" if "out" in output else "logits"]
        return output[0] if isinstance(output, tuple | list) else output
