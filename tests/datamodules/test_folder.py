import shutil
import struct
import unicodedata
import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch
from PIL import Image, ImageOps

from cuebridge.core.errors import UserError
from cuebridge.datamodules.formats.drives import Shares
from cuebridge.datamodules.formats.files import read_image
from support.folders import NAMES, folder, scene, splits_of, write_folder
from support.tiny import save_image

IMAGE, TRUTH = scene()
MASK, CLASSES = Path("own/masks/a.png"), Path("own/classes.yaml")
IDS, COLOURS = (
    np.array([7, 26, 23], np.uint8),
    np.array([[128, 64, 128], [0, 0, 142], [70, 70, 70]], np.uint8),
)
BOTH = "classes:\n" + "".join(
    f"- {{name: {name}, id: {i}, color: {rgb.tolist()}}}\n"
    for name, i, rgb in zip(NAMES, IDS, COLOURS, strict=True)
)


@pytest.fixture(autouse=True)
def _one_pair():
    write_folder("own", ["a"])


def read(**settings):
    dataset = folder(**settings)
    return dataset.read(dataset.samples("train")[0])


def paletted(indices, palette):
    image = Image.fromarray(indices)
    image.putpalette(np.asarray(palette, np.uint8).tobytes())
    return image


SAVERS = {
    "grey": lambda: save_image(MASK, IDS[TRUTH]),
    "16-bit": lambda: save_image(MASK, IDS[TRUTH].astype(np.uint16)),
    "grey as RGB": lambda: save_image(MASK, np.dstack([IDS[TRUTH]] * 3)),
    "grey with alpha": lambda: Image.fromarray(IDS[TRUTH]).convert("LA").save(MASK),
    "48-bit ids": lambda: cv2.imwrite(MASK, np.dstack([IDS[TRUTH]] * 3).astype(np.uint16)),
    "ids in any palette": lambda: paletted(IDS[TRUTH], np.arange(90).reshape(-1, 3) + 1).save(MASK),
    "optimised grey": lambda: paletted(TRUTH, IDS.repeat(3)).save(MASK),
    "colour": lambda: save_image(MASK, COLOURS[TRUTH]),
    "RGBA": lambda: Image.fromarray(COLOURS[TRUTH]).convert("RGBA").save(MASK),
    "48-bit colour": lambda: cv2.imwrite(MASK, COLOURS[TRUTH][..., ::-1].astype(np.uint16) * 257),
    "optimised colour": lambda: paletted(2 - TRUTH, COLOURS[::-1]).save(MASK),
}


@pytest.mark.parametrize("saved_as", SAVERS)
def test_a_mask_reads_alike_however_it_was_saved(saved_as):
    CLASSES.write_text(BOTH)
    SAVERS[saved_as]()
    assert np.array_equal(read()[1], TRUTH)


@pytest.mark.parametrize(
    "text",
    [
        b"\xef\xbb\xbfclasses:\r\n\r\n- {name: road, color: '#804080'}\r\n"
        b"- {name: car, colour: '0, 0, 142'}\r\n- {name: sky, color: [70, 70, 70]}\r\n",
        b"# label:color_rgb:parts:actions\r\n"
        b"road:128,64,128::\r\n\r\ncar:0,0,142::\nsky:70,70,70::",
    ],
)
def test_colours_come_from_either_class_file(text):
    CLASSES.unlink()
    Path("own", "labelmap.txt" if text.startswith(b"#") else "classes.yaml").write_bytes(text)
    save_image(MASK, COLOURS[TRUTH])
    assert np.array_equal(read()[1], TRUTH)
    assert (folder().labels.names, folder().labels.palette[1]) == (NAMES, "#00008e")


def test_a_stray_colour_in_a_palette_is_not_mistaken_for_a_legal_index():
    CLASSES.unlink()
    Path("own/labelmap.txt").write_text("road:128,64,128::\ncar:0,0,142::\nsky:70,70,70::")
    paletted(TRUTH, [[0, 0, 142], [128, 64, 128], [9, 9, 99]]).save(MASK)
    with pytest.raises(UserError, match=r"a\.png holds the colour \(9, 9, 99\)"):
        read()


