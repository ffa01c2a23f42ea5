import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch

from cuebridge.core.cues import CUES
from cuebridge.core.views import to_view
from cuebridge.datamodules.cues import redrawing
from cuebridge.inference import load_pipeline
from support.commands import LATEST, attempt, cuebridge, stages, trained, weights
from support.cues import CLASSES, SPLIT_CODES, pictures, table, write_coded
from support.tiny import same, save_image

OWN_DATA = f"--datasets.target={{class_path: Folder, root: own, classes: {CLASSES}}}"
TABLES = ["miou", "gaps", "importance", "class_iou", "dominance", "likelihood", "deviance"]


@pytest.mark.long
def test_all_fifteen_cues_give_every_table_and_figure():
    cuebridge("run", "smoke", "cues", "--cues.cues=null", "--trainer.max_steps=2")
    rows = {row["cue"]: row for row in table(LATEST / "cues/miou.csv")}
    assert rows.keys() == CUES.keys()
    in_domain = {cue for cue, row in rows.items() if row["in_domain_miou"]}
    assert in_domain == {"S", "SHS", "SRGB", "SHED", "SRMV"}
    for cue, row in rows.items():
        score = stages()[f"cues/{cue}/seed0"]["metrics"]["target/test/miou"]
        assert float(row["miou"]) == pytest.approx(score, rel=1e-5)
        network = load_pipeline(LATEST / f"cues/{cue}/seed0/model.ckpt").network
        assert network.view == CUES[cue].view
    for name in (*TABLES, "waterfall", "confusion/SRMV"):
        assert all((LATEST / f"cues/{name}.{kind}").exists() for kind in ("csv", "png"))
    assert (LATEST / "cues/gallery.png").exists()


def test_an_expert_trains_on_its_cues_images_and_takes_their_statistics(smoke_run):
    for cue, folder in (
        ("SHED", "edge_maps/images/train"),
        ("TRGB", "texture/dataset/train/images"),
    ):
        stored = np.array([np.atleast_3d(p) for p in pictures(smoke_run / folder).values()]) / 255
        images = torch.tensor(stored).permute(0, 3, 1, 2).expand(-1, 3, -1, -1)
        mean = to_view(images, CUES[cue].view).mean((0, 2, 3)).float()
        network = load_pipeline(smoke_run / f"cues/{cue}/seed0/model.ckpt").network
        torch.testing.assert_close(network.mean.flatten(), mean)


@pytest.mark.usefixtures("after_smoke")
def test_another_seed_trains_only_its_own_experts_and_the_table_gains_a_deviation():
    out = cuebridge("run", "smoke", "cues", "--cues.cues=[SRGB]", "--cues.seeds=[0, 1]")
    assert trained() == {"cues", "cues/SRGB/seed1"}
    assert not same(weights(LATEST / "cues/SRGB/seed0"), weights(LATEST / "cues/SRGB/seed1"))
    (row,) = table(LATEST / "cues/miou.csv")
    assert f"{100 * float(row['miou']):.1f} ± {100 * float(row['miou_sd']):.1f}" in out


def test_fusion_trains_only_its_experts_and_no_test_or_validation_pixel_reaches_them():
    write_coded("data/own", splits=SPLIT_CODES)
    command = ["run", "smoke", "fusion", OWN_DATA, "--texture.splits=[train, test]"]
    cuebridge(*command)
    assert trained() == {"eed", "texture", "cues/SRGB/seed0", "cues/TRGB/seed0", "fusion"}
    mosaics = np.array([*pictures(LATEST / "texture/dataset/train/images").values()])
    assert np.unique(mosaics[..., 1]).tolist() == [SPLIT_CODES["train"]]

    for split in ("val", "test"):
        save_image(Path(f"data/own/{split}/images/0.png"), np.zeros((40, 56, 3), np.uint8))
    assert "diffusing  11/12" in cuebridge(*command)
    assert trained() == {"eed", "texture"}


@pytest.mark.usefixtures("after_smoke")
def test_a_class_without_a_usable_patch_is_named_in_a_warning_also_when_reused():
    for _ in range(2):
        outcome = attempt("run", "smoke", "texture", "--texture.mosaics.min_area=150")
        assert outcome.code == 0
        assert outcome.error.count("pole, sign") == 1
    assert trained() == set()


def test_a_fusion_holds_its_experts_unchanged_and_needs_no_other_file(smoke_run):
    shutil.copy(smoke_run / "fusion/model.ckpt", "alone.ckpt")
    for name, expert in load_pipeline("alone.ckpt").network.experts.items():
        original = load_pipeline(smoke_run / f"cues/{name}/seed0/model.ckpt").network
        assert same(expert.state_dict(), original.state_dict())


def test_the_fusions_mean_weights_sum_to_one_over_all_labelled_pixels(smoke_run):
    for name in ("weight_by_class", "weight_by_distance"):
        rows = table(smoke_run / f"fusion/{name}.csv")
        assert sum(int(row["pixels"]) for row in rows) == 5 * 32 * 48
        assert all(float(r["SRGB"]) + float(r["TRGB"]) == pytest.approx(1, abs=1e-4) for r in rows)
        assert (smoke_run / f"fusion/{name}.png").exists()


def test_a_fusion_scores_the_same_on_two_ranks(smoke_run):
    cuebridge("test", "--config", smoke_run / "fusion/score.yaml", "--verbose=false")
    flags = [f"--fusion.checkpoint={smoke_run}/fusion/model.ckpt", "--trainer.devices=2"]
    cuebridge("run", "smoke", "fusion", *flags)
    paths = next(Path("runs/test").glob("*/scores.json")), LATEST / "fusion/scores.json"
    one, two = (json.loads(path.read_text()) for path in paths)
    for kind in ("confusion", "nll", "influence"):
        np.testing.assert_allclose(two[kind]["target/test"], one[kind]["target/test"], rtol=1e-4)


def test_an_interrupted_dataset_goes_on_from_the_image_that_it_had_reached(monkeypatch, smoke_run):
    real, calls = redrawing.diffuse, []

    def failing_once(*arguments):
        calls.append(None)
        if len(calls) == 6:
            raise KeyboardInterrupt
        return real(*arguments)

    monkeypatch.setattr(redrawing, "diffuse", failing_once)
    assert attempt("run", "smoke", "eed").code == 130
    cuebridge("run", "smoke", "eed")
    assert len(calls) == 16 + 1
    np.testing.assert_equal(pictures(LATEST / "eed/images"), pictures(smoke_run / "eed/images"))


@pytest.mark.parametrize(
    ("override", "complaint"),
    [
        ("--cues.cues=[SRBG]", "Did you mean 'SRGB'?"),
        ("--cues.seeds=[1, 1]", "different numbers"),
        ("--cues={cues: [SRMV], textureless: null}", "Set textureless"),
        ("--cues.model.network.view=grey", "follows from its cue"),
        ("--cues.diffused=stage_a", "makes no dataset"),
        ("--eed.scheme.time_step=0.3", "unstable"),
        ("--edge_maps.detector=stage_a", "holds no edge detector"),
        ("--hed.weights=absent.pth", "no file"),
        ("--texture.mosaics.min_area=9999", "Lower min_area"),
        ("--fusion.experts=[T]", "two or more"),
        ("--datasets.target={val: 0, test: 0}", "no labelled val or test"),
    ],
)
def test_bad_settings_are_refused_before_anything_runs(override, complaint):
    outcome = attempt("run", "smoke", "cues", "fusion", override)
    assert outcome.code == 2
    assert complaint in outcome.error
    assert not Path("runs/.store").exists()
