"""Looking ahead: what would run, and whether it could."""

import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ...core.errors import UserError
from ...datamodules.formats import Folder
from .contract import Job, Output, Unfinished, WaitingForLabels
from .recipe import Recipe
from .settings import SettingError
from .store import Store
from .walk import Step, Visit, Walk


def plan(recipe: Recipe, store: Store, wanted: Iterable[str]) -> list[Visit]:
    """Check the wanted stages and all that they need, without training anything."""
    with tempfile.TemporaryDirectory(prefix="cuebridge-") as scratch:
        rehearsal = _Rehearsal(recipe, store, Path(scratch))
        for name in wanted:
            with suppress(Unfinished, WaitingForLabels):
                rehearsal.need(name)
    if isinstance(recipe.layouts.get("target"), Folder):
        recipe.dataset("target").check_splits()
    return list(rehearsal.visits.values())


def survey(recipe: Recipe, store: Store, names: Iterable[str]) -> list[Visit]:
    """See which stages the store already has. Only a fault in their settings is an error."""
    walk = _Survey(recipe, store)
    for name in names:
        try:
            walk.need(name)
        except Unfinished, WaitingForLabels:
            pass
        except UserError as error:
            if isinstance(error.__cause__, SettingError):
                raise
    return list(walk.visits.values())


class _Rehearsal(Walk):
    def __init__(self, recipe: Recipe, store: Store, scratch: Path) -> None:
        super().__init__(recipe, store)
        self._scratch = scratch

    def make(self, job: Job, key: str | None) -> Step:
        folder = Path(tempfile.mkdtemp(dir=self._scratch))
        job.rehearse(folder)
        return Step(job, key, Output(folder), reused=False, room=job.room(folder))


class _Survey(Walk):
    def make(self, job: Job, key: str | None) -> Step:
        return Step(job, key, Output(self.store.root / "unfinished"), reused=False)
