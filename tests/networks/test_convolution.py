import copy
from unittest import mock

import pytest
import torch
from torch import nn

from cuebridge.networks import convolution
from cuebridge.networks.convolution import QuickConv2d, quicken
from cuebridge.networks.layers import InstanceNorm


@pytest.fixture(autouse=True)
def _the_same_shortcuts_on_every_cpu(monkeypatch):
    monkeypatch.setattr(convolution, "_LEAST_WIDTH", 40)
    monkeypatch.setattr(convolution, "_FEWEST_PIXELS", 600)


def assert_agrees(quick, exact, features):
    """In outputs and in all gradients, with the plain layer in float64."""
    results = []
    for layer, precision in ((quick, torch.float32), (exact.double(), torch.float64)):
        given = features.detach().to(precision).requires_grad_()
        output = layer(given)
        torch.manual_seed(0)
        gradient = torch.randn(output.shape).to(precision)
        gradients = torch.autograd.grad(output, [given, *layer.parameters()], gradient)
        with torch.no_grad():
            results.append([output, layer(given), *gradients])
    for ours, theirs in zip(*results, strict=True):
        assert ours.shape == theirs.shape
        assert (ours - theirs).norm() < 2e-5 * theirs.norm()


@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last])
@pytest.mark.parametrize("padding", ["zeros", "reflect", "replicate", "circular"])
@pytest.mark.parametrize(
    ("outputs", "kernel", "shape"),
    [
        (48, 3, (1, 40, 24, 32)),
        (64, 3, (3, 48, 13, 18)),
        (40, 3, (1, 128, 2, 1101)),
        (3, 7, (2, 8, 10, 6)),
    ],
)
def test_a_shortcut_equals_the_convolution(outputs, kernel, shape, padding, layout):
    exact = nn.Conv2d(shape[1], outputs, kernel, padding=kernel // 2, padding_mode=padding)
    quick = copy.deepcopy(exact).to(memory_format=layout)
    quicken(quick)
    features = torch.randn(shape).contiguous(memory_format=layout)
    name = "_winograd" if kernel == 3 else "_four_at_once"
    with mock.patch.object(convolution, name, wraps=getattr(convolution, name)) as shortcut:
        assert_agrees(quick, exact, features)
    assert shortcut.call_count == 2


@pytest.mark.parametrize("other", [{"stride": 2}, {"dilation": 2}, {"groups": 2}, {"padding": 0}])
def test_other_convolutions_stay_plain(other):
    layer = nn.Conv2d(64, 64, 3, **{"padding": 1} | other)
    quicken(layer)
    assert not isinstance(layer, QuickConv2d)


def test_a_size_that_was_first_met_in_inference_still_trains():
    layer, features = nn.Conv2d(48, 48, 3, padding=1), torch.rand(1, 48, 25, 27)
    quicken(layer)
    with torch.inference_mode():
        layer(features)
    layer(features.requires_grad_()).sum().backward()
    assert features.grad.any()


@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last])
@pytest.mark.parametrize("count", [1, 3])
def test_instance_norm_equals_group_norm(count, layout):
    features = (torch.randn(count, 5, 7, 6) + 2).contiguous(memory_format=layout)
    assert_agrees(InstanceNorm(), nn.GroupNorm(5, 5, affine=False), features)


def test_a_shortcut_keeps_a_contiguous_layout():
    layer = nn.Conv2d(48, 48, 3, padding=1)
    quicken(layer)
    assert layer(torch.rand(1, 48, 32, 32)).view(1, -1).shape == (1, 48 * 32 * 32)
