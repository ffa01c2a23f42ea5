"""The active stage: a loop for each strategy and seed, the classical baseline, and their curves."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from ...core.errors import require
from ...reports.learning_curves import BASELINE, TABLE, Curves, Point
from ..report_job import ReportJob
from ..runner.contract import File, Product, Stage, Unfinished, Work
from ..runner.settings import check_seeds
from ..training import TrainingStage, checkpoint_from
from .learners import SampleEpisode, learner_of
from .loop import Loop
from .oracles import HeldBack, Human, Oracle
from .strategy_settings import strategy_of


@dataclass
class Classical:
    """Active learning without the source domain.

    Args:
        learner: The stage that each episode trains.
        strategy: Its strategy.
        start: The number of random images to begin with. By default, one query.
        limit: It goes on until it has caught up, but to no more labels than this. By default, to
            the whole pool.
    """

    learner: str = "baseline_scratch"
    strategy: str | dict[str, Any] = "entropy"
    start: int | None = None
    limit: int | None = None


class DrawCurves(ReportJob):
    verb, outputs = "analyse", (TABLE,)

    def __init__(self, curves: Curves) -> None:
        super().__init__([], curves.points, curves.metric, curves.start)
        self.curves = curves

    def write(self, folder: Path) -> None:
        self.curves.write(folder)


class ActiveStage(Stage):
    """Asks for labels in episodes. It hands on the last model of the first strategy and seed.

    Args:
        strategies: Shipped names, or classes of your own. By default, `diverse`.
        seeds: Each strategy runs once for each. By default, the recipe's seed.
        query: Images per episode.
        episodes: The number of episodes.
        balanced: Weigh uncertainty so that each predicted class counts the same over the pool.
        learner: The stage that each episode trains, on all labels so far.
        length: An episode's iterations, as a share of the learner's own.
        model: Arguments of the LightningModule, laid over the learner's own.
        start: The stage whose model makes the first query.
        oracle: Reveal labels that the dataset has, or wait for a person to supply them.
        folder: Where that person finds requests and leaves labels. By default,
            `labelling/<recipe>`.
        baseline: Classical active learning to compare with, where labels are held back.
    """

    title = "active query"

    def __init__(
        self,
        strategies: list[str | dict[str, Any]] | None = None,
        seeds: list[int] | None = None,
        query: int = 5,
        episodes: int = 15,
        balanced: bool = False,
        learner: str = "stage_c",
        length: float = 1.0,
        model: dict[str, Any] | None = None,
        start: str = "stage_b",
        oracle: Literal["held_back", "human"] = "held_back",
        folder: str | None = None,
        baseline: Classical | None = None,
    ) -> None:
        require(min(query, episodes) >= 1, "query and episodes must each be 1 or more.")
        require(length > 0, f"length must be above 0, but is {length}.")
        check_seeds(seeds)
        entries = ["diverse"] if strategies is None else strategies
        self.strategies = [strategy_of(entry) for entry in entries]
        names = [strategy.name for strategy in self.strategies]
        require(
            0 < len(names) == len(set(names) - {BASELINE}),
            f"strategies is {names}. Give at least one, and each class once.",
        )
        require(
            oracle == "held_back" or len(names) == len(seeds or [0]) == 1,
            "With oracle: human, give one strategy and one seed. Each would want its own labels.",
        )
        if baseline:
            strategy_of(baseline.strategy)
            given = [count for count in (baseline.start, baseline.limit) if count is not None]
            require(min(given, default=1) >= 1, "baseline.start and limit must be 1 or more.")
        self.seeds, self.query, self.episodes, self.balanced = seeds, query, episodes, balanced
        self.learner, self.length, self.model, self.start = learner, length, model or {}, start
        self.oracle, self.folder = oracle, folder
        self.baseline = baseline if oracle == "held_back" else None

    def build(self, work: Work) -> Product:
        seeds = self.seeds or [work.recipe.general.seed]
        oracle, start = self._oracle(work), self._start(work)
        learner = self._learner(work)
        loops = [
            Loop(strategy.name, strategy, seed, self.balanced, learner, oracle, start)
            for seed in seeds
            for strategy in self.strategies
        ]
        try:
            for loop in loops:
                for _ in range(self.episodes):
                    loop.go_on(work, self.query)
            if self.baseline:
                loops += self._catch_up(work, self.baseline, seeds, oracle, loops)
            curves = self._curves(work, loops)
        except Unfinished:
            self._check_ahead(work)
            raise
        last = loops[0].results[-1][1]
        if not curves.points:
            return last
        table = work.do(DrawCurves(curves)) / TABLE
        return replace(last, table=table, findings=curves.findings())

    def _learner(self, work: Work) -> TrainingStage:
        return learner_of(work, self.learner, self.length, self.model)

    def _start(self, work: Work) -> File:
        stage = work.recipe.stage(self.start.partition("/")[0])
        require(
            self.oracle == "human" or getattr(stage, "target_labels", None) == "none",
            f"{self.start} has seen target labels, which the curves would not count. Set start to "
            "a stage that has not, such as stage_b.",
        )
        return checkpoint_from(work, self.start)

    def _oracle(self, work: Work) -> Oracle:
        folder = Path(self.folder or f"labelling/{work.recipe.name}").expanduser()
        oracle = Human(work, folder) if self.oracle == "human" else HeldBack(work)
        kind = "unlabelled" if self.oracle == "human" else "labelled"
        require(
            self.query * self.episodes <= len(oracle.pool),
            f"{self.episodes} episodes of {self.query} images need more than the target's "
            f"{len(oracle.pool)} {kind} training images. Lower query or episodes.",
        )
        return oracle

    def _catch_up(
        self,
        work: Work,
        baseline: Classical,
        seeds: Sequence[int],
        oracle: Oracle,
        rivals: list[Loop],
    ) -> list[Loop]:
        """Run the baseline as far as the others, and further while it is behind any of them."""
        strategy, learner = strategy_of(baseline.strategy), learner_of(work, baseline.learner)
        loops = [
            Loop(BASELINE, strategy, seed, self.balanced, learner, oracle, None) for seed in seeds
        ]
        limit = min(baseline.limit or len(oracle.pool), len(oracle.pool))
        labels, count = 0, baseline.start or self.query
        while (count := min(count, limit - labels)) > 0:
            for loop in loops:
                loop.go_on(work, count)
            labels, count = labels + count, self.query
            has_as_many = labels >= self.query * self.episodes
            if has_as_many and self._curves(work, rivals + loops).caught_up():
                break
        return loops

    def _curves(self, work: Work, loops: Sequence[Loop]) -> Curves:
        metric, points = work.recipe.labels.headline_metric, []
        for loop in loops:
            # One point for each number of labels, since an episode may have been skipped whole.
            for labels, product in dict(loop.results).items():
                points += [
                    Point(loop.method, loop.seed, labels, split, score)
                    for split, score in _headlines(product, metric).items()
                ]
        return Curves(points, metric, _headlines(work.need(self.start), metric))

    def _check_ahead(self, work: Work) -> None:
        """The plan ends at the first query, so rehearse what an episode will train after it."""
        work.member("each episode", SampleEpisode(self._learner(work)))
        if self.baseline:
            work.member(
                "each baseline episode", SampleEpisode(learner_of(work, self.baseline.learner))
            )


def _headlines(product: Product, metric: str) -> dict[str, float]:
    """The target's scores by split. The plan ends here if they are yet to come."""
    if product.scores:
        product.scores.known_digest()
    keys = {split: f"target/{split}/{metric}" for split in ("val", "test")}
    return {split: product.metrics[key] for split, key in keys.items() if key in product.metrics}
