"""How well each score finds outliers, and what the head has cost the classes."""

import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ..core.tables import Table, write_csv
from .charts import figure

Record = Mapping[str, Any]

_RANKING_METRICS = ("ap", "fpr95", "auroc")
_CLASS_METRICS = ("iou", "f1", "pq", "accuracy")


def write_outliers(after: Path, before: Path | None, folder: Path) -> None:
    """Report from the `scores.json` of the network with its head, and of the segmenter before."""
    paths = {"before": before, "after": after}
    records = {k: json.loads(path.read_text(encoding="utf-8")) for k, path in paths.items() if path}
    metrics, outliers = records["after"]["metrics"], records["after"]["outliers"]
    curves = {
        split: found["precision"] for split, found in outliers.items() if "precision" in found
    }

    scores = [
        {"split": split, "score": score}
        | {name: metrics[f"{split}/{name}/{score}"] for name in _RANKING_METRICS}
        for split, by_score in curves.items()
        for score in by_score
    ]
    write_csv(scores, folder / "outlier_scores.csv")
    _draw_curves(curves, metrics, folder / "precision_recall.png")
    if classes := class_table(records):
        write_csv(classes, folder / "classes.csv")


def class_table(records: Mapping[str, Record]) -> Table:
    """Each class's IoU, F1 and panoptic quality, and the pixel accuracy, in each record."""
    after = records["after"]
    keys = {"mean": {"iou": "miou", "f1": "f1", "pq": "pq", "accuracy": "accuracy"}} | {
        name: {metric: f"{metric}/{name}" for metric in _CLASS_METRICS} for name in after["classes"]
    }
    return [
        {"split": split, "class": name}
        | {
            f"{metric} {when}": record["metrics"].get(f"{split}/{key}", math.nan)
            for metric, key in by_metric.items()
            for when, record in records.items()
        }
        for split in after.get("confusion", ())
        for name, by_metric in keys.items()
    ]


def _draw_curves(
    curves: Mapping[str, Mapping[str, list[float]]], metrics: Mapping[str, float], path: Path
) -> None:
    across = min(len(curves), 3)
    down = math.ceil(len(curves) / across)
    with figure(path, "Precision and recall, by pixel", 4 * across, 4.4 * down) as canvas:
        for index, (split, by_score) in enumerate(curves.items(), start=1):
            axes = canvas.add_subplot(down, across, index, title=split, xlim=(0, 1), ylim=(0, 1.02))
            for score, precision in by_score.items():
                recall = np.arange(1, len(precision) + 1) / len(precision)
                label = f"{score}, AP {100 * metrics[f'{split}/ap/{score}']:.1f}"
                axes.plot(recall, precision, label=label)
            axes.set(xlabel="recall", ylabel="precision")
            axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.18), ncols=2, fontsize=8)
