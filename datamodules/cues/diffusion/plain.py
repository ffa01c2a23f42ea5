"""A diffusion step in plain PyTorch. The fused kernels are tested against this statement."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from .scheme import ISOTROPIC_BELOW, Scheme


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
