"""What `cuebridge data check` shows of a dataset."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rich import box
from rich.table import Column, Table
from rich.text import Text

from ..core.errors import abridge
from ..core.labels import LabelSpace

_BAR, _CAPTION = 24, 34


def data_tables(record: Mapping[str, Any], labels: LabelSpace) -> list[Table | Text]:
    splits = _table("split", "images", "labelled")
    for split, counts in record["splits"].items():
        splits.add_row(split, str(counts["images"]), str(counts["labelled"]))
    sizes = Text(f"Sizes: {abridge(f'{size} ({n})' for size, n in record['sizes'].items())}")

    counts = record["class_pixels"]
    if not any(counts.values()):
        return [splits, sizes]
    classes = _table("class", "pixels" if labels.task == "segmentation" else "images", "share")
    classes.add_column()
    total, most = sum(counts.values()), max(counts.values())
    for name, count in counts.items():
        colour = labels.palette[labels.names.index(name)]
        bar = Text("█" * -(-_BAR * count // most), colour) if count else "never occurs"
        classes.add_row(Text(name), f"{count:,}", f"{count / total:.2%}", bar)
    return [splits, sizes, classes]


def contact_sheet(
    pictures: Mapping[str, NDArray[np.uint8]], key: Mapping[str, str], title: str, path: Path
) -> None:
    """`(H, W, 3)` pictures under their captions, above a key to the classes' colours."""
    from .charts import picture_grid

    def shortened(caption: str) -> str:
        return caption if len(caption) <= _CAPTION else f"{caption[:10]}…{caption[11 - _CAPTION :]}"

    planes = {shortened(name): pixels.transpose(2, 0, 1) / 255 for name, pixels in pictures.items()}
    picture_grid(planes, path, title, key)


def _table(first: str, *numbers: str) -> Table:
    columns = (Column(heading, justify="right") for heading in numbers)
    return Table(first, *columns, box=box.SIMPLE_HEAD, pad_edge=False)
