import json
import weakref
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch
from PIL import Image

from cuebridge.core import resizing
from cuebridge.core.geometry import Geometry, pack_mask
from cuebridge.inference import Predictor, UserError, inputs
from support.commands import attempt, contents, cuebridge
from support.folders import NAMES, as_batch, by_channel, pixels, scene
from support.tiny import save_image

IMAGE, TRUTH = scene()


def written(folder="out"):
    return sorted(path.relative_to(folder).as_posix() for path in Path(folder).rglob("*.png"))


def write_video(path, count):
    video = cv2.VideoWriter(path, cv2.VideoWriter_fourcc(*"MJPG"), 10, (48, 36))
    for seed in range(count):
        video.write(scene(seed)[0][..., ::-1].copy())
    video.release()


def test_a_tree_gives_masks_of_each_inputs_size_under_its_stem():
    sizes = {"a.png": (36, 48), "drive 1/é.v2.BMP": (60, 30)}
    for name, size in sizes.items():
        save_image(Path("in", name), scene(1, size)[0])
    cuebridge("predict", by_channel(), "in", "--out=out")
    assert written() == ["a.png", "drive 1/é.v2.png"]
    for name, size in zip(written(), sizes.values(), strict=True):
        assert np.array_equal(pixels(Path("out", name)), scene(1, size)[1])
    assert json.loads(Path("out/predictions.json").read_text())["classes"] == NAMES


def test_files_arrays_and_pillow_images_give_the_same_and_a_float_array_is_refused():
    predictor = Predictor(by_channel())
    save_image(Path("a.png"), IMAGE)
    for image in ("a.png", Path("a.png"), IMAGE, Image.fromarray(IMAGE).convert("RGBA")):
        assert np.array_equal(predictor(image).mask, TRUTH)
    with pytest.raises(UserError, match="must be uint8 RGB"):
        predictor(IMAGE / 255)


def test_the_checkpoints_crop_scale_and_ignore_mask_apply():
    stamp = torch.zeros(6, 8, dtype=torch.bool)
    stamp[0, :2] = True
    geometry = Geometry(scale=0.5, crop={"bottom": 6, "right": 0.25}, ignore=pack_mask(stamp))
    prediction = Predictor(by_channel(geometry))(IMAGE, ["confidence"])
    counts = np.zeros_like(TRUTH, bool)
    counts[:30, :36], counts[:6, :12] = True, False
    assert np.array_equal(prediction.mask != 255, counts)
    assert np.array_equal(prediction.confidence > 0, counts)
    assert (prediction.mask == TRUTH)[counts].mean() > 0.95


def test_an_unreadable_file_is_reported_and_the_rest_are_done():
    for name in "ac":
        save_image(Path(f"in/{name}.png"), IMAGE)
    Path("in/b.png").write_bytes(Path("in/a.png").read_bytes()[:200])
    Path("in/d.mp4").write_text("no video")
    outcome = attempt("predict", by_channel(), "in", "--out=out")
    assert (outcome.code, written()) == (2, ["a.png", "c.png"])
    assert all(name in outcome.error for name in ("in/b.png", "in/d.mp4"))


def test_two_inputs_never_share_an_output():
    for seed, name in enumerate(["a.png", "a.bmp", "A.png", "a.png.tif", "v/000000.png"]):
        save_image(Path("in", name), scene(seed)[0])
    write_video("in/v.avi", 1)
    cuebridge("predict", by_channel(), "in", "--out=out")
    assert len({name.casefold() for name in written()}) == 6
    save_image(Path("in/overlay/v/000000.png"), IMAGE)
    assert (
        "Two outputs"
        in attempt("predict", "model.ckpt", "in", "--out=new", "--extras=overlay").error
    )


def test_nothing_is_replaced_unasked_and_an_input_never():
    save_image(Path("in/a.png"), IMAGE)
    before, command = contents("in"), ["predict", by_channel(), "in"]
    Path("link").symlink_to("in")
    for out in ("in", "link", "in/out"):
        assert "lies in in" in attempt(*command, "--out", out, "--overwrite").error
    alone = "predict", by_channel(), "in/a.png", "--out=link", "--overwrite"
    assert "is an input" in attempt(*alone).error
    assert contents("in") == before
    cuebridge(*command, "--out=out")
    assert "would be replaced" in attempt(*command, "--out=out").error
    assert "for 1 image." in cuebridge(*command, "--out=out", "--overwrite")


