"""Predicting with any stage's checkpoint."""

from collections.abc import Collection, Iterable, Iterator
from itertools import batched, groupby
from os import PathLike
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor

from ..core.devices import choose_device
from ..core.errors import UserError, require
from ..core.labels import LabelSpace
from ..core.progress import track
from ..core.threads import ahead
from ..datamodules.formats.files import image_tensor, read_image
from ..networks import Pipeline
from ..networks.base import allow_classes
from .inputs import Frame, Input, find_inputs
from .loading import load_pipeline
from .outputs import Outputs
from .prediction import Extra, Prediction, check_extras, predict

Source = str | PathLike[str]
_WORKING_PIXELS_AT_ONCE = {"cpu": 2**17, "cuda": 2**21}
_FRAME_PIXELS_AT_ONCE, _FRAMES_AT_ONCE = 2**22, 16


class Written(NamedTuple):
    images: int
    """How many were predicted, a video's frames included."""
    faults: list[str]
    """A message for each input that could not be."""


class Predictor:
    """Crops, scales and normalises images as in training. Bad input raises a `UserError`.

    Args:
        checkpoint: Any stage's checkpoint, or an imported model.
        accelerator: By default a CUDA GPU, if there is one.
        tile: A working image of more pixels than this squared is segmented in tiles of this side.
        allow: Import paths of your own classes that the checkpoint may name.
    """

    def __init__(
        self,
        checkpoint: Source,
        *,
        accelerator: Literal["auto", "cpu", "gpu"] = "auto",
        tile: int = Pipeline.tile,
        allow: Iterable[str] = (),
    ) -> None:
        require(tile >= 64, f"tile must be 64 pixels or more, but is {tile}.")
        allow_classes(allow)
        self.checkpoint = Path(checkpoint)
        self.pipeline = load_pipeline(checkpoint).to(choose_device(accelerator))
        self.pipeline.tile = tile

    @property
    def labels(self) -> LabelSpace:
        return self.pipeline.labels

    def __call__(
        self, image: Source | Image.Image | NDArray[np.uint8], extras: Collection[Extra] = ()
    ) -> Prediction:
        """Predict one image: a file, a Pillow image, or `(H, W, 3)` RGB bytes."""
        check_extras(self.pipeline, extras)
        return predict(self.pipeline, [_as_tensor(image)], extras)[0]

    def stream(
        self, source: Source, extras: Collection[Extra] = (), faults: list[str] | None = None
    ) -> Iterator[tuple[str, Prediction]]:
        """Predict a file, a folder tree or a video, and give each result with its name.

        Given a list of `faults`, an unreadable input adds to it and the others go on.
        """
        check_extras(self.pipeline, extras)
        found = self._predict_all(find_inputs(Path(source)), extras, faults)
        return ((frame.name, prediction) for frame, prediction in found)

    def write(
        self,
        source: Source,
        out: Source,
        extras: Collection[Extra] = (),
        *,
        overwrite: bool = False,
    ) -> Written:
        """Write the predictions for a file, a folder tree or a video into the folder `out`."""
        check_extras(self.pipeline, extras)
        require(
            not Path(out).resolve().is_relative_to(Path(source).resolve()),
            f"{out} lies in {source}, where outputs would be taken for inputs. Write elsewhere.",
        )
        inputs, outputs = find_inputs(Path(source)), Outputs(Path(out), self.pipeline, extras)
        outputs.check(inputs, overwrite=overwrite)
        outputs.open(self.checkpoint, inputs)

        def save(result: tuple[Frame, Prediction]) -> tuple[Frame, Prediction]:
            outputs.write(*result)
            return result

        count, faults = 0, list[str]()
        results = self._predict_all(track(inputs, "predicting"), extras, faults)
        for result in ahead(save, results, _threads()):
            outputs.enter(*result)
            count += 1
        outputs.close()
        return Written(count, faults)

    def _predict_all(
        self, inputs: Iterable[Input], extras: Collection[Extra], faults: list[str] | None
    ) -> Iterator[tuple[Frame, Prediction]]:
        def refuse(fault: UserError) -> None:
            if faults is None:
                raise fault
            faults.append(str(fault))

        read = ahead(_read, (frame for found in inputs for frame in found.frames()), _threads())
        for size_or_fault, alike in groupby(read, _size_or_fault):
            if isinstance(size_or_fault, UserError):  # no two are equal, so it stands alone
                refuse(size_or_fault)
                continue
            for batch in batched(alike, self._batch_size(size_or_fault), strict=False):
                frames, images = zip(*batch, strict=True)
                try:
                    yield from zip(frames, predict(self.pipeline, images, extras), strict=True)
                except UserError as fault:  # of their size, and so of each
                    for frame in frames:
                        refuse(UserError(f"{frame.origin}: {fault}"))

    def _batch_size(self, size: torch.Size) -> int:
        try:
            height, width = self.pipeline.geometry.working_size(*size[1:])
        except UserError:
            return 1
        working = _WORKING_PIXELS_AT_ONCE[self.pipeline.network.mean.device.type]
        working = min(working, self.pipeline.tile**2)
        limits = working // (height * width), _FRAME_PIXELS_AT_ONCE // size[1:].numel()
        return max(min(*limits, _FRAMES_AT_ONCE), 1)


def _threads() -> int:
    """For reading and for writing. A GPU outruns a few of them."""
    return min(max(torch.get_num_threads() // 2, 2), 8)


def _read(frame: Frame) -> tuple[Frame, Tensor | UserError]:
    try:
        return frame, frame.read()
    except UserError as fault:
        return frame, fault


def _size_or_fault(read: tuple[Frame, Tensor | UserError]) -> torch.Size | UserError:
    _, image = read
    return image if isinstance(image, UserError) else image.shape


def _as_tensor(image: Source | Image.Image | NDArray[np.uint8]) -> Tensor:
    if isinstance(image, str | PathLike):
        return read_image(Path(image))
    if not isinstance(image, Image.Image):
        pixels = np.asarray(image)
        require(
            pixels.dtype == np.uint8
            and pixels.size > 0
            and pixels.ndim >= 2
            and pixels.shape[2:] in ((), (3,), (4,)),
            f"An image array must be uint8 RGB of the shape (height, width, 3), but this is "
            f"{pixels.dtype} of the shape {pixels.shape}.",
        )
        image = Image.fromarray(pixels)
    try:
        return image_tensor(image)
    except (OSError, ValueError) as error:
        raise UserError(f"Cannot decode the image: {error}.") from error
