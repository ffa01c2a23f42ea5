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
from .episode_folder import EpisodeFolder, Supplied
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
        for kind, place in (("cache", work.recipe.cache_dir), ("store", work.store.root)):
            require(
                not folder.resolve().is_relative_to(place.resolve()),
                f"{folder} is in the {kind}, which may be deleted. Choose another for labels.",
            )
        check_class_names(self._target.labels)
        self.pool = [sample for sample in self._target.samples("train") if sample.label is None]
        self.known = [sample.name for sample in self._target.labelled("train")]
        self._supplied: dict[str, Supplied] = {}

    def answer(
        self, work: Work, episode: int, ask: Callable[[], Query], model: File | None
    ) -> Answer:
        cache = work.recipe.cache_dir / "supplied"
        folder = EpisodeFolder(self._folder, episode, self._target, cache)
        if not folder.path.exists():
            query = ask()
            assert model is not None, "only the baseline starts without one"
            if work.in_earnest:
                folder.ask(query, model.known_path())
            raise WaitingForLabels(folder.instructions())

        self._supplied |= folder.read(self._supplied, work.warn)
        by_name = {
            sample.name: str(label.mask or label.content)
            for sample, label in self._supplied.values()
        }
        index = cache / f"{digest_of(by_name)}.json"
        write_text(index, json.dumps(by_name))
        labels = self._target.labels
        target = {
            "class_path": "SuppliedMasks" if labels.task == "segmentation" else "SuppliedClasses",
            "base": work.recipe.entry("target"),
            "classes": labels.names,
            "index": str(index),
        }
        return Answer(folder.asked(), list(by_name), target)
