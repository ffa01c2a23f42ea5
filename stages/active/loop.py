"""One strategy and seed, from episode to episode."""

import json
from dataclasses import dataclass, field
from functools import partial

from ...core.errors import require
from ..lightning_cli import RATINGS
from ..runner.contract import File, Product, Stage, Work
from ..runner.settings import Settings
from ..training import TrainingStage, loader
from .oracles import Oracle
from .query import QUERY, Choose, Query, Rate
from .strategy_settings import NamedStrategy, strategy_of


@dataclass
class Loop:
    """Each episode has the latest model choose images, and trains `learner` anew on all so far."""

    method: str
    strategy: NamedStrategy
    seed: int
    balanced: bool
    learner: TrainingStage
    oracle: Oracle
    model: File | None
    """Without one, the first images are drawn at random."""
    results: list[tuple[int, Product]] = field(default_factory=list)
    """Each episode's number of labels, and what it trained."""

    def __post_init__(self) -> None:
        self._taken, self._labelled = set(self.oracle.known), list(self.oracle.known)

    def go_on(self, work: Work, count: int) -> None:
        name = f"{self.method}/episode{len(self.results) + 1}/seed{self.seed}"
        product = work.member(name, _Episode(self, count))
        self.results.append((len(self._labelled), product))
        self.model = product.checkpoint

    def label_more(self, work: Work, count: int) -> tuple[list[str], Settings | None]:
        """The names of all labelled images, and the entry for `datasets` that has their labels."""
        ask = partial(self._query, work, count)
        answer = self.oracle.answer(work, len(self.results) + 1, ask, self.model)
        self._taken.update(answer.asked)
        self._labelled = list(dict.fromkeys(self._labelled + answer.labelled))
        require(bool(self._labelled), "Every image was skipped. Label at least one.")
        return self._labelled, answer.target

    def _query(self, work: Work, count: int) -> Query:
        strategy = self.strategy if self.model else strategy_of("random")
        ratings = self._rate(work) if strategy.instance.needs_model else None
        target, pool, taken = work.recipe.dataset("target"), self.oracle.pool, set(self._taken)
        choose = Choose(strategy, ratings, self.balanced, target, pool, taken, count, self.seed)
        return json.loads((work.do(choose) / QUERY).read_text())

    def _rate(self, work: Work) -> File:
        model = {
            "class_path": "QueryModule",
            "pipeline": loader("load_pipeline", checkpoint=self.model),
            "strategy": self.strategy.settings,
        }
        data = self.learner.data_settings(work, []) | {"workers": self.learner.data.get("workers")}
        config = {"trainer": self.learner.placement, "model": model, "data": data}
        return work.do(Rate(config)) / RATINGS


class _Episode(Stage):
    def __init__(self, loop: Loop, count: int) -> None:
        self.loop, self.count = loop, count

    def build(self, work: Work) -> Product:
        labelled, target = self.loop.label_more(work, self.count)
        self.title = f"{len(labelled)} labels"
        with work.under(work.recipe.with_labels(labelled, self.loop.seed, target)):
            return self.loop.learner.build(work)
