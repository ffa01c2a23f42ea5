"""A CSV log that goes on after a resume. Lightning's own deletes what it finds."""

import csv
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from lightning.pytorch.loggers import Logger
from lightning.pytorch.utilities import rank_zero_only

from ..core.files import atomic_path

_SECONDS_BETWEEN_SAVES = 20


class CSVLog(Logger):
    """Writes `metrics.csv`, with a row per logged iteration. `step` counts those done, from 1."""

    name, version = "csv", ""

    def __init__(self, folder: Path) -> None:
        self._path, self._saved_at = folder / "metrics.csv", time.monotonic()
        self._rows: dict[int, dict[str, Any]] = {}
        if self._path.exists():
            with self._path.open(encoding="utf-8", newline="") as file:
                self._rows = {int(row["step"]): row for row in csv.DictReader(file)}

    @rank_zero_only
    def log_metrics(self, metrics: Mapping[str, float], step: int | None = None) -> None:
        done = (step or 0) + 1
        row = self._rows.setdefault(done, {"step": done})
        row.update({key: f"{value:.7g}" for key, value in metrics.items() if key != "epoch"})
        if time.monotonic() - self._saved_at > _SECONDS_BETWEEN_SAVES:
            self.save()

    def log_hyperparams(self, *args: Any, **kwargs: Any) -> None:
        """`config.yaml` is the record of the settings."""

    @rank_zero_only
    def save(self) -> None:
        columns = sorted({key for row in self._rows.values() for key in row} - {"step"})
        with atomic_path(self._path) as path, path.open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, ["step", *columns])
            writer.writeheader()
            writer.writerows(row for _, row in sorted(self._rows.items()))
        self._saved_at = time.monotonic()
