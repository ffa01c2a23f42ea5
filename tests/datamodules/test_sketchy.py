from pathlib import Path

import pytest

from cuebridge.core.errors import UserError
from cuebridge.datamodules.formats import SPLITS, Sketchy
from support.tiny import write_sketchy

ROOT = Path("sketchy")


@pytest.fixture(autouse=True)
def _files():
    write_sketchy(Path(), ["alarm_clock", "cat"])


def stems(kind, split, **settings):
    reader = Sketchy(kind, root="sketchy", **{"test": 2, "val": 1} | settings)
    return {sample.image.stem for sample in reader.samples(ROOT, split)}


def test_sketches_follow_their_photo_and_the_listed_photos_are_tested_on():
    photos = {split: stems("photo", split) for split in SPLITS}
    assert [len(photos[split]) for split in SPLITS] == [2, 2, 4]
    assert len(set().union(*photos.values())) == 8
    assert {"n0_3", "n1_3"} == stems("photo", "test", test=0) < photos["test"]
    for split in SPLITS:
        assert {stem.partition("-")[0] for stem in stems("sketch", split)} == photos[split]


@pytest.mark.parametrize(
    ("invalid", "left_out"),
    [(None, {"n0_0-1", "n0_1-1"}), ([], set()), (["pose", "context"], {"n0_2-1", "n0_3-1"})],
)
def test_the_chosen_lists_of_invalid_sketches_are_left_out(invalid, left_out):
    every = {path.stem for path in ROOT.glob("256x256/sketch/tx_000000000000/*/*")}
    assert every - set().union(*(stems("sketch", s, invalid=invalid) for s in SPLITS)) == left_out


def test_a_missing_list_or_variant_is_named():
    with pytest.raises(UserError, match="tx_1"):
        stems("photo", "train", variant="tx_1")
    (ROOT / "info/invalid-error.txt").unlink()
    with pytest.raises(UserError, match=r"invalid-error\.txt"):
        stems("sketch", "train")
