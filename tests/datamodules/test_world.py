import numpy as np

from cuebridge.core.digests import file_digest
from cuebridge.datamodules.formats import StreetWorld
from cuebridge.datamodules.world import CLASSES, render_street


def render(look, seed):
    return render_street(look, (48, 64), np.random.default_rng(seed))


def test_a_seed_fixes_the_picture():
    assert np.array_equal(render("camera", 0)[0], render("camera", 0)[0])
    assert not np.array_equal(render("camera", 0)[1], render("camera", 1)[1])


def test_looks_share_the_scene_but_not_the_picture():
    (simulated, first), (recorded, second) = render("simulator", 0), render("camera", 0)
    assert np.array_equal(first, second)
    assert np.abs(simulated.astype(int) - recorded).mean() > 15


def test_every_class_occurs():
    found = np.unique([render("simulator", seed)[1] for seed in range(10)])
    assert found.tolist() == list(range(len(CLASSES)))


def test_no_scene_is_in_two_splits_or_looks(tmp_path):
    masks = [
        file_digest(sample.label)
        for look in ("simulator", "camera")
        for split in ("train", "val", "test")
        for sample in StreetWorld(look, 2, 2, 2, (24, 32)).samples(tmp_path / look, split)
    ]
    assert len(set(masks)) == 12
