from pathlib import Path

import cv2
import numpy as np
import pytest
from scipy.io import savemat

from cuebridge.core.errors import UserError
from cuebridge.core.geometry import Geometry
from cuebridge.core.labels import LabelSpace
from cuebridge.datamodules.dataset import Dataset
from cuebridge.datamodules.formats import BSDS500, CARLA, Borders, Cityscapes, Folder
from cuebridge.datamodules.formats.files import copy_mask, read_red
from cuebridge.networks.hed import EDGE_LABELS
from support.tiny import save_image


def first_mask(layout, labels, split="train"):
    dataset = Dataset("target", layout, labels, Path(), Path("cache"))
    return dataset.read(dataset.labelled(split)[0])[1].tolist()


def write_pair(image, mask, ids):
    ids = np.array(ids, np.uint8)
    save_image(Path(image), np.zeros((*ids.shape[:2], 3), np.uint8))
    save_image(Path(mask), ids)


def test_cityscapes_gives_train_ids_and_takes_its_placeholder_test_masks_for_none():
    for split in ("train", "test"):
        image, mask = f"cs/leftImg8bit/{split}/ulm/ulm_1", f"cs/gtFine/{split}/ulm/ulm_1"
        write_pair(f"{image}_leftImg8bit.png", f"{mask}_gtFine_labelIds.png", [[7, 26, 33, 0, 9]])
    layout = Cityscapes("cs")
    assert first_mask(layout, LabelSpace(list(layout.palette))) == [[0, 13, 18, 255, 255]]
    assert [sample.label for sample in layout.samples(Path("cs"), "test")] == [None]


@pytest.mark.parametrize(
    ("version", "tags"), [(0.8, [7, 4, 10]), ("0.9.13", [7, 4, 10]), ("0.9.14", [1, 12, 14])]
)
def test_one_scene_reads_alike_in_each_version_of_carlas_tags(version, tags):
    pixels = [[[tag, 0, 0, 255] for tag in tags]]
    write_pair("c/Town01/images/0.png", "c/Town01/labels/0.png", pixels)
    layout = CARLA(version, {"train": ["Town01"]}, root="c")
    assert first_mask(layout, LabelSpace(["road", "person", "car"])) == [[0, 1, 2]]


@pytest.mark.parametrize(
    ("pixel", "complaint"), [([128, 64, 128], "colour"), ([24, 0, 0], "ids 24")]
)
def test_carlas_colourised_view_and_a_later_versions_tag_are_refused(pixel, complaint):
    write_pair("c/train/images/0.png", "c/train/labels/0.png", [[pixel]])
    with pytest.raises(UserError, match=complaint):
        first_mask(CARLA("0.9.13", root="c"), LabelSpace(["road", "car"]))


def test_carlas_version_must_tell_the_tags():
    with pytest.raises(UserError, match="in full"):
        CARLA(0.9, root="c")


def test_bsds_reads_alike_from_the_annotators_drawings_and_from_their_mean():
    drawings = np.array([[[0, 1, 1]], [[0, 0, 1]], [[0, 0, 0]], [[0, 0, 0]]], np.uint8)
    write_pair("b/images/val/1.jpg", "b/boundaries/val/1.png", 255 * drawings.mean(0))
    save_image(Path("b/images/train/1.jpg"), np.zeros((1, 3), np.uint8))
    Path("b/groundTruth/train").mkdir(parents=True)
    cells = np.array([[{"Boundaries": drawing} for drawing in drawings]], object)
    savemat("b/groundTruth/train/1.mat", {"groundTruth": cells})
    for split in ("train", "val"):
        assert first_mask(BSDS500("b"), EDGE_LABELS, split) == [[0, 255, 1]]


def test_borders_lie_between_classes_as_renamed():
    write_pair("d/train/images/0.png", "d/train/masks/0.png", [[0, 0, 1, 1, 2, 2, 2, 255]])
    base = Folder(classes=["road", "line", "car"], root="d", rename={"line": "road"})
    assert first_mask(Borders(base), EDGE_LABELS) == [[0, 0, 0, 1, 1, 0, 1, 255]]


def test_a_class_that_the_recipe_leaves_out_is_void_among_the_borders():
    write_pair("d/train/images/0.png", "d/train/masks/0.png", [[0, 0, 1, 1, 2, 2]])
    borders = Borders(Folder(classes=["road", "line", "car"], root="d"), ["road", "line"])
    assert first_mask(borders, EDGE_LABELS) == [[0, 1, 1, 1, 255, 255]]


def test_a_resized_mask_keeps_its_16_bit_ids():
    cv2.imwrite("deep.png", np.full((8, 8, 3), (0, 300, 7), np.uint16))
    copy_mask(Path("deep.png"), Path("small.png"), Geometry(4))
    assert read_red(Path("small.png"), spare_channels_are_empty=False).tolist() == [[7] * 4] * 4
