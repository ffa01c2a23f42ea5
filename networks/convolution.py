"""Convolutions that give `Conv2d`'s result with less arithmetic, where a CPU trains in float32."""

from collections.abc import Callable
from functools import lru_cache

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.backends.cpu import get_cpu_capability

# Winograd's F(4x4, 3x3), from Lavin and Gray, "Fast Algorithms for Convolutional Neural Networks"
# (2016): 36 products for a tile of 16 outputs, in place of 144.
_TILE, _WINDOW = 4, 6
_OF_INPUT, _OF_KERNEL, _TO_OUTPUT = (
    torch.kron(*[torch.tensor(one_axis, dtype=torch.float32)] * 2)
    for one_axis in (
        [
            [4, 0, -5, 0, 1, 0],
            [0, -4, -4, 1, 1, 0],
            [0, 4, -4, -1, 1, 0],
            [0, -2, -1, 2, 1, 0],
            [0, 2, -1, -2, 1, 0],
            [0, 4, 0, -5, 0, 1],
        ],
        [
            [1 / 4, 0, 0],
            [-1 / 6, -1 / 6, -1 / 6],
            [-1 / 6, 1 / 6, -1 / 6],
            [1 / 24, 1 / 12, 1 / 6],
            [1 / 24, -1 / 12, 1 / 6],
            [0, 0, 1],
        ],
        [[1, 1, 1, 1, 1, 0], [0, 1, -1, 2, -2, 0], [0, 1, 1, 4, 4, 0], [0, 1, -1, 8, -8, 1]],
    )
)
_LEAST_WIDTH, _FEWEST_PIXELS = (256, 4000) if get_cpu_capability() == "AVX512" else (40, 600)
"""Below these, the transforms cost more than they save. The width is a mean of both channels.
AVX-512 speeds up the plain convolution more than the transforms."""
_VALUES_AT_ONCE = 2**20


class QuickConv2d(nn.Conv2d):
    """Takes a shortcut where one pays, and is a plain `Conv2d` on a GPU and in an export."""

    def forward(self, features: Tensor) -> Tensor:
        if _is_plain_float32(features):
            count, _, height, width = features.shape
            is_wide = 2 / (1 / self.in_channels + 1 / self.out_channels) >= _LEAST_WIDTH
            if self.kernel_size == (3, 3) and is_wide and count * height * width >= _FEWEST_PIXELS:
                return self._by(_winograd, features)
            if self.out_channels <= 4 and self.kernel_size == (7, 7) and not (height | width) % 2:
                return self._by(_four_at_once, features)
        return super().forward(features)

    def _by(self, shortcut: Callable[[Tensor, Tensor, str], Tensor], features: Tensor) -> Tensor:
        result = shortcut(features, self.weight, self.padding_mode)
        result = result if self.bias is None else result + self.bias[:, None, None]
        # A user's module may call `view` on it.
        keeps_layout = features.is_contiguous() and self.weight.is_contiguous()
        return result.contiguous() if keeps_layout else result


def quicken(network: nn.Module) -> None:
    """Give the shortcuts to every convolution that keeps its input's size. No weight changes."""
    for layer in network.modules():
        if type(layer) is nn.Conv2d and layer.kernel_size in ((3, 3), (7, 7)):
            keeps_size = layer.padding == (layer.kernel_size[0] // 2,) * 2
            if keeps_size and (layer.stride, layer.dilation, layer.groups) == ((1, 1), (1, 1), 1):
                layer.__class__ = QuickConv2d


def _is_plain_float32(features: Tensor) -> bool:
    return (
        not torch.compiler.is_compiling()
        and not torch.is_autocast_enabled("cpu")
        and (features.device.type, features.dtype, features.ndim) == ("cpu", torch.float32, 4)
    )


def _winograd(features: Tensor, kernel: Tensor, padding: str) -> Tensor:
    (count, inputs, height, width), outputs = features.shape, len(kernel)
    pixels = features.permute(0, 2, 3, 1).reshape(-1, inputs)
    if padding == "zeros":
        pixels = F.pad(pixels, (0, 0, 0, 1))
    kernel = (_OF_KERNEL @ kernel.permute(2, 3, 1, 0).reshape(9, -1)).view(-1, inputs, outputs)

    def convolve(windows: Tensor) -> Tensor:
        gathered = pixels.index_select(0, windows.flatten()).view(*windows.shape, inputs)
        transformed = _OF_INPUT.expand(len(windows), -1, -1).bmm(gathered)
        products = transformed.transpose(0, 1).bmm(kernel).transpose(0, 1)
        return _TO_OUTPUT.expand(len(windows), -1, -1).bmm(products)

    # Parts stay in the CPU's cache, but the gradient of each would be as large as the whole input.
    windows = _windows(count, height, width, padding)
    at_once = max(_VALUES_AT_ONCE // (_WINDOW**2 * inputs), 256)
    parts = [windows] if pixels.requires_grad else windows.split(at_once)
    tiles = torch.cat([*map(convolve, parts)]) if len(parts) > 1 else convolve(windows)
    rows = -(-height // _TILE)
    tiles = tiles.view(count, rows, -1, _TILE, _TILE, outputs).transpose(2, 3)
    whole = tiles.reshape(count, rows * _TILE, -1, outputs)
    return whole[:, :height, :width].contiguous().permute(0, 3, 1, 2)


@lru_cache(maxsize=32)
@torch.inference_mode(False)
def _windows(count: int, height: int, width: int, padding: str) -> Tensor:
    """The pixel at each place of each tile's window. The one after the last stands for zero."""
    total = count * height * width
    places = _padded(torch.arange(total).view(count, 1, height, width), 1, padding, total)
    places = F.pad(places, (0, -width % _TILE, 0, -height % _TILE), mode="replicate")
    windows = places.unfold(2, _WINDOW, _TILE).unfold(3, _WINDOW, _TILE)
    return windows.reshape(-1, _WINDOW**2)


def _four_at_once(features: Tensor, kernel: Tensor, padding: str) -> Tensor:
    """Three channels leave most of a vector register idle, so 2x2 pixels become 12 channels."""
    shifted = [
        F.pad(kernel, (right, 1 - right, down, 1 - down)) for down in (0, 1) for right in (0, 1)
    ]
    kernels = torch.stack(shifted, dim=1).flatten(0, 1)
    return F.pixel_shuffle(F.conv2d(_padded(features, 3, padding), kernels, stride=2), 2)


def _padded(maps: Tensor, margin: int, padding: str, zero: int = 0) -> Tensor:
    if padding == "zeros":
        return F.pad(maps, [margin] * 4, value=zero)
    return F.pad(maps, [margin] * 4, padding)
