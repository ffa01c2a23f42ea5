"""Tiny networks, modules and data."""

from functools import partial
from itertools import product

import cv2
import numpy as np
import torch
from lightning import Trainer
from PIL import Image

from cuebridge.core.batches import Examples
from cuebridge.core.geometry import Geometry
from cuebridge.core.labels import LabelSpace
from cuebridge.datamodules import Augmentation, Stream, StreamsDataModule
from cuebridge.datamodules.formats import StreetWorld
from cuebridge.datamodules.world import CLASSES
from cuebridge.lightning_modules import (
    CycleGANModule,
    OutlierModule,
    RetouchModule,
    SelfTrainingModule,
    SupervisedModule,
    TaskAwareModule,
)
from cuebridge.networks import CycleGAN, Discriminator, Generator, OpenSetSegmenter, Segmenter

LABELS = LabelSpace(list(CLASSES))
STAGES = ["a", "b", "c", "d", "retouch"]


def segmenter(architecture="unet", encoder="tu-test_resnet"):
    torch.manual_seed(0)
    return Segmenter(len(LABELS), architecture, encoder)


def module(stage, network=None, norm="instance", **settings):
    network = network or segmenter()
    common = {"labels": LABELS, "geometry": Geometry(), **settings}
    if stage == "a":
        return SupervisedModule(network, **common)
    if stage == "d":
        return SelfTrainingModule(network=network, **common)
    if stage == "retouch":
        return RetouchModule(network, segmenter("fpn"), **common)
    if stage == "outlier":
        return OutlierModule(network=OpenSetSegmenter(network, joint=True), **common)
    cyclegan = CycleGAN(Generator(4, 1, norm=norm), Discriminator(4, 2))
    cls = CycleGANModule if stage == "b" else TaskAwareModule
    return cls(cyclegan=cyclegan, expert=network, **{"pool_size": 3, **common})


def data(cache, train=5, val=3, **settings):
    """One DataModule that feeds every stage."""
    worlds = {
        "source": StreetWorld("simulator", train, val, 0, (32, 48)),
        "target": StreetWorld("camera", train, val, 0, (32, 48)),
    }
    streams = {
        "labelled": Stream("target"),
        "source": Stream("source"),
        "unlabelled": Stream("target", labels=False, for_teacher=True),
        "target": Stream("target"),
    }
    defaults = {
        "streams": streams,
        "validate_on": ["target/val"],
        "augmentation": Augmentation((32, 32), zoom=1.2, colour=0.2),
    }
    return StreamsDataModule(LABELS, worlds, cache_dir=str(cache), **defaults | settings)


def trainer(steps, **settings):
    defaults = {"accelerator": "cpu", "logger": False, "num_sanity_val_steps": 0}
    quiet = dict.fromkeys(["enable_checkpointing", "enable_progress_bar", "enable_model_summary"])
    return Trainer(max_steps=steps, **defaults | dict.fromkeys(quiet, False) | settings)


def batch(size=2):
    generator = torch.Generator().manual_seed(0)
    return {
        name: Examples(
            torch.rand(size, 3, 32, 32, generator=generator),
            torch.randint(len(LABELS), (size, 32, 32), generator=generator),
        )
        for name in ("labelled", "source", "target", "unlabelled")
    }


def snapshot(network):
    return {key: tensor.clone() for key, tensor in network.state_dict().items()}


def same(first, second):
    return first.keys() == second.keys() and all(torch.equal(first[k], second[k]) for k in first)


def save_image(path, pixels, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.asarray(pixels)).save(path, **options)


def write_random_pair(image, mask, ids, rng):
    save_image(image, rng.integers(256, size=(36, 48, 3), dtype=np.uint8))
    save_image(mask, rng.integers(ids, size=(6, 8), dtype=np.uint8).repeat(6, 0).repeat(6, 1))


def write_papers_datasets(root):
    """Random files in the layouts of Cityscapes, SYNTHIA, CARLA and BSDS500."""
    write = partial(write_random_pair, rng=np.random.default_rng(0))
    for split in ("train", "val"):
        image, mask = (
            root / "cityscapes" / top / split / "ulm" for top in ("leftImg8bit", "gtFine")
        )
        write(image / "ulm_1_leftImg8bit.png", mask / "ulm_1_gtFine_labelIds.png", 34)
        bsds = root / "bsds500"
        write(bsds / "images" / split / "1.jpg", bsds / "boundaries" / split / "1.png", 256)
    for name in ("0000000.png", "0008000.png"):
        image, mask = (
            root / "synthia/RAND_CITYSCAPES" / part / name for part in ("RGB", "GT/LABELS")
        )
        write(image, mask, 23)
        classes = cv2.imread(mask, cv2.IMREAD_GRAYSCALE).astype(np.uint16)
        cv2.imwrite(mask, np.dstack([0 * classes, 300 + classes, classes]))
    for name, town in product(("carla", "carla-textureless"), "123457"):
        write(*(root / name / f"Town0{town}" / part / "0.png" for part in ("images", "labels")), 29)


def write_streets(root):
    """Random files in the layouts of IDDA and CamVid."""
    write = partial(write_random_pair, rng=np.random.default_rng(0))
    for split, count in (("train", 6), ("val", 2), ("test", 3)):
        names = [f"{split}{index}" for index in range(count)]
        camvid, idda = root / "camvid", root / "idda"
        for name in names:
            write(camvid / split / f"{name}.jpg", camvid / f"{split}annot" / f"{name}.png", 12)
            write(idda / "images" / f"{name}.jpg", idda / "labels" / f"{name}.png", 24)
        (idda / f"{split}.txt").write_text("\n".join(names))


def write_class_folders(root, classes=("cat", "dog", "house")):
    rng = np.random.default_rng(0)
    for domain in ("sketch", "photo"):
        for split, count in (("train", 3), ("val", 1), ("test", 1)):
            for name in classes:
                for index in range(count):
                    pixels = rng.integers(256, size=(40, 40, 3), dtype=np.uint8)
                    save_image(root / "pacs" / domain / split / name / f"{index}.png", pixels)


def write_sketchy(root, categories):
    """Four photos of each category with two sketches each, and lists with Windows line ends."""
    rng, images, info = np.random.default_rng(0), root / "sketchy/256x256", root / "sketchy/info"
    for (number, category), photo in product(enumerate(categories), range(4)):
        stem = f"tx_000000000000/{category}/n{number}_{photo}"
        for file in (f"photo/{stem}.jpg", f"sketch/{stem}-1.png", f"sketch/{stem}-2.png"):
            save_image(images / file, rng.integers(256, size=(40, 40, 3), dtype=np.uint8))
    info.mkdir()
    listed = (f"{category}/n{number}_3.jpg\r\n" for number, category in enumerate(categories))
    (info / "testset.txt").write_text("".join(listed))
    for photo, flaw in enumerate(["error", "ambiguous", "pose", "context"]):
        (info / f"invalid-{flaw}.txt").write_text(f"n0_{photo}-1\r\n")
