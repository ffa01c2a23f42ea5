"""A whole run: check everything, then make what is missing."""

from collections.abc import Callable, Sequence
from pathlib import Path

from .execute import Execution
from .plan import plan, survey
from .recipe import Recipe
from .run_folder import RunFolder
from .store import Store


class Run:
    """Making one checks its settings and data. Nothing trains before `execute`."""

    def __init__(
        self, recipe: Recipe, stages: Sequence[str], store: Store, out: Path | None, runs: Path
    ) -> None:
        self.recipe, self.store, self._runs = recipe, store, runs
        self.wanted = recipe.select(stages)
        self.plan = plan(recipe, store, self.wanted)
        planned = {visit.name for visit in self.plan}
        others = survey(recipe, store, [name for name in recipe.stages if name not in planned])
        self._bystanders = [visit for visit in others if visit.name not in planned]
        self._out = RunFolder(out, recipe) if out else None
        if self._out:
            self._out.require_free_for(self.plan + self._bystanders)

    def open_folder(self) -> RunFolder:
        folder = self._out or RunFolder.fresh(self._runs, self.recipe)
        folder.open()
        return folder

    def execute(self, folder: RunFolder, say: Callable[[str], None]) -> None:
        """Make the wanted stages. Others that the store already has are shown beside them."""
        execution = Execution(self.recipe, self.store, folder, say)
        for name in self.wanted:
            execution.need(name)
        for visit in self._bystanders:
            if visit.finished and visit.steps:
                folder.record(visit)
