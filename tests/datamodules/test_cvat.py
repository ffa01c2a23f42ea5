"""Labels as CVAT and people really hand them back."""

import shutil
import unicodedata
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

from cuebridge.core.errors import UserError
from cuebridge.core.labels import IGNORE, LabelSpace
from cuebridge.datamodules.cvat import check_class_names, read_classes, read_masks, write_request
from cuebridge.datamodules.formats.files import read_ids
from support.tiny import save_image

STREET = LabelSpace(["road", "traffic sign"], palette=["#804080", "#ffff00"])
ANIMALS = LabelSpace(["cat", "sea gull", "élan"], "classification")
IMAGES = {"1-001-a": Path("a.jpg"), "1-002-b": Path("b.jpg")}
REQUEST, LABELS = Path("request"), Path("labels")
TRUTH = np.array([[0, 0, 1], [1, 0, IGNORE]], np.uint8)


def ask(labels):
    for path in IMAGES.values():
        save_image(path, np.zeros((2, 3, 3), np.uint8))
    is_mask = labels.task == "segmentation"
    write_request(REQUEST, IMAGES, labels, lambda x: x[0].long() if is_mask else torch.tensor(0))


def answers(labels):
    if labels.task == "classification":
        return read_classes(LABELS, REQUEST, IMAGES, labels)
    return read_masks(LABELS, REQUEST, IMAGES, labels, Path("cache"))


def classes():
    return {stem: label.content for stem, label in answers(ANIMALS).labels.items()}


def painted(road=(128, 64, 128), sign=(255, 255, 0)):
    colours = np.zeros((256, 3), np.uint8)
    colours[:2] = road, sign
    return colours[TRUTH]


def test_a_segmentation_request_has_cvats_layout():
    ask(STREET)
    assert (REQUEST / "labelmap.txt").read_text().splitlines()[1:] == [
        "background:0,0,0::",
        "road:128,64,128::",
        "traffic sign:255,255,0::",
    ]
    assert (REQUEST / "ImageSets/Segmentation/default.txt").read_text().split() == list(IMAGES)
    assert Image.open(REQUEST / "SegmentationClass/1-001-a.png").getcolors() == [
        (6, (128, 64, 128))
    ]
    assert Image.open(REQUEST / "JPEGImages/1-002-b.png").size == (3, 2)


def test_a_black_class_gets_a_colour_that_is_not_the_backgrounds():
    ask(LabelSpace(["road", "car"], palette=["#000000", "#ffffff"]))
    lines = (REQUEST / "labelmap.txt").read_text().splitlines()[1:]
    assert len({line.split(":")[1] for line in lines}) == 3


def test_masks_read_alike_from_an_export_with_its_own_colours_and_from_a_paint_program():
    ask(STREET)
    export = LABELS / "task_12-segmentation mask 1.1"
    save_image(export / "SegmentationClass/1-001-a.png", painted((1, 2, 3), (128, 64, 128)))
    save_image(export / "SegmentationClass/1-002-b.png", np.zeros((2, 3, 3), np.uint8))
    for other in ("SegmentationObject/1-001-a.png", "JPEGImages/1-001-a.png"):
        save_image(export / other, painted((9, 9, 9)))
    (export / "SegmentationClass/._1-001-a.png").write_text("resource fork")
    lines = (
        "# label:color\n\nbackground:0,0,0::\ntraffic sign:128,64,128::\nroad:1,2,3::\nx:7,7,7::"
    )
    (export / "labelmap.txt").write_text(lines, encoding="utf-8-sig", newline="\r\n")
    assert list(answers(STREET).labels) == ["1-001-a"]

    Image.fromarray(painted()).quantize(3).save(LABELS / "1-002-b.PNG")
    found = answers(STREET)
    assert found.faults == []
    first, second = found.labels.values()
    assert first == second
    assert read_ids(first.mask).tolist() == TRUTH.tolist()


