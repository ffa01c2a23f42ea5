"""The images and videos to predict, each with a name of its own for its outputs."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cv2
import torch
from torch import Tensor

from ..core.errors import UserError, require
from ..core.text import composed
from ..datamodules.formats.files import check_size, read_image
from ..datamodules.formats.listing import IMAGE_SUFFIXES, files_within

_VIDEO_SUFFIXES = (".avi", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".webm")
_ENOUGH_OF_A_VIDEO = 0.9
"""Of the frames that it announces. Some containers only estimate their number."""


class Frame(NamedTuple):
    name: str
    """The path of its outputs within their folders, less the suffix."""
    origin: str
    """Its file, or its video and its number."""
    read: Callable[[], Tensor]
    """Gives `(3, H, W)` RGB bytes, or raises a `UserError`."""


class Input(NamedTuple):
    name: str
    path: Path

    @property
    def is_video(self) -> bool:
        return self.path.suffix.lower() in _VIDEO_SUFFIXES

    def frames(self) -> Iterator[Frame]:
        if not self.is_video:
            yield Frame(self.name, str(self.path), partial(read_image, self.path))
            return
        try:
            for number, image in enumerate(_video_frames(self.path)):
                yield Frame(
                    f"{self.name}/{number:06}", f"{self.path}, frame {number}", image.detach
                )
        except UserError as fault:
            yield Frame(self.name, str(self.path), partial(_raise, fault))


def find_inputs(source: Path) -> list[Input]:
    """A file, or all in a folder and below it. Where stems clash, names keep their suffixes."""
    require(source.exists(), f"There is no file or folder {source}. Check the path.")
    if not source.is_dir():
        return [Input(source.stem, source)]
    files = files_within(source, (*IMAGE_SUFFIXES, *_VIDEO_SUFFIXES))
    require(bool(files), f"{source} holds no image or video. Name a folder that does.")

    stems = {name: name.rpartition(".")[0] for name in files}
    uses = Counter(map(folded, stems.values()))
    folders = {folded(str(parent)) for name in files for parent in Path(name).parents}
    inputs, taken = [], set()
    for name, path in files.items():
        found = Input(stems[name], path)
        if uses[folded(found.name)] > 1 or (found.is_video and folded(found.name) in folders):
            found = Input(name, path)
        while folded(found.name) in taken:
            found = Input(f"{found.name}~", path)
        taken.add(folded(found.name))
        inputs.append(found)
    return inputs


def folded(name: str) -> str:
    """Names that are equal in this form are one file on some file systems."""
    return composed(name).casefold()


def _video_frames(path: Path) -> Iterator[Tensor]:
    # An absolute path, which FFmpeg cannot take for an address such as `tcp:name.mp4`.
    video = cv2.VideoCapture(str(path.absolute()), cv2.CAP_FFMPEG)
    try:
        check_size(path, video.get(cv2.CAP_PROP_FRAME_WIDTH) * video.get(cv2.CAP_PROP_FRAME_HEIGHT))
        announced, count = video.get(cv2.CAP_PROP_FRAME_COUNT), 0
        while (frame := video.read()[1]) is not None:
            count += 1
            yield torch.from_numpy(cv2.cvtColor(frame, cv2.COLOR_BGR2RGB)).permute(2, 0, 1)
    finally:
        video.release()
    require(count > 0, f"Cannot decode {path} as a video. Replace or remove it.")
    require(
        count >= _ENOUGH_OF_A_VIDEO * announced,
        f"{path} breaks off after {count} of its {announced:.0f} frames. Replace it.",
    )


def _raise(fault: UserError) -> Tensor:
    raise fault
