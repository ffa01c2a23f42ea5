"""Negatives are red, the frame is green and other inlier frames are blue."""

from pathlib import Path

import numpy as np
import pytest
import torch

from cuebridge.core.labels import IGNORE, INLIER, OUTLIER
from cuebridge.datamodules import Stream
from cuebridge.datamodules.dataset import Dataset
from cuebridge.datamodules.formats import CamVid, StreetWorld
from cuebridge.datamodules.outliers import (
    COCO,
    Blending,
    Cutouts,
    ImageNet,
    InlierRectangles,
    Pasted,
    Photos,
    Rectangles,
    WholeImages,
)
from cuebridge.datamodules.outliers.negatives import Negatives
from cuebridge.datamodules.outliers.patches import Frame, bounds
from cuebridge.datamodules.outliers.supply import Supply
from support.outliers import outlier_data, write_coco, write_imagenet, write_photos
from support.tiny import LABELS, write_streets

RED, GREEN, BLUE = range(3)


def plain(channel, size=(64, 80)):
    return Frame(np.eye(3, dtype=np.float32)[np.full(size, channel)], np.full(size, 3, np.uint8))


def frames(pasting, source, count=40, size=(64, 80)):
    supply = Supply([Negatives(source, [], Path(), Path("cache"))], None)
    rngs = (np.random.default_rng(seed) for seed in range(count))
    return [pasting(plain(GREEN, size), supply, lambda: plain(BLUE, size), rng) for rng in rngs]


def fill_of_box(mask):
    return mask[bounds(mask)].mean()


@pytest.fixture
def photos():
    write_photos(Path("photos"))
    return Photos("photos")


@pytest.fixture
def coco():
    write_coco(Path("coco"))
    return COCO(root="coco")


def test_the_papers_pasting_gives_half_boxes_of_up_to_a_tenth_and_half_whole_negatives():
    write_imagenet(Path("imagenet"), 3)
    made = frames(Rectangles(), ImageNet("imagenet"), 100)
    pasted = [frame for frame in made if 3 in frame.labels]
    assert 40 <= len(pasted) <= 60
    for image, labels, _ in pasted:
        assert np.array_equal(labels == OUTLIER, image.argmax(2) == RED)
        assert fill_of_box(labels == OUTLIER) == 1
        assert (labels == OUTLIER).mean() < 0.11
    for image, labels, _ in (frame for frame in made if 3 not in frame.labels):
        assert set(np.unique(labels)) == {OUTLIER, IGNORE}
        assert (image.argmax(2) == RED).all()


def test_blended_labels_follow_the_pixels_and_decoys_are_inliers(photos):
    made = frames(Blending(area=(0.05, 0.2), count=2), photos)
    images, labels = np.stack([f.image for f in made]), np.stack([f.labels for f in made])
    assert images.min() >= 0
    assert images.max() <= 1
    # Matching colours dims red and blue, so a pasted pixel is known by the green that it lacks.
    assert images[labels == 3][:, GREEN].mean() > 0.95
    for label, own, other in ((OUTLIER, RED, BLUE), (INLIER, BLUE, RED)):
        colour = images[labels == label].mean(0)
        assert colour[own] > 10 * colour[other]
        assert colour[GREEN] < 0.15


def test_outliers_and_decoys_both_come_as_rectangles_and_as_other_shapes(photos):
    made = frames(Blending(area=(0.05, 0.05), count=1, decoys=1), photos, 150, (128, 160))
    for label in (OUTLIER, INLIER):
        fills = [fill_of_box(frame.labels == label) for frame in made if label in frame.labels]
        assert 0.05 < np.mean(np.array(fills) > 0.98) < 0.5


def test_small_pastes_are_outliers_and_mostly_stand_on_the_ground(coco):
    frame = plain(GREEN, (128, 160))
    frame = frame._replace(ground=np.mgrid[:128, :160][0] >= 100)
    supply = Supply([Negatives(coco, [], Path(), Path("cache"))], None)
    pasting = Blending(area=(0.002, 0.01), whole=0, count=1, decoys=0, small=0.01)
    made = [pasting(frame, supply, None, np.random.default_rng(seed)).labels for seed in range(50)]
    assert {label for labels in made for label in np.unique(labels)} == {3, OUTLIER}
    assert 0.8 < np.mean([bounds(labels == OUTLIER)[0].stop > 95 for labels in made]) < 1
    assert Blending().ground_among(["sky", "pavement", "road"]) == [1, 2]


