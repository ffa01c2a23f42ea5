"""Late fusion."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...core.cues import cues_named
from ...core.errors import UserError, require
from ...datamodules import Stream
from ...networks import LateFusion
from ..report_job import ReportJob
from ..runner.contract import File, Product, Work
from ..training import TrainingStage, network_from
from .study import CueStudyStage
from .target import analysed_split

_TABLE = "iou.csv"


class AnalyseFusion(ReportJob):
    verb, outputs = "analyse", (_TABLE,)

    def __init__(self, fusion: File, experts: Mapping[str, File], split: str) -> None:
        super().__init__([fusion, *experts.values()], list(experts), split)
        self.fusion, self.experts, self.split = fusion, experts, split

    def write(self, folder: Path) -> None:
        from ...reports.cues.fusion import write_fusion

        experts = {name: file.path for name, file in self.experts.items()}
        write_fusion(self.fusion.path, experts, f"target/{self.split}", folder)


class FusionStage(TrainingStage):
    """Trains a gate that weighs frozen cue experts, pixel by pixel, on the original images.

    Args:
        experts: Two or more cues. Only their experts are trained, with the study's first seed.
        study: The stage that has the experts' settings.
    """

    network, scorer = LateFusion, "InfluenceModule"

    def __init__(
        self, experts: tuple[str, ...] = ("SRGB", "TRGB"), study: str = "cues", **settings: Any
    ) -> None:
        self.title = f"{' + '.join(experts)}, fused"
        super().__init__(**settings)
        require(len(experts) >= 2, f"experts is {list(experts)}. Name two or more cues.")
        self.cues, self.study = cues_named(list(experts), "experts"), study

    def build(self, work: Work) -> Product:
        split = analysed_split(work)
        require(
            (self.keep, split) != ("best", "val"),
            "keep: best would choose on the val split, which is also the one that is reported. "
            "Use keep: last, or add test labels.",
        )
        product = super().build(work)
        experts = {} if self.checkpoint else self._experts(work)
        scores = {name: expert.known_scores() for name, expert in experts.items()}
        report = work.do(AnalyseFusion(product.known_scores(), scores, split))
        return replace(product, table=report / _TABLE)

    def train(self, work: Work) -> File:
        experts = {
            name: network_from(work, expert.checkpoint)
            for name, expert in self._experts(work).items()
        }
        model = {
            "class_path": "FusionModule",
            "network": {"class_path": "LateFusion", "experts": experts},
            "learning_rate": 5e-4,
            "class_balance": 0,
        }
        return self.fit(work, model, {"labelled": Stream("target")})

    def _experts(self, work: Work) -> dict[str, Product]:
        study = work.recipe.stage(self.study)
        if not isinstance(study, CueStudyStage):
            raise UserError(f"study is {self.study}, which is no CueStudyStage. Name one that is.")
        seed = study.seeds(work)[0]
        return {cue.name: study.expert(work, cue, seed, self.study) for cue in self.cues}
