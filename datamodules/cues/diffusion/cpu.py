"""The diffusion step as one fused Numba kernel.

Each thread sweeps down a band of the image. All that lies between the image and its update is a
few rows, which stay in the core's cache, and every inner loop runs along a row so that it
vectorises. Block row `b` lies between the pixel rows `b - 1` and `b`, and likewise for columns.
"""

from typing import Any, NamedTuple

import numba
import numpy as np
import torch
from numpy import float32
from numpy.typing import NDArray
from torch import Tensor

from .scheme import ISOTROPIC_BELOW, Scheme

Floats = NDArray[float32]

_LANES = 16
"""Rows have this margin and are worked on in multiples of it, so that no loop has a scalar tail."""
_ROWS_PER_THREAD = 24
"""A band repeats some of its neighbours' work, so thinner ones gain nothing."""
_PIXEL_STEPS_PER_CALL = 2**27
"""Python hears Ctrl-C only between calls."""

# `_nrt=False` leaves out the reference count that each view of a row would update atomically.
_OPTIONS: dict[str, Any] = {"fastmath": {"contract"}, "error_model": "numpy", "_nrt": False}
_kernel = numba.njit(forceinline=True, **_OPTIONS)


class _Constants(NamedTuple):
    far: float32
    near: float32
    centre: float32
    twist: float32
    """The weight of a block's squared mixed difference, beside its mean differences."""
    contrast: float32
    time_step: float32


