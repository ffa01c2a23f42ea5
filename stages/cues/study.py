"""The cue study: an expert per cue and seed, and their analysis."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...core.cues import CUES, Cue, cues_named
from ...core.errors import require
from ..report_job import ReportJob
from ..runner.contract import File, Product, Stage, Work
from ..runner.settings import SettingError, Settings, check_seeds
from .expert import CueExpertStage
from .gallery import DrawGallery
from .target import analysed_split

TABLE = "miou.csv"
_FROM_THE_CUE = ("classes", "view", "mean", "std")


class Analyse(ReportJob):
    verb, outputs = "analyse", (TABLE,)

    def __init__(
        self, scores: Mapping[tuple[str, int], File], split: str, left_out: File | None
    ) -> None:
        super().__init__([*scores.values(), *filter(None, [left_out])], list(scores), split)
        self.scores, self.split, self.left_out = scores, split, left_out

    def write(self, folder: Path) -> None:
        from ...reports.cues.expert_runs import ExpertRun
        from ...reports.cues.study import write_study

        runs = [
            ExpertRun.read(CUES[cue], seed, file.path, self.split)
            for (cue, seed), file in self.scores.items()
        ]
        without_texture = json.loads(self.left_out.read_text())["train"] if self.left_out else []
        write_study(runs, self.split, without_texture, folder)


class CueStudyStage(Stage):
    """Trains the cue experts, from scratch and on all of the target's training labels.

    Args:
        cues: By default all 14, and `SRMV` if there is a textureless dataset.
        seeds: An expert is trained for each. By default, the recipe's seed.
        model: Arguments of the LightningModule, for the experts that see more than a pixel.
        colour: Likewise, for the colour experts.
        data: Arguments of the DataModule.
        trainer: Arguments of Lightning's Trainer.
        resume_seconds: Time between resume checkpoints.
        diffused: The stage that makes the images for `S`, `SHS` and `SRGB`.
        mosaics: The stage that makes those for `T`, `THS` and `TRGB`.
        edges: The stage that makes those for `SHED`.
        textureless: The dataset for `SRMV`, rendered without textures.
    """

    title = "cue study"

    def __init__(
        self,
        cues: list[str] | None = None,
        seeds: list[int] | None = None,
        model: dict[str, Any] | None = None,
        colour: dict[str, Any] | None = None,
        data: dict[str, Any] | None = None,
        trainer: dict[str, Any] | None = None,
        resume_seconds: float = 300.0,
        diffused: str = "eed",
        mosaics: str = "texture",
        edges: str = "edge_maps",
        textureless: dict[str, Any] | None = None,
    ) -> None:
        require(cues != [], "A study needs at least one cue.")
        check_seeds(seeds)
        possible = [name for name in CUES if name != "SRMV" or textureless]
        self.cues, self._seeds = cues_named(cues or possible, "cues"), seeds
        self.model, self.colour, self.textureless = model or {}, colour or {}, textureless
        for key in _FROM_THE_CUE:
            if any(key in (own.get("network") or {}) for own in (self.model, self.colour)):
                raise SettingError(f"A cue expert's network.{key} follows from its cue. Remove it.")
        self._makers = {"diffused": diffused, "mosaics": mosaics, "edges": edges}
        self._shared: Settings = {
            "data": data,
            "trainer": trainer,
            "resume_seconds": resume_seconds,
        }

    def seeds(self, work: Work) -> list[int]:
        return self._seeds or [work.recipe.general.seed]

    def expert(self, work: Work, cue: Cue, seed: int, study: str | None = None) -> Product:
        """Run one expert, as a member of `study`, which by default is the current stage."""
        model = self.colour if cue.source == "pixels" else self.model
        stage = CueExpertStage(cue, seed, self._images(work, cue), model=model, **self._shared)
        return work.member(f"{cue.name}/seed{seed}", stage, of=study)

    def build(self, work: Work) -> Product:
        split = analysed_split(work)
        work.do(DrawGallery(work.recipe, {cue: self._images(work, cue) for cue in self.cues}))
        scores = {
            (cue.name, seed): self.expert(work, cue, seed).known_scores()
            for seed in self.seeds(work)
            for cue in self.cues
        }
        has_texture = any(cue.source == "mosaics" for cue in self.cues)
        left_out = work.need(self._makers["mosaics"]).table if has_texture else None
        return Product(table=work.do(Analyse(scores, split, left_out)) / TABLE)

    def _images(self, work: Work, cue: Cue) -> Settings | None:
        if cue.source == "textureless":
            require(bool(self.textureless), "SRMV needs a textureless dataset. Set textureless.")
            return self.textureless
        if cue.source not in self._makers:
            return None
        maker = self._makers[cue.source]
        reader = work.need(maker).reader
        require(bool(reader), f"{maker} makes no dataset. Set {cue.source} to a stage that does.")
        return reader
