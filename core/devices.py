"""The device for work that needs no Trainer."""

import torch

from .errors import require


def choose_device(accelerator: str = "auto") -> torch.device:
    """A CUDA GPU if there is one, unless `accelerator` is `cpu`."""
    has_gpu = torch.cuda.is_available()
    require(
        has_gpu or accelerator not in ("gpu", "cuda"),
        f"The accelerator is {accelerator}, but torch finds no CUDA device. Use auto or cpu.",
    )
    return torch.device("cuda" if has_gpu and accelerator != "cpu" else "cpu")
