"""Phase 2 of the two-head model."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from ...core.errors import require
from ...datamodules.formats import SPLITS
from ...datamodules.outliers import Source
from ...datamodules.outliers.negatives import Negatives
from ...networks import OpenSetSegmenter
from ...networks.outlier_scores import ScoreName
from ..checkpoint_jobs import Adopt
from ..lightning_cli import MODEL
from ..runner.class_paths import instantiate
from ..runner.contract import File, Product, Work
from ..runner.settings import Settings, merge
from ..training import TrainingStage, checkpoint_from, holds_generator, loader, network_from
from .analysis import TABLE, AnalyseOutliers
from .calibration import Calibrate
from .datasets import INLIERS, PASTED, anomaly_sets, held_out_sets, inlier_streams
from .ladder import FINE_TUNING


class OutlierStage(TrainingStage):
    """Adds an outlier head to a segmenter, trains it on pasted negatives and calibrates it.

    Args:
        negatives: Sources of outliers, by any names.
        segmenter: The stage whose checkpoint gets the head, or the path of a `.ckpt` file.
        inliers: Datasets of the recipe whose training images are mixed with the target's.
        false_alarms: The share of the target's validation pixels that may be flagged.
        score: The score that flags. By default, the one with the best AP on held-out pasted frames.
        held_out_frames: The size of each held-out set. By default all frames, up to 200.
    """

    title = "outlier head"
    translates, network = None, OpenSetSegmenter
    target_labels = "subset"

    def __init__(
        self,
        negatives: dict[str, Any],
        segmenter: str = "ladder",
        inliers: tuple[str, ...] = (),
        false_alarms: float = 0.01,
        score: ScoreName | None = None,
        held_out_frames: int | None = None,
        **settings: Any,
    ) -> None:
        super().__init__(**settings)
        self.negatives = {name: entry for name, entry in negatives.items() if entry is not None}
        require(bool(self.negatives), "negatives is empty. Name a source, such as Photos or COCO.")
        require(
            0 < false_alarms < 1,
            f"false_alarms is {false_alarms}. Give a share between 0 and 1, such as 0.01 for 1%.",
        )
        self.segmenter, self.inliers, self.false_alarms = segmenter, inliers, false_alarms
        self.chosen_score, self.held_out_frames = score, held_out_frames

    def build(self, work: Work) -> Product:
        target = work.recipe.dataset("target")
        require(
            target.labels.task == "segmentation", "An outlier head needs a segmentation dataset."
        )
        require(
            bool(target.samples("val")),
            f"{target.folder} has no val image to set the threshold on. Add some, even unlabelled.",
        )
        self._count_negatives(work)

        before = None
        if self.checkpoint is None:
            before = self.score(work, self._segmenter(work), super().scored_datasets(work))
        product = super().build(work)
        report = work.do(AnalyseOutliers(product.known_scores(), before))
        return replace(product, table=report / TABLE)

    def trained(self, work: Work) -> File:
        head = super().trained(work)
        held_out = self.score_splits(work, head, [INLIERS, PASTED], false_alarms=self.false_alarms)
        assert held_out is not None, "the target has val images"
        return work.do(Calibrate(head, held_out, self.chosen_score)) / MODEL

    def train(self, work: Work) -> File:
        segmenter = self._segmenter(work)
        network = network_from(work, segmenter)
        model: Settings = {
            "class_path": "OutlierModule",
            "network": {"class_path": "OpenSetSegmenter", "segmenter": network},
        }
        if holds_generator(segmenter):
            model["generator"] = loader("load_generator", checkpoint=segmenter)
        data: Settings = {
            "class_path": "OutlierDataModule",
            "negatives": self.negatives,
            "pasting": {"class_path": "Blending"},
            "validate_on": [PASTED],
        }
        if isinstance(own := merge(self.model).get("network"), dict) and own.get("joint"):
            # Among many unlabelled images, the classes would be forgotten.
            model, data = model | FINE_TUNING, data | {"labelled_share": 0.5}
        return self.fit(work, model, inlier_streams(work, self.inliers), data)

    def own_datasets(self, work: Work) -> dict[str, Settings]:
        made = held_out_sets(work.recipe, self.negatives, self.held_out_frames)
        return made | anomaly_sets(work.recipe)

    def scored_datasets(self, work: Work) -> list[str]:
        return [*super().scored_datasets(work), "pasted", "decoys", *anomaly_sets(work.recipe)]

    def _segmenter(self, work: Work) -> File:
        if not self.segmenter.endswith(".ckpt"):
            return checkpoint_from(work, self.segmenter)
        return work.do(Adopt(Path(self.segmenter).expanduser(), work.recipe.labels)) / MODEL

    def _count_negatives(self, work: Work) -> None:
        recipe, lines = work.recipe, []
        for name, entry in self.negatives.items():
            source = instantiate(Source, entry, f"negatives.{name}")
            negatives = Negatives(source, recipe.labels.names, recipe.data_root, recipe.cache_dir)
            counts = [f"{len(negatives.photos(split))} {split}" for split in SPLITS]
            skipped = negatives.unreadable
            lines += [f"{name}: {', '.join(counts)}, {len(skipped)} unreadable"]
            lines += [f"  {reason}" for reason in skipped]
            if skipped:
                work.warn(f"skipped {len(skipped)} unreadable in {name}; negatives.txt lists them.")
        work.note("negatives.txt", "\n".join(lines) + "\n")
