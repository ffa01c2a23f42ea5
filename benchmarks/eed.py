"""Time a diffusion step, beside the public code of Heinert et al. if a checkout is given."""

import argparse
import sys
from functools import partial
from pathlib import Path

import numpy as np
import torch
from timing import machine, seconds

from cuebridge.core.resizing import resize_images
from cuebridge.datamodules.cues.diffusion import Scheme, diffuse
from cuebridge.datamodules.formats.files import read_image
from cuebridge.datamodules.world import render_street

STEPS = {(1024, 2048): 1024, (360, 480): 4096, (144, 192): 8192}
PEER_STEPS = 4


def ours(image: torch.Tensor, steps: int) -> torch.Tensor:
    return next(diffuse(image, [steps], Scheme()))


def theirs(image: torch.Tensor, steps: int) -> torch.Tensor:
    from diffusion import Matrix_Container
    from diffusion_step_rgb import step_eed_tensorblur

    scheme, pixels = Scheme(), image.permute(1, 2, 0)
    device = "cuda:0" if image.is_cuda else "cpu"
    kernels = Matrix_Container(3, 5, scheme.sigma, device)
    constants = 5, scheme.sigma, scheme.contrast, 1, scheme.time_step, scheme.stencil
    for _ in range(steps):
        pixels = step_eed_tensorblur(pixels, *constants, kernels, device)
    return pixels.permute(2, 0, 1)


def compare_speed(frame: torch.Tensor, with_peer: bool) -> None:
    for size, steps in STEPS.items():
        image = resize_images(frame[None].float(), size)[0].contiguous()
        own = seconds(partial(ours, image, steps)) / steps
        line = f"{image.device.type} {size[1]}x{size[0]}: {1000 * own:.4f} ms a step"
        if with_peer:
            count = PEER_STEPS * (10 if image.is_cuda else 1)
            peer = seconds(partial(theirs, image, count)) / count
            apart = (ours(image, count) - theirs(image, count)).abs().max()
            line += f"; peer {1000 * peer:.2f} ms; {peer / own:.0f}x; {apart:.1e} grey levels apart"
        print(line, flush=True)


def compare_results(folder: Path, device: str) -> None:
    steps = sorted(int(path.stem.removeprefix("after_")) for path in folder.glob("after_*.npy"))
    images = diffuse(read_image(folder / "input.png").to(device), steps, Scheme())
    for count, image in zip(steps, images, strict=True):
        error = image.permute(1, 2, 0).cpu().numpy() - np.load(folder / f"after_{count}.npy")
        print(f"{device} after {count} steps: within {np.abs(error).max():.1e} grey levels")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--peer", type=Path, help="a checkout of eheinert/Reducing-Texture-Bias-of-Dnns-Via-EED")
    add("--image", type=Path, help="a frame to diffuse (default: a rendered street)")
    add("--reference", type=Path, help="a folder with input.png and after_<steps>.npy")
    options = parser.parse_args()
    sys.path += [str(options.peer)] if options.peer else []
    torch.backends.cudnn.allow_tf32 = False  # it would blur the peer's results, not its times

    if options.image:
        frame = read_image(options.image)
    else:
        street = render_street("camera", (512, 1024), np.random.default_rng(0))[0]
        frame = torch.from_numpy(street).permute(2, 0, 1)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    print(machine())
    if options.reference:
        compare_results(options.reference, device)
    with torch.no_grad():
        compare_speed(frame.to(device), with_peer=options.peer is not None)


if __name__ == "__main__":
    main()
