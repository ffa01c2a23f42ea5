"""The labelling loop, through the command line, on pools that have no labels."""

import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
from PIL import Image

from cuebridge.core.text import read_yaml
from cuebridge.datamodules import StreamsDataModule
from cuebridge.stages.runner.class_paths import instantiate
from cuebridge.stages.runner.settings import merge
from support.commands import TINY, attempt, contents, cuebridge, stages, trained
from support.tiny import save_image, write_class_folders, write_streets

HUMAN = ["--active={oracle: human, folder: asked, query: 2, episodes: 2}", "--out=run"]
STREETS = ["run", "smoke", "active", "--config=streets.yaml", *HUMAN]
MASKS = Path("asked/episode1/labels/SegmentationClass")
ROAD, CAR = (128, 64, 128), (64, 0, 128)


def write_street_pool():
    write_streets(Path("data"))
    shutil.copytree("data/camvid", "data/simulator")
    Path("streets.yaml").write_text(
        "datasets:\n"
        "  source: {class_path: CamVid, root: simulator}\n"
        "  target: {class_path: CamVid, root: camvid, resize: 32}\n"
    )


def requested(episode):
    return sorted(path.name for path in Path(f"asked/episode{episode}/request").glob("*/*.png"))


def paint(episode, file, colour=ROAD, size=(36, 48)):
    mask = np.full((*size, 3), colour, np.uint8)
    mask[:, : size[1] // 2] = 0
    save_image(Path(f"asked/episode{episode}/labels/SegmentationClass", file), mask)


def trained_on():
    """The data of the last episode, from the config that it trained by."""
    config = read_yaml(max(Path("run/active").glob("*/*/*/config.yaml")))
    return instantiate(StreamsDataModule, merge(config["data"]), "data")


def waits(command):
    outcome = attempt(*command)
    assert outcome.code == 3, outcome.error
    return outcome.out.partition("Waiting for labels.")[2]


def test_two_episodes_of_segmentation_with_no_label_at_all():
    write_street_pool()
    for split in ("train", "val", "test"):
        shutil.rmtree(f"data/camvid/{split}annot")
    dataset = contents("data")

    cuebridge(*STREETS, "--dry-run")
    assert not Path("asked").exists()
    assert "asked/episode1/labels/" in waits(STREETS)
    first, second = sorted(set(requested(1)))
    assert f"SegmentationClass/{first}" in zipfile.ZipFile("asked/episode1/request.zip").namelist()
    assert Image.open(f"asked/episode1/request/SegmentationClass/{first}").size == (48, 36)
    scores = Path("asked/episode1/scores.csv").read_text().splitlines()
    assert scores[1].startswith(first)
    assert float(scores[1].rpartition(",")[2]) > 0

    paint(1, first)
    assert f"1 of 2 images have no label, or an empty one: {second}." in waits(STREETS)
    paint(1, second, size=(18, 24))
    outcome = attempt(*STREETS)
    assert outcome.code == 2
    assert f"{second} is 24x18, but its image is 48x36" in outcome.error
    shutil.copy(f"asked/episode1/request/SegmentationClass/{second}", MASKS)
    assert f"unchanged, or all background: {second}." in waits(STREETS)
    paint(1, second)
    assert "asked/episode2/labels/" in waits(STREETS)
    assert trained("run") == {"active", "active/diverse/episode1/seed0"}
    for file in requested(2):
        paint(2, file, CAR)
    paint(2, first, CAR)
    assert f"{Path(first).stem} has two labels" in attempt(*STREETS).error
    paint(2, first)
    supplied = contents("asked")

    cuebridge(*STREETS)
    assert trained("run") == {"active", "active/diverse/episode2/seed0"}
    assert Path("run", stages("run")["active"]["checkpoint"]).exists()
    data = trained_on()
    counts = dict(zip(data.labels.names, data.class_counts("target").tolist(), strict=True))
    assert counts.pop("road") == counts.pop("car") > 0 == sum(counts.values())
    assert len(set(data.streams["target"].only)) == 4

    # Other settings and a lost store would query other images, but what was labelled stands.
    shutil.rmtree("runs")
    cuebridge(*STREETS, "--out=again", "--seed=5", "--active.strategies=[margin]")
    again = Path("again/active/margin/episode2/seed5/labelled.txt").read_text().split()
    assert again == data.streams["target"].only
    assert (contents("asked"), contents("data")) == (supplied, dataset)


def test_labels_that_the_dataset_has_are_used_and_an_image_may_be_skipped_but_not_swapped():
    write_street_pool()
    for index in range(2, 6):
        Path(f"data/camvid/trainannot/train{index}.png").unlink()
    command = [*STREETS, "--active.episodes=1", "--active.strategies=[random]"]
    waits(command)
    first, second = sorted(set(requested(1)))
    MASKS.mkdir()
    shutil.copy(f"asked/episode1/request/SegmentationClass/{first}", MASKS)
    Path("asked/episode1/accepted.txt").write_text(first)
    Path("asked/episode1/skipped.txt").write_text(f"{second}\r\n", encoding="utf-8-sig")
    cuebridge(*command)
    asked = json.loads(Path("asked/episode1/asked.json").read_text())["images"]
    name = asked[Path(first).stem]["name"]
    assert trained_on().streams["target"].only == ["train0", "train1", name]
    evaluate = ["evaluate", "run/active/model.ckpt", "--format=camvid", "--root=data/camvid"]
    assert "as the checkpoint's run read datasets.target" in attempt(*evaluate).error
    assert "target/test/miou" in stages("run")["active"]["metrics"]

    shutil.copy("data/camvid/train/train0.jpg", f"data/camvid/train/{name}.jpg")
    outcome = attempt(*command)
    assert outcome.code == 2
    assert f"asked for {name}, which has since changed" in outcome.error


def test_two_episodes_of_classification_with_no_label_at_all():
    write_class_folders(Path("data"))
    Path("data/pool/train").mkdir(parents=True)
    names = ["my photo.é", "1e3", "no", "12:30:45"]
    for name, image in zip(names, Path("data/pacs/photo/train").glob("*/*"), strict=False):
        image.rename(f"data/pool/train/{name}.png")
    pool = ["--datasets.target.root=pool", "--classes=[cat, dog, house]"]
    command = ["run", "pacs", "active", *TINY, "--data.augmentation.crop=[28, 28]", *pool, *HUMAN]
    for episode, name in ((1, "dog"), (2, "house")):
        assert '"ImageNet 1.0"' in waits(command)
        folder = Path(f"asked/episode{episode}")
        (folder / "labels" / name).mkdir()
        for image in folder.glob("request/*/*.png"):
            shutil.copy(image, folder / "labels" / name)
    cuebridge(*command)
    assert trained_on().class_counts("target").tolist() == [0, 2, 2]
