"""Edge-enhancing diffusion, which smooths texture away and keeps edges."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

from torch import Tensor

from .scheme import Scheme

__all__ = ["THESIS_STEPS", "Scheme", "diffuse", "steps_for"]

THESIS_STEPS = 8192

# The scheme ignores an offset. Without one, black areas fill with denormal numbers, which are slow.
_OFFSET = 1


def diffuse(image: Tensor, snapshots: Sequence[int], scheme: Scheme) -> Iterator[Tensor]:
    """A `(3, H, W)` image of grey levels after each of these rising numbers of steps, unclipped.

    It runs on the image's device.
    """
    diffusion = _kernel_for(image)(image.float() + _OFFSET, scheme)
    for done, goal in pairwise([0, *snapshots]):
        yield diffusion.advance(goal - done) - _OFFSET


def steps_for(height: int, width: int) -> int:
    """The thesis's steps at 2048x1024, in proportion to an image's sides."""
    return math.ceil(THESIS_STEPS * math.sqrt(height * width / (1024 * 2048)))


def _kernel_for(image: Tensor) -> Any:
    """Numba is slow to import, and Triton exists only beside CUDA builds of torch."""
    if image.is_cuda:
        from .gpu import GpuDiffusion

        return GpuDiffusion
    from .cpu import CpuDiffusion

    return CpuDiffusion
