from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

from cuebridge.core.errors import UserError
from cuebridge.core.labels import IGNORE, LabelSpace
from cuebridge.datamodules.dataset import Dataset
from cuebridge.datamodules.formats import IDDA, CamVid, ClassFolders
from cuebridge.datamodules.formats.files import read_ids, read_image
from cuebridge.datamodules.subsets import choose_labelled
from cuebridge.stages.runner.recipe import Recipe
from support.tiny import save_image, write_class_folders, write_streets

HERE = Path()
CAMVID = LabelSpace(list(CamVid.palette))
MASK = Path("camvid/trainannot/train0.png")


@pytest.fixture(autouse=True)
def _streets():
    write_streets(HERE)


def camvid(**settings):
    return Dataset("target", CamVid("camvid", **settings), CAMVID, HERE, Path("cache"))


def first(dataset):
    return dataset.read(dataset.samples("train")[0])


def mask_of(ids):
    return np.resize(np.array(ids, np.uint8), (36, 48))


def test_camvid_keeps_its_ids_and_ignores_eleven():
    save_image(MASK, mask_of(range(12)))
    assert first(camvid())[1][0, :12].tolist() == [*range(11), IGNORE]


def test_every_idda_id_reaches_its_camvid_class():
    save_image(Path("idda/labels/train0.png"), mask_of(range(24)))
    recipe = Recipe.load("carla-camvid", [], {}, HERE, Path("cache"))
    _, mask = first(Dataset("source", recipe.layouts["source"], CAMVID, HERE, Path("cache")))
    found = {i: CAMVID.names[index] for i, index in enumerate(mask[0, :24]) if index != IGNORE}
    assert found == {
        1: "building", 2: "fence", 4: "pedestrian", 5: "pole", 6: "road", 7: "road", 8: "pavement",
        9: "tree", 10: "car", 11: "building", 12: "sign", 13: "sign", 14: "fence", 16: "bicyclist",
        17: "bicyclist", 18: "bicyclist", 19: "tree", 20: "sky",
    }  # fmt: skip


def test_another_id_table_or_reader_setting_gives_a_mask_another_identity():
    def identity(**attributes):
        dataset = camvid()
        vars(dataset.layout).update(attributes)
        return dataset.identify(dataset.samples("train"))

    assert identity() == identity(root="moved")
    assert identity() != identity(ids=CamVid.ids | {11: "sky"})
    assert identity() != identity(version="0.9.14")


def test_images_are_resized_and_labels_are_not():
    image, mask = first(camvid(resize=18))
    assert (image.shape, mask.shape) == ((3, 18, 24), (36, 48))


@pytest.mark.parametrize(
    ("pixels", "cause"),
    [
        (mask_of([3, 12, 200]), "ids 12, 200"),
        (np.zeros((30, 48), np.uint8), "is 48x30, but its image is 48x36"),
        (np.dstack([mask_of([1]), mask_of([2]), mask_of([3])]), "colour image"),
    ],
)
def test_a_faulty_mask_is_named_with_its_fault(pixels, cause):
    save_image(MASK, pixels)
    with pytest.raises(UserError, match=rf"train0\.png.*{cause}"):
        first(camvid())


def test_a_truncated_image_is_refused():
    path = Path("camvid/train/train0.jpg")
    path.write_bytes(path.read_bytes()[:-300])
    with pytest.raises(UserError, match=r"Cannot decode .*train0\.jpg"):
        first(camvid())


def test_grey_palette_and_16_bit_masks_read_alike():
    ids = mask_of(range(12))
    palette = Image.fromarray(ids)
    palette.putpalette(range(255, 0, -1))
    palette.save("palette.png")
    save_image(Path("deep.png"), ids.astype(np.uint16))
    save_image(Path("rgb.png"), np.dstack([ids] * 3))
    for name in ("palette.png", "deep.png", "rgb.png"):
        assert np.array_equal(read_ids(Path(name)), ids)


def test_16_bit_and_rotated_images_read_as_a_viewer_shows_them():
    grey = mask_of(range(0, 250, 7))
    save_image(Path("deep.png"), grey.astype(np.uint16) * 257)
    exif = Image.Exif()
    exif[0x0112] = 3
    save_image(Path("turned.png"), grey[::-1, ::-1], exif=exif)
    for name in ("deep.png", "turned.png"):
        assert torch.equal(read_image(Path(name)), torch.from_numpy(grey).expand(3, -1, -1))


def test_stray_files_are_passed_over_and_an_image_without_a_mask_is_unlabelled():
    for name in (".DS_Store", "._train0.jpg", "Thumbs.db"):
        Path("camvid/train", name).write_text("")
    MASK.unlink()
    assert (len(camvid().samples("train")), len(camvid().labelled("train"))) == (6, 5)


def test_a_list_saved_on_windows_reads_like_a_clean_one():
    Path("idda/train.txt").write_bytes(b"\xef\xbb\xbftrain1 \r\n\r\ntrain0\r\n")
    assert [s.name for s in IDDA("idda").samples(Path("idda"), "train")] == ["train0", "train1"]


def test_a_listed_image_that_is_missing_is_named():
    Path("idda/images/train2.jpg").unlink()
    with pytest.raises(UserError, match=r"train\.txt names 'train2'"):
        IDDA("idda").samples(Path("idda"), "train")


def test_class_folders_map_by_name_and_skip_classes_that_are_left_out():
    write_class_folders(HERE)
    labels = LabelSpace(["house", "pet"], "classification")
    layout = ClassFolders("pacs/photo", rename={"dog": "pet"})
    dataset = Dataset("target", layout, labels, HERE, Path("cache"))
    found = {sample.name: int(dataset.read(sample)[1]) for sample in dataset.samples("val")}
    assert found == {"dog/0": 1, "house/0": 0}


def test_labelled_subsets_are_seeded_nested_and_stable_as_images_are_added():
    two, four = choose_labelled(camvid(), 2, seed=0), choose_labelled(camvid(), 4, seed=0)
    assert four[:2] == two
    assert choose_labelled(camvid(), 4, seed=1) != four
    for folder in ("train", "trainannot"):
        save_image(Path("camvid", folder, "added.png"), mask_of([0]))
    assert [name for name in choose_labelled(camvid(), 7, 0) if name != "added"][:4] == four