def test_255_is_never_silently_void_where_it_could_be_the_second_class():
    CLASSES.write_text("classes: [ground, crack]")
    cracks = (TRUTH == 1).astype(np.uint8)
    save_image(MASK, 255 * cracks)
    with pytest.raises(UserError, match="holds the ids 255"):
        read()
    save_image(MASK, cracks.astype(bool))
    assert np.array_equal(read()[1], cracks)
    CLASSES.write_text("classes: [{name: ground, id: 0}, {name: crack, id: 255}]")
    assert np.array_equal(read()[1], cracks)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("names: [a, b]", "needs a list `classes:`"),
        ("classes: [{name: a, id: 0}, {name: b, id: 0}]", "gives the id 0 to a and to b"),
        ("classes: [{name: a, id: 0}, {name: b}]", "class 2 needs an id or a color"),
        ("classes: [{name: a, value: 7}, {name: b, value: 3}]", "in place of value"),
        ("classes: [{name: a, id: -1}]", "has the id -1"),
        ("classes: [{name: 007, id: 0}]", "Put a number in quotes"),
        ("classes:\n- name: a\n  color: #804080", "in quotes"),
        ("classes: [{name: a, color: [0.5, 0.2, 1]}]", "has the color"),
    ],
)
def test_a_faulty_class_file_is_explained(text, cause):
    CLASSES.write_text(text)
    with pytest.raises(UserError, match=cause):
        folder()


def test_a_lossy_mask_and_masks_with_no_class_file_are_refused():
    save_image(MASK, TRUTH, format="JPEG")
    with pytest.raises(UserError, match="is a JPEG"):
        read()
    save_image(MASK, TRUTH, format="WEBP")
    with pytest.raises(UserError, match="is a WEBP"):
        read()
    save_image(MASK, TRUTH, format="WEBP", lossless=True)
    assert np.array_equal(read()[1], TRUTH)
    CLASSES.unlink()
    with pytest.raises(UserError, match=r"has masks, but no classes\.yaml"):
        read()


@pytest.mark.parametrize(
    ("mode", "file", "options"),
    [
        ("RGBA", "a.PNG", {}),
        ("CMYK", "a.tif", {}),
        ("RGB", "a.webp", {"lossless": True}),
        ("RGB", "a.jpg", {"format": "PNG"}),
    ],
)
def test_an_image_reads_alike_however_it_was_saved(mode, file, options):
    clean = read()[0]
    Path("own/images/a.png").unlink()
    Image.fromarray(IMAGE).convert(mode).save(Path("own/images", file), **options)
    assert torch.equal(read()[0], clean)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_an_image_is_turned_upright_to_meet_its_mask(orientation):
    clean, exif = read(), Image.Exif()
    stored = Image.fromarray(IMAGE)
    stored.getexif()[0x0112] = {6: 8, 8: 6}.get(orientation, orientation)  # the inverse turn
    exif[0x0112] = orientation
    save_image(Path("own/images/a.png"), ImageOps.exif_transpose(stored), exif=exif)
    assert all(map(torch.equal, read(), clean, strict=True))


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [9_000, 60_000])
def test_a_huge_image_is_refused_by_its_header(side):
    png = bytearray(Path("own/images/a.png").read_bytes())
    png[16:24] = struct.pack(">II", side, side)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    Path("huge.png").write_bytes(png)
    with pytest.raises(UserError, match="more than 80,000,000 pixels"):
        read_image(Path("huge.png"))


def test_names_match_across_accent_forms_and_an_image_without_a_mask_is_unlabelled():
    save_image(Path("own/images/rue d'été/é 1.JPG"), IMAGE)
    save_image(Path("own/masks", unicodedata.normalize("NFD", "é 1.png")), TRUTH)
    save_image(Path("own/images/bare.png"), IMAGE)
    for junk in ("images/.DS_Store", "images/._a.png", "masks/._a.png"):
        Path("own", junk).write_text("")
    dataset = folder()
    labelled = {sample.name: bool(sample.label) for sample in dataset.samples("train")}
    assert labelled == {"a": True, "bare": False, "rue d'été/é 1": True}
    assert dataset.layout.unpaired_masks(dataset.folder) == []


def test_splits_come_alike_from_either_kind_of_sub_folder_and_from_lists():
    expected = {"a": "train", "b": "val", "c": "test"}
    for name, place in (("a", "train"), ("b", "Validation"), ("c", "test")):
        write_folder(f"outer/{place}", [name], classes=None)
        write_folder("inner", [f"{place}/{name}"])
    write_folder("own", expected)
    Path("own/val.txt").write_bytes(b"\xef\xbb\xbfimages\\b.png \r\n\r\n")
    Path("own/test.txt").write_text("c")
    for root in ("outer", "inner", "own"):
        dataset = folder(root, classes=NAMES)
        assert splits_of(dataset) == expected
        assert all(dataset.labelled(split) for split in expected.values())


@pytest.mark.parametrize(
    ("lines", "cause"), [("a", "another split's list"), ("nope", "names 'nope'")]
)
def test_a_doubtful_list_is_refused(lines, cause):
    Path("own/train.txt").write_text("a")
    Path("own/val.txt").write_text(lines)
    with pytest.raises(UserError, match=cause):
        splits_of(folder())


