"""Looking ahead: what would run, and whether it could."""

import shutil
import tempfile
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from rich import box, filesize
from rich.table import Table
from rich.text import Text

from ...core.errors import UserError, abridge, warn
from ...datamodules.formats import SPLITS, Folder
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


def plan_table(visits: Iterable[Visit], store: Store) -> Table:
    table = Table("stage", "needs", "plan", box=box.SIMPLE_HEAD, pad_edge=False)
    table.columns[0].no_wrap = True
    for visit in visits:
        actions = ["reuse"] if visit.reused and visit.steps and visit.product else []
        for step in visit.steps:
            if not step.reused:
                begun = step.key and not step.job.incidental and store.attempts(step.key)
                actions.append("resume" if begun else step.job.verb)
        if visit.product is None:
            actions.append("wait for labels" if visit.waiting else "more, once results are known")
        needs = [name for name in visit.inputs if not name.startswith(f"{visit.name}/")]
        table.add_row(visit.name, ", ".join(needs), ", ".join(actions))
    return table


def disk_forecast(visits: Sequence[Visit], store: Store) -> str:
    rooms = [step.room for visit in visits for step in visit.steps if step.room]
    kept, scratch = sum(r.kept for r in rooms), max((r.scratch for r in rooms), default=0)
    existing = next(folder for folder in (store.root, *store.root.parents) if folder.exists())
    is_open_ended = any(visit.product is None for visit in visits)
    return (
        f"The store needs about {filesize.decimal(kept)} more"
        f"{', without the work that waits for results' * is_open_ended}, "
        f"and up to {filesize.decimal(scratch)} beside that while it works. "
        f"Its disk has {filesize.decimal(shutil.disk_usage(existing).free)} free."
    )


def data_table(recipe: Recipe) -> Table:
    """What each split holds, so that a misnamed folder or mask shows before training."""
    table = Table("dataset", *SPLITS, box=box.SIMPLE_HEAD, pad_edge=False)
    for name in recipe.layouts:
        with suppress(UserError):  # the plan has already failed if a stage needs this dataset
            dataset = recipe.dataset(name)
            counts = [(len(dataset.samples(s)), len(dataset.labelled(s))) for s in SPLITS]
            cells = (f"{n} ({labels} labels)" if n else "none" for n, labels in counts)
            table.add_row(Text(name), *cells)
            if masks := dataset.layout.unpaired_masks(dataset.folder):
                warn(f"datasets.{name} has no image for {abridge(masks)}. Check their names.")
    return table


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
