"""A folder of predictions."""

import json
import os
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

import torch

from ..core.drawing import heat, to_pixels
from ..core.errors import abridge, require
from ..core.files import write_text
from ..core.tables import write_csv
from ..datamodules.formats.files import write_png
from ..networks import LateFusion, Pipeline
from .inputs import Frame, Input, folded
from .prediction import Extra, Prediction

_RECORD, _TABLE = "predictions.json", "predictions.csv"


class Outputs:
    """Masks mirror the inputs' tree, and each extra does so in a folder of its name."""

    def __init__(self, folder: Path, pipeline: Pipeline, extras: Collection[Extra]) -> None:
        self.folder, self._labels = folder, pipeline.labels
        self._rows: list[dict[str, Any]] = []
        if self._labels.task == "classification":
            self._kinds = ["translation"] * ("translation" in extras)
        else:
            self._kinds = ["", *sorted(set(extras) - {"fusion"})]
        if "fusion" in extras and isinstance(pipeline.network, LateFusion):
            self._kinds += [f"fusion/{expert}" for expert in pipeline.network.experts]

    def check(self, inputs: Sequence[Input], *, overwrite: bool) -> None:
        """Refuse, before anything is written, outputs that would replace what they must not."""
        targets = [self.folder / _RECORD, self.folder / _TABLE, *self._targets(inputs)]
        distinct = {folded(str(target)): target for target in targets}
        shared = [target for target in targets if distinct[folded(str(target))] is not target]
        require(
            not shared,
            f"Two outputs would be {abridge(shared)}. Rename the input folder named like an extra.",
        )
        existing = [target for target in targets if os.path.lexists(target)]
        existing += [frame for video in existing if video.is_dir() for frame in video.glob("*.png")]
        existing = [path for path in existing if not path.is_dir()]
        read = {_identity(found.path) for found in inputs} if existing else set()
        endangered = [path for path in existing if _identity(path) in read]
        require(
            not endangered, f"{abridge(endangered)} is an input. Choose another folder to write to."
        )
        require(
            overwrite or not existing,
            f"{abridge(existing, 2)} would be replaced. Choose another folder, or use --overwrite.",
        )

    def open(self, checkpoint: Path, inputs: Sequence[Input]) -> None:
        for frames in self._targets([found for found in inputs if found.is_video]):
            for stale in frames.glob("[0-9]" * 6 + ".png"):  # of an earlier, longer video
                stale.unlink()
        record = {
            "format": 1,
            "labelled_by": f"the model {checkpoint}",
            "classes": self._labels.names,
            "palette": self._labels.palette,
        }
        write_text(self.folder / _RECORD, json.dumps(record, indent=1) + "\n")

    def write(self, frame: Frame, prediction: Prediction) -> None:
        for kind in self._kinds:
            if kind.startswith("fusion/"):
                weight = prediction.fusion[kind.removeprefix("fusion/")]
                pixels = to_pixels(heat(torch.from_numpy(weight)))
            else:
                pixels = getattr(prediction, kind or "mask")
                pixels = to_pixels(torch.from_numpy(pixels)) if pixels.dtype.kind == "f" else pixels
            write_png(self.folder / kind / f"{frame.name}.png", pixels)

    def enter(self, frame: Frame, prediction: Prediction) -> None:
        """Keep a classifier's answer for the table."""
        if prediction.label is not None and prediction.confidence is not None:
            row = frame.origin, prediction.label, float(prediction.confidence)
            self._rows.append(dict(zip(("file", "class", "confidence"), row, strict=True)))

    def close(self) -> None:
        if self._rows:
            write_csv(self._rows, self.folder / _TABLE)

    def _targets(self, inputs: Sequence[Input]) -> Iterator[Path]:
        """An image's files, and a video's folders."""
        for kind in self._kinds:
            for found in inputs:
                yield self.folder / kind / (found.name if found.is_video else f"{found.name}.png")


def _identity(path: Path) -> object:
    """The same for one file under any name."""
    return (stat.st_dev, stat.st_ino) if path.exists() and (stat := path.stat()) else path
