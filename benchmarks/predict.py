"""`cuebridge predict` beside an eager loop, and the command's memory as files are added.

The frames are shifted copies of one image, and the networks have random weights. The loop has
PyTorch's own convolutions and allocator. The ratios leave out the start-up, which both have.
"""

import argparse
import shutil
import tempfile
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image
from timing import command, machine, seconds
from torchvision.transforms.v2.functional import pil_to_tensor

from cuebridge.core.geometry import Geometry
from cuebridge.core.label_spaces import SPACES
from cuebridge.core.labels import LabelSpace
from cuebridge.datamodules.formats.files import write_png
from cuebridge.datamodules.world import render_street
from cuebridge.inference import Predictor
from cuebridge.networks import Pipeline, Segmenter
from cuebridge.networks.base import checkpoint_of
from cuebridge.networks.convolution import QuickConv2d
from cuebridge.stages.process import keep_freed_memory

CASES = [((480, 360), 144, 54), ((2048, 1024), 256, 10), ((2048, 1024), 1024, 2)]
"""The frames' size, the working resolution's shorter side, and the number of frames."""


def prepare(folder: Path, frame: Image.Image, side: int, count: int) -> None:
    options = {"encoder_depth": 4, "decoder_channels": [128, 64, 32, 16]}
    network = Segmenter(19, "unet", "resnet18", options=options)
    pipeline = Pipeline(network, LabelSpace(SPACES["cityscapes19"]), Geometry(side))
    checkpoint_of({"pipeline": pipeline}).write(folder / "model.ckpt")
    for index in range(count):
        write_png(folder / f"in/{index}.png", np.roll(np.array(frame), 37 * index, axis=1))


@torch.inference_mode()
def eager_loop(pipeline: Pipeline, folder: Path) -> None:
    for path in sorted((folder / "in").iterdir()):
        image = pil_to_tensor(Image.open(path).convert("RGB")).to(pipeline.network.mean.device)
        size = pipeline.geometry.working_size(*image.shape[1:])
        working = F.interpolate(image[None] / 255, size, mode="bilinear", antialias=True)
        logits = F.interpolate(pipeline.network(working), image.shape[1:], mode="bilinear")
        Image.fromarray(logits.argmax(1)[0].byte().cpu().numpy()).save(folder / path.name)


def seconds_of_the_loop(folder: Path) -> float:
    pipeline = Predictor(folder / "model.ckpt").pipeline
    for layer in pipeline.modules():
        if isinstance(layer, QuickConv2d):
            layer.__class__ = torch.nn.Conv2d
    return seconds(lambda: eager_loop(pipeline, folder))


def seconds_of_ours(folder: Path) -> float:
    predictor = Predictor(folder / "model.ckpt")
    with redirect_stdout(None):
        return seconds(lambda: predictor.write(folder / "in", folder / "out", overwrite=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--image", type=Path, help="default: a rendered street")
    parser.add_argument("--counts", type=int, nargs="+", default=[50, 500], help="for the command")
    options = parser.parse_args()
    if options.image:
        image = Image.open(options.image).convert("RGB")
    else:
        image = Image.fromarray(render_street("camera", (1024, 2048), np.random.default_rng(0))[0])
    print(machine())
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(scratch, str(index)) for index in range(len(CASES))]
        for folder, (size, side, count) in zip(folders, CASES, strict=True):
            prepare(folder, image.resize(size), side, count)
        loop = [seconds_of_the_loop(folder) for folder in folders]
        library = [seconds_of_ours(folder) for folder in folders]
        keep_freed_memory()  # as the command does
        own = [seconds_of_ours(folder) for folder in folders]
        for ((width, height), side, count), *times in zip(CASES, loop, library, own, strict=True):
            names = "the loop", "Predictor", "the command"
            cells = (
                f"{name} {1000 * took / count:.1f} ms ({times[0] / took:.1f}x)"
                for name, took in zip(names, times, strict=True)
            )
            print(f"{width}x{height} at {side}, a frame:", *cells, sep="  ", flush=True)
        folder = Path(scratch, "many")
        for count in options.counts:
            prepare(folder, image.resize(CASES[0][0]), CASES[0][1], count)
            took, peak = command(folder, "predict", "model.ckpt", "in", "--out=out")
            print(f"the command on {count} small frames: {took:.1f} s, {peak:.0f} MiB", flush=True)
            shutil.rmtree(folder)


if __name__ == "__main__":
    main()
