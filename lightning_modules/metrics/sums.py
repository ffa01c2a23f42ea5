"""Sums over a whole split that come out the same on any number of ranks."""

import torch
from torch import Tensor
from torchmetrics import Metric

_UNITS = 2**16


class BinnedSums(Metric):
    """Adds values to bins. Each image's share becomes an integer, so the order is immaterial."""

    full_state_update = False
    units: Tensor

    def __init__(self, *shape: int) -> None:
        super().__init__()
        self.add_state("units", torch.zeros(shape, dtype=torch.int64), dist_reduce_fx="sum")

    def add(self, bins: Tensor, values: Tensor, counts: Tensor) -> None:
        """Add `values` to the flat indices `bins`, wherever `counts` is true."""
        spare = self.units.numel()
        bins = torch.where(counts, bins.int(), spare).expand_as(values).flatten()
        device = values.device if values.is_cuda else "cpu"  # Apple's GPUs have no float64
        sums = bins.to(device).bincount(values.flatten().to(device).double(), minlength=spare + 1)
        self.units += (sums[:spare] * _UNITS).round().to(self.units).view_as(self.units)

    def compute(self) -> Tensor:
        return self.units.cpu().double() / _UNITS