@pytest.mark.parametrize("pattern", ["drive{}/cam/{:03}", "drive{}_{:03}", "seq{}VD_f{:05}_left"])
def test_a_share_keeps_drives_together_and_nothing_moves_as_files_are_added(pattern):
    shutil.rmtree("own")
    shares = Shares(val=0.3, test=0.2)
    write_folder("own", [pattern.format(d, f) for d in range(12) for f in range(7)], masked=())
    before = splits_of(folder(shares=shares))
    write_folder("own", [pattern.format(d, f) for d in range(14) for f in range(8)])
    after = splits_of(folder(shares=shares))
    assert before.items() <= after.items()
    assert set(after.values()) == {"train", "val", "test"}
    assert all(len({after[pattern.format(d, f)] for f in range(3)}) == 1 for d in range(14))


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("{:04}_cam{}", "all one drive"),
        ("{:04}_leftImg8bit ({})", "all one drive"),
        ("16000000{:02}.{}5", "all one drive"),
        ("{:04}_{}", "may count cameras"),
    ],
)
def test_frames_of_one_drive_are_never_taken_for_drives(pattern, cause):
    with pytest.raises(UserError, match=cause):
        Shares(0.3).check([pattern.format(frame, view) for frame in range(20) for view in (0, 1)])


def test_cvats_subsets_are_the_splits_and_a_copy_across_them_is_refused():
    write_folder("own", ["a", "b"])
    Path("own/ImageSets/Segmentation").mkdir(parents=True)
    Path("own/ImageSets/Segmentation/Validation.txt").write_text("b\n")
    assert splits_of(folder()) == {"a": "train", "b": "val"}
    folder().check_splits()
    shutil.copy("own/images/b.png", "own/images/c.png")
    with pytest.raises(UserError, match=r"b\.png is a copy of .*c\.png"):
        folder().check_splits()


def test_a_black_colour_mask_is_not_taken_for_the_id_0():
    CLASSES.write_text(BOTH.replace("id: 7", "id: 0"))
    save_image(MASK, np.zeros_like(IMAGE))
    with pytest.raises(UserError, match="is all black"):
        read()


def test_a_16_bit_pgm_is_scaled_like_any_other():
    Image.fromarray(IMAGE[..., 0].astype(np.uint16) * 257).save("deep.pgm")
    assert np.array_equal(read_image(Path("deep.pgm"))[0], IMAGE[..., 0])


def test_a_single_drive_is_split_only_in_stretches():
    shutil.rmtree("own")
    write_folder("own", [f"frame_{number:03}" for number in range(40)])
    with pytest.raises(UserError, match=r"all one drive.*shares\.stretch"):
        splits_of(folder(shares=Shares(0.4)))
    found = list(
        map(
            splits_of(folder(shares=Shares(0.4, stretch=4))).get,
            (f"frame_{n:03}" for n in range(40)),
        )
    )
    assert set(found) == {"train", "val"}
    assert found == [split for split in found[::4] for _ in range(4)]


def test_the_crop_the_scale_and_the_ignore_mask_apply_and_are_in_a_samples_identity():
    bonnet = np.zeros((18, 24), np.uint8)
    bonnet[12:, 6:] = 255
    save_image(Path("own/bonnet.png"), bonnet)
    settings = {"crop": {"top": 6, "right": 0.25}, "scale": 0.5, "ignore": "bonnet.png"}
    image, mask = read(**settings)
    expected = TRUTH.copy()
    expected[24:, 12:] = 255
    assert image.shape == (3, 15, 18)
    assert np.array_equal(mask, expected[6:, :36])
    assert np.array_equal(image.argmax(0), TRUTH[6::2, :36:2])

    variants = [folder(**settings), *(folder(**settings | {key: None}) for key in settings)]
    assert len({dataset.identify(dataset.samples("train"))[0] for dataset in variants}) == 4


def test_a_geometry_that_does_not_fit_a_frame_names_it():
    save_image(Path("own/upright.png"), np.eye(48, 36, dtype=np.uint8))
    with pytest.raises(UserError, match=r"a\.png: The ignore mask is 36x48"):
        read(ignore="upright.png")
    with pytest.raises(UserError, match=r"a\.png: crop is .* leaves nothing"):
        read(crop={"top": 20, "bottom": 16})


def test_coarsening_fills_gaps_and_spares_listed_classes():
    mask = np.zeros_like(TRUTH)
    mask[10:20, 10:40], mask[14:16, 14:16], mask[:, 30] = 1, 0, 2
    save_image(MASK, mask)
    expected = mask.copy()
    expected[14:16, 14:16] = 1
    assert np.array_equal(read(coarsen={"car": 2, "sky": 0})[1], expected)
    assert (read(coarsen={"car": 2})[1][12:18, 30] == 1).all()
