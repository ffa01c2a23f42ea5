import shutil
from pathlib import Path

import numpy as np
import pytest
import torch

from cuebridge.datamodules.cues.diffusion import Scheme
from support.commands import attempt, contents, cuebridge
from support.cues import SPLIT_CODES, pictures, plainly_diffused, rough_image, table, write_coded
from support.tiny import save_image, write_streets

IMAGE = rough_image(13, 17).byte()


@pytest.fixture(autouse=True)
def _ordinary_folder():
    save_image(Path("in/a b.png"), IMAGE.permute(1, 2, 0))
    save_image(Path("in/deep/grey.JPG"), np.full((5, 3), 90, np.uint8))
    save_image(Path("in/dot.png"), np.full((1, 1, 4), 7, np.uint8))
    Path("in/notes.txt").write_text("no image")


def stamps(folder):
    return {path.name: path.stat().st_mtime_ns for path in Path(folder).rglob("*.png")}


def test_eed_saves_several_snapshots_rounded_and_not_stretched():
    cuebridge("cues", "eed", "in", "out", "--steps", 20, 3)
    for steps in (3, 20):
        saved = pictures(f"out/{steps}")
        assert list(saved) == ["a b.png", "deep/grey.png", "dot.png"]
        expected = plainly_diffused(IMAGE, steps, Scheme()).clamp(0, 255).permute(1, 2, 0)
        assert np.abs(saved["a b.png"] - expected.numpy()).max() < 0.51
        assert saved["deep/grey.png"].tolist() == [[[90] * 3] * 3] * 5


def test_the_same_command_does_only_what_is_missing_or_changed():
    cuebridge("cues", "eed", "in", "out", "--steps=2")
    before = stamps("out")
    Path("out/deep/grey.png").unlink()
    save_image(Path("in/dot.png"), np.full((1, 1), 200, np.uint8))
    cuebridge("cues", "eed", "in", "out", "--steps=2")
    assert [name for name, time in stamps("out").items() if time == before[name]] == ["a b.png"]
    assert pictures("out")["dot.png"].tolist() == [[[200] * 3]]


def test_a_broken_image_is_named_and_stops_no_other():
    Path("in/broken.png").write_bytes(b"\x89PNG")
    outcome = attempt("cues", "eed", "in", "out", "--steps=2")
    assert (outcome.code, len(pictures("out"))) == (2, 3)
    assert "broken.png" in outcome.error


def test_a_datasets_masks_and_lists_are_carried_over_and_not_diffused():
    write_streets(Path("data"))
    assert "masks (see --masks): labels" in cuebridge(
        "cues", "eed", "data/idda", "out", "--steps=2"
    )
    np.testing.assert_equal(pictures("out/labels"), pictures("data/idda/labels"))
    assert Path("out/val.txt").read_text().split() == ["val0", "val1"]

    cuebridge("cues", "eed", "data/idda", "half", "--steps=2", "--resize=18")
    small, whole = (pictures(f"{top}/labels")["val0.png"] for top in ("half", "out"))
    np.testing.assert_array_equal(small, whole[1::2, 1::2])
    assert "Kept" not in cuebridge("cues", "eed", "data/idda", "all", "--steps=2", "--masks")


def test_a_mask_of_0_and_255_is_refused_for_having_one_class():
    save_image(Path("data/images/a.png"), np.zeros((20, 20), np.uint8))
    save_image(Path("data/masks/a.png"), 255 * np.tri(20, dtype=np.uint8))
    assert "255 is void" in attempt("cues", "texture", "data", "out").error


def test_hed_draws_grey_maps_with_a_stages_checkpoint(smoke_run):
    cuebridge("cues", "hed", "in", "out", "--weights", smoke_run / "hed/model.ckpt")
    assert [picture.shape for picture in pictures("out").values()] == [(13, 17), (5, 3), (1, 1)]


def test_texture_takes_a_plain_folder_of_images_and_masks():
    write_coded("data", splits=[""])
    outcome = attempt("cues", "texture", "data", "out", "--per-image=2")
    assert (outcome.code, outcome.error) == (0, "")
    images, masks = (np.array([*pictures(f"out/{part}").values()]) for part in ("images", "masks"))
    assert len(images) == 8
    np.testing.assert_array_equal(images[..., 0], 20 + 60 * masks)


def test_no_pixel_of_another_split_reaches_a_splits_textures():
    write_coded("data", splits=SPLIT_CODES)
    cuebridge("cues", "texture", "data", "out")
    for split, code in SPLIT_CODES.items():
        images = np.array([*pictures(f"out/{split}/images").values()])
        assert np.unique(images[..., 1]).tolist() == [code]


def test_texture_takes_a_dataset_in_its_own_format():
    write_streets(Path("data"))
    assert "3 road" in cuebridge("cues", "texture", "data/camvid", "out", "--format=CamVid")
    assert len(pictures("out/test/masks")) == 3


def test_two_studies_are_compared(smoke_run):
    shutil.copytree(smoke_run / "cues", "other")
    cuebridge("cues", "compare", smoke_run / "cues", "other", "out")
    assert [row["rank_gain"] for row in table("out/comparison.csv")] == ["0"] * 4
    assert Path("out/comparison.png").exists()


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("eed in new --time-step=0.3", "unstable"),
        ("eed in new --stencil=0", "must be below 0.125"),
        ("eed in new --steps=0", "at least 1"),
        ("eed in done --steps=3", "settings (steps)"),
        ("eed in/deep done --steps=2", "settings (input)"),
        ("eed in in", "within the input"),
        ("eed in/deep in", "holds other files"),
        ("eed nowhere new", "no file or folder"),
        ("hed in new", "--weights"),
        ("hed in new --weights=other.pt", "does not hold HED's weights"),
        ("texture in new", "no image with a mask"),
        ("compare in done new", "miou.csv"),
    ],
)
def test_bad_input_is_explained_and_changes_nothing(arguments, complaint):
    torch.save({"weight": torch.zeros(1)}, "other.pt")
    cuebridge("cues", "eed", "in", "done", "--steps=2")
    before, outcome = contents("."), attempt("cues", *arguments.split())
    assert (outcome.code, contents(".")) == (2, before)
    assert complaint in outcome.error
