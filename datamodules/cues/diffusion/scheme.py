"""Edge-enhancing diffusion in plain PyTorch. The fused kernels are tested against this statement.

It is the scheme of Heinert et al., *Reducing Texture Bias of Deep Neural Networks via Edge
Enhancing Diffusion* (2024), whose code made the thesis's data.
"""

import math
from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from ....core.errors import require

ISOTROPIC_BELOW = 1e-6
"""Where the structure tensor's eigenvalues differ by less, the image diffuses freely."""


@dataclass(frozen=True)
class Scheme:
    """The constants of a diffusion step, for grey levels from 0 to 255.

    Args:
        contrast: Structure much stronger than this stops the flow across it.
        time_step: How far one step goes.
        sigma: The deviation, in pixels, of the 5x5 Gaussian that smooths image and orientation.
        stencil: From 0 (differences along the axes) to 0.5 (along the diagonals).
    """

    contrast: float = 1 / 15
    time_step: float = 0.2
    sigma: float = math.sqrt(5)
    stencil: float = 0.49

    def __post_init__(self) -> None:
        for name, value in (("contrast", self.contrast), ("sigma", self.sigma)):
            require(1e-6 <= value <= 1e6, f"{name} must be from 1e-6 to 1e6, but is {value}.")
        require(
            0 <= self.stencil <= 0.5,
            f"stencil is {self.stencil}, which makes the diffusion unstable. It takes 0 to 0.5.",
        )
        require(self.time_step > 0, f"time_step must be above 0, but is {self.time_step}.")
        # The energy's Hessian has eigenvalues of up to 8 (stripes) or 16 - 32a (a checkerboard),
        # and a gradient step damps them only while their product with it stays below 2.
        limit = 2 / max(8, 16 - 32 * self.stencil)
        require(
            self.time_step < limit,
            f"time_step is {self.time_step}, which makes the diffusion unstable. With a stencil of "
            f"{self.stencil} it must be below {limit:g}. To diffuse further, take more steps.",
        )

    def gaussian(self) -> list[float]:
        """The five weights of one row of the separable kernel."""
        bell = [math.exp(-(offset**2) / (2 * self.sigma**2)) for offset in range(-2, 3)]
        return [weight / sum(bell) for weight in bell]


def step(image: Tensor, scheme: Scheme) -> Tensor:
    """One step down the energy, for a `(3, H, W)` image."""
    smoothed = _blur(_pad(image, 3), scheme)
    structure = _blur(_pad(_products(smoothed, scheme).sum(1), 2), scheme)
    d_xx, d_xy, d_yy = _diffusion_tensor(structure, scheme)

    def energy(padded: Tensor) -> Tensor:
        xx, xy, yy = _products(padded, scheme)
        return (d_xx * xx + 2 * d_xy * xy + d_yy * yy).sum()

    return image - scheme.time_step * torch.func.grad(energy)(_pad(image, 1))[:, 1:-1, 1:-1]


def _products(planes: Tensor, scheme: Scheme) -> Tensor:
    """xx, xy and yy of each 2x2 block."""
    across, down, a = planes.diff(dim=2), planes.diff(dim=1), scheme.stencil
    x1, x2, y1, y2 = across[:, :-1], across[:, 1:], down[..., :-1], down[..., 1:]
    xx = (1 - a) / 2 * (x1**2 + x2**2) + a * x1 * x2
    yy = (1 - a) / 2 * (y1**2 + y2**2) + a * y1 * y2
    return torch.stack([xx, (x1 + x2) * (y1 + y2) / 4, yy])


def _diffusion_tensor(structure: Tensor, scheme: Scheme) -> tuple[Tensor, Tensor, Tensor]:
    """The structure tensor with each eigenvalue replaced by its diffusivity."""
    matrices = structure[[0, 1, 1, 2]].permute(1, 2, 0).unflatten(2, (2, 2))
    values, vectors = torch.linalg.eigh(matrices)
    diffusivities = (1 + (values / scheme.contrast) ** 2).rsqrt()
    diffusivities = diffusivities.masked_fill(values.diff() < ISOTROPIC_BELOW, 1)
    tensor = vectors @ diffusivities.diag_embed() @ vectors.mT
    return tensor[..., 0, 0], tensor[..., 0, 1], tensor[..., 1, 1]


def _blur(planes: Tensor, scheme: Scheme) -> Tensor:
    row = planes.new_tensor(scheme.gaussian())
    return F.conv2d(planes[:, None], row.outer(row)[None, None])[:, 0]


def _pad(planes: Tensor, margin: int) -> Tensor:
    """Mirror with the edge pixel repeated, which torch's `reflect` does not do."""
    rows, columns = (np.pad(np.arange(side), margin, "symmetric") for side in planes.shape[1:])
    return planes[:, rows][:, :, columns]
