import json
from pathlib import Path

import numpy as np
import pytest

from cuebridge.core.errors import UserError
from cuebridge.core.labels import IGNORE, INLIER, OUTLIER, LabelSpace
from cuebridge.datamodules.dataset import Dataset
from cuebridge.datamodules.formats import (
    Cityscapes,
    LostAndFound,
    RoadAnomaly,
    SegmentMeIfYouCan,
    Vistas,
    WildDash,
    WorldUnknowns,
)
from cuebridge.datamodules.world.scene import street
from support.outliers import write_anomaly, write_outlier_datasets
from support.tiny import save_image

ROOT, FRAME = Path("data"), "04_Maurener_Weg_8_000000_000030"
CITYSCAPES = LabelSpace(list(Cityscapes.palette))
LAYOUTS = {
    "official Lost&Found": (
        LostAndFound,
        f"leftImg8bit/test/04_Maurener_Weg_8/{FRAME}_leftImg8bit.png",
        f"0000_{FRAME}_labels.png",
    ),
    "Lost&Found from train": (
        LostAndFound,
        f"leftImg8bit/train/04_Maurener_Weg_8/{FRAME}_leftImg8bit.png",
        f"fishyscapes_lostandfound/0000_{FRAME}_labels.png",
    ),
    "laf_images": (
        LostAndFound,
        f"laf_images/{FRAME}_leftImg8bit.png",
        f"fishyscapes_lostandfound/0000_{FRAME}_labels.png",
    ),
    "repacked Lost&Found": (LostAndFound, "images/7.jpg", "labels_masks/7.png"),
    "official RoadAnomaly": (
        RoadAnomaly,
        "frames/cow.webp",
        "frames/cow.labels/labels_semantic.png",
    ),
    "repacked RoadAnomaly": (RoadAnomaly, "images/7.jpg", "labels_masks/7.png"),
    "obstacle track": (
        SegmentMeIfYouCan,
        "images/validation_1.webp",
        "labels_masks/validation_1_labels_semantic.png",
    ),
}


def dataset(layout):
    return Dataset("test", layout, CITYSCAPES, Path(), Path("cache"))


@pytest.mark.parametrize("name", LAYOUTS)
def test_every_layout_gives_the_same_mask_and_only_for_testing(name):
    reader, image, mask = LAYOUTS[name]
    write_anomaly(ROOT / image, ROOT / mask, outlier=2 if reader is RoadAnomaly else 1)
    if name == "official RoadAnomaly":
        (ROOT / "frame_list.json").write_text(json.dumps(["cow.jpg"]), "utf-8-sig")
    found = dataset(reader(root="data"))
    (sample,) = found.samples("test")
    labels, counts = found.read(sample)[1].unique(return_counts=True)
    assert dict(zip(labels.tolist(), counts.tolist(), strict=True)) == {
        INLIER: 960,
        OUTLIER: 192,
        IGNORE: 384,
    }
    assert found.samples("train") == found.samples("val") == []


def test_segment_me_leaves_out_what_its_own_validation_does():
    for name in ("validation_2", "validation_20", "validation_21", "darkasphalt_1"):
        mask = f"{name}_labels_semantic{'_color' if name.startswith('dark') else ''}.png"
        write_anomaly(ROOT / f"images/{name}.webp", ROOT / "labels_masks" / mask)
    found = dataset(SegmentMeIfYouCan("data"))
    assert [sample.name for sample in found.labelled("test")] == ["validation_2", "validation_20"]


def test_fishyscapes_download_without_its_images_says_where_they_are():
    write_anomaly(
        Path("elsewhere/leftImg8bit/test/a") / f"{FRAME}_leftImg8bit.png",
        ROOT / f"0000_{FRAME}_labels.png",
    )
    with pytest.raises(UserError, match=r"no image for 0000_04.*leftImg8bit"):
        dataset(LostAndFound(root="data")).samples("test")
    assert len(dataset(LostAndFound("../elsewhere", root="data")).labelled("test")) == 1


def test_a_set_without_outliers_and_an_unreadable_image_are_errors():
    write_anomaly(ROOT / "images/0.png", ROOT / "labels_masks/0.png", outlier=2)
    mistaken = dataset(LostAndFound(root="data"))
    with pytest.raises(UserError, match="no outlier pixel"):
        mistaken.check(mistaken.samples("test"))
    (ROOT / "images/0.png").write_text("damaged")
    damaged = dataset(RoadAnomaly("data"))
    with pytest.raises(UserError, match=r"Cannot decode .*0\.png"):
        damaged.check(damaged.samples("test"))


@pytest.mark.parametrize(("mapping", "bike_lane"), [("narrow", IGNORE), ("wide", 0)])
@pytest.mark.parametrize("labels", ["labels", "v1.2/labels"])
def test_vistas_is_read_in_the_classes_of_cityscapes(labels, mapping, bike_lane):
    save_image(ROOT / "validation/images/a.jpg", np.zeros((1, 4, 3), np.uint8))
    save_image(ROOT / "validation" / labels / "a.png", np.array([[7, 21, 55, 65]], np.uint8))
    found = dataset(Vistas(mapping, root="data"))
    assert found.read(found.samples("val")[0])[1].tolist() == [[bike_lane, 12, 13, IGNORE]]


def test_wilddash_can_give_some_of_its_frames_to_training():
    write_outlier_datasets(ROOT)
    assert len(dataset(WildDash(root="data/wilddash")).labelled("val")) == 6
    halved = dataset(WildDash(0.5, root="data/wilddash"))
    train, val = (set(halved.labelled(split)) for split in ("train", "val"))
    assert (len(train | val), train & val) == (6, set())
    assert min(len(train), len(val)) > 0


def test_the_worlds_unknowns_for_testing_share_no_material_with_those_for_training():
    def materials(families):
        scenes = (street(np.random.default_rng(seed), families) for seed in range(30))
        return {s.material for scene in scenes for s in scene if s.class_name == "unknown"}

    assert (len(materials("train")), len(materials("test")), len(materials(None))) == (3, 2, 0)
    assert not materials("train") & materials("test")
    found = dataset(WorldUnknowns(test=1))
    assert found.read(found.samples("test")[0])[1].unique().tolist() == [INLIER, OUTLIER]
