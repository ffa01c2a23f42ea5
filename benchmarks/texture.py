"""Time `cuebridge cues texture` from start to finish, and measure its peak memory.

The datasets are shifted and mirrored copies of one labelled frame, so no two files are alike.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from timing import command, machine

from cuebridge.datamodules.formats.files import read_ids, read_image, write_png
from cuebridge.datamodules.world import render_street


def write_dataset(image: np.ndarray, mask: np.ndarray, count: int, folder: Path) -> None:
    for index in range(count):
        for part, pixels in (("images", image), ("masks", mask)):
            varied = np.roll(pixels[:, :: (-1) ** index], 37 * index, axis=1)
            write_png(folder / part / f"{index}.png", varied)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--frame", type=Path, nargs=2, metavar=("IMAGE", "MASK"), help="default: a rendered street")
    add("--counts", type=int, nargs="+", default=[2, 20, 200], help="the datasets' sizes")
    options = parser.parse_args()
    if options.frame:
        image = read_image(options.frame[0]).permute(1, 2, 0).numpy()
        mask = read_ids(options.frame[1]).byte().numpy()
    else:
        image, mask = render_street("camera", (1024, 2048), np.random.default_rng(0))
    print(machine())
    for count in options.counts:
        with tempfile.TemporaryDirectory() as scratch:
            write_dataset(image, mask, count, Path(scratch, "in"))
            took, peak = command(Path(scratch), "cues", "texture", "in", "out")
        size = f"{count} images of {mask.shape[1]}x{mask.shape[0]}"
        print(f"{size}: {took:.1f} s, {count / took:.2f} a second, {peak:.0f} MiB", flush=True)


if __name__ == "__main__":
    main()
