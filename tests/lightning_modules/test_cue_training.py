import math

import pytest
import torch

from cuebridge.core.geometry import Geometry
from cuebridge.core.labels import LabelSpace
from cuebridge.lightning_modules import EdgeModule, FusionModule
from cuebridge.lightning_modules.metrics import Influence, NegativeLogLikelihood
from cuebridge.networks import EdgeDetector, LateFusion, PixelNetwork
from cuebridge.networks.hed import EDGE_LABELS
from support import tiny


def fusing(fusion, **settings):
    return FusionModule(network=fusion, labels=tiny.LABELS, geometry=Geometry(), **settings)


@pytest.mark.parametrize("sharpness", [1, 3])
def test_the_gates_loss_is_the_nll_of_the_sharpened_combination(sharpness):
    experts = {view: PixelNetwork(len(tiny.LABELS), view=view) for view in ("grey", "hs")}
    module, batch = fusing(LateFusion(experts), sharpness=sharpness).eval(), tiny.batch()
    images, labels = batch["labelled"]
    combined = sum(expert(images).softmax(1) / 2 for expert in experts.values()) ** sharpness
    likelihood = combined.gather(1, labels[:, None])[:, 0] / combined.sum(1)
    assert module.training_step(batch, 0).item() == pytest.approx(-likelihood.log().mean().item())


def test_the_gate_learns_and_the_experts_stay_bit_identical(cache):
    experts = {"O": tiny.segmenter(), "V": PixelNetwork(len(tiny.LABELS), view="grey")}
    fusion = LateFusion(experts)
    before, gate = tiny.snapshot(fusion.experts), tiny.snapshot(fusion.gate)
    tiny.trainer(3, val_check_interval=2).fit(fusing(fusion), tiny.data(cache))
    assert tiny.same(before, tiny.snapshot(fusion.experts))
    assert all(not torch.equal(gate[name], now) for name, now in fusion.gate.named_parameters())


def test_each_of_heds_outputs_has_a_class_balanced_loss():
    detector = EdgeDetector("test_resnet", 3, pretrained=False)
    for side, bias in zip(detector.sides, (-1.0, 0.0, 4.0), strict=True):
        side.bias.data.fill_(bias)
    module = EdgeModule(detector, EDGE_LABELS, Geometry(), class_balance=1)
    labels = torch.zeros(2, 20, 20, dtype=torch.uint8)
    labels[:, 0] = 1
    module.cross_entropy.weights.copy_(torch.tensor([20 / 19, 20]))
    loss = module.training_step({"labelled": (torch.rand(2, 3, 20, 20), labels)}, 0)
    outputs = [-1, 0, 4, 1]  # the fusion starts as the mean of the sides
    expected = sum(math.log1p(math.exp(z)) + math.log1p(math.exp(-z)) for z in outputs) / 2
    assert loss.item() == pytest.approx(expected, rel=1e-5)


def test_segformers_optimiser_settings(cache):
    settings = {"weight_decay": 0.01, "head_rate": 10, "warmup": 0.5, "decay_power": 1}
    module, trainer = tiny.module("a", **settings), tiny.trainer(2, limit_val_batches=0)
    trainer.fit(module, tiny.data(cache))
    groups = trainer.optimizers[0].param_groups
    treated = {p: (group["lr"], group["weight_decay"]) for group in groups for p in group["params"]}
    model = module.pipeline.network.model
    assert treated[model.segmentation_head[0].weight] == (1e-2, 0.01)
    assert treated[model.segmentation_head[0].bias] == (1e-2, 0)
    assert treated[next(model.encoder.parameters())] == (1e-3, 0.01)
    assert [module.decay(progress) for progress in (0.25, 0.5, 0.875)] == [0.5, 1, 0.25]


def test_the_likelihood_is_summed_by_true_class_without_void():
    metric = NegativeLogLikelihood(LabelSpace(["a", "b"]))
    said = torch.tensor([[0.5, 0.25, 0.1, 0.9], [0.5, 0.75, 0.9, 0.1]]).log()
    metric.update(said[None, :, None], torch.tensor([[[0, 0, 1, 255]]], dtype=torch.uint8))
    assert metric.compute().tolist() == pytest.approx([math.log(8), -math.log(0.9)], abs=1e-4)


def test_influence_is_summed_by_class_and_by_distance_from_a_border():
    metric = Influence(LabelSpace(["a", "b"]), experts=2)
    mask = torch.tensor([[[0, 0, 0, 0, 0, 1, 255]]], dtype=torch.uint8)
    first = torch.tensor([[0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7]])
    metric.update(torch.stack([first, 1 - first])[None], mask)
    sums = metric.compute()
    assert sums[0, :4, 0].tolist() == pytest.approx([0.5, 0.4, 0.3 + 0.2, 0.1], abs=1e-4)
    assert sums[1, 0].tolist() == pytest.approx([0.6, 0.4], abs=1e-4)
    assert sums.sum() == pytest.approx(6, abs=1e-3)
