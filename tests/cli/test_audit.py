import json
from pathlib import Path

import numpy as np
import pytest
import torch

from support.commands import attempt, cuebridge, stages
from support.cues import CLASSES, table
from support.tiny import save_image

READER = ["--format=folder", "--root=data", f"--option=classes={CLASSES}"]


@pytest.fixture(autouse=True)
def _shapes_on_black():
    """A large square, a small one and a thin bar, equally bright and striped by their class."""
    for index in range(4):
        mask = np.full((48, 64), 255, np.uint8)
        mask[2:36, 2 + index : 32 + index], mask[5 + index : 19 + index, 45:59] = 0, 1
        mask[41:44, 4 : 50 + index] = 2
        stripes = np.take([5, 25, 60], mask, mode="clip") * (-1) ** np.arange(64)
        image = np.where(mask == 255, 0, 128 + stripes).astype(np.uint8)
        save_image(Path(f"data/val/images/{index}.png"), image)
        save_image(Path(f"data/val/masks/{index}.png"), mask)


def audited(model, *options):
    class_path, plain = f"support.user_code.{model}", ["--mean", 0, 0, 0, "--std", 1, 1, 1]
    torch.save({}, "empty.pt")
    flags = ["--out", f"{model}.ckpt", "--classes", *CLASSES, "--stride=1", *plain]
    cuebridge("import", class_path, "empty.pt", *flags)
    allow = f"--allow-class={class_path}"
    return json.loads(cuebridge("audit", f"{model}.ckpt", *READER, allow, "--json", *options))


def test_the_audit_tells_a_texture_only_model_from_a_shape_only_one():
    texture, shape = audited("ByTexture"), audited("ByOutline")
    assert min(texture["cues"]["O"]["miou"], shape["cues"]["O"]["miou"]) > 0.85
    assert all(texture["classes"][name]["shape_bias"] < 0.2 for name in CLASSES)
    assert all(shape["classes"][name]["shape_bias"] == 1 for name in CLASSES)
    assert texture["outline_bias"] < 0.2 < 0.9 < shape["outline_bias"]
    assert texture["cues"]["T"]["miou"] > 2 * shape["cues"]["T"]["miou"]
    assert texture["cues"]["V"]["miou"] < texture["cues"]["T"]["miou"] / 2


def test_a_model_that_goes_by_place_alone_has_no_outline_bias():
    blind = audited("ByPlace")
    assert (blind["shape_bias"], blind["outline_bias"]) == (1, None)
    assert [bias["by_context"] for bias in blind["classes"].values()] == [1, 1, 1]


def test_a_stages_model_is_audited_on_the_classes_that_a_dataset_shares(smoke_run):
    world = ["--format=streetworld", "--option=look=camera", "--option=val=3"]
    command = [
        "audit",
        smoke_run / "stage_c/model.ckpt",
        *world,
        "--option=size=[32, 48]",
        "--json",
    ]
    scored = stages(smoke_run)["stage_c"]["metrics"]["target/val/miou"]
    assert json.loads(cuebridge(*command))["cues"]["O"]["miou"] == pytest.approx(scored)
    outcome = attempt(*command[:2], *READER[:2], "--option=classes=[road, car, pole]", "--json")
    assert "lacks the model's classes sky" in outcome.error
    scores = json.loads(outcome.out)["cues"]["O"]
    assert scores.keys() == {"accuracy", "miou", "iou/road", "iou/car", "iou/pole"}


def test_it_writes_a_table_and_a_picture_of_every_cue(smoke_run):
    audited("ByTexture", "--out=out", "--hed", smoke_run / "hed/model.ckpt")
    assert len(table("out/cues.csv")) == 13
    assert [row["conflicts"] for row in table("out/shape_bias.csv")] == ["4"] * 3
    written = {path.name for path in Path("out").iterdir()}
    assert written == {"audit.json", "examples.png"} | {
        f"{name}.{kind}" for name in ("cues", "shape_bias") for kind in ("csv", "png")
    }


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["--format=camvit", "--root=data"], "Did you mean 'camvid'?"),
        (["--format=camvid", "--root=nowhere"], "no folder nowhere"),
        (["--format=carla", "--root=data"], "version"),
        (READER, "lacks the model's classes sky"),
        ([*READER, "--out=data"], "data is in use"),
    ],
)
def test_bad_input_is_explained(smoke_run, options, complaint):
    outcome = attempt("audit", smoke_run / "stage_a/model.ckpt", *options)
    assert outcome.code == 2
    assert complaint in outcome.error
