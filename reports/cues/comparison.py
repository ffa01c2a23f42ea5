"""Two studies side by side, with each cue's change in rank (Mütze, tables 5.3 and 5.8)."""

import csv
import math
from collections.abc import Mapping
from pathlib import Path

from ...core.errors import UserError, require
from ...core.tables import Table, percent, write_csv
from ...core.text import read_lines
from ..charts import bars, figure

Scores = dict[str, tuple[float, float]]
"""Each cue's mean mIoU and its deviation."""


def comparison_table(studies: Mapping[str, Scores]) -> Table:
    """Rank 1 is the best of the cues that both studies have. A cue that rises gains rank."""
    first, second = studies.values()
    shared = [cue for cue in first if cue in second]
    require(bool(shared), f"{' and '.join(studies)} have no cue in common.")

    def rank(scores: Scores, cue: str) -> float:
        if cue not in shared:
            return math.nan
        return 1 + sum(scores[other][0] > scores[cue][0] for other in shared)

    rows = []
    for cue in first | second:
        row: dict[str, str | float] = {"cue": cue}
        for name, scores in studies.items():
            row[f"{name} miou"], row[f"{name} sd"] = scores.get(cue, (math.nan, math.nan))
            row[f"{name} rank"] = rank(scores, cue)
        rows.append(row | {"rank_gain": rank(first, cue) - rank(second, cue)})
    return rows


def write_comparison(tables: Mapping[str, Path], folder: Path) -> None:
    """Compare the `miou.csv` of two studies, which are given by name."""
    table = comparison_table({name: _read_scores(path) for name, path in tables.items()})
    write_csv(table, folder / "comparison.csv")
    names = [row["cue"] + _arrow(row["rank_gain"]) for row in table]
    series = {name: percent(table, f"{name} miou") for name in tables}
    title = "mIoU in percent, and the ranks gained in the second study"
    with figure(folder / "comparison.png", title, 7, 1.3 + 0.36 * len(table)) as canvas:
        bars(canvas.add_subplot(), names, series)


def _arrow(gain: float) -> str:
    return f"  {'↑' if gain > 0 else '↓'}{abs(gain):.0f}" if abs(gain) > 0 else ""


def _read_scores(path: Path) -> Scores:
    try:
        rows = csv.DictReader(read_lines(path))
        return {row["cue"]: (float(row["miou"]), float(row["miou_sd"] or "nan")) for row in rows}
    except (KeyError, TypeError, ValueError) as error:
        raise UserError(f"{path} is not a miou.csv as a cue study writes it.") from error
