"""Where the labels of queried images come from."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ...core.digests import digest_of
from ...core.errors import require
from ...core.files import write_text
from ...datamodules.cvat import check_class_names
from ...datamodules.formats import Sample
from ..runner.contract import File, WaitingForLabels, Work
from ..runner.settings import Settings
from .episode_folder import EpisodeFolder
from .query import Query


class Answer(NamedTuple):
    asked: list[str]
    labelled: list[str]
    target: Settings | None = None
    """An entry for `datasets` that has these labels and all earlier ones, if the recipe's lacks
    them."""


class Oracle(ABC):
    """Serves one loop."""

    pool: list[Sample]
    """The images that it can be asked about."""
    known: list[str]
    """Those that count as labelled from the start."""

    @abstractmethod
    def answer(
        self, work: Work, episode: int, ask: Callable[[], Query], model: File | None
    ) -> Answer:
        """Label the episode's images. `ask` has `model` choose them."""


class HeldBack(Oracle):
    """Reveals labels that the dataset has, for studies."""

    def __init__(self, work: Work) -> None:
        target = work.recipe.dataset("target")
        self.pool, self.known = target.labelled("train"), []
        require(
            bool(self.pool),
            f"{target.folder} has no training label to reveal. To label the queried images "
            "yourself, set oracle: human.",
        )

    def answer(
        self, work: Work, episode: int, ask: Callable[[], Query], model: File | None
    ) -> Answer:
        names = list(ask())
        return Answer(names, names)


class Human(Oracle):
    """Leaves a request in a folder, and waits until labels stand beside it.

    A request is made once and is then the record of its episode, so no later change to the
    settings or the store can waste a label.
    """

    def __init__(self, work: Work, folder: Path) -> None:
        self._target, self._folder = work.recipe.dataset("target"), folder
        require(
            not folder.resolve().is_relative_to(work.recipe.cache_dir.resolve()),
            f"{folder} is in the cache, which may be deleted. Choose another folder for labels.",
        )
        check_class_names(self._target.labels)
        self.pool = [sample for sample in self._target.samples("train") if sample.label is None]
        self.known = work.recipe.labelled if self._target.labelled("train") else []
        self._supplied: dict[str, str] = {}

    def answer(
        self, work: Work, episode: int, ask: Callable[[], Query], model: File | None
    ) -> Answer:
        folder = EpisodeFolder(self._folder, episode, self._target)
        if not folder.path.exists():
            query = ask()
            assert model is not None, "only the baseline starts without one"
            if work.in_earnest:
                folder.ask(query, model.known_path())
            raise WaitingForLabels(folder.instructions())

        cache = work.recipe.cache_dir / "supplied"
        asked, supplied = folder.read(cache, work.warn)
        self._supplied |= supplied
        index = cache / f"{digest_of(self._supplied)}.json"
        write_text(index, json.dumps(self._supplied))
        labels = self._target.labels
        target = {
            "class_path": "SuppliedMasks" if labels.task == "segmentation" else "SuppliedClasses",
            "base": work.recipe.entry("target"),
            "classes": labels.names,
            "index": str(index),
        }
        return Answer(asked, list(supplied), target)
