"""Which cues a trained segmenter relies on."""

import statistics
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from ..core.cues import CUES
from ..core.errors import require
from ..core.progress import track
from ..core.resizing import resize_mask
from ..core.views import show_view
from ..datamodules.cues.conflicts import Conflict, conflicts
from ..datamodules.cues.diffusion import Scheme, steps_for
from ..datamodules.cues.redrawing import Diffuser, EdgeTracer, Redrawer, redraw_into_cache
from ..datamodules.cues.shuffling import shuffle_pixels
from ..datamodules.cues.texture import Texture, TexturePool
from ..datamodules.cues.texture.voronoi import draw_diagram
from ..datamodules.dataset import Dataset
from ..datamodules.decoded import DecodedSamples
from ..datamodules.formats.files import read_image
from ..lightning_modules.metrics import ConfusionMatrix, class_scores
from ..networks import Pipeline
from .evaluating import check_shared_classes, within_classes

_EXAMPLES = 4


@dataclass
class Findings:
    record: dict[str, Any]
    """Plain data: scores under `cues`, biases under `classes`, their mean under `shape_bias`."""
    examples: dict[str, Tensor]
    """Some of the images that the model was shown, by caption."""


@torch.no_grad()
def audit(
    pipeline: Pipeline,
    dataset: Dataset,
    split: str,
    scratch: Path,
    texture: Texture,
    steps: int | None = None,
    detector: Pipeline | None = None,
) -> Findings:
    """Score a segmenter on each cue of a split, and on cue conflicts.

    Args:
        pipeline: The model, in evaluation mode and on its device.
        dataset: Read in the model's classes and at its resolution.
        split: Its only images that are opened.
        scratch: An empty folder for the mosaics.
        texture: How to make them.
        steps: Of diffusion. By default, the thesis's in proportion to the images' sides.
        detector: HED. Without it, edge maps are left out.
    """
    check_shared_classes(dataset)
    samples = dataset.labelled(split)
    require(
        bool(samples),
        f"{dataset.folder} has no labelled {split} image. {dataset.layout.expectation}",
    )
    frames = DecodedSamples(dataset, samples)
    frames.fill_cache()
    pool = TexturePool(frames, texture, scratch, f"{split} textures")
    texture.warn_of([name for name in pool.left_out() if name in dataset.classes], split)

    auditor, steps = (
        _Auditor(pipeline, dataset),
        steps_for(*pool.size) if steps is None else steps,
    )
    place = dataset.geometry, auditor.device
    redrawers: dict[str, Redrawer] = {"diffused": Diffuser([steps], Scheme(), *place)}
    if detector:
        redrawers["edges"] = EdgeTracer(detector, *place)
    redrawn = {name: redraw_into_cache(dataset, samples, draw) for name, draw in redrawers.items()}
    pool.fill()

    for index in track(range(len(samples)), "auditing"):
        for source, image, mask in _cue_images(pool, redrawn, index):
            auditor.score(source, image, mask)
        for conflict in conflicts(pool, index):
            auditor.judge(conflict)
    method = {"format": 1, "split": split, "images": len(samples), "diffusion_steps": steps}
    return Findings(method | auditor.record(), auditor.examples)


def _cue_images(
    pool: TexturePool, redrawn: Mapping[str, list[Path]], index: int
) -> Iterator[tuple[str, Tensor, Tensor]]:
    image, mask = pool.frames.dataset.read(pool.frames.samples[index])
    yield "original", image, mask
    shuffled_image, shuffled_mask = shuffle_pixels(image, resize_mask(mask, image.shape[1:]))
    yield "pixels", shuffled_image, shuffled_mask
    diagram, cells = map(torch.from_numpy, draw_diagram(pool, pool.rng("diagram", index)))
    yield "mosaics", diagram.permute(2, 0, 1) / 255, cells
    for source, paths in redrawn.items():
        yield source, read_image(paths[index]) / 255, mask


class _Auditor:
    def __init__(self, pipeline: Pipeline, dataset: Dataset) -> None:
        self.pipeline, self.labels, self.dataset = pipeline, pipeline.labels, dataset
        self.device = pipeline.network.mean.device
        self.examples: dict[str, Tensor] = {}
        self._conflict_examples = 0
        self._confusions: dict[str, ConfusionMatrix] = defaultdict(
            lambda: ConfusionMatrix(self.labels).to(self.device)
        )
        self._verdicts: dict[int, list[list[float]]] = defaultdict(list)

    def score(self, source: str, image: Tensor, mask: Tensor) -> None:
        for cue in (cue for cue in CUES.values() if cue.source == source):
            shown = show_view(image.to(self.device), cue.view)
            predicted = self._predict(shown, mask)
            self._confusions[cue.name].update(predicted, mask.to(self.device))
            if cue.view == "rgb" or source == "edges":
                self.examples.setdefault(f"{cue.name}: {cue.title}", shown.cpu())

    def judge(self, conflict: Conflict) -> None:
        """Note the shares of the region that go by its shape, by its texture and by its context."""
        region, classes = conflict.region.to(self.device), (conflict.shape, conflict.texture)
        answers = self._predict(conflict.image.to(self.device), region)[region]
        blind = self._predict(conflict.without_outline.to(self.device), region)[region]
        hits = torch.stack([answers == classes[0], answers == classes[1], blind == classes[0]])
        self._verdicts[conflict.shape].append(hits.float().mean(1).tolist())
        if self._conflict_examples < _EXAMPLES and conflict.region.float().mean() > 0.03:
            self._conflict_examples += 1
            shape, texture = (self.labels.names[label] for label in classes)
            self.examples[f"{shape}, filled with {texture}"] = conflict.image

    def record(self) -> dict[str, Any]:
        by_class = {self.labels.names[c]: _bias(self._verdicts[c]) for c in sorted(self._verdicts)}
        record: dict[str, Any] = {
            "cues": {c: self._scores(c) for c in CUES if c in self._confusions}
        }
        for name in ("shape_bias", "outline_bias"):
            known = [bias[name] for bias in by_class.values() if bias[name] is not None]
            record[name] = statistics.fmean(known) if known else None
        return record | {"classes": by_class}

    def _scores(self, cue: str) -> dict[str, float]:
        scores = class_scores(self._confusions[cue].compute(), self.labels)
        return within_classes(
            {k: s for k, s in scores.items() if not k.startswith("f1")}, self.dataset
        )

    def _predict(self, image: Tensor, mask: Tensor) -> Tensor:
        return self.pipeline.logits(image[None], mask.shape)[0].max(0).indices


def _bias(verdicts: list[list[float]]) -> dict[str, Any]:
    """Each conflict counts the same, however large its region."""
    by_shape, by_texture, by_context = map(statistics.fmean, zip(*verdicts, strict=True))

    def against_texture(share: float) -> float | None:
        return share / (share + by_texture) if share + by_texture else None

    return {
        "conflicts": len(verdicts),
        "by_shape": by_shape,
        "by_texture": by_texture,
        "by_context": by_context,
        "shape_bias": against_texture(by_shape),
        "outline_bias": against_texture(max(by_shape - by_context, 0)),
    }
