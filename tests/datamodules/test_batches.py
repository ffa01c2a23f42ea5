import numpy as np
import pytest
import torch

from cuebridge.core.labels import IGNORE
from cuebridge.datamodules import Augmentation, Stream
from cuebridge.datamodules.batching import ScoringBatches, TrainingBatches
from support import tiny

PLAIN = Augmentation(flip=False)


def numbered(count):
    """Samples whose label is their index."""
    image = torch.randint(256, (3, 8, 8), dtype=torch.uint8, generator=torch.manual_seed(0))
    return [(image, torch.tensor(index)) for index in range(count)]


def cropping(augmentation, size):
    return lambda samples, index, rng: augmentation(*samples[index], size, rng)


def test_each_pass_shows_every_sample_once_in_an_order_of_its_own():
    batches = TrainingBatches(
        {"a": numbered(9), "b": numbered(9)}, cropping(PLAIN, (8, 8)), 2, seed=0
    )
    a, b = (torch.cat([batches[i][name].labels for i in range(9)]).tolist() for name in "ab")
    assert sorted(a[:9]) == sorted(a[9:]) == list(range(9))
    assert a[:9] != a[9:]
    assert a != b


def test_the_ranks_parts_make_up_the_batch_of_one_rank():
    def images(*place):
        varied = cropping(Augmentation(zoom=1.5, colour=0.3), (4, 4))
        return TrainingBatches({"a": numbered(5)}, varied, 4, 0, *place)[3]["a"].images

    assert torch.equal(torch.cat([images(0, 2), images(1, 2)]), images(0, 1))


@pytest.mark.parametrize("images", [1, 5])
def test_two_ranks_take_equal_steps_and_count_each_image_once(images, cache):
    dataset = tiny.data(cache, val=images).domain
    parts = [ScoringBatches(dataset, "val", rank, 2) for rank in range(2)]
    assert len(parts[0]) == len(parts[1])
    masks = [part[index].labels for part in parts for index in range(len(part))]
    assert sum(bool((mask != IGNORE).any()) for mask in masks) == images


@pytest.mark.parametrize("seed", range(8))
def test_a_mask_stays_on_its_image(seed):
    blocks = torch.randint(2, (6, 8), dtype=torch.uint8, generator=torch.manual_seed(seed))
    mask = blocks.repeat_interleave(8, 0).repeat_interleave(8, 1)
    image = (255 * mask).expand(3, -1, -1)
    image, mask = Augmentation(zoom=2)(image, mask, (24, 32), np.random.default_rng(seed))
    clear = (image[0] - 0.5).abs() > 0.3
    assert clear.float().mean() > 0.8
    assert torch.equal(image[0].round().byte()[clear], mask[clear])


def test_an_image_smaller_than_the_crop_is_padded_with_ignored_pixels():
    image, mask = torch.zeros(3, 4, 6, dtype=torch.uint8), torch.ones(4, 6, dtype=torch.uint8)
    image, mask = PLAIN(image, mask, (8, 8), np.random.default_rng(0))
    assert image.shape == (3, 8, 8)
    assert ((mask == 1).sum(), (mask == IGNORE).sum()) == (24, 40)


def test_classes_are_counted_in_the_chosen_images_only(cache):
    data = tiny.data(cache, streams={"few": Stream("target", only=["train_00001"])})
    _, mask = data.domain.read(data.domain.samples("train")[1])
    assert data.class_counts("few").tolist() == mask.flatten().bincount(minlength=10).tolist()
