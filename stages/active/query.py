"""The jobs of a query: rating the pool with a model, and choosing from the ratings."""

import json
import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ...callbacks import RatingFile
from ...core.errors import abridge, require
from ...core.files import write_text
from ...datamodules.dataset import Dataset
from ...datamodules.formats import Sample
from ...datamodules.subsets import drawn
from ...lightning_modules import Pool
from ..lightning_cli import RATINGS
from ..lightning_jobs import LightningJob
from ..runner.contract import File, Job, Launch
from .strategy_settings import NamedStrategy

QUERY = "query.json"

Query = dict[str, float | None]
"""The chosen images' names, each with its score if a model was asked."""


class Rate(LightningJob):
    verb, command, config_name, outputs = "rate", "predict", "rate.yaml", (RATINGS,)
    incidental = True

    def identity(self) -> Any:
        return self.config(File.known_digest)["model"], self.data.pool.digests

    def rehearse(self, folder: Path) -> None:
        self.build()
        self.data.pool.fill_cache()

    def run(self, folder: Path, launch: Launch) -> None:
        self.launch(folder, launch)


@dataclass
class Choose(Job):
    """Takes `count` of the `candidates`, none of which is among those `taken`."""

    verb, outputs, incidental = "choose", (QUERY,), True

    strategy: NamedStrategy
    ratings: File | None
    balanced: bool
    dataset: Dataset
    candidates: Sequence[Sample]
    taken: Collection[str]
    count: int
    seed: int

    def identity(self) -> Any:
        return {
            "strategy": self.strategy.settings,
            "ratings": self.ratings and (self.ratings.known_digest(), self.balanced),
            "images": [sample.name for sample in self.dataset.samples("train")],
            "candidates": [sample.name for sample in self._remaining()],
            "taken": sorted(self.taken),
            "draw": (self.count, self.seed),
        }

    def run(self, folder: Path, launch: Launch) -> None:
        remaining = self._remaining()
        require(
            self.count <= len(remaining),
            f"The pool has {len(remaining)} images left, and a query takes {self.count}. Lower "
            "query or episodes.",
        )
        pool = self._pool(remaining)
        rng = np.random.default_rng([self.seed, len(self.taken)])
        places = list(self.strategy.instance.choose(pool, self.count, rng))
        require(
            len(places) == len(set(places) & set(range(len(remaining)))) == self.count,
            f"{self.strategy.name} must choose {self.count} different places below "
            f"{len(remaining)}, but chose {abridge(places, 20)}.",
        )
        # Later digits depend on the number of threads.
        scores = (float(f"{pool.scores[place]:.4g}") for place in places)
        query: Query = {
            remaining[place].name: None if math.isnan(score) else score
            for place, score in zip(places, scores, strict=True)
        }
        write_text(folder / QUERY, json.dumps(query, indent=1) + "\n")

    def _remaining(self) -> list[Sample]:
        untaken = [sample for sample in self.candidates if sample.name not in self.taken]
        return drawn(self.dataset, untaken, self.seed)

    def _pool(self, remaining: Sequence[Sample]) -> Pool:
        rows = {sample.name: row for row, sample in enumerate(self.dataset.samples("train"))}
        scores, features = np.full(len(rows), np.nan), np.empty((len(rows), 0))
        if self.ratings:
            ratings = RatingFile(self.ratings.path).read()
            scores = ratings.scores(balanced=self.balanced).numpy()
            features = ratings.features.numpy()
        untaken = [rows[sample.name] for sample in remaining]
        taken = [row for name, row in rows.items() if name in self.taken]
        return Pool(scores[untaken], features[untaken], features[taken])
