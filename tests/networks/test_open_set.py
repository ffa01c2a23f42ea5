from pathlib import Path

import pytest
import torch

from cuebridge.core.errors import UserError
from cuebridge.core.geometry import Geometry
from cuebridge.core.labels import OUTLIER
from cuebridge.inference import load_pipeline
from cuebridge.networks import (
    Ladder,
    LateFusion,
    OpenSetSegmenter,
    Pipeline,
    PixelNetwork,
    Segmenter,
)
from cuebridge.networks.base import checkpoint_of
from cuebridge.networks.outlier_scores import SCORES, Evidence
from support import tiny
from support.outliers import ladder

CLASSES = len(tiny.LABELS)
SEGMENTERS = {
    "ladder": ladder,
    "ladder on a transformer": lambda: ladder("test_vit"),
    "unet": tiny.segmenter,
    "deeplab": lambda: tiny.segmenter("deeplabv3", "resnet18"),
    "sliding segformer": lambda: Segmenter(CLASSES, "segformer", "mit_b0", window=(32, 24)),
    "dpt": lambda: Segmenter(CLASSES, "dpt", "tu-test_vit", options={"dynamic_img_size": True}),
    "colour": lambda: PixelNetwork(CLASSES, (8,), view="hs"),
    "fusion": lambda: LateFusion({"a": tiny.segmenter(), "b": PixelNetwork(CLASSES, (8,))}),
}


@pytest.mark.parametrize(
    "backbone",
    [
        "densenet121",
        "test_convnext",
        "test_efficientnet",
        "test_vit",
        "swin_tiny_patch4_window7_224",
    ],
)
def test_a_ladder_takes_any_kind_of_backbone_and_any_size_and_ends_at_stride_four(backbone):
    network = ladder(backbone).eval()
    assert network(torch.rand(1, 3, 41, 67)).shape == (1, CLASSES, 41, 67)
    logits = network.activations(torch.rand(1, 3, 64, 128)).logits
    assert len(logits) == 4
    assert logits[-1].shape[-2:] == (16, 32)


def test_a_frozen_backbone_keeps_its_batch_norm_statistics():
    network = ladder(freeze_backbone=True).train()
    before = tiny.snapshot(network.backbone)
    network(torch.rand(2, 3, 32, 32)).sum().backward()
    assert tiny.same(before, tiny.snapshot(network.backbone))
    assert all(weights.grad is None for weights in network.backbone.parameters())


def test_a_misspelt_backbone_gets_a_suggestion():
    with pytest.raises(UserError, match="Did you mean 'densenet121'"):
        Ladder(3, "densnet121")


def test_a_backbone_for_one_image_size_is_refused():
    with pytest.raises(UserError, match="images of any size"):
        ladder("maxvit_pico_rw_256")


@pytest.mark.parametrize("widths", [(8, 8, 8), None])
@pytest.mark.parametrize("kind", SEGMENTERS)
def test_any_segmenter_takes_a_head_and_keeps_its_logits(kind, widths):
    segmenter, images = SEGMENTERS[kind]().eval(), torch.rand(2, 3, 41, 67)
    expected = segmenter(images)
    network = OpenSetSegmenter(segmenter, widths=widths).eval()
    both = network.open_logits(images)
    assert both.shape == (2, CLASSES + 1, 41, 67)
    torch.testing.assert_close(both[:, :-1], expected)
    torch.testing.assert_close(network(images), expected)


def test_each_score_follows_its_definition():
    logits, head = 3 * torch.randn(2, 5, 4, 4).double(), torch.randn(2, 4, 4).double()
    shares, energy = logits.softmax(1), -logits.logsumexp(1)
    expected = {
        "head": head,
        "combined": head.sigmoid().log() + energy,
        "max_softmax": (1 - shares.amax(1)).logit(),
        "max_logit": -logits.amax(1),
        "entropy": torch.special.entr(shares).sum(1).log(),
        "energy": energy,
    }
    actual = {name: Evidence(torch.cat([logits, head[:, None]], 1)).score(name) for name in SCORES}
    torch.testing.assert_close(actual, expected)


@pytest.mark.parametrize("name", ["max_softmax", "entropy"])
def test_pixels_that_are_all_but_certain_are_still_told_apart(name):
    logits = torch.tensor([[30.0, 40, 500], [0, 0, 0]]).view(1, 2, 1, 3)
    scores = Evidence(torch.cat([logits, torch.zeros(1, 1, 1, 3)], 1)).score(name).flatten()
    assert scores[0] > scores[1] > scores[2] > -float("inf")


def test_prediction_flags_by_the_score_and_threshold_in_the_checkpoint():
    pipeline = Pipeline(OpenSetSegmenter(ladder()), tiny.LABELS, Geometry(32)).eval()
    images = torch.rand(1, 3, 41, 67)
    energy = -pipeline(images).logsumexp(1)
    below, above = energy.flatten().sort().values[2000:2002].tolist()
    pipeline.network.calibrate("energy", (below + above) / 2)
    checkpoint_of({"pipeline": pipeline}).write(Path("model.ckpt"))
    expected = pipeline(images).argmax(1).masked_fill(energy > below, OUTLIER)
    assert (load_pipeline("model.ckpt").predict(images) != expected).sum() <= 2
    assert (expected == OUTLIER).sum() == 41 * 67 - 2001
