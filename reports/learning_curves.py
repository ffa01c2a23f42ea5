"""Scores against the number of labels, and what they say of each query strategy."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from ..core.tables import Table, deviation, mean, write_csv
from .summary import HEADLINES

TABLE = "curves.csv"
BASELINE = "baseline"


class Point(NamedTuple):
    method: str
    seed: int
    labels: int
    split: str
    score: float


@dataclass
class Curves:
    """Methods are compared on the test split, or on validation where there is no other."""

    points: Sequence[Point]
    metric: str
    start: Mapping[str, float]
    """By split, the score of the model that made the first query."""

    @property
    def splits(self) -> list[str]:
        return list(dict.fromkeys(point.split for point in self.points))

    def series(self, split: str) -> dict[str, dict[int, list[float]]]:
        """Each seed's score, by method and number of labels."""
        series: dict[str, dict[int, list[float]]] = {}
        for method, _, labels, _, score in (p for p in self.points if p.split == split):
            series.setdefault(method, {}).setdefault(labels, []).append(score)
        return series

    def comparison(self) -> Table:
        """A row per strategy. Its gain over `random` is taken seed by seed."""
        series = self.series(self.splits[-1]) if self.points else {}
        baseline = series.pop(BASELINE, {})
        random = series["random"][max(series["random"])] if "random" in series else None
        rows = []
        for method, curve in series.items():
            last = curve[max(curve)]
            row: dict[str, Any] = {"strategy": method, "labels": max(curve)}
            row["mean"], row["sd"] = mean(last), deviation(last)
            if random:
                gains = [own - drawn for own, drawn in zip(last, random, strict=True)]
                row["gain_over_random"], row["gain_sd"] = mean(gains), deviation(gains)
                row["labels_to_match_random"] = _labels_to_reach(curve, random)
            if baseline:
                row["baseline_labels_to_catch_up"] = _labels_to_reach(baseline, last)
            rows.append(row)
        return rows

    def caught_up(self) -> bool:
        return not any(math.isnan(row["baseline_labels_to_catch_up"]) for row in self.comparison())

    def findings(self) -> list[str]:
        findings, split = [], self.splits[-1]
        for row in self.comparison():
            text = f"{row['strategy']}: {split} {HEADLINES[self.metric]} {100 * row['mean']:.1f}"
            text += f" with {row['labels']} labels"
            if "gain_over_random" in row and row["strategy"] != "random":
                deviation = "" if math.isnan(row["gain_sd"]) else f" ± {100 * row['gain_sd']:.1f}"
                text += f", {100 * row['gain_over_random']:+.1f}{deviation} against random"
            if needed := row.get("baseline_labels_to_catch_up"):
                tried = max(self.series(split)[BASELINE])
                text += f"; the baseline needs {f'over {tried}' if math.isnan(needed) else needed}"
            findings.append(f"{text}.")
        return findings

    def write(self, folder: Path) -> None:
        rows = [
            {"method": method, "split": split, "labels": labels, "seeds": len(scores)}
            | {"mean": mean(scores), "sd": deviation(scores)}
            for split in self.splits
            for method, curve in self.series(split).items()
            for labels, scores in curve.items()
        ]
        write_csv(rows, folder / TABLE)
        write_csv([point._asdict() for point in self.points], folder / "episodes.csv")
        write_csv(self.comparison(), folder / "strategies.csv")
        self._draw(folder / "curves.png")

    def _draw(self, path: Path) -> None:
        from .charts import GREY, curves, figure  # the plan reads this module too

        title = "Active query: mean and sample deviation over seeds"
        with figure(path, title, 2 + 4 * len(self.splits), 3.8) as canvas:
            for place, split in enumerate(self.splits, start=1):
                axes = canvas.add_subplot(1, len(self.splits), place, xlabel="labels")
                axes.set_ylabel(f"{split} {HEADLINES[self.metric]}")
                curves(axes, self.series(split))
                if split in self.start:
                    axes.axhline(100 * self.start[split], c=GREY, ls=":", label="before any query")
            canvas.legend(*axes.get_legend_handles_labels(), loc="outside right center")


def _labels_to_reach(curve: Mapping[int, Sequence[float]], goal: Sequence[float]) -> float:
    """The fewest labels with which the mean is as high as the goal's, or NaN."""
    level = mean(goal) - 1e-9
    return next((n for n, scores in curve.items() if mean(scores) >= level), math.nan)
