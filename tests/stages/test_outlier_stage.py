import csv
import json
from pathlib import Path

import numpy as np
import pytest
import torch

from cuebridge.core.labels import OUTLIER
from cuebridge.core.text import read_yaml
from cuebridge.datamodules.formats.files import read_image
from cuebridge.datamodules.formats.listing import images_by_stem
from cuebridge.inference import load_pipeline
from cuebridge.networks import PixelNetwork
from cuebridge.reports.outliers import class_table
from support.commands import LATEST, attempt, cuebridge, logged, stages, trained, weights
from support.outliers import write_anomaly, write_photos
from support.tiny import same, save_image, write_streets

WORLD = Path("runs/.cache/world")


def record(folder, name="scores.json"):
    return json.loads((Path(folder) / "outlier" / name).read_text())


def flagged_share(checkpoint):
    pipeline = load_pipeline(checkpoint)
    images = [read_image(path) / 255 for path in WORLD.glob("camera-*/images/val_*")]
    return float((pipeline.predict(torch.stack(images)) == OUTLIER).double().mean())


def test_the_stage_reports_every_score_and_flags_with_the_best_on_held_out_frames(smoke_run):
    metrics, folder = stages(smoke_run)["outlier"]["metrics"], smoke_run / "outlier"
    calibration = record(smoke_run, "calibration.json")
    with (folder / "outlier_scores.csv").open() as file:
        held_out = {r["score"]: r["ap"] for r in csv.DictReader(file) if r["split"] == "pasted/val"}
    assert len(held_out) == 6
    assert calibration["score"] == max(held_out, key=lambda score: float(held_out[score]))
    for metric in ("ap", "fpr95", "auroc"):
        key = f"unknowns/test/{metric}"
        assert metrics[key] == metrics[f"{key}/{calibration['score']}"]
    assert "decoys/test/false_alarms" in metrics
    assert "decoys/test/ap" not in metrics
    assert "unknowns/test/miou" not in metrics
    for name in ("precision_recall.png", "panel-unknowns-test.png"):
        assert read_image(folder / name).float().std() > 10


def test_the_training_config_tests_the_calibrated_checkpoint_beside_it(smoke_run):
    cuebridge("test", "--config", smoke_run / "outlier/config.yaml")
    (scores,) = Path("runs/test").glob("*/scores.json")
    key = "target/test/false_alarms"
    assert json.loads(scores.read_text())["metrics"][key] == record(smoke_run)["metrics"][key]


def test_the_table_of_classes_sets_the_segmenter_before_beside_the_one_after():
    def scores(miou, car):
        metrics = {"a/test/miou": miou, "a/test/pq/car": car}
        return {"classes": ["car"], "confusion": {"a/test": []}, "metrics": metrics}

    mean, car = class_table({"before": scores(0.1, 0.2), "after": scores(0.3, 0.4)})
    assert (mean["class"], mean["iou before"], mean["iou after"]) == ("mean", 0.1, 0.3)
    assert (car["class"], car["pq before"], car["pq after"]) == ("car", 0.2, 0.4)


@pytest.mark.usefixtures("after_smoke")
def test_prediction_raises_the_false_alarms_asked_for_and_another_rate_retrains_nothing():
    assert flagged_share(LATEST / "outlier/model.ckpt") == pytest.approx(0.01, abs=0.002)
    cuebridge("run", "smoke", "outlier", "--outlier.false_alarms=0.3", "--outlier.score=energy")
    assert trained() == set()
    assert load_pipeline(LATEST / "outlier/model.ckpt").network.score == "energy"
    assert flagged_share(LATEST / "outlier/model.ckpt") == pytest.approx(0.3, abs=0.02)


@pytest.mark.usefixtures("after_smoke")
def test_no_test_frame_and_no_mask_outside_the_labelled_subset_reaches_the_checkpoint(smoke_run):
    labelled = (smoke_run / "outlier/labelled.txt").read_text().split()
    (world,) = WORLD.glob("camera-*")
    for name, mask in images_by_stem(world / "masks").items():
        if name.startswith("train") and name not in labelled:
            mask.write_text("opening this file is an error")
        elif name.startswith(("test", "unknowns")):
            save_image(world / "images" / mask.name, np.full((32, 48, 3), 90, np.uint8))
    cuebridge("run", "smoke", "outlier")
    ours, theirs = LATEST / "outlier", smoke_run / "outlier"
    assert (ours / "model.ckpt").read_bytes() == (theirs / "model.ckpt").read_bytes()
    assert record(LATEST)["metrics"] != record(smoke_run)["metrics"]


