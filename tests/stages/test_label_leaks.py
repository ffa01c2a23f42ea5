from pathlib import Path

import numpy as np
import pytest

from support.commands import TINY, cuebridge, trained, weights
from support.tiny import same, save_image, write_class_folders

FEW_LABELS = [
    "stage_a",
    "stage_b",
    "stage_c",
    "retouch",
    "stage_d",
    "baseline_scratch",
    "baseline_finetune",
]


@pytest.mark.long
def test_no_other_target_label_reaches_weights_class_weights_or_the_choice_of_checkpoint():
    def run(out, *stages):
        balanced = "--stage_c.model.class_balance=1"
        cuebridge("run", "smoke", *stages, balanced, "--out", out, "--store", f"{out}-store")

    run("clean", *FEW_LABELS)
    labelled = Path("clean/stage_c/labelled.txt").read_text().split()
    masks = sorted(Path("runs/.cache/world").glob("camera-*/masks/*"))
    for mask in masks:
        if not mask.stem.startswith("train"):
            save_image(mask, np.full((32, 48), 3, np.uint8))
        elif mask.stem not in labelled:
            mask.write_text("opening this file is an error")
    run("corrupted", *FEW_LABELS)
    for stage in FEW_LABELS:
        assert same(weights(f"corrupted/{stage}"), weights(f"clean/{stage}"))

    (used,) = (mask for mask in masks if mask.stem == labelled[0])
    save_image(used, np.full((32, 48), 3, np.uint8))
    run("control", "stage_c")
    assert not same(weights("control/stage_c"), weights("clean/stage_c"))


def test_moving_unlabelled_images_to_other_class_folders_changes_nothing():
    write_class_folders(Path("data"))
    cuebridge("run", "pacs", "stage_c", *TINY, "--out=clean")
    labelled = Path("clean/stage_c/labelled.txt").read_text().split()
    train = Path("data/pacs/photo/train")
    for index, image in enumerate(sorted(train.glob("*/*.png"), reverse=True)):
        if f"{image.parent.name}/{image.stem}" not in labelled:
            image.rename(train / "cat" / f"moved{index}.png")
    cuebridge("run", "pacs", "stage_c", *TINY, "--out=corrupted")
    assert Path("corrupted/stage_c/labelled.txt").read_text().split() == labelled
    assert trained("corrupted") == set()
