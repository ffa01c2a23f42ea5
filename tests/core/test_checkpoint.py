from pathlib import Path

import pytest
import torch

from cuebridge.core.checkpoint import Checkpoint
from cuebridge.core.errors import UserError

PATH = Path("model.ckpt")


@pytest.fixture(autouse=True)
def _written():
    weights = {"net.weight": torch.arange(4.0), "net.steps": torch.tensor(3)}
    Checkpoint({"net": {"class_path": "Net", "init_args": {}}}, weights).write(PATH)


def rewrite(change):
    content = torch.load(PATH, weights_only=True)
    change(content)
    torch.save(content, PATH)


def test_equal_content_gives_equal_bytes():
    Checkpoint.read(PATH).write(Path("again.ckpt"))
    assert Path("again.ckpt").read_bytes() == PATH.read_bytes()


def test_an_altered_weight_is_noticed():
    rewrite(lambda content: content["state_dict"]["net.weight"].add_(1))
    with pytest.raises(UserError, match="altered"):
        Checkpoint.read(PATH)


def test_a_truncated_file_is_explained():
    PATH.write_bytes(PATH.read_bytes()[:200])
    with pytest.raises(UserError, match="damaged"):
        Checkpoint.read(PATH)


def test_a_later_format_asks_for_an_upgrade():
    rewrite(lambda content: content["cuebridge"].update(format=99))
    with pytest.raises(UserError, match="Upgrade"):
        Checkpoint.read(PATH)


def test_plain_weights_point_to_the_import_command():
    torch.save({"weight": torch.zeros(1)}, PATH)
    with pytest.raises(UserError, match="cuebridge import"):
        Checkpoint.read(PATH)


def test_pickled_code_is_not_run():
    class Payload:
        def __reduce__(self):
            return Path.touch, (Path("ran"),)

    rewrite(lambda content: content.update(extra=Payload()))
    with pytest.raises(UserError, match="more than tensors"):
        Checkpoint.read(PATH)
    assert not Path("ran").exists()
