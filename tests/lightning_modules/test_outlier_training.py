import pytest
import torch
import torch.nn.functional as F

from cuebridge.core.batches import Examples
from cuebridge.core.geometry import Geometry
from cuebridge.core.labels import IGNORE, INLIER, OUTLIER, LabelSpace
from cuebridge.lightning_modules import LadderModule, OutlierModule
from cuebridge.lightning_modules.losses import CrossEntropy, smallness
from cuebridge.networks import Generator, OpenSetSegmenter
from support import tiny
from support.outliers import ladder, outlier_data


def module(generator=None, small_weight=20, **settings):
    network = OpenSetSegmenter(ladder(), **settings)
    common = {"labels": tiny.LABELS, "geometry": Geometry(), "class_balance": 0}
    return OutlierModule(network=network, generator=generator, small_weight=small_weight, **common)


def loss(trained, labels):
    images = torch.rand(2, 3, 32, 32, generator=torch.Generator().manual_seed(0))
    labels = torch.as_tensor(labels, dtype=torch.uint8).expand(2, 32, 32)
    return trained.training_step({"pasted": Examples(images, labels)}, 0)


def test_a_coarse_cell_learns_the_distribution_of_its_labels_unless_most_are_ignored():
    labels = torch.tensor([[[0, 0, 1, IGNORE, 1, IGNORE], [0, 1, IGNORE, IGNORE, 1, IGNORE]]])
    logits = torch.randn(1, 2, 1, 3)
    first, _, last = -logits.log_softmax(1)[0, :, 0].T
    expected = (0.75 * first[0] + 0.25 * first[1] + last[1]) / 2
    actual = CrossEntropy(LabelSpace(["a", "b"])).per_cell(logits, labels)
    torch.testing.assert_close(actual, expected)


def test_the_joint_loss_is_the_papers():
    trained = module(joint=True, widths=None, small_weight=1).eval()
    labels = torch.tensor([3] * 16 + [OUTLIER] * 16)
    network = trained.pipeline.network
    images = torch.rand(2, 3, 32, 32, generator=torch.Generator().manual_seed(0))

    def head_loss(outputs, columns):
        full = F.interpolate(outputs[-1], 32, mode="bilinear")
        main = F.cross_entropy(full, columns.expand(2, 32, 32), ignore_index=IGNORE)
        auxiliary = []
        for logits in outputs[:-1]:
            goal = (columns[:, None] == torch.arange(logits.shape[1])).float()
            goal = goal.view(logits.shape[-1], -1, logits.shape[1]).sum(1)
            goal = F.normalize(goal, p=1).T[:, None].expand_as(logits)
            auxiliary.append(-(goal * logits.log_softmax(1)).sum() / goal.sum())
        return 0.6 * main + 0.4 * sum(auxiliary) / 3

    heads = network.two_heads(network.normalise(images))
    classes = head_loss(heads.classes, labels.masked_fill(labels == OUTLIER, IGNORE))
    expected = classes + 0.2 * head_loss(heads.outlier, (labels == OUTLIER).long())
    torch.testing.assert_close(loss(trained, labels), expected)


def test_a_small_outlier_counts_more_by_the_pixel_than_a_large_one():
    mask = torch.zeros(1, 96, 320, dtype=torch.bool)
    mask[0, :, :96] = mask[0, 40:56, 160:176] = mask[0, 48, 280] = True
    weights = smallness(mask, 20)[0, 48]
    assert weights[[40, 130, 168, 280]].tolist() == pytest.approx([1, 1, 56**2 / 16**2, 20])
    logits, labels = torch.randn(1, 2, 3), torch.tensor([[0, 1, 1]])
    weighted = CrossEntropy(LabelSpace(["a", "b"]))(logits, labels, torch.tensor([[1.0, 2, 0]]))
    torch.testing.assert_close(weighted, F.cross_entropy(logits[..., [0, 1, 1]], labels))


@pytest.mark.parametrize("label", [OUTLIER, INLIER])
def test_pixels_without_a_class_teach_the_head_alone(label):
    trained = module(joint=True)
    loss(trained, label).backward()
    network = trained.pipeline.network
    assert not any(weights.grad.any() for weights in network.segmenter.heads.parameters())
    assert all(weights.grad.any() for weights in network.heads.parameters())


def test_a_batch_of_void_gives_zero_and_stays_on_the_graph():
    value = loss(module(joint=True), IGNORE)
    assert value == 0
    assert value.requires_grad


def test_phase_one_trains_every_auxiliary_head(cache):
    trained = LadderModule(network=ladder(), labels=tiny.LABELS, geometry=Geometry())
    before = tiny.snapshot(trained.pipeline.network.heads)
    tiny.trainer(2).fit(trained, tiny.data(cache))
    after = tiny.snapshot(trained.pipeline.network.heads)
    assert not any(torch.equal(before[key], after[key]) for key in before)


@pytest.mark.parametrize("joint", [False, True])
def test_only_joint_training_changes_the_segmenter_and_nothing_the_generator(joint, cache):
    trained = module(Generator(4, 1), joint=joint)
    network = trained.pipeline.network
    parts = network.segmenter, trained.pipeline.generator, network.heads
    before = [tiny.snapshot(part) for part in parts]
    tiny.trainer(3).fit(trained, outlier_data(cache))
    unchanged = [tiny.same(old, tiny.snapshot(p)) for old, p in zip(before, parts, strict=True)]
    assert unchanged == [not joint, True, False]


def test_a_generator_keeps_its_batch_norm_statistics():
    generator = Generator(4, 1, norm="batch")
    before = tiny.snapshot(generator)
    loss(module(generator).train(), [OUTLIER] * 32)
    assert tiny.same(before, tiny.snapshot(generator))
