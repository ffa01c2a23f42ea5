"""The kinds of figure that reports are made of."""

import math
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.rcsetup import cycler
from numpy.typing import ArrayLike

from ..core.files import atomic_path
from ..core.tables import deviation, mean

BLUE, ORANGE, GREEN, PURPLE, GREY = "#0072b2", "#e69f00", "#009e73", "#9a5fb0", "#8c8c8c"
_RED = "#d55e00"

_STYLE: dict[Any, Any] = {
    "axes.prop_cycle": cycler("color", [BLUE, ORANGE, GREEN, PURPLE, GREY, _RED]),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.size": 9,
    "legend.frameon": False,
    "text.parse_math": False,  # a class name may hold a $
}


@contextmanager
def figure(path: Path, title: str, width: float, height: float) -> Iterator[Figure]:
    """A figure of this many inches, which is saved when the block ends."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # names may be in any script
        canvas = Figure((width, height), dpi=120, layout="constrained")
        canvas.suptitle(title, fontweight="bold")
        yield canvas
        with atomic_path(path) as scratch:
            canvas.savefig(scratch, pil_kwargs={"compress_level": 3})


def bars(
    axes: Axes, names: Sequence[str], series: Mapping[str, ArrayLike], digits: int = 1, **style: Any
) -> None:
    """Horizontal bars from the top down, each with its value. Several series get a legend."""
    thickness = 0.8 / len(series)
    for index, (label, values) in enumerate(series.items()):
        places = np.arange(len(names)) - 0.4 + thickness * (index + 0.5)
        drawn = axes.barh(places, values, thickness, label=label, **style)
        axes.bar_label(drawn, [_number(v, digits) for v in np.asarray(values)], padding=2, size=8)
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.margins(x=0.2)
    if len(series) > 1:
        axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=len(series))


def curves(axes: Axes, series: Mapping[str, Mapping[Any, Sequence[float]]]) -> None:
    """A line for each series, through the mean of its scores at each place, in percent. A band
    shows their sample deviation."""
    for label, by_place in series.items():
        places = list(by_place)
        middle, reach = 100 * np.array([(mean(s), deviation(s)) for s in by_place.values()]).T
        (line,) = axes.plot(places, middle, "o-", label=label, markersize=4)
        axes.fill_between(
            places, middle - reach, middle + reach, color=line.get_color(), alpha=0.1, lw=0
        )
    axes.grid(alpha=0.2)


def heat_map(
    path: Path,
    title: str,
    rows: Sequence[str],
    columns: Sequence[str],
    percentages: ArrayLike,
    *,
    signed: bool = False,
) -> None:
    """A grid of numbers on a scale from 0 to 100, or on one that is even about 0."""
    values = np.asarray(percentages, float)
    reach = float(np.abs(np.nan_to_num(values)).max()) or 1 if signed else 100
    with figure(path, title, max(6, 1.8 + 0.45 * len(columns)), 1.5 + 0.3 * len(rows)) as canvas:
        axes = canvas.add_subplot()
        colours = "PuOr" if signed else "Blues"
        axes.imshow(values, colours, aspect="auto", vmin=-reach if signed else 0, vmax=reach)
        axes.set_xticks(range(len(columns)), columns, rotation=45, ha="right")
        axes.set_yticks(range(len(rows)), rows)
        axes.spines[:].set_visible(False)
        for (row, column), value in np.ndenumerate(values):
            ink = "white" if abs(value) > 0.6 * reach else "black"
            text = axes.text(column, row, _number(value, 0), color=ink, ha="center", va="center")
            text.set_in_layout(False)


def picture_grid(
    pictures: Mapping[str, Any], path: Path, title: str = "", key: Mapping[str, str] | None = None
) -> None:
    """`(3, H, W)` images in [0, 1] under their captions. `key` gives colours by name."""
    across = min(len(pictures), 4)
    down, (_, height, width) = (
        math.ceil(len(pictures) / across),
        next(iter(pictures.values())).shape,
    )
    tile_height = 3 * min(max(height / width, 0.3), 2)
    key_height = 0.22 * math.ceil(len(key or ()) / (2 * across))
    with figure(path, title, 3 * across, (tile_height + 0.3) * down + 0.2 + key_height) as canvas:
        if key:
            swatches = [Patch(color=colour) for colour in key.values()]
            canvas.legend(swatches, list(key), loc="outside lower center", ncols=2 * across)
        for index, (caption, picture) in enumerate(pictures.items(), start=1):
            axes = canvas.add_subplot(down, across, index, title=caption)
            axes.imshow(np.asarray(picture).transpose(1, 2, 0).clip(0, 1))
            axes.set_axis_off()


def _number(value: float, digits: int) -> str:
    return "" if math.isnan(value) else f"{value:z.{digits}f}"
