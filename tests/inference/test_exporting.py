import json
from pathlib import Path

import onnxruntime
import pytest
import torch
from torch import nn

from cuebridge.core.geometry import Geometry, pack_mask
from cuebridge.core.labels import LabelSpace
from cuebridge.inference import Predictor, UserError, load_pipeline
from cuebridge.inference.exporting import export_onnx
from cuebridge.networks import Classifier, ImportedNetwork, Pipeline, Segmenter
from cuebridge.networks.base import allow_classes, checkpoint_of
from support.commands import REPOSITORY, attempt, cuebridge
from support.folders import NAMES, by_channel, scene

SIZES = [(36, 48), (150, 78), (102, 246)]


def check_agreement(checkpoint, sizes=SIZES):
    cuebridge("export", checkpoint, "--out=model.onnx")
    session, predictor = onnxruntime.InferenceSession("model.onnx"), Predictor(checkpoint)
    names = [output.name for output in session.get_outputs()]
    for size in sizes:
        image = scene(0, size)[0]
        theirs = dict(zip(names, session.run(None, {"images": image[None]}), strict=True))
        ours = predictor(image, set(names) - {"mask", "label"})
        if "label" in theirs:
            assert predictor.labels.names[theirs.pop("label")[0]] == ours.label
        else:
            assert (theirs.pop("mask")[0] == ours.mask).mean() >= 0.999
        for name, values in theirs.items():
            assert values[0] == pytest.approx(getattr(ours, name), abs=1e-3)
    return session


def save(pipeline):
    checkpoint_of({"pipeline": pipeline}).write(Path("model.ckpt"))
    return "model.ckpt"


@pytest.mark.long
def test_generator_expert_and_outlier_head_are_in_one_file_for_any_size(smoke_run):
    head = load_pipeline(smoke_run / "outlier/model.ckpt")
    generator = load_pipeline(smoke_run / "stage_c/model.ckpt").generator
    geometry = Geometry(40, crop={"top": 3, "left": 0.1})
    session = check_agreement(save(Pipeline(head.network, head.labels, geometry, generator)))
    assert [output.name for output in session.get_outputs()] == ["mask", "confidence", "outlier"]
    assert session.get_inputs()[0].shape == ["batch", "height", "width", 3]
    assert json.loads(session.get_modelmeta().custom_metadata_map["classes"]) == head.labels.names
    assert {path.name for path in Path().iterdir()} == {"model.ckpt", "model.onnx"}
    assert str(REPOSITORY).encode() not in Path("model.onnx").read_bytes()


def test_a_retoucher_is_exported(smoke_run):
    check_agreement(smoke_run / "retouch/model.ckpt")


def test_the_scale_and_the_ignore_mask_are_exported():
    geometry = Geometry(scale=0.75, ignore=pack_mask(torch.eye(9, 12, dtype=torch.bool)))
    check_agreement(by_channel(geometry), [(36, 48), (126, 168)])
    assert "exists" in attempt("export", "model.ckpt", "--out=model.onnx").error
    assert "model.onnx" in attempt("export", "model.ckpt", "--out=model.ckpt", "--overwrite").error


def test_a_sliding_window_is_exported():
    options = {"encoder_depth": 2, "decoder_channels": [8, 8]}
    network = Segmenter(3, "unet", "tu-test_resnet", options=options, window=(64, 40))
    check_agreement(save(Pipeline(network, LabelSpace(NAMES), Geometry())))


def test_a_classifier_is_exported():
    labels = LabelSpace(NAMES, "classification")
    check_agreement(save(Pipeline(Classifier(3, "test_resnet"), labels, Geometry(32))))


class BySize(nn.Module):
    def forward(self, images):
        return images if images.shape[-1] > 500 else images.flip(1)


def test_a_network_that_branches_on_the_size_is_refused_and_leaves_no_file(monkeypatch):
    monkeypatch.setattr("support.folders.BySize", BySize, raising=False)
    allow_classes(["support.folders.BySize"])
    pipeline = Pipeline(ImportedNetwork(3, "support.folders.BySize"), LabelSpace(NAMES), Geometry())
    with pytest.raises(UserError, match="branch on the image's size"):
        export_onnx(pipeline, Path("model.onnx"))
    assert list(Path().iterdir()) == []
