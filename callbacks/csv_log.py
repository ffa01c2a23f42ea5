"""A CSV log that goes on after a resume. Lightning's own starts again from nothing."""

import csv
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from lightning.pytorch.loggers import CSVLogger


class CSVLog(CSVLogger):
    """Writes `metrics.csv`. Its `step` counts the iterations done, from 1."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder, name="", version="")
        path = folder / "metrics.csv"
        text = path.read_text(encoding="utf-8") if path.exists() else ""
        # A killed run may have left half a line.
        self._earlier_rows = list(csv.DictReader(text.rpartition("\n")[0].splitlines()))

    def log_metrics(self, metrics: Mapping[str, Any], step: int | None = None) -> None:
        iteration = (step or 0) + 1
        for row in self._earlier_rows:
            if (earlier := int(row.pop("step"))) < iteration:
                super().log_metrics({key: float(row[key]) for key in row if row[key]}, earlier)
        self._earlier_rows = []
        super().log_metrics({key: metrics[key] for key in metrics if key != "epoch"}, iteration)

    def log_hyperparams(self, params: Any = None) -> None:
        """`config.yaml` is the record of the settings."""

    def save(self) -> None:
        # Opening the file empties it, so a resumed run that has logged nothing leaves it alone.
        if not self._earlier_rows:
            super().save()
