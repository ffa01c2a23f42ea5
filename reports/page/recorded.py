"""A finished run, as its folder records it."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ...core.errors import UserError, require
from ...core.tables import read_csv
from ...core.text import read_yaml

RESULTS, FORMAT = "results.json", 1


@dataclass
class RecordedStage:
    name: str
    entry: dict[str, Any]
    """Its entry in `results.json`."""
    folder: Path

    @cached_property
    def scored_in(self) -> Path:
        """The folder of the scoring that gave its metrics. A stage may hand on a member's."""
        members = sorted(self.folder.glob("*/**/scores.json")) if self.entry["metrics"] else []
        own = (path for path in members if self.read_json(path)["metrics"] == self.entry["metrics"])
        return next((path.parent for path in own), self.folder)

    @cached_property
    def scores(self) -> dict[str, Any]:
        return self.read_json(self.scored_in / "scores.json")

    @property
    def is_first_seed(self) -> bool:
        """True too of a stage that has no seeds."""
        seeds = [path.name for path in self.folder.parent.glob("seed*")]
        return "/seed" not in self.name or self.folder.name == min(seeds, default=self.folder.name)

    def read_json(self, name: str | Path) -> dict[str, Any]:
        path = self.folder / name
        return json.loads(path.read_bytes()) if path.exists() else {}

    def read_table(self, name: str) -> list[list[str]]:
        return read_csv(self.folder / name)


class RecordedRun:
    def __init__(self, folder: Path) -> None:
        try:
            results = json.loads((folder / RESULTS).read_bytes())
            self.recipe, self.entries, version = (
                results[k] for k in ("recipe", "stages", "format")
            )
        except (OSError, ValueError, LookupError, TypeError) as error:
            raise UserError(
                f"{folder} has no results.json that can be read. Name a run's folder, such as "
                "runs/demo/latest."
            ) from error
        require(version <= FORMAT, f"{folder} has format {version}. Upgrade cuebridge.")
        self.failure: str | None = results.get("failure")
        place = folder.absolute()
        settings = place / "recipe.yaml"
        self.datasets = read_yaml(settings)["datasets"] if settings.exists() else {"target": {}}
        self.stages = [RecordedStage(name, e, place / name) for name, e in self.entries.items()]

    @property
    def top_stages(self) -> list[RecordedStage]:
        return [stage for stage in self.stages if "/" not in stage.name]

    @property
    def models(self) -> list[RecordedStage]:
        """The stages with a checkpoint, less the members of one that hands on its own."""
        with_checkpoint = {
            stage.name: stage for stage in self.stages if "checkpoint" in stage.entry
        }
        return [
            stage
            for name, stage in with_checkpoint.items()
            if "/" not in name or name.partition("/")[0] not in with_checkpoint
        ]

    @property
    def is_rendered(self) -> bool:
        """Whether the target is the built-in world."""
        return self.datasets.get("target", {}).get("class_path", "").endswith("StreetWorld")

    def scored_on(self, stages: list[RecordedStage], split: str) -> list[RecordedStage]:
        return [stage for stage in stages if split in stage.scores.get("confusion", ())]

    def family(self, stage: RecordedStage) -> list[RecordedStage]:
        """The stage and its members."""
        return [other for other in self.stages if other.name.partition("/")[0] == stage.name]