@pytest.mark.usefixtures("after_smoke")
def test_a_translated_expert_keeps_its_classes_and_unreadable_negatives_are_counted():
    write_photos(Path("data/photos"))
    Path("data/photos/broken.jpg").touch()
    photos = "--outlier.negatives={objects: null, photos: {class_path: Photos, root: photos}}"
    given = f"--outlier.segmenter={LATEST.resolve()}/stage_c/model.ckpt"
    outcome = attempt("run", "smoke", "outlier", given, photos, "--outlier.inliers=[source]")
    assert (outcome.code, outcome.error.count("skipped 1 unreadable in photos")) == (0, 1)
    assert "broken.jpg" in (LATEST / "outlier/negatives.txt").read_text()
    expert, with_head = (load_pipeline(LATEST / f"{s}/model.ckpt") for s in ("stage_c", "outlier"))
    images = torch.rand(1, 3, 32, 48)
    assert torch.equal(with_head(images), expert(images))


@pytest.mark.usefixtures("after_smoke")
@pytest.mark.long
def test_two_ranks_train_jointly_as_one_does_and_score_the_same(smoke_run):
    joint, two = "--outlier.model.network.joint=true", "--outlier.trainer.devices=2"
    cuebridge("run", "smoke", "outlier", joint, two, "--out=two")
    cuebridge("fit", "--config", "two/outlier/config.yaml", "--trainer.devices=1")
    (one,) = Path("runs/fit").iterdir()
    assert logged("two/outlier", "train/loss") == pytest.approx(logged(one, "train/loss"), rel=0.01)
    assert not same(weights("two/outlier"), weights(smoke_run / "outlier"))

    cuebridge("test", "--config", "two/outlier/score.yaml", "--trainer.devices=1")
    (scores,) = Path("runs/test").glob("*/scores.json")
    alone = json.loads(scores.read_text())["metrics"]
    assert record("two")["metrics"] == pytest.approx(alone, abs=1e-3)


@pytest.mark.usefixtures("after_smoke")
def test_a_cue_expert_is_named_as_a_member_and_a_benchmark_takes_the_targets_resolution():
    write_streets(Path("data"))
    write_anomaly(Path("data/real/images/0.png"), Path("data/real/labels_masks/0.png"))
    real = "--datasets.real={class_path: LostAndFound, root: real}"
    target = "--datasets.target={class_path: CamVid, root: camvid, resize: 32}"
    colour = ["--cues.cues=[RGB]", "--outlier.segmenter=cues/RGB/seed0"]
    cuebridge("run", "smoke", "outlier", real, target, *colour)
    assert isinstance(load_pipeline(LATEST / "outlier/model.ckpt").network.segmenter, PixelNetwork)
    datasets = read_yaml(LATEST / "outlier/score.yaml")["data"]["init_args"]["datasets"]
    assert datasets["real"]["init_args"]["resize"] == 32


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("--datasets.real={class_path: LostAndFound, root: real}", "no outlier pixel"),
        ("--datasets.target.val=0", "no val image to set the threshold on"),
        ("--datasets.decoys={class_path: WorldUnknowns}", "Rename"),
        ("--outlier.false_alarms=1", "such as 0.01 for 1%"),
        ("--outlier.inliers=[unknowns]", "inliers names unknowns"),
        ("--outlier.negatives.objects=null", "negatives is empty"),
        ("--outlier.negatives.more={class_path: Photos, root: real/none}", "has no negatives"),
        ("--outlier.data.pasting.area=[0.5, 0.1]", "two rising shares"),
        ("--outlier.data.pasting={class_path: InlierRectangles}", "makes no outlier"),
    ],
)
def test_a_fault_is_explained_before_anything_trains(override, message):
    write_anomaly(Path("data/real/images/0.png"), Path("data/real/labels_masks/0.png"), outlier=0)
    Path("data/real/none").mkdir()
    outcome = attempt("run", "smoke", "outlier", override)
    assert outcome.code == 2
    assert message in outcome.error
    assert not Path("runs/smoke").exists()


def test_a_head_on_a_yardstick_is_one_too(after_smoke):
    cuebridge("run", "smoke", "outlier", "--outlier.segmenter=baseline_oracle")
    assert stages()["outlier"]["yardstick"]
