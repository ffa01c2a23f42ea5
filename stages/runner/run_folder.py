"""A run's own folder: each stage by name, the recipe as it ran, and `results.json`."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ...core.errors import UserError, require
from ...core.files import atomic_path, link_or_copy, write_text
from ...core.text import to_yaml
from ...reports.page.recorded import FORMAT, RESULTS
from .recipe import Recipe
from .walk import Visit


class RunFolder:
    def __init__(self, path: Path, recipe: Recipe) -> None:
        self.path, self.recipe = path, recipe
        self.stages: dict[str, Any] = {}
        if path.exists() and not (path.is_dir() and not any(path.iterdir())):
            try:
                results = json.loads((path / RESULTS).read_text(encoding="utf-8"))
                self.stages, version = dict(results["stages"]), results["format"]
            except (OSError, ValueError, LookupError, TypeError) as error:
                raise UserError(
                    f"{path} is in use for something else. Give --out a new or empty folder."
                ) from error
            require(version <= FORMAT, f"{path} has format {version}. Upgrade cuebridge.")

    def require_free_for(self, known: Iterable[Visit]) -> None:
        """A folder may be used again only by a run that would put the same results there."""
        keys = {visit.name: [step.key for step in visit.steps] for visit in known}
        for name, entry in self.stages.items():
            require(
                "waiting" in entry or keys.get(name, [])[: len(entry["keys"])] == entry["keys"],
                f"{self.path} holds a run whose {name} had other settings or data. "
                "Give --out a new folder. What is unchanged will be reused.",
            )

    def open(self) -> None:
        self._write_results()
        write_text(self.path / "recipe.yaml", to_yaml(self.recipe.settings()))

    def scores(self) -> dict[str, float]:
        """Every score of the recipe's own stages, as `<stage>/<dataset>/<split>/<metric>`."""
        return {
            f"{stage}/{key}": score
            for stage, entry in self.stages.items()
            if stage in self.recipe.stages
            for key, score in entry["metrics"].items()
        }

    def watch(self, stage: str, attempt: Path) -> None:
        """Show a running job's logs and pictures at `<stage>/running`."""
        with atomic_path(self.path / stage / "running") as link:
            link.symlink_to(attempt)

    def record(self, visit: Visit) -> None:
        """Show a stage's files. A later job's file replaces an earlier one's of the same name."""
        folder, product = self.path / visit.name, visit.product
        (folder / "running").unlink(missing_ok=True)
        dataset = product.dataset.path if product and product.dataset else None
        files: dict[str, Path] = {}
        notes: dict[str, str] = {}
        for step in visit.steps:
            files |= {name: step.output.folder / name for name in step.output.digests or ()}
            notes |= step.job.notes()
        for name, source in files.items():
            if not (dataset and source.is_relative_to(dataset)):
                link_or_copy(source, folder / name)
        for name, text in (notes | visit.notes).items():
            write_text(folder / name, text)

        entry: dict[str, Any] = {
            "title": visit.stage.title,
            "reused": visit.reused,
            "seconds": round(sum(step.output.seconds for step in visit.steps), 1),
        }
        for kind in ("checkpoint", "dataset", "table"):
            if file := getattr(product, kind, None):
                entry[kind] = f"{visit.name}/{file.path.name}"
                if kind == "dataset" or file.path != files.get(file.path.name):
                    _link(file.path, self.path / entry[kind])
        if product and product.findings:
            entry["findings"] = list(product.findings)
        if self._is_yardstick(visit):
            entry["yardstick"] = True
        if visit.waiting:
            entry["waiting"] = visit.waiting
        self.stages[visit.name] = entry | {
            "metrics": dict(product.metrics) if product else {},
            "inputs": visit.inputs,
            "keys": [step.key for step in visit.steps],
        }
        self._write_results()

    def record_failure(self, message: str) -> None:
        """Why the run ended early. The next one in this folder starts without it."""
        self._write_results(failure=message)

    def _is_yardstick(self, visit: Visit) -> bool:
        """Whether it has learnt from target labels that `labelled` denies to others."""
        may_take_all = getattr(visit.stage, "target_labels", None) == "all"
        is_limited = self.recipe.general.labelled is not None
        inherits = any(self.stages.get(name, {}).get("yardstick") for name in visit.inputs)
        return inherits or (may_take_all and is_limited and "labelled.txt" not in visit.notes)

    def _write_results(self, **remarks: str) -> None:
        order = {name: index for index, name in enumerate(self.recipe.stages)}
        names = sorted(self.stages, key=lambda name: order.get(name.partition("/")[0], len(order)))
        self.stages = {name: self.stages[name] for name in names}
        results = {"format": FORMAT, "recipe": self.recipe.name, "stages": self.stages}
        write_text(self.path / RESULTS, json.dumps(results | remarks, indent=2) + "\n")


def _link(source: Path, destination: Path) -> None:
    """A dataset stays in the store. Any other file outlives it."""
    if not source.is_dir():
        link_or_copy(source, destination)
        return
    with atomic_path(destination) as link:
        link.symlink_to(source)
