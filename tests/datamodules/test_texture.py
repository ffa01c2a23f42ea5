from pathlib import Path

import numpy as np
import pytest

from cuebridge.core.errors import UserError
from cuebridge.datamodules.cues.texture import Texture, TexturePool, write_texture_split
from cuebridge.datamodules.cues.texture.cutouts import cut_out, find_segments, to_rgb
from cuebridge.datamodules.cues.texture.mosaic import make_mosaic
from cuebridge.datamodules.cues.texture.voronoi import draw_diagram
from support.cues import CLASSES, frames_of, pictures, write_coded
from support.tiny import save_image


def pool_of(classes=CLASSES, folder="mosaics", **settings):
    return TexturePool(frames_of("data", classes), Texture(**settings), Path(folder), "train")


def test_a_cutout_is_one_connected_segment_even_if_its_box_holds_another():
    frame = np.full((9, 9, 4), 7, np.uint8)
    frame[..., 3] = 255
    frame[0, :, 3] = frame[:, 0, 3] = frame[5:7, 5:7, 3] = 1
    segments = find_segments(frame, 0)
    assert sorted(segments["area"]) == [4, 17]
    for segment in segments:
        assert np.count_nonzero(cut_out(frame, segment)) == segment["area"]


@pytest.mark.parametrize("size", [(1, 1), (3, 40), (33, 17)])
def test_a_mosaic_has_no_hole_even_from_rings_and_diagonals(size):
    ring = np.pad(np.zeros((5, 5), np.uint32), 1, constant_values=1)
    shapes = [ring, 2 * np.eye(6, dtype=np.uint32)[::-1]]
    assert set(np.unique(make_mosaic(shapes, size, np.random.default_rng(0)))) <= {1, 2}


def test_mosaics_hold_only_their_own_classes_pixels():
    write_coded("data")
    pool = pool_of()
    pool.fill()
    mosaics = list(Path("mosaics").iterdir())
    assert len(mosaics) == sum(pool.mosaics.values()) >= 3
    for path in mosaics:
        label, pixels = int(path.stem.split("-")[0]), np.load(path)
        assert pixels.all()
        assert np.unique(to_rgb(pixels)[..., 0]).tolist() == [20 + 60 * label]


def test_rare_classes_get_more_copies():
    assert [Texture().copies_for(share) for share in (1, 0.04, 1e-6)] == [2, 5, 16]


def test_real_contours_appear_within_a_class(monkeypatch):
    write_coded("data", count=1)
    pool, numbers = pool_of(), iter(range(1, 99))
    monkeypatch.setattr(pool, "patch", lambda _, size, __: np.full(size, next(numbers), np.uint32))
    canvas = np.zeros(pool.size, np.uint32)
    pool.paint(canvas, np.ones(pool.size, bool), 0, np.random.default_rng(0))
    real = pool.frames.array(0)[..., 3]
    assert len(np.unique(canvas)) == len(set(zip(canvas.flat, real.flat, strict=True))) == 4


def test_voronoi_classes_are_balanced_and_each_cell_holds_its_own():
    write_coded("data")
    pool = pool_of()
    pool.fill()
    masks = []
    for index in range(100):
        image, mask = draw_diagram(pool, pool.rng(index))
        np.testing.assert_array_equal(image[..., 0], 20 + 60 * mask)
        masks.append(mask)
    assert (pool.frames.array(0)[..., 3] == 0).mean() > 0.7
    assert np.bincount(np.ravel(masks)) / np.size(masks) == pytest.approx([1 / 3] * 3, abs=0.04)


def test_a_class_without_a_usable_patch_is_left_out():
    write_coded("data")
    pool = pool_of([*CLASSES, "unicorn"], min_area=200)
    assert (pool.left_out(), pool.left_out(absent_too=False)) == (["bar", "unicorn"], ["bar"])
    write_texture_split(pool, Path("out"))
    assert np.unique(list(pictures("out/masks").values())).tolist() == [0, 1]
    with pytest.raises(UserError, match="Lower min_area"):
        pool_of(min_area=10**6)


def test_an_interrupted_split_is_finished_to_the_same_pictures():
    write_coded("data")
    write_texture_split(pool_of(), Path("out"))
    whole, kept = pictures("out"), Path("out/images/000000.png").stat().st_mtime_ns
    Path("out/images/000002.png").unlink()
    write_texture_split(pool_of(), Path("out"))
    np.testing.assert_equal(pictures("out"), whole)
    assert Path("out/images/000000.png").stat().st_mtime_ns == kept
    assert not Path("mosaics").exists()


def test_grey_tiny_and_mixed_sizes_work():
    write_coded("data", count=2, size=(21, 13))
    for name, size in (("dot", (1, 1)), ("wide", (5, 90)), ("large", (300, 200))):
        save_image(Path(f"data/train/images/{name}.png"), np.full(size, 20, np.uint8))
        save_image(Path(f"data/train/masks/{name}.png"), np.zeros(size, np.uint8))
    write_texture_split(pool_of(min_area=1, per_image=3), Path("out"))
    images = np.array(list(pictures("out/images").values()))
    assert images.shape == (15, 21, 13, 3)
    np.testing.assert_array_equal(
        images[..., 0], 20 + 60 * np.array([*pictures("out/masks").values()])
    )
