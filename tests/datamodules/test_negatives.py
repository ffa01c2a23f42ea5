import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from pycocotools import mask as coco_masks

from cuebridge.core.errors import UserError
from cuebridge.datamodules.formats import SPLITS
from cuebridge.datamodules.outliers import COCO, ImageNet, PascalVOC, Photos
from cuebridge.datamodules.outliers.negatives import Negatives
from cuebridge.datamodules.outliers.supply import Supply
from support.outliers import write_boxes, write_coco, write_imagenet, write_photos, write_voc

ROOT = Path("data")


def negatives(source, classes=()):
    return Negatives(source, classes, Path(), Path("cache"))


def first_scene(source, classes=()):
    found = negatives(source, classes)
    return found.read(found.photos(None)[0])


def areas(masks):
    return [int(mask.sum()) for mask in masks]


def test_odd_photos_are_read_and_damaged_ones_skipped_and_counted():
    write_photos(ROOT, 10)
    red = Image.new("RGB", (48, 40), "red")
    for mode, name, kind in (
        ("CMYK", "cmyk.JPEG", "JPEG"),
        ("L", "grey.jpg", "JPEG"),
        ("RGBA", "really a png.JPEG", "PNG"),
    ):
        red.convert(mode).save(ROOT / name, kind)
    Image.effect_noise((200, 200), 50).save(ROOT / "truncated.jpg")
    (ROOT / "truncated.jpg").write_bytes((ROOT / "truncated.jpg").read_bytes()[:5000])
    (ROOT / "empty.jpg").touch()

    found = negatives(Photos("data"))
    assert [found.read(photo).image.shape[2] for photo in found.photos(None)] == [3] * 13
    assert sorted(reason.split()[2] for reason in found.unreadable) == [
        "empty.jpg:",
        "truncated.jpg:",
    ]


def test_many_unreadable_photos_are_an_error():
    write_coco(ROOT, count=4)
    with pytest.raises(UserError, match="4 of the 4 negatives"):
        negatives(COCO(root="data", images="train2017")).photos("train")


def test_a_photo_keeps_its_split_under_another_name_and_among_other_photos():
    write_photos(ROOT)
    before = {split: negatives(Photos("data")).photos(split) for split in SPLITS}
    assert sum(map(len, before.values())) == 60
    for photo in before["val"]:
        shutil.copy(photo.image, ROOT / f"copy of {photo.name}")
    after = negatives(Photos("data"))
    assert after.photos("train") == before["train"]
    assert len(after.photos("val")) == 2 * len(before["val"]) > 0


def test_imagenets_vehicles_and_the_recipes_classes_are_no_outliers():
    for name in ("n04285008_sports_car", "Tree/1", "n01440764_tench"):
        write_photos(ROOT, 1, f"{name}.png")
    found = negatives(Photos("data"), ["tree"])
    assert [p.name for p in found.photos(None) if found.read(p).unknown] == ["n01440764_tench.png"]


def test_imagenets_boxes_are_rescaled_clipped_and_put_in_order():
    write_imagenet(ROOT, 1)
    boxes = (10, 20, 30, 60), (200, 70, 80, -9), (5, 5, 5, 50)
    write_boxes(ROOT, "n01/n01_0", (96, 80), *boxes)
    first, second = first_scene(ImageNet("data")).unknown
    assert first[10:30, 5:15].all()
    assert second[:35, 40:].all()
    assert areas([first, second]) == [200, 35 * 8]


def test_cocos_three_kinds_of_mask_agree_and_its_people_are_inliers():
    square = np.zeros((40, 48), np.uint8, order="F")
    square[:10, :10] = 1
    packed = {"size": [40, 48], "counts": coco_masks.encode(square)["counts"].decode()}
    runs = {"size": [40, 48], "counts": [0, *[10, 30] * 9, 10, 30 + 38 * 40]}
    polygon = [[0, 0, 10, 0, 10, 10, 0, 10]]
    write_coco(ROOT, [("cow", packed), ("cat", runs), ("dog", polygon), ("person", polygon)], 1)
    scene = first_scene(COCO(root="data"))
    assert [np.array_equal(mask, square) for mask in scene.unknown] == [True] * 3
    assert len(scene.known) == 1
    assert len(first_scene(COCO(root="data", inliers=["Cat"]), ["Cow"]).known) == 3
    assert first_scene(COCO(root="data", street_is_known=False)).known == []


def test_cocos_masks_follow_a_resized_image_and_a_turned_one_or_a_broken_mask_is_skipped():
    write_coco(ROOT, [("dog", [[0, 0, 10, 0, 10, 10, 0, 10]])], count=12)
    Image.new("RGB", (96, 80)).save(ROOT / "images/thing_0.png")
    Image.new("RGB", (41, 48)).save(ROOT / "images/thing_1.png")
    content = json.loads((ROOT / "instances.json").read_text())
    content["annotations"][2]["segmentation"] = None
    (ROOT / "instances.json").write_text(json.dumps(content))
    found = negatives(COCO(root="data"))
    assert len(found.unreadable) == 2
    (doubled,) = (photo for photo in found.photos(None) if photo.name == "thing_0.png")
    assert areas(found.read(doubled).unknown) == [400]


def test_a_misspelt_class_is_refused():
    write_coco(ROOT, count=2)
    with pytest.raises(UserError, match=r"no class 'dogs'\. Did you mean 'dog'"):
        negatives(COCO(root="data", only=["dogs"])).photos(None)


def test_a_cameras_photos_are_reduced_once_and_may_share_a_stem(monkeypatch):
    ROOT.mkdir()
    for name in ("a.jpg", "a.png"):
        Image.new("RGB", (2000, 1500), "red").save(ROOT / name)
    found = negatives(Photos("data"))
    photos = found.photos(None)
    monkeypatch.delattr(Image, "open")
    assert [areas(found.read(photo).unknown) for photo in photos] == [[600 * 800]] * 2


def test_pascal_voc_gives_its_objects_without_their_rim():
    write_voc(ROOT)
    scene = first_scene(PascalVOC("data"))
    assert (areas(scene.unknown), areas(scene.known)) == ([400], [250])
    assert first_scene(PascalVOC("data", only=["cat"])).known == []


def test_negatives_that_show_only_inliers_are_refused():
    write_coco(ROOT, count=20)
    with pytest.raises(UserError, match="no unknown thing for the train split"):
        Supply([negatives(COCO(root="data"), ["dog"])], "train").check()


def test_a_changed_photo_or_box_changes_the_identity_and_a_moved_folder_does_not():
    def identity(root):
        return Supply([negatives(ImageNet(root))], None).identity()

    write_imagenet(ROOT, 3)
    shutil.copytree(ROOT, "moved")
    assert identity("moved") == identity("data")
    write_boxes(ROOT, "n01/n01_0", (48, 40), (5, 5, 30, 31))
    assert identity("moved") != identity("data")
