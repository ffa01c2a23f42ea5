from pathlib import Path

import pytest
import torch

from cuebridge.core.text import read_yaml
from cuebridge.stages.runner.recipe import SHIPPED, Recipe
from cuebridge.stages.runner.settings import parse_overrides
from support.commands import LATEST, TINY, cuebridge, stages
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


def load(*overrides, configs=()):
    return Recipe.load("smoke", configs, parse_overrides(overrides), Path("data"), Path("cache"))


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


def test_a_target_without_validation_or_test_labels_still_trains():
    cuebridge("run", "smoke", "stage_c", "--datasets.target.val=0", "--datasets.target.test=0")
    assert stages()["stage_c"]["metrics"] == {}
    assert (LATEST / "stage_c/panels/0000004.png").exists()


def test_further_test_sets_and_class_subsets_are_scored(smoke_run):
    Path("more.yaml").write_text(
        "datasets:\n"
        "  night: {class_path: StreetWorld, look: camera, seed: 5, val: 0, test: 1}\n"
        "class_subsets: {flat: [road, sidewalk]}\n"
        f"stage_a: {{checkpoint: {smoke_run}/stage_a/model.ckpt}}\n"
    )
    cuebridge("run", "smoke", "stage_a", "--config", "more.yaml")
    metrics = stages()["stage_a"]["metrics"]
    mean = (metrics["night/test/iou/road"] + metrics["night/test/iou/sidewalk"]) / 2
    assert metrics["night/test/miou/flat"] == pytest.approx(mean)


def test_a_later_layer_wins_and_within_a_layer_the_stages_own_setting():
    Path("file.yaml").write_text("stage_a: {trainer: {max_steps: 7}}\ntrainer: {max_steps: 6}")

    def steps(*overrides):
        recipe = load(*overrides, configs=[Path("file.yaml")])
        return [recipe.stages[name].trainer["max_steps"] for name in ("stage_a", "stage_b")]

    assert steps() == [7, 6]
    assert steps("--trainer.max_steps", "9") == [9, 9]
    assert steps("--stage_b.trainer.max_steps=8", "--trainer.max_steps=9") == [9, 8]


def test_naming_another_class_drops_the_earlier_ones_arguments():
    recipe = load("--datasets.target={class_path: CamVid, root: camvid}")
    assert recipe.general.datasets["target"] == {"class_path": "CamVid", "root": "camvid"}


def test_a_stage_of_another_class_keeps_the_settings_for_every_stage():
    recipe = load("--stage_d={class_path: BaselineStage, kind: finetune}")
    assert recipe.stages["stage_d"].data == recipe.stages["stage_a"].data != {}


def test_yaml_saved_on_windows_reads_like_clean_yaml():
    Path("file.yaml").write_bytes(b"\xef\xbb\xbfseed: 3\r\n\r\nlabelled: 2\r\n")
    general = load(configs=[Path("file.yaml")]).general
    assert (general.seed, general.labelled) == (3, 2)


def test_a_folder_with_a_number_for_its_name_stays_text():
    assert (
        load("--datasets.target={class_path: CamVid, root: '2024'}").layouts["target"].root
        == "2024"
    )
