import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from cityscapesscripts.evaluation import evalPixelLevelSemanticLabeling as official  # noqa: N813

from cuebridge.core.geometry import Geometry
from cuebridge.core.label_spaces import SPACES
from cuebridge.core.labels import LabelSpace
from cuebridge.core.text import read_yaml
from cuebridge.datamodules.dataset import Dataset
from cuebridge.datamodules.formats import Folder
from cuebridge.inference import Predictor, load_pipeline
from cuebridge.inference.evaluating import evaluate
from cuebridge.networks import Pipeline, PixelNetwork
from cuebridge.networks.base import checkpoint_of
from support.commands import TINY_EXPERT, attempt, cuebridge, stages
from support.folders import by_channel, write_folder, write_tutorial_folders
from support.tiny import save_image, write_random_pair


def evaluated(checkpoint, *options):
    return json.loads(cuebridge("evaluate", checkpoint, "--json", *options))


def test_miou_is_the_official_evaluators_on_the_files_that_predict_writes(monkeypatch):
    rng, stems = np.random.default_rng(0), [f"ulm/ulm_000000_00000{frame}" for frame in range(4)]
    truths = [f"cs/gtFine/val/{stem}_gtFine_labelIds.png" for stem in stems]
    for stem, truth in zip(stems, truths, strict=True):
        # Ids up to 27, so that some classes are in no mask.
        write_random_pair(Path(f"cs/leftImg8bit/val/{stem}_leftImg8bit.png"), Path(truth), 28, rng)
    network = PixelNetwork(19, (64,), mean=(0.5, 0.5, 0.5), std=(0.01, 0.01, 0.01))
    pipeline = Pipeline(network, LabelSpace(SPACES["cityscapes19"]), Geometry(24))
    checkpoint_of({"pipeline": pipeline}).write(Path("model.ckpt"))
    cuebridge("predict", "model.ckpt", "cs/leftImg8bit/val", "--out=out", "--extras=cityscapes")

    monkeypatch.setenv("CITYSCAPES_RESULTS", "out/cityscapes")
    monkeypatch.setattr(official.args, "evalInstLevelScore", False)
    monkeypatch.setattr(official.args, "exportFile", "official/scores.json")
    predictions = [official.getPrediction(official.args, truth) for truth in truths]
    theirs = official.evaluateImgLists(predictions, truths, official.args)
    ours = evaluated("model.ckpt", "--format=cityscapes", "--root=cs")["metrics"]
    assert ours["miou"] == pytest.approx(theirs["averageScoreClasses"], abs=1e-12)
    by_class = {f"iou/{name}": iou for name, iou in theirs["classScores"].items() if iou >= 0}
    assert {key: ours[key] for key in ours if key.startswith("iou/")} == pytest.approx(by_class)
    assert ours["miou"] > 0


def test_it_repeats_a_runs_numbers_and_the_expert_carries_the_targets_geometry():
    write_tutorial_folders()
    save_image(Path("camera/bonnet.png"), np.tri(36, 48, -20, dtype=np.uint8))
    framing = ["--target-option=crop.top=6", "--target-option=ignore=bonnet.png"]
    cuebridge("init", "--source=sim", "--target=camera", *framing, "--source-option=scale=2")
    cuebridge("run", "recipe.yaml", "stage_a", TINY_EXPERT, "--trainer.max_steps=2", "--out=run")
    expected = {
        k.removeprefix("target/val/"): v for k, v in stages("run")["stage_a"]["metrics"].items()
    }
    dataset = ["--format=folder", "--root=camera"]
    assert evaluated("run/best.ckpt", *dataset)["metrics"] == expected
    cuebridge("test", "--config=run/stage_a/config.yaml", "--data.test_on=[source/train]")

    # Away from its run, the checkpoint still has the geometry, but not the reader's settings.
    shutil.copy("run/best.ckpt", "away.ckpt")
    shares = read_yaml(Path("recipe.yaml"))["datasets"]["target"]["shares"]
    settings = ["--option=classes=../sim/classes.yaml", f"--option=shares={shares}"]
    assert evaluated("away.ckpt", *dataset, *settings)["metrics"] == expected
    mask = Predictor("away.ckpt")("camera/images/drive1/0001.jpg").mask
    assert (mask[:6] == 255).all()
    assert (mask[-1, 0], mask[-1, -1] < 3) == (255, True)


def test_classes_that_the_dataset_lacks_are_in_no_mean_and_a_missing_split_is_named():
    write_folder("own", "ab", classes="classes: [road, car, cloud]")
    command = ["evaluate", by_channel(), "--format=folder", "--root=own"]
    outcome = attempt(*command, "--json")
    record = json.loads(outcome.out)
    assert (record["split"], record["images"], record["metrics"]["miou"]) == ("train", 2, 1)
    assert "lacks the model's classes sky" in outcome.error
    assert "100.0" in cuebridge(*command, "--option=rename={cloud: sky}")
    assert "no labelled test image. Labelled: train" in attempt(*command, "--split=test").error


def test_a_subset_leaves_out_the_classes_that_the_dataset_lacks():
    write_folder("own", ["a"])
    layout = Folder("own", rename={"sky": None})
    pipeline = load_pipeline(by_channel(names=["road", "car", "tree"]))
    pipeline.network.mean = torch.tensor([0, 0, -0.7]).view(3, 1, 1)  # some cars become trees
    dataset = Dataset("own", layout, pipeline.labels, Path(), Path("cache"), may_lack_classes=True)
    subsets = {"some": ["car", "tree"], "none": ["tree"]}
    metrics = evaluate(pipeline, dataset, "train", torch.device("cpu"), subsets)["metrics"]
    assert 0 < metrics["miou/some"] == metrics["iou/car"] < 1
    assert "miou/none" not in metrics