def test_a_video_gives_a_mask_for_each_frame_and_one_that_breaks_off_is_reported():
    write_video("drive.avi", 20)
    predictor = Predictor(by_channel())
    assert predictor.write("drive.avi", "out") == (20, [])
    assert (pixels("out/drive/000013.png") == scene(13)[1]).mean() > 0.9
    content = Path("drive.avi").read_bytes()
    Path("cut.avi").write_bytes(content[: len(content) * 2 // 3])
    count, (fault,) = predictor.write("cut.avi", "rest")
    assert f"breaks off after {count} of its 20 frames" in fault
    write_video("drive.avi", 5)
    predictor.write("drive.avi", "out", overwrite=True)
    assert len(list(Path("out/drive").iterdir())) == 5


def test_only_a_few_images_are_held_at_a_time(monkeypatch):
    alive, most, read_image = weakref.WeakSet(), [], inputs.read_image

    def counted(path):
        most.append(len(alive))
        alive.add(image := read_image(path))
        return image

    monkeypatch.setattr(inputs, "read_image", counted)
    for number in range(100):
        save_image(Path(f"in/{number}.png"), IMAGE)
    assert Predictor(by_channel()).write("in", "out").images == 100
    assert max(most) < 2 * 16 + 6, "two batches, and those that are read ahead"


def test_a_large_image_goes_through_in_tiles_and_bands_with_the_same_result(monkeypatch):
    image, _ = scene(0, (300, 204))
    predictor = Predictor(by_channel(Geometry(scale=0.5)), tile=64)
    whole = Predictor("model.ckpt")(image, ["confidence"])
    seen = []
    predictor.pipeline.network.register_forward_pre_hook(
        lambda _, given: seen.append(given[0].shape)
    )
    monkeypatch.setattr(resizing, "_BAND_VALUES", {"cpu": 20_000})
    tiled = predictor(image, ["confidence"])
    assert seen == [(1, 3, 64, 64)] * 6
    assert (tiled.mask == whole.mask).mean() > 0.999
    assert tiled.confidence == pytest.approx(whole.confidence, abs=1e-4)


def test_each_kind_of_checkpoint_writes_its_extras_and_refuses_the_others(smoke_run):
    save_image(Path("a.png"), IMAGE)

    def predict(stage, *extras):
        return attempt(
            "predict",
            smoke_run / stage / "model.ckpt",
            "a.png",
            "--out",
            stage,
            "--extras",
            *extras,
        )

    predict("stage_c", "overlay", "translation", "confidence")
    pipeline = Predictor(smoke_run / "stage_c/model.ckpt").pipeline
    with torch.no_grad():
        translation, shares = (
            pipeline.translate(as_batch(IMAGE)),
            pipeline(as_batch(IMAGE)).softmax(1),
        )
    assert as_batch(pixels("stage_c/translation/a.png")) == pytest.approx(translation, abs=0.003)
    assert pixels("stage_c/confidence/a.png") / 255 == pytest.approx(
        shares.amax(1)[0].numpy(), abs=0.003
    )
    assert pixels("stage_c/overlay/a.png").shape == IMAGE.shape

    predict("outlier", "outlier")
    assert np.array_equal(pixels("outlier/outlier/a.png") >= 128, pixels("outlier/a.png") == 254)
    predict("fusion", "fusion")
    assert written("fusion") == ["a.png", "fusion/SRGB/a.png", "fusion/TRGB/a.png"]
    weights = Predictor(smoke_run / "fusion/model.ckpt")(IMAGE, ["fusion"]).fusion
    assert sum(weights.values()) == pytest.approx(np.ones(TRUTH.shape), abs=1e-5)
    for extra in ("translation", "outlier", "fusion", "cityscapes"):
        assert f"{extra} needs" in predict("stage_a", extra).error
    assert not Path("stage_a").exists()


def test_frames_in_a_batch_get_what_each_gets_alone(smoke_run):
    rng = np.random.default_rng(0)
    for index, size in enumerate([(40, 56)] * 3 + [(36, 44)] + [(40, 56)] * 2):
        save_image(Path(f"mixed/{index}.png"), rng.integers(256, size=(*size, 3), dtype=np.uint8))
    predictor, extras = Predictor(smoke_run / "stage_c/model.ckpt"), ["confidence", "translation"]
    found = dict(predictor.stream("mixed", extras))
    assert list(found) == list("012345")
    for name, together in found.items():
        alone = predictor(f"mixed/{name}.png", extras)
        assert together.confidence == pytest.approx(alone.confidence, abs=1e-5)
        assert (together.mask == alone.mask).mean() > 0.999
        assert np.array_equal(together.translation, alone.translation)
