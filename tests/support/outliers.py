"""Tiny ladders, and made-up negatives and anomaly sets in their real layouts."""

import json

import numpy as np
import torch
from PIL import Image

from cuebridge.datamodules import Augmentation, Stream
from cuebridge.datamodules.formats import StreetWorld
from cuebridge.datamodules.outliers import OutlierDataModule, WorldObjects
from cuebridge.networks import Ladder
from support.tiny import LABELS, save_image, write_random_pair

BOXES = """<annotation><filename>%s</filename>
<size><width>{}</width><height>{}</height></size>{}</annotation>"""
BOX = """<object><name>dog</name><bndbox>
<xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax></bndbox></object>"""


def ladder(backbone="test_resnet", **settings):
    torch.manual_seed(0)
    return Ladder(len(LABELS), backbone, False, widths=(8, 8, 8), pooling_width=8, **settings)


def outlier_data(cache, **settings):
    defaults = {
        "negatives": {"objects": WorldObjects(count=12, size=(32, 48))},
        "streams": {"labelled": Stream("target")},
        "datasets": {"target": StreetWorld("camera", 5, 3, 0, (32, 48))},
        "validate_on": ["target/val"],
        "augmentation": Augmentation((32, 32)),
    }
    return OutlierDataModule(labels=LABELS, cache_dir=str(cache), **defaults | settings)


def write_photos(folder, count=60, name="thing_{}.png"):
    """Pure red, in shades and sizes that differ."""
    for index in range(count):
        pixels = np.full((40 + index % 7, 48, 3), (255 - index, 0, 0), np.uint8)
        save_image(folder / name.format(index), pixels)


def write_boxes(root, name, size, *boxes):
    path = root / "Annotations/CLS-LOC/train" / f"{name}.xml"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(BOXES.format(*size, "".join(BOX.format(*box) for box in boxes)))


def write_imagenet(root, count=60):
    write_photos(root / "Data/CLS-LOC/train/n01", count, "n01_{}.JPEG")
    for index in range(count):
        write_boxes(root, f"n01/n01_{index}", (48, 40), (5, 5, 30, 30))


def write_coco(root, shapes=None, count=60):
    """Each image gets all of `shapes`, a list of class names and segmentations."""
    write_photos(root / "images", count)
    shapes = shapes or [("dog", [[4, 4, 30, 4, 4, 30]]), ("person", [[32, 2, 46, 2, 46, 38]])]
    content = {
        "images": [
            {"id": i, "file_name": f"thing_{i}.png", "height": 40 + i % 7, "width": 48}
            for i in range(count)
        ],
        "categories": [{"id": index, "name": name} for index, (name, _) in enumerate(shapes)],
        "annotations": [
            {"image_id": image, "category_id": index, "segmentation": shape}
            for image in range(count)
            for index, (_, shape) in enumerate(shapes)
        ],
    }
    (root / "instances.json").write_text(json.dumps(content))


def write_voc(root):
    """A cat and a person, each with VOC's void rim."""
    ids = np.zeros((40, 48), np.uint8)
    ids[4:26, 4:26], ids[5:25, 5:25], ids[10:35, 30:40] = 255, 8, 15
    write_photos(root / "JPEGImages", 1, "{}.jpg")
    mask = Image.fromarray(ids)
    mask.putpalette(bytes(range(256))[::-1] * 3)
    (root / "SegmentationClass").mkdir()
    mask.save(root / "SegmentationClass/0.png")


def write_anomaly(image, mask, outlier=1):
    """An eighth of the mask is outlier, and a quarter void."""
    ids = np.zeros((32, 48), np.uint8)
    ids[:8], ids[16:24, :24] = 255, outlier
    save_image(image, np.random.default_rng(0).integers(256, size=(32, 48, 3), dtype=np.uint8))
    save_image(mask, ids)


def write_outlier_datasets(root):
    """All that the shipped recipes for outliers read, beside the street datasets."""
    rng = np.random.default_rng(0)
    write_imagenet(root / "imagenet")
    write_coco(root / "coco")
    write_voc(root / "voc")
    write_photos(root / "lsun", 3)
    for name, outlier in (("road_anomaly", 2), ("fishyscapes_lost_found", 1)):
        write_anomaly(root / name / "images/0.jpg", root / name / "labels_masks/0.png", outlier)
    for split in ("training", "validation"):
        part = root / "vistas" / split
        write_random_pair(part / "images/a.jpg", part / "v1.2/labels/a.png", 66, rng)
    for index in range(6):
        stem = root / f"wilddash/wd_val_01/de000{index}_100000"
        write_random_pair(
            stem.with_suffix(".png"), stem.parent / f"{stem.name}_labelIds.png", 34, rng
        )