class CpuDiffusion:
    """A `(3, H, W)` image as it diffuses."""

    def __init__(self, image: Tensor, scheme: Scheme) -> None:
        _, height, self._width = image.shape
        length = _round_up(self._width + 1) + 2 * _LANES
        # torch aligns its memory to cache lines, and NumPy does not.
        self._now, self._next = torch.zeros(2, height, 3, length).numpy()
        self._threads = torch.get_num_threads()
        self._bands = max(1, min(self._threads, height // _ROWS_PER_THREAD))
        self._scratch = torch.zeros(self._bands, _SCRATCH_ROWS, 3, length).numpy()
        self._pixels()[:] = image
        weights = (*scheme.gaussian()[:3], 1 - 2 * scheme.stencil)
        self._constants = _Constants(*map(float32, (*weights, scheme.contrast, scheme.time_step)))

    def advance(self, steps: int) -> Tensor:
        """The image after `steps` more steps. It is valid until the next call."""
        at_once = max(1, _PIXEL_STEPS_PER_CALL // self._now[:, 0].size)
        numba.set_num_threads(min(self._bands, numba.config.NUMBA_NUM_THREADS))  # type: ignore[attr-defined]
        torch.set_num_threads(self._threads)  # starting Numba's threads resets OpenMP's count
        for done in range(0, steps, at_once):
            count = min(at_once, steps - done)
            _advance(self._now, self._next, self._scratch, self._width, count, self._constants)
            if count % 2:
                self._now, self._next = self._next, self._now
        return self._pixels()

    def _pixels(self) -> Tensor:
        return torch.from_numpy(self._now)[..., _LANES : _LANES + self._width].transpose(0, 1)


def _round_up(count: int) -> int:
    return -(-count // _LANES) * _LANES


# The rows of a thread's scratch space, each with three planes.
_STRUCTURE, _SMOOTHED, _HALF_BLURRED, _TENSOR, _FLUX, _PENDING, _SCRATCH_ROWS = (
    0,
    5,
    7,
    8,
    9,
    10,
    11,
)


@numba.njit(cache=True, parallel=True)
def _advance(
    now: Floats, then: Floats, scratch: Floats, width: int, steps: int, constants: _Constants
) -> None:
    height, bands = len(now), len(scratch)
    for row in range(height):
        _mirror_margins(now[row], width)
    for _ in range(steps):
        for band in numba.prange(bands):
            first, end = band * height // bands, (band + 1) * height // bands
            _step_band(now, then, scratch[band], first, end, width, constants)
        now, then = then, now


@numba.njit(**_OPTIONS)
def _step_band(
    now: Floats, then: Floats, scratch: Floats, first: int, end: int, width: int, k: _Constants
) -> None:
    height = len(now)
    structure, half_blurred = scratch[_STRUCTURE : _STRUCTURE + 5], scratch[_HALF_BLURRED]
    tensor, flux, pending = scratch[_TENSOR], scratch[_FLUX], scratch[_PENDING]
    above, below = scratch[_SMOOTHED], scratch[_SMOOTHED + 1]

    ahead = max(first - 2, 0)
    _smooth(now, max(ahead - 1, 0), half_blurred, below, k)
    for block in range(first, end + 1):
        while ahead <= min(block + 2, height):
            above, below = below, above
            _smooth(now, min(ahead, height - 1), half_blurred, below, k)
            _structure(above, below, structure[ahead % 5], k)
            ahead += 1
        _blur_down(structure, block, height + 1, half_blurred, k)
        _mirror_margins(half_blurred, width + 1)
        _diffusion_tensor(half_blurred, tensor, k)

        upper, lower = max(block - 1, 0), min(block, height - 1)
        # The band's first block row finishes a pixel row that is another thread's to write.
        finished = then[upper] if block > first else half_blurred
        for channel in range(3):
            _flux(now[upper, channel], now[lower, channel], tensor, flux, k)
            _settle(now[upper, channel], flux, pending[channel], finished[channel])
        _mirror_margins(finished, width)


@_kernel
def _smooth(image: Floats, row: int, half_blurred: Floats, out: Floats, k: _Constants) -> None:
    _blur_down(image, row, len(image), half_blurred, k)
    for channel in range(3):
        source, target = half_blurred[channel], out[channel]
        for x in range(len(source) - 2 * _LANES):
            target[x + _LANES] = _blur_across(source, x + _LANES, k)
        target[_LANES - 1] = target[_LANES]


@_kernel
def _structure(above: Floats, below: Floats, out: Floats, k: _Constants) -> None:
    """Four times xx, xy and yy of each block, summed over the channels."""
    for block in range(out.shape[1] - 2 * _LANES):
        x = block + _LANES
        xx = xy = yy = mixed = float32(0)
        for channel in range(3):
            x1 = above[channel, x] - above[channel, x - 1]
            x2 = below[channel, x] - below[channel, x - 1]
            y1 = below[channel, x - 1] - above[channel, x - 1]
            y2 = below[channel, x] - above[channel, x]
            xx += (x1 + x2) * (x1 + x2)
            xy += (x1 + x2) * (y1 + y2)
            yy += (y1 + y2) * (y1 + y2)
            mixed += (x1 - x2) * (x1 - x2)
        out[0, x], out[1, x], out[2, x] = xx + k.twist * mixed, xy, yy + k.twist * mixed


@_kernel
def _diffusion_tensor(half_blurred: Floats, out: Floats, k: _Constants) -> None:
    """The time step times D, as half its trace, half its diagonal's difference, and D_xy."""
    one, per_contrast = float32(1), float32(0.125) / k.contrast
    for block in range(out.shape[1] - 2 * _LANES):
        x = block + _LANES
        xx = _blur_across(half_blurred[0], x, k)
        twice_xy = float32(2) * _blur_across(half_blurred[1], x, k)
        yy = _blur_across(half_blurred[2], x, k)
        gap = np.sqrt((xx - yy) * (xx - yy) + twice_xy * twice_xy)
        large, small = (xx + yy + gap) * per_contrast, (xx + yy - gap) * per_contrast
        # The diffusivities are one over these. A common denominator saves two divisions.
        across, along = np.sqrt(one + large * large), np.sqrt(one + small * small)
        scale = float32(0.5) * k.time_step / (across * along * gap)
        mean, slope = (along + across) * gap * scale, (along - across) * scale
        isotropic = gap < float32(4 * ISOTROPIC_BELOW)
        out[0, x] = k.time_step if isotropic else mean
        out[1, x] = float32(0) if isotropic else slope * (xx - yy)
        out[2, x] = float32(0) if isotropic else slope * twice_xy


@_kernel
def _flux(upper: Floats, lower: Floats, tensor: Floats, out: Floats, k: _Constants) -> None:
    """Each block's energy, derived by its two diagonal differences and by its mixed one."""
    for block in range(len(upper) - 2 * _LANES):
        x = block + _LANES
        falling, rising = lower[x] - upper[x - 1], upper[x] - lower[x - 1]
        mixed = (lower[x] - upper[x]) - (lower[x - 1] - upper[x - 1])
        mean, skew, xy = tensor[0, x], tensor[1, x], tensor[2, x]
        out[0, x] = (mean + xy) * falling + skew * rising
        out[1, x] = (mean - xy) * rising + skew * falling
        out[2, x] = k.twist * mean * mixed


@_kernel
def _settle(upper: Floats, flux: Floats, pending: Floats, finished: Floats) -> None:
    """Finish the pixel row above a block row, and note what the row below it is owed."""
    for pixel in range(len(upper) - 2 * _LANES):
        x = pixel + _LANES
        falling, rising, mixed = flux[0], flux[1], flux[2]
        twisted = mixed[x + 1] - mixed[x]
        finished[x] = upper[x] - (pending[x] + (rising[x] - falling[x + 1]) + twisted)
        pending[x] = (falling[x] - rising[x + 1]) - twisted


@_kernel
def _blur_down(rows: Floats, centre: int, count: int, out: Floats, k: _Constants) -> None:
    """`rows` holds all `count` rows, or is a ring of the latest ones."""
    a, b = (
        rows[_mirror(centre - 2, count) % len(rows)],
        rows[_mirror(centre - 1, count) % len(rows)],
    )
    d, e = (
        rows[_mirror(centre + 1, count) % len(rows)],
        rows[_mirror(centre + 2, count) % len(rows)],
    )
    c = rows[centre % len(rows)]
    for plane in range(3):
        for x in range(out.shape[1]):
            far, near = a[plane, x] + e[plane, x], b[plane, x] + d[plane, x]
            out[plane, x] = k.far * far + k.near * near + k.centre * c[plane, x]


@_kernel
def _blur_across(row: Floats, x: int, k: _Constants) -> float32:
    return (
        k.far * (row[x - 2] + row[x + 2]) + k.near * (row[x - 1] + row[x + 1]) + k.centre * row[x]
    )


@_kernel
def _mirror_margins(planes: Floats, count: int) -> None:
    for outside in (-2, -1, count, count + 1, count + 2):
        inside = _mirror(outside, count)
        for plane in range(3):
            planes[plane, _LANES + outside] = planes[plane, _LANES + inside]


@_kernel
def _mirror(index: int, count: int) -> int:
    while not 0 <= index < count:
        index = -1 - index if index < 0 else 2 * count - 1 - index
    return index
