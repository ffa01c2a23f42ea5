import json
from pathlib import Path

import numpy as np
import pytest
import torch

from support.commands import attempt, cuebridge
from support.cues import CLASSES, table
from support.tiny import save_image

READER = ["--format=idmasks", "--root=data", f"--option=classes={CLASSES}"]


@pytest.fixture(autouse=True)
def _shapes_on_void():
    """A large square, a small one and a thin bar, each with a red of its own."""
    for index in range(4):
        mask = np.full((48, 64), 255, np.uint8)
        mask[2:36, 2 + index : 32 + index], mask[5 + index : 19 + index, 45:59] = 0, 1
        mask[41:44, 4 : 50 + index] = 2
        red = np.where(mask == 255, 255, 20 + 60 * mask)
        save_image(Path(f"data/val/images/{index}.png"), np.dstack([red, 0 * red, 0 * red + 9]))
        save_image(Path(f"data/val/masks/{index}.png"), mask)


def audited(model, *options):
    class_path, plain = f"support.user_code.{model}", ["--mean", 0, 0, 0, "--std", 1, 1, 1]
    torch.save({}, "empty.pt")
    flags = ["--out", f"{model}.ckpt", "--classes", *CLASSES, "--stride=1", *plain]
    cuebridge("import", class_path, "empty.pt", *flags)
    allow = f"--allow-class={class_path}"
    return json.loads(cuebridge("audit", f"{model}.ckpt", *READER, allow, "--json", *options))


def test_the_audit_tells_a_model_that_reads_surfaces_from_one_that_reads_outlines():
    surface, outline = audited("ByColour"), audited("ByOutline")
    assert surface["cues"]["O"]["miou"] == outline["cues"]["O"]["miou"] == 1
    assert [surface["classes"][name]["shape_bias"] for name in CLASSES] == [0, 0, 0]
    assert [outline["classes"][name]["shape_bias"] for name in CLASSES] == [1, 1, 1]
    assert (surface["shape_bias"], outline["shape_bias"]) == (0, 1)
    for cue in ("TRGB", "RGB"):
        assert surface["cues"][cue]["miou"] == 1
        assert outline["cues"][cue]["miou"] < 0.4


def test_it_writes_a_table_and_a_picture_of_every_cue(smoke_run):
    audited("ByColour", "--out=out", "--hed", smoke_run / "hed/model.ckpt")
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
        (READER, "has no class sky"),
        ([*READER, "--out=data"], "data is in use"),
    ],
)
def test_bad_input_is_explained(smoke_run, options, complaint):
    outcome = attempt("audit", smoke_run / "stage_a/model.ckpt", *options)
    assert outcome.code == 2
    assert complaint in outcome.error
