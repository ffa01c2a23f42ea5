import copy

import pytest
import torch
from torch import nn

from cuebridge.core.errors import UserError
from cuebridge.networks import Discriminator, Generator
from cuebridge.networks.layers import InstanceNorm


def weight_count(network):
    return sum(parameter.numel() for parameter in network.parameters())


def test_the_default_networks_have_the_size_of_cyclegans():
    # CycleGAN's have 11,378,179 and 2,764,737 weights, with a bias before each norm.
    assert weight_count(Generator()) == 11_378_179 - (64 + 128 + 256 + 18 * 256 + 128 + 64)
    assert weight_count(Discriminator()) == 2_764_737 - (128 + 256 + 512)


def test_a_patch_is_70_pixels_wide():
    convolutions = [m for m in Discriminator(4).layers if isinstance(m, nn.Conv2d)]
    image = torch.rand(1, 3, 160, 160, requires_grad=True)
    nn.Sequential(*convolutions)(image)[0, 0, 9, 9].backward()
    assert image.grad[0].abs().sum((0, 1)).count_nonzero() == 70


@pytest.mark.parametrize("upsampling", ["transposed", "resize"])
@pytest.mark.parametrize("remainder", range(4))
def test_a_translation_keeps_the_size(upsampling, remainder):
    images = torch.rand(1, 3, 8 + remainder, 15 - remainder)
    assert Generator(4, 1, upsampling)(images).shape == images.shape


def test_too_small_an_image_is_explained():
    with pytest.raises(UserError, match="at least 8 pixels"):
        Generator(4, 1)(torch.rand(1, 3, 4, 32))


@pytest.mark.parametrize("depth", [1, 2, 3, 4])
def test_the_discriminator_takes_its_smallest_size(depth):
    discriminator = Discriminator(2, depth)
    side = discriminator.min_size
    assert discriminator(torch.rand(1, 3, side, side)).shape == (1, 1, 1, 1)


class InstanceNormByFormula(nn.Module):
    def forward(self, features):
        variance, mean = torch.var_mean(features, (2, 3), keepdim=True, correction=0)
        return (features - mean) / (variance + 1e-5).sqrt()


@pytest.mark.parametrize("build", [lambda: Generator(8, 2), lambda: Discriminator(8, 2)])
def test_gradients_are_right_for_one_channels_last_image(build):
    torch.manual_seed(0)
    network = build().to(memory_format=torch.channels_last)
    reference = copy.deepcopy(network).to(torch.float64, memory_format=torch.contiguous_format)
    for parent in list(reference.modules()):
        for name, child in parent.named_children():
            if isinstance(child, InstanceNorm):
                setattr(parent, name, InstanceNormByFormula())

    image = torch.rand(1, 3, 32, 32) * 2 - 1
    network(image).square().sum().backward()
    reference.layers(image.double()).square().sum().backward()
    for ours, exact in zip(network.parameters(), reference.parameters(), strict=True):
        assert (ours.grad - exact.grad).norm() < 1e-3 * exact.grad.norm()