def test_a_photo_with_outlines_can_be_the_frame_and_one_without_cannot(coco, photos):
    assert not any(3 in frame.labels for frame in frames(Blending(whole=1), coco))
    assert all(IGNORE not in frame.labels for frame in frames(Blending(whole=1), coco))
    assert all(3 in frame.labels for frame in frames(Blending(whole=1), photos))


@pytest.mark.parametrize("size", [(1, 1), (3, 200), (9, 7)])
@pytest.mark.parametrize("pasting", [Blending(area=(0.001, 1)), Rectangles(), InlierRectangles()])
def test_any_frame_keeps_its_size(pasting, size, coco):
    assert {(f.image.shape, f.labels.shape) for f in frames(pasting, coco, 20, size)} == {
        ((*size, 3), size)
    }


def test_objects_that_are_not_asked_for_are_not_taught_as_inliers():
    write_coco(
        Path("coco"), [("dog", [[0, 0, 9, 0, 9, 9]]), ("cow", [[0, 10, 48, 10, 48, 40, 0, 40]])]
    )
    made = frames(Blending(whole=1), COCO(root="coco", only=["Dog"]))
    assert np.mean([frame.labels == IGNORE for frame in made]) > 0.5


def test_a_made_set_has_the_frames_without_a_mask_too():
    write_streets(Path())
    Path("camvid/valannot/val0.png").unlink()
    assert (
        len(Dataset("made", Pasted(CamVid("camvid")), LABELS, Path(), Path()).labelled("val")) == 2
    )


def test_wd_pascal_pastes_an_outline_and_wd_lsun_nothing(coco, photos):
    assert all(fill_of_box(frame.labels == OUTLIER) < 0.7 for frame in frames(Cutouts(), coco))
    kinds = {tuple(np.unique(frame.labels)) for frame in frames(WholeImages(), photos)}
    assert kinds == {(3,), (OUTLIER,)}


def test_the_test_of_false_alarms_counts_the_pasted_inliers_alone(photos):
    for image, labels, _ in frames(InlierRectangles(), photos):
        assert np.array_equal(labels, np.where(image[..., BLUE] > 0.5, INLIER, IGNORE))


def test_a_made_set_takes_its_outliers_from_its_own_held_out_photos(photos):
    layout = Pasted(
        StreetWorld("camera", 1, 3, 3, (32, 48)), Rectangles(), {"a": photos}, frames=12
    )
    made = Dataset("made", layout, LABELS, Path(), Path("cache"))
    source = Negatives(photos, [], Path(), Path("cache"))
    assert made.samples("train") == []
    for split in ("val", "test"):
        shades = {int(source.read(photo).image[0, 0, 0]) for photo in source.photos(split)}
        assert len(made.samples(split)) == 12
        for image, labels in map(made.read, made.samples(split)):
            assert set(image[0, labels == OUTLIER].mul(255).round().int().tolist()) <= shades


def test_training_pools_its_datasets_and_takes_unlabelled_images_for_inliers(cache):
    worlds = {n: StreetWorld("camera", 2, 0, 0, (32, 48), len(n)) for n in ("target", "more")}
    streams = {"labelled": Stream("target"), "more": Stream("more", labels=False)}
    data = outlier_data(
        cache, datasets=worlds, streams=streams, batch_size=4, pasting=Blending(whole=0)
    )
    images, labels = data.training_batches(0, 1)[0]["pasted"]
    assert sorted(bool(mask.min() < INLIER) for mask in labels) == [False, False, True, True]
    halves = [data.training_batches(rank, 2)[0]["pasted"].images for rank in (0, 1)]
    assert torch.equal(torch.cat(halves), images)
    data.streams = dict(reversed(streams.items()))
    del data._decoded
    assert torch.equal(data.training_batches(0, 1)[0]["pasted"].images, images)


def test_a_few_labelled_images_can_make_up_a_share_of_the_pool(cache):
    streams = {"few": Stream("target", only=["train_00000"]), "all": Stream("target", labels=False)}
    data = outlier_data(
        cache, streams=streams, batch_size=10, pasting=Blending(whole=0), labelled_share=0.5
    )
    labels = data.training_batches(0, 1)[0]["pasted"].labels
    assert sum(bool(mask.min() < INLIER) for mask in labels) == 5
