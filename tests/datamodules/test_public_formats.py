import json
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat

from cuebridge.core.errors import UserError
from cuebridge.core.label_spaces import SPACES
from cuebridge.core.labels import IGNORE, LabelSpace
from cuebridge.datamodules.dataset import Dataset
from cuebridge.datamodules.formats import CARLA, GTA5, SYNTHIA, VOC, Cityscapes, Vistas, WildDash2
from support.folders import splits_of
from support.tiny import save_image


def dataset(layout, space="cityscapes19"):
    return Dataset("d", layout, LabelSpace(SPACES[space]), Path(), Path("cache"))


def classes_of(data, split="train"):
    """The class of each pixel in the first row of the first mask."""
    row = data.read(data.labelled(split)[0])[1][0].tolist()
    return [None if index == IGNORE else data.labels.names[index] for index in row]


def write_pair(image, mask, ids, rows=1):
    save_image(Path(image), np.zeros((rows, len(ids), 3), np.uint8))
    Path(mask).parent.mkdir(parents=True, exist_ok=True)
    paletted = Image.fromarray(np.array([ids] * rows, np.uint8))
    paletted.putpalette(range(255, 0, -1))
    paletted.save(mask)


def test_synthias_48_bit_masks_give_the_class_and_not_the_instance():
    root = Path("s/RAND_CITYSCAPES")
    deep = np.dstack([np.zeros(23), 300 + 257 * np.arange(23), np.arange(23)]).astype(np.uint16)
    for number in (7999, 8000, 8699, 8700):
        write_pair(root / f"RGB/{number:07}.png", root / f"GT/LABELS/{number:07}.png", range(23))
        cv2.imwrite(root / f"GT/LABELS/{number:07}.png", deep)
    synthia = dataset(SYNTHIA(root="s"), "synthia16")
    assert classes_of(synthia) == [
        None, "sky", "building", "road", "sidewalk", "fence", "vegetation", "pole", "car",
        "traffic sign", "person", "bicycle", "motorcycle", None, None, "traffic light", None,
        "rider", None, "bus", None, "wall", None,
    ]  # fmt: skip
    assert list(splits_of(synthia).values()) == ["train", "val", "val", "test"]
    assert (
        classes_of(dataset(SYNTHIA(root=str(root), rename={"lane marking": "road"})))[22] == "road"
    )


def test_gta5_has_cityscapes_ids_its_own_splits_and_slightly_unequal_pairs():
    for number in (1, 2, 3):
        write_pair(f"g/images/{number:05}.png", f"g/labels/{number:05}.png", [7, 26, 34, 0], 50)
    save_image(Path("g/images/00001.png"), np.zeros((51, 4, 3), np.uint8))
    assert classes_of(dataset(GTA5("g"))) == ["road", "car", None, None]
    savemat("g/split.mat", {"trainIds": [[1]], "valIds": [[3]], "testIds": [[2]]})
    assert splits_of(dataset(GTA5("g"))) == {"00001": "train", "00003": "val", "00002": "test"}


@pytest.mark.parametrize(
    ("mapping", "expected"),
    [
        ("narrow", ["road", "road", None, "sidewalk", "traffic light", "person", "car", None]),
        ("wide", ["road", "road", "road", "sidewalk", "traffic light", "person", "car", None]),
    ],
)
def test_one_scene_reads_alike_in_both_versions_of_vistas(mapping, expected):
    image = "v/training/images/a.jpg"
    write_pair(image, "v/training/v2.0/labels/a.png", [21, 36, 45, 4, 92, 30, 108, 123])
    assert classes_of(dataset(Vistas(mapping, root="v"))) == expected
    write_pair(image, "v/training/v1.2/labels/a.png", [13, 24, 23, 2, 48, 19, 55, 65])
    for version in (None, 1.2, 2.0):
        assert classes_of(dataset(Vistas(mapping, version, root="v"))) == expected


def test_wilddash_2_reads_alike_from_panoptic_and_from_converted_masks():
    segments = {70_000: 7, 5: 38, 300: 26, 9: 80}
    colours = [[list(segment.to_bytes(3, "little")) for segment in (*segments, 0)]]
    for name in "ab":
        save_image(Path(f"w/images/{name}.jpg"), np.zeros((1, 5, 3), np.uint8))
        save_image(Path(f"w/panoptic/{name}.png"), np.array(colours, np.uint8))
    info = [{"id": segment, "category_id": category} for segment, category in segments.items()]
    annotations = [{"file_name": "a.png", "segments_info": info}]
    content = {"annotations": annotations, "categories": [{"id": 80, "name": "drone"}]}
    Path("w/panoptic.json").write_text(json.dumps(content))
    Path("w/random_split").mkdir()
    Path("w/random_split/training.txt").write_text("a.jpg\n")
    Path("w/random_split/validation.txt").write_text("b\n")

    expected = ["road", "road", "car", None, None]
    assert classes_of(dataset(WildDash2("w"))) == expected
    with pytest.raises(UserError, match=r"b\.png holds segments that panoptic\.json lacks"):
        classes_of(dataset(WildDash2("w")), "val")
    write_pair("w/images/b.jpg", "w/panoptic/b_labelIds.png", [*segments.values(), 0])
    assert classes_of(dataset(WildDash2("w")), "val") == expected


def test_voc_takes_only_the_images_of_its_segmentation_lists():
    root = Path("p/VOCdevkit/VOC2012")
    for name in "abc":
        write_pair(
            root / f"JPEGImages/{name}.jpg",
            root / f"SegmentationClass/{name}.png",
            [0, 12, 20, 255],
        )
    (root / "ImageSets/Segmentation").mkdir(parents=True)
    for split, name in (("train", "a"), ("val", "b")):
        (root / f"ImageSets/Segmentation/{split}.txt").write_text(f"{name}\n")
    voc = Dataset.in_own_classes("d", VOC("p"), Path(), Path("cache"))
    assert splits_of(voc) == {"a": "train", "b": "val"}
    assert classes_of(voc) == ["background", "dog", "tvmonitor", None]


@pytest.mark.parametrize(
    ("space", "expected"),
    [
        ("cityscapes19", ["road", "rider", "truck", "fence", None]),
        ("synthia16", ["road", "rider", None, "fence", None]),
        ("synthia13", ["road", "rider", None, None, None]),
        ("carla15", ["road", None, "truck", None, "guard rail"]),
        ("carla13", ["road", "pedestrian", "vehicle", "fence", None]),
    ],
)
def test_carla_and_cityscapes_meet_in_each_shipped_space(space, expected):
    write_pair("c/images/0.png", "c/labels/0.png", [24, 13, 15, 5, 28])
    city = "cs/leftImg8bit/train/ulm/u_leftImg8bit.png", "cs/gtFine/train/ulm/u_gtFine_labelIds.png"
    write_pair(*city, [7, 25, 27, 13, 14])
    assert len(SPACES[space]) == int(space[-2:])
    assert classes_of(dataset(CARLA("0.9.15", root="c"), space)) == expected
    assert classes_of(dataset(Cityscapes("cs"), space)) == expected
    assert Cityscapes("cs").renamed_classes(Path("cs")) == SPACES["cityscapes19"]
