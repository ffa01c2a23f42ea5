"""The shape cues, which replace each image by itself and keep its labels."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ...core.digests import DigestCache, digest_of
from ...core.errors import require
from ...core.geometry import Geometry
from ...core.progress import track
from ...networks import Pipeline
from ...networks.base import checkpoint_of
from ..dataset import Dataset
from ..formats import Sample
from ..formats.files import read_image, write_png
from .diffusion import Scheme, diffuse

_VERSION = 1
"""Raise it whenever the same settings give other pictures."""


class Redrawer(ABC):
    """Makes one or more pictures of an image, at the working resolution."""

    title: str
    variants: Sequence[str] = ("",)
    """A folder name for each picture."""

    def __init__(self, geometry: Geometry, device: torch.device) -> None:
        self.geometry, self.device = geometry, device

    @abstractmethod
    def settings(self) -> dict[str, Any]:
        """Plain data that holds all that decides the pictures, besides the geometry."""

    @abstractmethod
    def draw(self, image: Tensor) -> Iterator[Tensor]:
        """`(C, H, W)` grey levels for each variant, from a `(1, 3, H, W)` image in [0, 1]."""

    def identity(self) -> dict[str, Any]:
        return {"version": _VERSION} | self.settings() | asdict(self.geometry)

    @torch.no_grad()
    def __call__(self, path: Path) -> Iterator[NDArray[np.uint8]]:
        for picture in self.draw(read_image(path).to(self.device)[None] / 255):
            yield picture.clamp(0, 255).round().byte().permute(1, 2, 0).squeeze(2).cpu().numpy()


class Diffuser(Redrawer):
    """Edge-enhancing diffusion, with a picture after each of the numbers of steps."""

    title = "diffusing"

    def __init__(
        self, steps: Sequence[int], scheme: Scheme, geometry: Geometry, device: torch.device
    ) -> None:
        super().__init__(geometry, device)
        require(min(steps) >= 1, f"steps must be at least 1, but is {min(steps)}.")
        self.steps, self.scheme = sorted(set(steps)), scheme
        if len(self.steps) > 1:
            self.variants = [str(count) for count in self.steps]

    def settings(self) -> dict[str, Any]:
        return {"cue": "eed", "steps": self.steps, **asdict(self.scheme)}

    def draw(self, image: Tensor) -> Iterator[Tensor]:
        return diffuse(self.geometry.apply(image)[0] * 255, self.steps, self.scheme)


class EdgeTracer(Redrawer):
    """HED's edge maps, dark on white. The detector sees the image at its own resolution."""

    title = "tracing edges"

    def __init__(self, detector: Pipeline, geometry: Geometry, device: torch.device) -> None:
        super().__init__(geometry, device)
        self._digest = checkpoint_of({"pipeline": detector}).header()["sha256"]
        self.detector = detector.eval()

    def settings(self) -> dict[str, Any]:
        return {"cue": "hed", "weights": self._digest}

    def draw(self, image: Tensor) -> Iterator[Tensor]:
        background = self.detector.to(self.device)(image).softmax(1)[:, :1]
        yield self.geometry.apply(background)[0] * 255


def redraw_into_cache(
    dataset: Dataset, samples: Sequence[Sample], redrawer: Redrawer
) -> list[Path]:
    """Each sample's new picture. Only those that the cache lacks are made."""
    contents = DigestCache(dataset.cache_dir).of(sample.image for sample in samples)
    names = [digest_of([content, redrawer.identity()]) for content in contents]
    paths = [dataset.cache_dir / "redrawn" / name[:2] / f"{name}.png" for name in names]
    missing = [(s.image, path) for s, path in zip(samples, paths, strict=True) if not path.exists()]
    for image, path in track(missing, redrawer.title, done=len(paths) - len(missing)):
        (picture,) = redrawer(image)
        write_png(path, picture)
    return paths
