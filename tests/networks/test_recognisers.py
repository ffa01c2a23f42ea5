import pytest
import segmentation_models_pytorch as smp
import torch
from torch import nn

from cuebridge.core.errors import UserError
from cuebridge.core.geometry import Geometry
from cuebridge.networks import Classifier, Pipeline, Segmenter
from cuebridge.networks.base import rebuild
from support import tiny

# DPT takes vision transformers of one fixed size only.
ARCHITECTURES = sorted(set(smp.MODEL_ARCHITECTURES_MAPPING) - {"dpt"})


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_every_architecture_takes_any_size_and_trains_on_its_smallest_batch(architecture):
    network = Segmenter(3, architecture, "resnet18")
    images = torch.rand(network.min_batch, 3, 41, 67)
    assert network.train()(images).shape == (len(images), 3, 41, 67)
    assert network.eval()(images[:1]).shape == (1, 3, 41, 67)


def test_a_classifier_gives_one_row_per_image():
    assert Classifier(5, "test_resnet")(torch.rand(2, 3, 41, 67)).shape == (2, 5)


@pytest.mark.parametrize(
    ("build", "remedy"),
    [
        (lambda: Segmenter(3, "unett"), "'unet'"),
        (lambda: Segmenter(3, "unet", "resnet-18"), "'resnet18'"),
        (lambda: Segmenter(3, "unet", "tu-nothing"), "Cannot build"),
        (lambda: Classifier(3, "resnett18"), "'resnet18'"),
    ],
)
def test_an_unknown_name_gets_a_remedy(build, remedy):
    with pytest.raises(UserError, match=remedy):
        build()


def test_nothing_is_downloaded_unasked_or_for_restoring(monkeypatch):
    asked = []
    create = smp.create_model

    def create_offline(architecture, encoder, weights, **options):
        asked.append(weights)
        return create(architecture, encoder, None, **options)

    monkeypatch.setattr(smp, "create_model", create_offline)
    Segmenter(3, "unet", "tu-test_resnet")
    spec = Segmenter(3, "unet", "tu-test_resnet", pretrained=True).spec()
    assert rebuild(spec).spec() == spec
    rebuild(spec, download=True)
    assert asked == [None, "imagenet", None, "imagenet"]


def test_a_generator_that_changes_nothing_changes_no_logit():
    network, images = tiny.segmenter().eval(), torch.rand(1, 3, 50, 70)
    plain = Pipeline(network, tiny.LABELS, Geometry(32))
    translated = Pipeline(network, tiny.LABELS, Geometry(32), nn.Identity())
    assert plain(images).shape == (1, len(tiny.LABELS), 50, 70)
    torch.testing.assert_close(translated(images), plain(images))


@pytest.mark.parametrize("class_path", ["os.system", "cuebridge.networks.base.os.system"])
def test_a_checkpoint_cannot_name_other_code(class_path):
    with pytest.raises(UserError, match=f"--allow-class {class_path}"):
        rebuild({"class_path": class_path, "init_args": {"command": "true"}})
