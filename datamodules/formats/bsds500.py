"""The Berkeley boundaries (Arbeláez et al.)."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from ...core.errors import UserError
from .base import MaskFormat, Sample
from .files import read_ids
from .listing import images_by_stem

_CONSENSUS = 0.3
"""A pixel is an edge if this share of the annotators drew it, and void if fewer did."""


class BSDS500(MaskFormat):
    """`images/<split>/`, and `groundTruth/<split>/*.mat` or a mean in `boundaries/<split>/`."""

    ids = {0: "background", 1: None, 2: "edge"}
    mask_patterns = ("boundaries/*/*",)

    def samples(self, folder: Path, split: str) -> list[Sample]:
        drawn = {path.stem: path for path in (folder / "groundTruth" / split).glob("[!.]*.mat")}
        drawn |= images_by_stem(folder / "boundaries" / split)
        images = images_by_stem(folder / "images" / split)
        return [Sample(name, image, drawn.get(name)) for name, image in images.items()]

    def read_ids(self, mask: Path) -> Tensor:
        share = _mean_drawing(mask) if mask.suffix == ".mat" else read_ids(mask) / 255
        return (share > 0).int() + (share >= _CONSENSUS).int()


def _mean_drawing(path: Path) -> Tensor:
    from scipy.io import loadmat

    try:
        drawings = [each["Boundaries"][0, 0] for each in loadmat(path)["groundTruth"][0]]
    except Exception as error:  # a damaged file can fail anywhere in the reader
        raise UserError(f"Cannot read boundaries from {path}. Replace or remove it.") from error
    return torch.from_numpy(np.mean(drawings, axis=0))
