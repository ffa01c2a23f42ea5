"""A sweep's table, and a figure for each of its parameters."""

import math
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from rich import box
from rich.table import Table
from rich.text import Text

from ..core.tables import write_csv
from .charts import curves, figure
from .summary import HEADLINES

_SPLITS = ("val", "test")


class Outcome(NamedTuple):
    folder: str
    values: Mapping[str, Any]
    objective: float
    scores: Mapping[tuple[str, str], float]
    """The target's mIoU or accuracy, by stage and split."""
    reused: bool


def headline_scores(stages: Mapping[str, Any], metric: str) -> dict[tuple[str, str], float]:
    """`stages` is that entry of a `results.json`."""
    return {
        (name, split): entry["metrics"][key]
        for name, entry in stages.items()
        for split in _SPLITS
        if (key := f"target/{split}/{metric}") in entry["metrics"]
    }


def write_sweep(outcomes: Sequence[Outcome], metric: str, folder: Path) -> None:
    scored = dict.fromkeys(key for outcome in outcomes for key in outcome.scores)
    rows = [
        {"trial": outcome.folder, **outcome.values, "objective": outcome.objective}
        | {
            f"{s}/target/{split}/{metric}": outcome.scores.get((s, split), math.nan)
            for s, split in scored
        }
        for outcome in outcomes
    ]
    write_csv(rows, folder / "trials.csv")
    for name in outcomes[0].values if scored else ():
        _draw(outcomes, name, list(scored), metric, folder)


def trial_table(outcomes: Sequence[Outcome], objective: str, best: Outcome) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for heading in ("trial", *outcomes[0].values, objective, ""):
        table.add_column(Text(heading), overflow="fold")
    for outcome in outcomes:
        values = (f"{x:.4g}" if isinstance(x, float) else str(x) for x in outcome.values.values())
        remarks = ["best"] * (outcome is best) + ["finished earlier"] * outcome.reused
        cells = outcome.folder, *values, f"{100 * outcome.objective:.1f}", ", ".join(remarks)
        table.add_row(*map(Text, cells))
    return table


def _draw(
    outcomes: Sequence[Outcome],
    name: str,
    scored: Sequence[tuple[str, str]],
    metric: str,
    folder: Path,
) -> None:
    """Trials that share a value, such as those of several seeds, give a mean and a deviation."""
    places = [outcome.values[name] for outcome in outcomes]
    if all(type(place) in (int, float) for place in places):
        trials = sorted(zip(places, outcomes, strict=True), key=lambda trial: trial[0])
    else:
        trials = list(zip(map(str, places), outcomes, strict=True))
    splits = [split for split in _SPLITS if any(split == key[1] for key in scored)]
    path = folder / (re.sub(r"[^\w.-]", "_", name) + ".png")
    with figure(path, f"The sweep over {name}", 2 + 4 * len(splits), 3.8) as canvas:
        for index, split in enumerate(splits, start=1):
            series: dict[str, dict[Any, list[float]]] = {}
            for place, outcome in trials:
                for (stage, scored_split), score in outcome.scores.items():
                    if scored_split == split:
                        series.setdefault(stage, {}).setdefault(place, []).append(score)
            axes = canvas.add_subplot(1, len(splits), index, xlabel=name)
            axes.set_ylabel(f"{split} {HEADLINES[metric]}")
            curves(axes, series)
        canvas.legend(*canvas.axes[0].get_legend_handles_labels(), loc="outside right center")
