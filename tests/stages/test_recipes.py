from pathlib import Path

import pytest

from cuebridge.stages.runner.recipe import Recipe
from cuebridge.stages.runner.settings import parse_overrides
from support.commands import LATEST, cuebridge, stages


def load(*overrides, configs=()):
    return Recipe.load("smoke", configs, parse_overrides(overrides), Path("data"), Path("cache"))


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
