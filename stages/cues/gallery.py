"""One image in every cue."""

from collections.abc import Mapping
from pathlib import Path

from torch import Tensor

from ...core.cues import Cue
from ...core.errors import require
from ...core.views import show_view
from ...datamodules.cues.shuffling import shuffle_pixels
from ...datamodules.dataset import Dataset
from ...datamodules.formats import Sample
from ..report_job import ReportJob
from ..runner.contract import File
from ..runner.recipe import Recipe
from ..runner.settings import Settings, substitute

_PICTURE = "gallery.png"


class DrawGallery(ReportJob):
    """Shows the middle training image of each cue's dataset. `None` stands for the target."""

    verb, outputs = "draw", (_PICTURE,)

    def __init__(self, recipe: Recipe, readers: Mapping[Cue, Settings | None]) -> None:
        self.recipe, self.readers = recipe, readers

    def identity(self) -> dict[str, list[str]]:
        return {cue.name: data.identify([_middle(data)]) for cue, data in self._datasets().items()}

    def write(self, folder: Path) -> None:
        from ...reports.charts import picture_grid

        pictures = {
            f"{cue.name}: {cue.title}": _as_seen(cue, data)
            for cue, data in self._datasets().items()
        }
        picture_grid(pictures, folder / _PICTURE)

    def _datasets(self) -> dict[Cue, Dataset]:
        def finished(leaf: object) -> object:
            return str(leaf.known_path()) if isinstance(leaf, File) else leaf

        return {
            cue: self.recipe.dataset(
                cue.source if reader else "target", substitute(reader, finished)
            )
            for cue, reader in self.readers.items()
        }


def _middle(dataset: Dataset) -> Sample:
    samples = dataset.labelled("train")
    require(bool(samples), f"{dataset.folder} has no labelled training image.")
    return samples[len(samples) // 2]


def _as_seen(cue: Cue, dataset: Dataset) -> Tensor:
    image, _ = dataset.read(_middle(dataset))
    if cue.source == "pixels":
        (image,) = shuffle_pixels(image)
    return image * 0 + 0.5 if cue.source == "nothing" else show_view(image, cue.view)
