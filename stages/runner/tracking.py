"""Logging to Weights & Biases. Only `--wandb` imports this module.

The runner does all of it, from the files that rank 0 writes. So no rank opens a run, a reused or
resumed stage has its whole curves, and nothing that is trained depends on W&B.
"""

import os
import re
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import wandb

from ...core.errors import UserError, warn
from ...core.tables import read_csv
from ...core.text import read_yaml
from .contract import File
from .execute import Tracker
from .objective import OBJECTIVE
from .run_folder import RunFolder
from .walk import Visit

_SECONDS_BETWEEN_LOOKS = 10
# An agent sets these for its trial. Left in place, they would make every stage's run that one.
_OF_THE_TRIAL = ("WANDB_RUN_ID", "WANDB_SWEEP_ID", "WANDB_SWEEP_PARAM_PATH", "WANDB_NAME")


class WandbTracker(Tracker):
    """One group of runs: one for the whole command, which in a sweep is the trial, and one for
    each stage."""

    def __init__(self, folder: RunFolder) -> None:
        self._folder = folder
        self._group = os.environ.get("WANDB_RUN_GROUP", _group_of(folder))
        self._stages: dict[str, _StageRun] = {}
        self._checkpoints: dict[str, File] = {}
        run_id, self._sweep, parameters, name = (os.environ.pop(key, None) for key in _OF_THE_TRIAL)
        swept = read_yaml(Path(parameters)) if parameters else {}
        config = {"recipe": folder.recipe.name, "settings": folder.recipe.settings()}
        config |= {key: entry["value"] for key, entry in swept.items() if isinstance(entry, dict)}
        kind = "trial" if self._sweep else "run"
        try:
            self._whole = self._open(name or self._group, kind, config, run_id, self._sweep)
        except wandb.Error as error:
            raise UserError(
                f"W&B cannot start: {error} Run `wandb login`, or set WANDB_MODE=offline."
            ) from error

    @contextmanager
    def following(self, stage: str, attempt: Path) -> Iterator[None]:
        with suppress(wandb.Error):  # `recorded` tries again, and warns
            self._stage(stage)
        run, done = self._stages.get(stage), threading.Event()

        def follow() -> None:
            while run and not done.wait(_SECONDS_BETWEEN_LOOKS):
                run.log_progress(attempt, is_whole=False)

        thread = threading.Thread(target=follow, daemon=True)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()

    def recorded(self, visit: Visit) -> None:
        try:
            self._log_stage(visit)
        except wandb.Error as error:  # the result is safe in the store, and the run can go on
            warn(f"W&B has only part of {visit.name}: {error}")

    def _log_stage(self, visit: Visit) -> None:
        stage, entry = self._stage(visit.name), self._folder.stages[visit.name]
        run, folder = stage.run, self._folder.path / visit.name
        inputs = {n: self._checkpoints[n] for n in visit.inputs if n in self._checkpoints}
        config = read_yaml(folder / "config.yaml") if (folder / "config.yaml").exists() else {}
        run.config.update(config | {"inputs": {name: file.digest for name, file in inputs.items()}})
        stage.log_progress(folder, is_whole=True)
        stage.log_results(folder)
        run.summary.update(entry["metrics"] | {key: entry[key] for key in ("reused", "seconds")})
        if not run.offline:
            for name, file in inputs.items():
                run.use_artifact(self._artifact(name, file))
        if visit.product and (checkpoint := visit.product.checkpoint):
            self._checkpoints[visit.name] = checkpoint
            artifact = self._artifact(visit.name, checkpoint)
            artifact.metadata = {"sha256": checkpoint.digest, "inputs": run.config["inputs"]}
            run.log_artifact(artifact)
        self._stages.pop(visit.name).run.finish()

    def close(self, objective: str | None, *, failed: bool) -> None:
        scores = self._folder.scores()
        if self._sweep:  # it could choose on whatever its trials log
            scores = {key: score for key, score in scores.items() if key.split("/")[2:3] == ["val"]}
        if objective in scores:
            scores[OBJECTIVE] = scores[objective]
            self._whole.summary["objective_name"] = objective
        elif self._sweep and not failed:
            warn("this trial has no objective, since its first stage has no validation score.")
        self._whole.log(scores)
        for run in (*(stage.run for stage in self._stages.values()), self._whole):
            run.finish(exit_code=int(failed))
        wandb.teardown()

    def _stage(self, name: str) -> _StageRun:
        if name not in self._stages:
            self._stages[name] = _StageRun(self._open(name, name.partition("/")[0], {}))
        return self._stages[name]

    def _open(
        self,
        name: str,
        kind: str,
        config: Mapping[str, Any],
        run_id: str | None = None,
        sweep: str | None = None,
    ) -> wandb.Run:
        return wandb.init(
            project=os.environ.get("WANDB_PROJECT", "cuebridge"),
            dir=os.environ.get("WANDB_DIR", self._folder.path),
            id=run_id,
            name=name,
            group=self._group,
            job_type=kind,
            config=dict(config),
            reinit="create_new",
            settings=wandb.Settings(
                sweep_id=sweep, console="off", quiet=True, silent=kind not in ("run", "trial")
            ),
        )

    def _artifact(self, stage: str, checkpoint: File) -> wandb.Artifact:
        """A reference to the store. The weights are not uploaded."""
        name = re.sub(r"[^A-Za-z0-9_.-]", "-", f"{self._folder.recipe.name}.{stage}")
        artifact = wandb.Artifact(name, "model")
        artifact.add_reference(checkpoint.path.as_uri())
        return artifact


def _group_of(folder: RunFolder) -> str:
    """The end of the folder's path, which a local sweep's trials need to tell them apart."""
    return "/".join(folder.path.resolve().parts[-2:])


class _StageRun:
    """Sends each logged iteration and each panel once."""

    def __init__(self, run: wandb.Run) -> None:
        self.run = run
        self._iteration = 0
        self._panels: set[str] = set()
        run.define_metric("*", step_metric="iteration")

    def log_progress(self, folder: Path, *, is_whole: bool) -> None:
        header, *rows = read_csv(folder / "metrics.csv") or [[]]
        # While training goes on, validation may yet add to the last row.
        for step, *cells in rows if is_whole else rows[:-1]:
            if int(step) > self._iteration:
                self._iteration = int(step)
                logged = zip(header[1:], cells, strict=True)
                self.run.log({"iteration": int(step)} | {k: float(x) for k, x in logged if x})
        for panel in sorted(folder.glob("panels/[0-9]*.png")):
            if panel.name not in self._panels:
                self._panels.add(panel.name)
                self.run.log({"iteration": int(panel.stem), "panels": wandb.Image(panel)})

    def log_results(self, folder: Path) -> None:
        results: dict[str, Any] = {path.name: wandb.Image(path) for path in folder.glob("*.png")}
        for path in set(folder.glob("*.csv")) - {folder / "metrics.csv"}:
            header, *rows = read_csv(path) or [[]]
            cells = [[_value(cell) for cell in row] for row in rows]
            results[path.name] = wandb.Table(list(header), cells, allow_mixed_types=True)
        self.run.log({f"results/{name.replace('.', '_')}": x for name, x in results.items()})


def _value(cell: str) -> float | str | None:
    with suppress(ValueError):
        return float(cell)
    return cell or None
