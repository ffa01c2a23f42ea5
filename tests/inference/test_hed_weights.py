from pathlib import Path

import huggingface_hub
import pytest
import torch
import torch.nn.functional as F

from cuebridge.core.errors import UserError
from cuebridge.inference.hed_weights import load_edge_detector, locate_weights
from support.cues import public_hed_weights


def edges_as_published(weights, rgb):
    """The file's own network: Caffe's input, five stages, and the mean of six maps."""

    def convolve(name, features):
        weight, bias = weights[f"{name}.weight"], weights[f"{name}.bias"]
        return F.conv2d(features, weight, bias, padding="same")

    features = rgb.flip(1) * 255 - torch.tensor([104.00699, 116.66877, 122.67891]).view(3, 1, 1)
    sides = []
    for stage in ("One", "Two", "Thr", "Fou", "Fiv"):
        features = F.max_pool2d(features, 2) if sides else features
        for name in sorted({key.rpartition(".")[0] for key in weights if f"Vgg{stage}" in key}):
            features = convolve(name, features).relu()
        side = convolve(f"moduleScore{stage}", features)
        sides.append(F.interpolate(side, rgb.shape[2:], mode="bilinear"))
    sides = torch.cat(sides, 1)
    return torch.cat([sides, convolve("moduleCombine.0", sides)], 1).sigmoid().mean(1)


def assert_gives_the_published_edges(path):
    image = torch.rand(1, 3, 32, 48)
    expected = edges_as_published(public_hed_weights(), image)
    assert expected.std() > 0.01
    edges = load_edge_detector(Path(path))(image).softmax(1)[:, 1]
    torch.testing.assert_close(edges, expected, atol=1e-4, rtol=0)


@pytest.mark.parametrize("prefix", ["module", "net"])
def test_the_public_weights_give_the_published_networks_edges(prefix):
    torch.save(public_hed_weights(prefix), "hed.pytorch")
    assert_gives_the_published_edges("hed.pytorch")


def test_weights_in_torchs_old_format_are_refused_with_a_conversion_that_works():
    torch.save(public_hed_weights(), "old.pt", _use_new_zipfile_serialization=False)
    with pytest.raises(UserError, match=r"before 1\.6") as refusal:
        load_edge_detector(Path("old.pt"))
    conversion = str(refusal.value).rpartition(": ")[2]
    exec(conversion, {"torch": torch, "OLD": "old.pt", "NEW": "new.pt"})
    assert_gives_the_published_edges("new.pt")


def test_other_weights_never_stand_in(smoke_run):
    torch.save({"moduleVggOne.0.weight": torch.zeros(1)}, "other.pt")
    with pytest.raises(UserError, match="does not hold HED's weights"):
        load_edge_detector(Path("other.pt"))
    with pytest.raises(UserError, match="holds no edge detector"):
        load_edge_detector(smoke_run / "stage_a/model.ckpt")


def test_a_hub_address_is_downloaded_and_a_failure_is_explained(monkeypatch):
    def download(repository, file):
        if repository != "lab/edges":
            raise OSError("404 Not Found.")
        return f"/hub/{file}"

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    assert locate_weights("hf://lab/edges/v1/hed.pth") == Path("/hub/v1/hed.pth")
    with pytest.raises(UserError, match=r"404.*local copy"):
        locate_weights("hf://lab/other/hed.pth")
    with pytest.raises(UserError, match="OWNER"):
        locate_weights("hf://hed.pth")
