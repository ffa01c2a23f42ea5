"""The diffusion step as two Triton kernels.

A thread sweeps down some rows of one column, and keeps the latest in tuples, which are registers.
Block `(i, j)` lies between the pixel rows `i - 1` and `i` and the columns `j - 1` and `j`.
"""

import torch
import triton
import triton.language as tl
from torch import Tensor

from .scheme import ISOTROPIC_BELOW, Scheme

_COLUMNS = tl.constexpr(128)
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
        self._structure = image.new_empty(3, height + 1, width + 1)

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
        # Long sweeps repeat fewer rows, but a small image needs short ones to occupy the GPU.
        rows = min(max(size.numel() // 2**17, 2), 32)
        grid = size[1] // _COLUMNS.value + 1, size[0] // rows + 1
        shared = *size, rows, tuple(scheme.gaussian()[:3]), 1 - 2 * scheme.stencil
        for _ in range(steps):
            _structure[grid](self._now, self._structure, *shared)
            _descend[grid](
                self._now, self._structure, self._next, *shared, scheme.contrast, scheme.time_step
            )
            self._now, self._next = self._next, self._now


@triton.jit(do_not_specialize=["height", "width", "rows"])
def _structure(image, out, height, width, rows, bell, twist):
    """xx, xy and yy of each block of the smoothed image, summed over the channels."""
    top, j, zero = _place(rows)
    blocks, nothing = (height + 1) * (width + 1), (zero, zero, zero, zero, zero, zero)
    history, above = (nothing, nothing, nothing, nothing), nothing
    for i in range(top - 5, top + rows):
        history, below = _blur_next(history, image, i + 2, j - 1, height, width, bell)
        xx, xy, yy = zero, zero, zero
        for left in tl.static_range(0, 6, 2):
            x1, x2 = above[left + 1] - above[left], below[left + 1] - below[left]
            y1, y2 = below[left] - above[left], below[left + 1] - above[left + 1]
            mixed = twist * (x1 - x2) * (x1 - x2)
            xx += (x1 + x2) * (x1 + x2) + mixed
            xy += (x1 + x2) * (y1 + y2)
            yy += (y1 + y2) * (y1 + y2) + mixed
        block = out + i * (width + 1) + j
        inside = j <= tl.where((top <= i) & (i <= height), width, -1)
        tl.store(block, xx * 0.25, inside)
        tl.store(block + blocks, xy * 0.25, inside)
        tl.store(block + 2 * blocks, yy * 0.25, inside)
        above = below


@triton.jit(do_not_specialize=["height", "width", "rows"])
def _descend(image, structure, out, height, width, rows, bell, twist, contrast, time_step):
    """Each block row finishes the pixel row above it, and leaves the one below a pending part."""
    top, x, zero = _place(rows)
    nothing = zero, zero, zero, zero, zero, zero
    history, pending = (nothing, nothing, nothing, nothing), (zero, zero, zero)
    for i in range(top - 4, top):
        history, _ = _blur_next(history, structure, i + 2, x, height + 1, width + 1, bell)
    for i in range(top, top + rows + 1):
        history, blurred = _blur_next(history, structure, i + 2, x, height + 1, width + 1, bell)
        left = _diffusion_tensor(blurred[0], blurred[2], blurred[4], 0.5 / contrast)
        right = _diffusion_tensor(blurred[1], blurred[3], blurred[5], 0.5 / contrast)
        owed = ()
        for channel in tl.static_range(3):
            plane = channel * height * width
            upper = _load_row(image + plane, i - 1, x - 1, height, width, 3)
            lower = _load_row(image + plane, i, x - 1, height, width, 3)
            left_falling, left_rising, left_mixed = _flux(upper, lower, 0, left)
            right_falling, right_rising, right_mixed = _flux(upper, lower, 1, right)
            twisted = twist * (right_mixed - left_mixed)
            gradient = pending[channel] + (left_rising - right_falling) + twisted
            owed += ((left_falling - right_rising) - twisted,)
            inside = x < tl.where((top < i) & (i <= height), width, 0)
            tl.store(out + plane + (i - 1) * width + x, upper[1] - time_step * gradient, inside)
        pending = owed


@triton.jit
def _flux(upper, lower, left: tl.constexpr, tensor):
    """A block's energy, derived by its two diagonal differences and by its mixed one."""
    mean, skew, xy = tensor
    falling, rising = lower[left + 1] - upper[left], upper[left + 1] - lower[left]
    mixed = (lower[left + 1] - upper[left + 1]) - (lower[left] - upper[left])
    return (
        (mean + xy) * falling + skew * rising,
        (mean - xy) * rising + skew * falling,
        mean * mixed,
    )


@triton.jit
def _diffusion_tensor(xx, xy, yy, per_two_contrasts):
    """D, as half its trace, half its diagonal's difference, and D_xy."""
    gap = tl.sqrt((xx - yy) * (xx - yy) + 4 * xy * xy)
    large, small = (xx + yy + gap) * per_two_contrasts, (xx + yy - gap) * per_two_contrasts
    across, along = tl.rsqrt(1 + large * large), tl.rsqrt(1 + small * small)
    isotropic = gap < _ISOTROPIC_BELOW
    slope = tl.where(isotropic, 0.0, (across - along) / tl.maximum(gap, _ISOTROPIC_BELOW))
    return tl.where(isotropic, 1.0, (across + along) * 0.5), slope * (xx - yy) * 0.5, slope * xy


@triton.jit
def _blur_next(history, planes, row, left, height, width, bell):
    """Take in a row of three planes, and give the blur of the row two above it.

    A row is six values: each plane at the column `left` and at the next.
    """
    newest, blurred = (), ()
    for plane in tl.static_range(3):
        a, b, c, d, e, f = _load_row(
            planes + plane * height * width, row, left - 2, height, width, 6
        )
        newest += (_blur(a, b, c, d, e, bell), _blur(b, c, d, e, f, bell))
    first, second, third, fourth = history
    for k in tl.static_range(6):
        blurred += (_blur(first[k], second[k], third[k], fourth[k], newest[k], bell),)
    return (second, third, fourth, newest), blurred


@triton.jit
def _blur(a, b, c, d, e, bell):
    return bell[0] * (a + e) + bell[1] * (b + d) + bell[2] * c


@triton.jit
def _load_row(plane, row, left, height, width, count: tl.constexpr):
    start, values = plane + _mirror(row, height) * width, ()
    for across in tl.static_range(count):
        values += (tl.load(start + _mirror(left + across, width)),)
    return values


@triton.jit
def _place(rows):
    """The sweep's first row, each thread's column, and a zero for each."""
    columns = tl.program_id(0) * _COLUMNS + tl.arange(0, _COLUMNS)
    return tl.program_id(1) * rows, columns, tl.zeros((_COLUMNS,), tl.float32)


@triton.jit
def _mirror(index, count):
    """Right for any count up to 3 pixels outside. Further out, it is at least in range."""
    index = tl.where(index < 0, -1 - index, index)
    index = tl.where(index < count, index, 2 * count - 1 - index)
    return tl.minimum(tl.where(index < 0, -1 - index, index), count - 1)
