"""The diffusion step as three Triton kernels, each with a thread per block or pixel.

Block `(i, j)` lies between the pixel rows `i - 1` and `i` and the columns `j - 1` and `j`.
"""

import torch
import triton
import triton.language as tl
from torch import Tensor

from .scheme import ISOTROPIC_BELOW, Scheme

_ROWS, _COLUMNS = tl.constexpr(4), tl.constexpr(64)
_ISOTROPIC_BELOW = tl.constexpr(ISOTROPIC_BELOW)
_STEPS_PER_GRAPH = 64
"""Replaying a CUDA graph saves the launches, which take longer than a small image's step."""


class GpuDiffusion:
    """A `(3, H, W)` image as it diffuses."""

    def __init__(self, image: Tensor, scheme: Scheme) -> None:
        _, height, width = image.shape
        self._scheme = scheme
        self._now = image.clone(memory_format=torch.contiguous_format)
        self._next = torch.empty_like(self._now)
        self._structure, self._tensor = image.new_empty(2, 3, height + 1, width + 1)

    def advance(self, steps: int) -> Tensor:
        """The image after `steps` more steps. It is valid until the next call."""
        with torch.cuda.device_of(self._now):
            # Kernels cannot compile inside a graph, so the first steps are always launched.
            replays, launches = divmod(steps - 2, _STEPS_PER_GRAPH)
            self._launch(min(steps, launches + 2))
            if replays > 0:
                graph = torch.cuda.CUDAGraph()
                with torch.cuda.graph(graph):
                    self._launch(_STEPS_PER_GRAPH)
                for _ in range(replays):
                    graph.replay()
                torch.cuda.synchronize()
        return self._now

    def _launch(self, steps: int) -> None:
        scheme, size = self._scheme, self._now.shape[1:]
        grid = size[1] // _COLUMNS.value + 1, size[0] // _ROWS.value + 1
        bell, twist = scheme.gaussian()[:3], 1 - 2 * scheme.stencil
        for _ in range(steps):
            _structure[grid](self._now, self._structure, *size, *bell, twist)
            _diffusion_tensor[grid](self._structure, self._tensor, *size, *bell, scheme.contrast)
            _descend[grid](self._now, self._tensor, self._next, *size, twist, scheme.time_step)
            self._now, self._next = self._next, self._now


@triton.jit
def _structure(image, out, height, width, far, near, centre, twist):
    """xx, xy and yy of each block of the smoothed image, summed over the channels."""
    i, j = _place()
    xx = tl.zeros((_ROWS, _COLUMNS), tl.float32)
    xy, yy = xx, xx
    for channel in tl.static_range(3):
        plane = image + channel * height * width
        # Smoothing and differencing commute, so one 6x6 window gives all four differences.
        x1, x2, y1, y2 = 0.0, 0.0, 0.0, 0.0
        for down in tl.static_range(6):
            row = plane + _mirror(i + down - 3, height) * width
            left, right = 0.0, 0.0
            for across in tl.static_range(6):
                value = tl.load(row + _mirror(j + across - 3, width))
                left += _tap(across - 2, far, near, centre) * value
                right += _tap(across - 3, far, near, centre) * value
            upper, lower = _tap(down - 2, far, near, centre), _tap(down - 3, far, near, centre)
            x1 += upper * (right - left)
            x2 += lower * (right - left)
            y1 += (lower - upper) * left
            y2 += (lower - upper) * right
        mixed = twist * (x1 - x2) * (x1 - x2)
        xx += (x1 + x2) * (x1 + x2) + mixed
        xy += (x1 + x2) * (y1 + y2)
        yy += (y1 + y2) * (y1 + y2) + mixed
    _store_blocks(out, i, j, height, width, xx / 4, xy / 4, yy / 4)


@triton.jit
def _diffusion_tensor(structure, out, height, width, far, near, centre, contrast):
    """D, as half its trace, half its diagonal's difference, and D_xy."""
    i, j = _place()
    plane = (height + 1) * (width + 1)
    xx, xy, yy = 0.0, 0.0, 0.0
    for down in tl.static_range(-2, 3):
        row = structure + _mirror(i + down, height + 1) * (width + 1)
        for across in tl.static_range(-2, 3):
            block = row + _mirror(j + across, width + 1)
            weight = _tap(down, far, near, centre) * _tap(across, far, near, centre)
            xx += weight * tl.load(block)
            xy += weight * tl.load(block + plane)
            yy += weight * tl.load(block + 2 * plane)
    gap = tl.sqrt((xx - yy) * (xx - yy) + 4 * xy * xy)
    large, small = (xx + yy + gap) / (2 * contrast), (xx + yy - gap) / (2 * contrast)
    across_edge, along_edge = tl.rsqrt(1 + large * large), tl.rsqrt(1 + small * small)
    isotropic = gap < _ISOTROPIC_BELOW
    mean = tl.where(isotropic, 1.0, (across_edge + along_edge) / 2)
    slope = tl.where(isotropic, 0.0, (across_edge - along_edge) / tl.maximum(gap, _ISOTROPIC_BELOW))
    _store_blocks(out, i, j, height, width, mean, slope * (xx - yy) / 2, slope * xy)


@triton.jit
def _descend(image, tensor, out, height, width, twist, time_step):
    """Move each pixel against the energy's gradient, which comes from its four blocks."""
    y, x = _place()
    inside = (y < height) & (x < width)
    y, x = tl.minimum(y, height - 1), tl.minimum(x, width - 1)
    blocks = (height + 1) * (width + 1)
    for channel in tl.static_range(3):
        plane = image + channel * height * width
        here = tl.load(plane + y * width + x)
        gradient = 0.0
        for down in tl.static_range(2):
            for across in tl.static_range(2):
                block = tensor + (y + down) * (width + 1) + x + across
                mean, skew = tl.load(block), tl.load(block + blocks)
                xy = tl.load(block + 2 * blocks) * (1 if down == across else -1)
                row, column = _mirror(y + 2 * down - 1, height), _mirror(x + 2 * across - 1, width)
                beside, under = (
                    tl.load(plane + y * width + column),
                    tl.load(plane + row * width + x),
                )
                opposite = tl.load(plane + row * width + column)
                gradient += (mean + xy) * (here - opposite) + skew * (under - beside)
                gradient += twist * mean * ((here - beside) - (under - opposite))
        tl.store(out + (channel * height + y) * width + x, here - time_step * gradient, inside)


@triton.jit
def _place():
    rows = tl.program_id(1) * _ROWS + tl.arange(0, _ROWS)
    columns = tl.program_id(0) * _COLUMNS + tl.arange(0, _COLUMNS)
    return rows[:, None], columns[None, :]


@triton.jit
def _store_blocks(out, i, j, height, width, first, second, third):
    plane, block = (height + 1) * (width + 1), out + i * (width + 1) + j
    inside = (i <= height) & (j <= width)
    tl.store(block, first, inside)
    tl.store(block + plane, second, inside)
    tl.store(block + 2 * plane, third, inside)


@triton.jit
def _tap(offset: tl.constexpr, far, near, centre):
    return centre * (offset == 0) + near * (offset * offset == 1) + far * (offset * offset == 4)


@triton.jit
def _mirror(index, count):
    """Right for any count up to 3 pixels outside. Further out, it is at least in range."""
    index = tl.where(index < 0, -1 - index, index)
    index = tl.where(index < count, index, 2 * count - 1 - index)
    return tl.minimum(tl.where(index < 0, -1 - index, index), count - 1)