def test_every_faulty_mask_is_named_at_once():
    ask(STREET)
    save_image(LABELS / "1-001-a.png", painted().transpose(1, 0, 2))
    save_image(LABELS / "1-002-b.png", painted(road=(127, 64, 128)))
    size, colour = answers(STREET).faults
    assert "1-001-a.png is 2x3, but its image is 3x2" in size
    assert "1-002-b.png holds the colour (127, 64, 128)" in colour


@pytest.mark.parametrize(
    ("labelmap", "phrase"),
    [
        ("road:128,64,128::\ntree:255,255,0::", "unknown class 'tree'"),
        ("road:128,64,128::\ntraffic sign:128,64,128::", "road and traffic sign"),
        ("road 128 64 128", "has the line 'road 128 64 128'"),
    ],
)
def test_a_labelmap_that_does_not_fit_is_explained(labelmap, phrase):
    ask(STREET)
    save_image(LABELS / "1-001-a.png", painted())
    (LABELS / "labelmap.txt").write_text(f"background:0,0,0::\n{labelmap}")
    assert phrase in answers(STREET).faults[0]


def test_two_different_masks_of_one_image_are_refused():
    ask(STREET)
    save_image(LABELS / "old/1-001-a.png", Image.open(REQUEST / "SegmentationClass/1-001-a.png"))
    save_image(LABELS / "new/1-001-a.png", painted())
    assert "two labels, in labels/new/1-001-a.png and in labels/old" in answers(STREET).faults[0]


@pytest.mark.parametrize("unpacked_into", ["", "export"])
def test_the_outer_folder_is_the_class_and_not_the_predicted_one_inside(unpacked_into):
    ask(ANIMALS)
    assert {path.name for path in REQUEST.iterdir()} == set(ANIMALS.names)
    for file in ("sea gull/cat/1-001-a.png", unicodedata.normalize("NFD", "élan/1-002-b.png")):
        save_image(LABELS / unpacked_into / file, TRUTH)
    assert classes() == {"1-001-a": "sea gull", "1-002-b": "élan"}


def test_an_export_without_images_gives_the_classes_by_list():
    LABELS.mkdir()
    (LABELS / "synsets.txt").write_text("sea gull\ncat\n")
    (LABELS / "default.txt").write_text('"sea gull/1-001-a".png 1\ncat/1-002-b.png \n')
    assert classes() == {"1-001-a": "cat"}
    (LABELS / "default.txt").write_text("1-001-a.png 0 1\n")
    assert "two labels" in answers(ANIMALS).faults[0]
    (LABELS / "default.txt").write_text("1-001-a.png 2\n")
    with pytest.raises(UserError, match=r"default\.txt has the line"):
        answers(ANIMALS)


def test_a_misspelt_class_around_the_predictions_is_not_taken_for_an_unpacked_zip():
    ask(ANIMALS)
    shutil.copytree(REQUEST / "cat", LABELS / "Sea gull/cat")
    assert classes() == {}
    assert "Did you mean 'sea gull'" in answers(ANIMALS).faults[0]


def test_where_background_is_a_class_an_unpainted_mask_is_marked():
    cracks = LabelSpace(["background", "crack"], palette=["#202020", "#ffff00"])
    ask(cracks)
    save_image(LABELS / "1-001-a.png", painted(road=(0, 0, 0)))
    save_image(LABELS / "1-002-b.png", np.zeros((2, 3), np.uint8))
    first, second = answers(cracks).labels.values()
    assert read_ids(first.mask).tolist() == [[0, 0, 1], [1, 0, 0]]
    assert (first.is_blank, second.is_blank) == (False, True)


def test_an_unknown_class_is_refused_and_no_label_is_none():
    for file in ("dog/cat/1-001-a.png", "no_label/cat/1-002-b.png"):
        save_image(LABELS / file, TRUTH)
    found = answers(ANIMALS)
    assert found.labels == {}
    assert "unknown class 'dog'" in found.faults[0]


@pytest.mark.parametrize(
    "labels", [LabelSpace(["a:b", "c"]), LabelSpace(["../a", "c"], "classification")]
)
def test_class_names_that_the_format_cannot_hold_are_refused(labels):
    with pytest.raises(UserError, match="cannot hold"):
        check_class_names(labels)
