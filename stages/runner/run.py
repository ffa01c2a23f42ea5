"""A whole run: check everything, then make what is missing."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from ...core.errors import explaining_the_disk
from ...core.files import fresh_folder
from ...datamodules.dataset import listing_once
from ...reports.page import Verdict, write_report
from .contract import WaitingForLabels
from .execute import Execution, Tracker
from .objective import score_name
from .plan import plan, survey
from .recipe import Recipe
from .run_folder import RunFolder
from .store import Store
from .walk import Visit


class Run:
    """Making one checks its settings and data. Nothing trains before `execute`."""

    def __init__(
        self, recipe: Recipe, stages: Sequence[str], store: Store, out: Path | None, runs: Path
    ) -> None:
        self.recipe, self.store, self._runs = recipe, store, runs
        self.wanted = recipe.select(stages)
        with listing_once():
            self.plan = plan(recipe, store, self.wanted)
            planned = {visit.name for visit in self.plan}
            others = survey(recipe, store, [name for name in recipe.stages if name not in planned])
        self._bystanders = [visit for visit in others if visit.name not in planned]
        self._out = RunFolder(out, recipe) if out else None
        if self._out:
            self._out.require_free_for(self.plan + self._bystanders)

    @property
    def is_finished(self) -> bool:
        """Whether the store already had everything."""
        return all(visit.finished for visit in self.plan)

    def open_folder(self, path: Path | None = None) -> RunFolder:
        """`out` if there is one, or else this new path, or else a fresh folder under `runs`."""
        folder = self._out or RunFolder(
            path or fresh_folder(self._runs / self.recipe.name), self.recipe
        )
        folder.open()
        return folder

    def execute(self, folder: RunFolder, say: Callable[[str], None], *, wandb: bool) -> Verdict:
        """Make the wanted stages. Others that the store already has are shown beside them."""
        with self.store.claiming(folder.path) as claim:
            # A sweep plans all its trials first, and the store may have been pruned since.
            self._bystanders = [v for v in self._bystanders if self._is_still_stored(v, claim)]
            tracker = self._wandb_tracker(folder) if wandb else Tracker()
            return self._execute(Execution(self.recipe, self.store, folder, say, tracker, claim))

    def _execute(self, execution: Execution) -> Verdict:
        folder, tracker = execution.folder, execution.tracker
        try:
            with explaining_the_disk():
                for name in self.wanted:
                    execution.need(name)
        except BaseException as error:
            is_waiting = isinstance(error, WaitingForLabels)
            tracker.close(None, failed=not is_waiting)
            with suppress(OSError):  # the disk may be what has failed
                if not is_waiting:
                    folder.record_failure(str(error) or "It was stopped.")
                self._report(folder)
            raise
        has_target = "target" in self.recipe.layouts
        tracker.close(score_name(self.recipe, self.wanted) if has_target else None, failed=False)
        return self._report(folder)

    def _report(self, folder: RunFolder) -> Verdict:
        for visit in self._bystanders:
            folder.record(visit)
        return write_report(folder.path)

    def _is_still_stored(self, visit: Visit, claim: Callable[[str], None]) -> bool:
        if not (visit.finished and visit.steps):
            return False
        for step in visit.steps:
            claim(str(step.key))
        return all(step.output.folder.exists() for step in visit.steps)

    def _wandb_tracker(self, folder: RunFolder) -> Tracker:
        from .tracking import WandbTracker

        return WandbTracker(folder)
