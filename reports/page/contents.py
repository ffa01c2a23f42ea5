"""A stage's logs, pictures and tables, in the form that the page shows them."""

import base64
import io
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import rich.table
from PIL import Image

from .recorded import RecordedStage

_POINTS, _SMALL_PICTURE = 60, 60_000
_PREDICTIONS = ("best", "worst")


class Curve(NamedTuple):
    name: str
    points: str
    """For a polyline in a box of 100 by 100."""
    low: float
    high: float
    last: float
    steps: int


class Grid(NamedTuple):
    headings: list[str]
    rows: list[list[str]]


def curves(stage: RecordedStage) -> list[Curve]:
    """The training loss, and the main score of each validation split in percent."""
    headings, *rows = stage.read_table("metrics.csv") or [[]]
    segments = any(heading.endswith("/miou") for heading in headings)
    shown = rf"train/loss|[^/]+/val/(ap|{'miou' if segments else 'accuracy'})"
    found = []
    for column, name in sorted(enumerate(headings), key=lambda c: c[1] != "train/loss"):
        logged = (
            [(row[0], row[column]) for row in rows if row[column]]
            if re.fullmatch(shown, name)
            else []
        )
        if len(logged) > 1:
            parts = np.array_split(np.array(logged, float), min(len(logged), _POINTS))
            steps, values = np.nan_to_num([part.mean(0) for part in parts]).T
            values *= 1 if name == "train/loss" else 100
            across = 100 * steps / int(rows[-1][0])
            down = 100 * (values.max() - values) / (np.ptp(values) or 1)
            points = " ".join(f"{x:.1f},{y:.1f}" for x, y in zip(across, down, strict=True))
            found.append(
                Curve(name, points, values.min(), values.max(), values[-1], int(rows[-1][0]))
            )
    return found


def figures(stage: RecordedStage) -> list[Path]:
    """What the stage drew, less its panels."""
    drawn = sorted(stage.folder.glob("*.png"))
    return [
        path
        for path in drawn
        if not path.stem.startswith("panel") and path.stem not in _PREDICTIONS
    ]


def tables(stage: RecordedStage) -> dict[str, Grid]:
    names = sorted(path.name for path in stage.folder.glob("*.csv") if path.stem != "metrics")
    read = {name: stage.read_table(name) for name in names}
    return {name: Grid(rows[0], rows[1:]) for name, rows in read.items() if rows}


def by_class(models: Sequence[RecordedStage], split: str) -> dict[str, list[float | None]]:
    """Each class's IoU for each model, or for classifiers, the share of it that each gets right."""
    table: dict[str, list[float | None]] = {}
    for stage in models:
        metrics, confusion = stage.entry["metrics"], stage.scores["confusion"][split]
        for index, (name, row) in enumerate(zip(stage.scores["classes"], confusion, strict=True)):
            recall = row[index] / sum(row) if sum(row) else None
            score = metrics.get(f"{split}/iou/{name}") if f"{split}/miou" in metrics else recall
            table.setdefault(name, []).append(score)
    return table


def grid_of(table: rich.table.Table) -> Grid:
    """The cells of a table that was made for the terminal."""
    columns = ([str(cell) for cell in column.cells] for column in table.columns)
    headings = [" ".join(str(column.header).split()) for column in table.columns]
    return Grid(headings, [list(row) for row in zip(*columns, strict=True)])


def embedded(path: Path) -> str:
    """A picture as a data address. A large one becomes a JPEG, at a fraction of the size."""
    kind, content = "png", path.read_bytes()
    if len(content) > _SMALL_PICTURE:
        with Image.open(path) as picture, io.BytesIO() as file:
            picture.convert("RGB").save(file, "JPEG", quality=80, subsampling=0)
            kind, content = "jpeg", file.getvalue()
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
