"""The shape datasets: the target's labelled images, diffused or as edge maps."""

from abc import abstractmethod
from pathlib import Path
from typing import Any

import torch

from ...core.devices import choose_device
from ...core.digests import DigestCache
from ...core.files import link_or_copy
from ...datamodules.cues.diffusion import THESIS_STEPS, Scheme
from ...datamodules.cues.redrawing import Diffuser, EdgeTracer, Redrawer, redraw_into_cache
from ...datamodules.dataset import Dataset
from ...datamodules.formats import SPLITS
from ...datamodules.formats.derived import redrawn_path
from ...inference.hed_weights import load_edge_detector
from ..runner.contract import File, Job, Launch, Product, Room, Stage, Work
from ..training import checkpoint_from
from .target import labelled_target

_IMAGES = "images"
_PNG_BYTES_PER_PIXEL = 2


class Redraw(Job):
    """Pictures are made in the cache one by one, so a changed dataset costs only its new ones."""

    outputs = (_IMAGES,)

    def __init__(self, dataset: Dataset, device: torch.device) -> None:
        self.dataset, self.device = dataset, device
        labelled = [(split, sample) for split in SPLITS for sample in dataset.labelled(split)]
        self.samples = [sample for _, sample in labelled]
        self.paths = [redrawn_path(Path(_IMAGES), split, sample) for split, sample in labelled]

    @abstractmethod
    def redrawer(self) -> Redrawer: ...

    def identity(self) -> Any:
        contents = DigestCache(self.dataset.cache_dir).of(sample.image for sample in self.samples)
        return self.redrawer().identity(), dict(zip(map(str, self.paths), contents, strict=True))

    def rehearse(self, folder: Path) -> None:
        """The originals stand in."""
        self.dataset.check(self.samples)
        for sample, path in zip(self.samples, self.paths, strict=True):
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).symlink_to(sample.image)

    def room(self, rehearsed: Path) -> Room:
        pixels = self.dataset.read(self.samples[0])[0][0].numel()
        return Room(len(self.samples) * pixels * _PNG_BYTES_PER_PIXEL)

    def run(self, folder: Path, launch: Launch) -> None:
        pictures = redraw_into_cache(self.dataset, self.samples, self.redrawer())
        torch.cuda.empty_cache()  # this process lives on beside those that train
        for picture, path in zip(pictures, self.paths, strict=True):
            link_or_copy(picture, folder / path)


class Diffuse(Redraw):
    verb = "diffuse"

    def __init__(self, dataset: Dataset, device: torch.device, steps: int, scheme: Scheme) -> None:
        super().__init__(dataset, device)
        self.steps, self.scheme = steps, scheme

    def redrawer(self) -> Redrawer:
        return Diffuser([self.steps], self.scheme, self.dataset.geometry, self.device)


class TraceEdges(Redraw):
    verb = "trace"

    def __init__(self, dataset: Dataset, device: torch.device, detector: File) -> None:
        super().__init__(dataset, device)
        self.detector = detector

    def redrawer(self) -> Redrawer:
        detector = load_edge_detector(self.detector.known_path())
        return EdgeTracer(detector, self.dataset.geometry, self.device)

    def rehearse(self, folder: Path) -> None:
        load_edge_detector(self.detector.path)
        super().rehearse(folder)


class RedrawingStage(Stage):
    """Makes a dataset that keeps the target's labels.

    Args:
        trainer: Of the Trainer's settings, only `accelerator` applies.
    """

    def __init__(self, trainer: dict[str, Any] | None = None) -> None:
        self.accelerator = (trainer or {}).get("accelerator", "auto")

    @abstractmethod
    def job(self, work: Work, target: Dataset, device: torch.device) -> Redraw: ...

    def build(self, work: Work) -> Product:
        job = self.job(work, labelled_target(work), choose_device(self.accelerator))
        images, base = work.do(job) / _IMAGES, work.recipe.entry("target")
        return Product(
            dataset=images, reader={"class_path": "Redrawn", "base": base, _IMAGES: images}
        )


class DiffusionStage(RedrawingStage):
    """Smooths texture away by edge-enhancing diffusion, at the working resolution.

    Args:
        steps: The thesis takes 8192 at 2048x1024. Fewer do the same to smaller images.
        scheme: The constants of a step.
    """

    title = "diffused images"

    def __init__(
        self, steps: int = THESIS_STEPS, scheme: Scheme | None = None, **settings: Any
    ) -> None:
        super().__init__(**settings)
        self.steps, self.scheme = steps, scheme or Scheme()

    def job(self, work: Work, target: Dataset, device: torch.device) -> Redraw:
        return Diffuse(target, device, self.steps, self.scheme)


class EdgeMapStage(RedrawingStage):
    """Replaces each image by its HED edge map.

    Args:
        detector: The stage whose checkpoint is the edge detector.
    """

    title = "edge maps"

    def __init__(self, detector: str = "hed", **settings: Any) -> None:
        super().__init__(**settings)
        self.detector = detector

    def job(self, work: Work, target: Dataset, device: torch.device) -> Redraw:
        return TraceEdges(target, device, checkpoint_from(work, self.detector))
