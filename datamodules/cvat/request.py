"""Images with the model's predictions, as a dataset that CVAT imports."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
from torch import Tensor

from ...core.errors import abridge, require
from ...core.files import write_text
from ...core.labels import LabelSpace
from ..formats.files import read_image, write_png
from ..formats.labelmap import LABELMAP, class_colours, labelmap_text

IMAGES, NO_LABEL = "JPEGImages", "no_label"


def check_class_names(labels: LabelSpace) -> None:
    unfit = r"^[#\s]|[:\n]|\s$" if labels.task == "segmentation" else rf"^\.|[/\n]|^{NO_LABEL}$"
    names = [repr(name) for name in labels.names if re.search(unfit, name)]
    require(not names, f"CVAT's format cannot hold the class names {abridge(names)}. Rename them.")


def write_request(
    folder: Path,
    images: Mapping[str, Path],
    labels: LabelSpace,
    predict: Callable[[Tensor], Tensor],
) -> None:
    """Write each image under its new stem, upright and in RGB, as the model saw it.

    `predict` takes `(3, H, W)` bytes to a class, or to `(H, W)` classes.
    """
    if labels.task == "segmentation":
        write_text(folder / LABELMAP, labelmap_text(labels))
        write_text(folder / "ImageSets/Segmentation/default.txt", "".join(f"{s}\n" for s in images))
    else:
        for name in labels.names:  # CVAT takes its labels from the folders, empty ones too
            (folder / name).mkdir(parents=True)

    for stem, path in images.items():
        image = read_image(path)
        prediction, file = predict(image), f"{stem}.png"
        if labels.task == "segmentation":
            colours = np.zeros((256, 3), np.uint8)
            colours[: len(labels)] = class_colours(labels)
            write_png(folder / "SegmentationClass" / file, colours[prediction.numpy()])
        place = IMAGES if labels.task == "segmentation" else labels.names[int(prediction)]
        write_png(folder / place / file, image.permute(1, 2, 0).numpy())
