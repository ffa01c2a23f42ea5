"""What `cuebridge run` prints before it starts."""

import shutil
from collections.abc import Iterable, Sequence
from contextlib import suppress

from rich import box, filesize
from rich.table import Table
from rich.text import Text

from ..core.errors import UserError, abridge, warn
from ..datamodules.formats import SPLITS
from ..stages.runner.recipe import Recipe
from ..stages.runner.store import Store
from ..stages.runner.walk import Visit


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
