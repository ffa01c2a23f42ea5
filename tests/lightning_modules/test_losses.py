import math

import numpy as np
import pytest
import torch
from torch import nn

from cuebridge.core.batches import Examples
from cuebridge.core.geometry import Geometry
from cuebridge.core.labels import IGNORE, LabelSpace
from cuebridge.lightning_modules import CycleGANModule, SupervisedModule, TaskAwareModule
from cuebridge.lightning_modules.fake_pool import FakePool
from cuebridge.lightning_modules.losses import CrossEntropy, class_weights
from cuebridge.networks import Network
from support import tiny

TWO = LabelSpace(["first", "second"])


class Affine(nn.Module):
    def __init__(self, scale, shift):
        super().__init__()
        self.scale, self.shift = nn.Parameter(torch.tensor(scale)), shift

    def forward(self, images):
        return self.scale * images + self.shift


class RedAsLogit(Network):
    """Its logits are the red value, and 0."""

    def __init__(self):
        super().__init__("segmentation", 2, (0, 0, 0), (1, 1, 1))

    def logits(self, normalised):
        return torch.stack([normalised[:, 0], 0 * normalised[:, 0]], dim=1)


def toy(cls, **settings):
    """Flat images: in [-1, 1] the source is s = 0.5 and the target is t = -0.5."""
    gan = nn.ModuleDict(
        {
            "to_source": Affine(0.5, 0.5),  # t -> 0.25, s -> 0.75
            "to_target": Affine(1.0, -0.6),  # s -> -0.1, t -> -1.1
            "source_discriminator": Affine(2.0, 0),
            "target_discriminator": Affine(-1.0, 0),
        }
    )
    module = cls(cyclegan=gan, expert=RedAsLogit(), labels=TWO, geometry=Geometry(), **settings)
    second_class = torch.ones(1, 2, 2, dtype=torch.int64)
    batch = {
        "source": Examples(torch.full((1, 3, 2, 2), 0.75), torch.empty(1, 0)),
        "target": Examples(torch.full((1, 3, 2, 2), 0.25), second_class),
    }
    return module, batch


TO_SOURCE = (2 * 0.25 - 1) ** 2
TO_TARGET = (0.1 - 1) ** 2
CYCLE = abs(0.25 - 0.6 + 0.5) + abs(0.5 * -0.1 + 0.5 - 0.5)
IDENTITY = 0.25 + 0.6
REST = TO_TARGET + 10 * CYCLE + 5 * IDENTITY
DISCRIMINATORS = ((1 - 1) ** 2 + 0.5**2) / 2 + ((0.5 - 1) ** 2 + 0.1**2) / 2
TASK = math.log(1 + math.exp(0.625))  # the expert sees 0.25 as 0.625 in [0, 1]


def test_stage_b_losses_equal_the_values_worked_out_by_hand():
    module, batch = toy(CycleGANModule)
    images = module.translate(batch)
    assert module.generator_loss(images, None).item() == pytest.approx(TO_SOURCE + REST)
    assert module.discriminator_loss(images).item() == pytest.approx(DISCRIMINATORS)


@pytest.mark.parametrize(("alpha", "scale"), [(0.9, 0.25), (0.5, 1), (1, 2)])
def test_stage_c_changes_only_the_term_towards_the_source(alpha, scale):
    module, batch = toy(TaskAwareModule, alpha=alpha, task_scale=scale)
    expected = (1 - alpha) * TO_SOURCE + alpha * scale * TASK + REST + DISCRIMINATORS
    assert module.training_step(batch, 0).item() == pytest.approx(expected)


def test_stage_a_loss_is_the_weighted_mean_over_labelled_pixels():
    module = SupervisedModule(RedAsLogit(), TWO, Geometry())
    module.cross_entropy.weights.copy_(torch.tensor([1.0, 3.0]))
    batch = {"labelled": Examples(torch.ones(1, 3, 1, 3), torch.tensor([[[0, 1, IGNORE]]]))}
    expected = (1 * math.log(1 + math.exp(-1)) + 3 * math.log(1 + math.e)) / (1 + 3)
    assert module.training_step(batch, 0).item() == pytest.approx(expected)


def test_class_weights_are_a_power_of_the_frequency():
    assert class_weights(torch.tensor([64, 36, 0]), 0.5).tolist() == pytest.approx([1.25, 5 / 3, 1])


def test_a_classifiers_class_255_counts():
    labels = LabelSpace([str(index) for index in range(300)], "classification")
    loss = CrossEntropy(labels)(torch.zeros(1, 300), torch.tensor([255]))
    assert loss.item() == pytest.approx(math.log(300))


@pytest.mark.parametrize("stage", ["a", "c"])
def test_a_batch_with_no_labelled_pixel_gives_a_finite_loss_and_gradient(stage):
    module, batch = tiny.module(stage), tiny.batch()
    for examples in batch.values():
        examples.labels.fill_(IGNORE)
    loss = module.training_step(batch, 0)
    loss.backward()
    assert loss.isfinite()
    assert all(p.grad.isfinite().all() for p in module.parameters() if p.requires_grad)


def test_the_pool_fills_and_then_shows_earlier_fakes_half_of_the_time():
    pool, rng = FakePool(5), np.random.default_rng(0)
    shown = [int(pool.exchange(torch.tensor([[index]]), rng)) for index in range(405)]
    assert shown[:5] == [0, 1, 2, 3, 4]
    assert 160 < sum(image < index for index, image in enumerate(shown)) < 240
    assert sorted(shown[5:] + [int(image) for image in pool.images]) == list(range(405))
