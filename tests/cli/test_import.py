import os
from pathlib import Path

import pytest
import safetensors.torch
import torch
import torch.nn.functional as F

from cuebridge.inference import load_pipeline
from support.commands import LATEST, attempt, cuebridge, trained, weights
from support.tiny import LABELS, same
from support.user_code import SmallSegmenter

CLASS = "support.user_code.SmallSegmenter"
OPTIONS = f"--out mine.ckpt --arg outputs=10 --classes {' '.join(LABELS.names)}"
OPTIONS += " --mean 0.5 0.4 0.3 --std 0.2 0.3 0.4"


@pytest.fixture
def model():
    network = SmallSegmenter(10).eval()
    torch.save(network.state_dict(), "weights.pt")
    return network


def under(prefix, weights):
    return {prefix + key: tensor for key, tensor in weights.items()}


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("plain.pt", torch.save),
        ("parallel.pt", lambda w, path: torch.save(under("module.", w), path)),
        ("lit.ckpt", lambda w, path: torch.save({"state_dict": under("net.", w)}, path)),
        ("w.safetensors", safetensors.torch.save_file),
    ],
)
def test_the_checkpoint_computes_what_the_users_model_does(model, name, save):
    save(model.state_dict(), name)
    cuebridge("import", CLASS, name, *OPTIONS.split())
    images = torch.rand(1, 3, 32, 64)
    mean, std = torch.tensor([[0.5, 0.4, 0.3], [0.2, 0.3, 0.4]])[..., None, None]
    expected = F.interpolate(model((images - mean) / std)["out"], (32, 64), mode="bilinear")
    torch.testing.assert_close(load_pipeline("mine.ckpt")(images), expected)


def test_an_imported_expert_serves_every_stage_once_its_class_is_allowed(model):
    cuebridge("import", CLASS, "weights.pt", *OPTIONS.split())
    del os.environ["CUEBRIDGE_ALLOW_CLASS"]
    command = ["run", "smoke", "stage_c", "baselines", "--stage_a.checkpoint=mine.ckpt"]
    refused = attempt(*command)
    assert refused.code == 2
    assert f"--allow-class {CLASS}" in refused.error

    cuebridge(*command, "--allow-class", CLASS)
    assert len(trained()) == 5
    prefix = "pipeline.network.model."
    expert = {k: v for k, v in weights(LATEST / "stage_c").items() if k.startswith(prefix)}
    assert same(expert, under(prefix, model.state_dict()))


@pytest.mark.usefixtures("model")
@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        (f"no.Such weights.pt {OPTIONS}", "Cannot import no.Such"),
        (f"{CLASS} missing.pt {OPTIONS}", "missing.pt"),
        (f"{CLASS} weights.pt {OPTIONS} --arg outputs=4", "does not fit"),
        (f"{CLASS} weights.pt {OPTIONS} --arg depth=4", "depth"),
        (f"{CLASS} weights.pt {OPTIONS} --classes a,b", "10 outputs, but 2 classes"),
        (f"{CLASS} weights.pt {OPTIONS} --task classification", "--task"),
        (f"{CLASS} weights.pt {OPTIONS} --mean 124 116 104", "255"),
        (f"{CLASS} weights.pt {OPTIONS} --out weights.pt", "exists"),
    ],
)
def test_bad_input_exits_with_two_and_writes_nothing(arguments, phrase):
    outcome = attempt("import", *arguments.split())
    assert outcome.code == 2
    assert phrase in outcome.error
    assert [path.name for path in Path().iterdir()] == ["weights.pt"]
