"""The device for work that needs no Trainer, and what a device can do."""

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


def fastest_precision(accelerator: str = "auto") -> str:
    """Mixed bfloat16 where the hardware has it. Emulated, it is far slower than float32."""
    if choose_device(accelerator).type == "cuda":
        is_native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        is_native = torch.cpu._is_avx512_bf16_supported()
    return "bf16-mixed" if is_native else "32-true"
