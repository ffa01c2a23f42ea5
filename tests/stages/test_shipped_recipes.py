from pathlib import Path

import pytest
import torch

from cuebridge.core.text import read_yaml
from cuebridge.stages.runner.recipe import SHIPPED, Recipe
from support.commands import TINY, cuebridge, stages
from support.cues import public_hed_weights
from support.outliers import write_outlier_datasets
from support.tiny import write_class_folders, write_papers_datasets, write_sketchy, write_streets

SMALL_WORLD = [
    f"--datasets.{name}={{train: 3, val: 2, test: 1, size: [48, 64]}}"
    for name in ("source", "target")
]
QUICK_CUES = ["--eed.steps=2", "--cues.seeds=[0]"]
PAPERS_CUES = [*QUICK_CUES, "--cues.cues=[RGB, SHED]"]
ONE_QUERY = "--active={query: 2, episodes: 1}"
NARROW = "--stage_b.model.cyclegan={generator: {width: 8}, discriminator: {width: 8}}"
UNTRAINED = "--ladder.model.network.pretrained=false"
TWO_HEADS = [
    UNTRAINED,
    "--labelled=1",
    "--datasets.wd_lsun.frames=8",
    "--datasets.wd_pascal.frames=2",
] + [
    f"--datasets.{name}.resize=36"
    for name in ("target", "wilddash", "fishyscapes_lost_found", "wd_lsun.base", "wd_pascal.base")
]
PAPERS_ADAPTATION = [
    "--labelled=1",
    "--datasets.target.resize=[36, 48]",
    "--stage_a.model.network.encoder=resnet18",
    NARROW,
]
SHRUNK = {
    "camvid-outliers": (
        "test/miou",
        [UNTRAINED, "--outlier.held_out_frames=3", "--outlier_rectangles.held_out_frames=3"],
    ),
    "two-head-cityscapes": ("val/miou", [*TWO_HEADS, "--datasets.vistas.resize=36"]),
    "two-head-vistas": ("val/miou", [*TWO_HEADS, "--datasets.cityscapes.resize=36"]),
    "carla-camvid": ("test/miou", [ONE_QUERY, "--datasets.target.resize=36"]),
    "carla-camvid-pretrained": (
        "test/miou",
        [
            "--stage_a.model.network={pretrained: false, options: {depth: 4}}",
            *(f"--datasets.{name}.resize=36" for name in ("source", "target")),
        ],
    ),
    "synthia-cityscapes": ("val/miou", PAPERS_ADAPTATION),
    "carla-cityscapes": ("val/miou", PAPERS_ADAPTATION),
    "pacs": ("test/accuracy", [ONE_QUERY, "--active.baseline.limit=2"]),
    "sketchy": (
        "test/accuracy",
        [
            ONE_QUERY,
            "--active={strategies: [entropy], seeds: [0], baseline: {limit: 2}}",
            *(
                f"--datasets.{name}={{test: 1, val: 1, resize: 36}}"
                for name in ("source", "target")
            ),
            NARROW,
        ],
    ),
    "demo": (
        "test/miou",
        [
            *SMALL_WORLD,
            *QUICK_CUES,
            ONE_QUERY,
            "--datasets.unknowns.test=2",
            "--outlier.negatives.objects.count=60",
        ],
    ),
    "camvid-cues": (
        "test/miou",
        [*PAPERS_CUES, "--hed.model.network.pretrained=false", "--datasets.target.resize=36"],
    ),
    "carla-cues": ("test/miou", [*QUICK_CUES, "--cues.cues=[RGB, SRMV]"]),
    "cityscapes-cues": (
        "val/miou",
        [*PAPERS_CUES, "--transformer_cues={cues: [SHED], seeds: [0]}"],
    ),
}


@pytest.mark.long
@pytest.mark.parametrize("name", sorted({path.stem for path in SHIPPED.iterdir()} - {"smoke"}))
def test_every_shipped_recipe_runs_on_tiny_files_in_the_real_layout(name):
    write_streets(Path("data"))
    write_class_folders(Path("data"))
    write_papers_datasets(Path("data"))
    write_outlier_datasets(Path("data"))
    write_sketchy(Path("data"), read_yaml(SHIPPED / "sketchy.yaml")["classes"])
    torch.save(public_hed_weights(), "data/network-bsds500.pytorch")
    metric, overrides = SHRUNK[name]
    cuebridge("run", name, *TINY, *overrides, "--out=run")
    entries = stages("run")
    assert entries.keys() >= set(Recipe.load(name, [], {}, Path(), Path()).stages)
    models = [entry for key, entry in entries.items() if "checkpoint" in entry and key != "hed"]
    assert len(models) >= 2
    assert all(f"target/{metric}" in entry["metrics"] for entry in models)
