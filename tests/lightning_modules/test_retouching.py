import pytest
import torch

from cuebridge.core.errors import UserError
from cuebridge.core.geometry import Geometry
from cuebridge.lightning_modules import RetouchModule
from cuebridge.networks import Classifier, Ladder, PixelNetwork, Retoucher
from support import tiny


def test_the_brush_learns_while_the_expert_and_the_reader_stay_as_they_are(cache):
    module = tiny.module("retouch")
    expert, retoucher = module.pipeline.network, module.pipeline.generator
    parts = expert, retoucher.reader, retoucher.brush
    before = [tiny.snapshot(part) for part in parts]
    tiny.trainer(2).fit(module, tiny.data(cache))
    assert [*map(tiny.same, before, map(tiny.snapshot, parts), strict=True)] == [True, True, False]


def test_the_expert_comes_to_answer_as_the_reader_does(cache):
    torch.manual_seed(0)
    expert, reader = (PixelNetwork(len(tiny.LABELS), (16,)) for _ in range(2))
    for network in (expert, reader):
        tiny.trainer(60).fit(tiny.module("a", network, learning_rate=0.03), tiny.data(cache))
    expert.std.neg_()  # now it is an expert on negatives
    module = RetouchModule(expert, reader, tiny.LABELS, Geometry())
    images = torch.stack([*tiny.data(cache).images("target")])

    def agreement():
        return (module.eval().pipeline(images).argmax(1) == reader(images).argmax(1)).float().mean()

    before = agreement()
    tiny.trainer(60).fit(module, tiny.data(cache))
    assert agreement() > before + 0.2


@pytest.mark.parametrize("size", [(32, 32), (37, 50)])
def test_an_image_keeps_its_size_and_range(size):
    for reader in (tiny.segmenter(), Ladder(3, "test_resnet", pretrained=False)):
        images, logits = Retoucher(reader).retouch(torch.rand(2, 3, *size) * 2 - 1)
        assert (images.shape, logits.shape) == ((2, 3, *size), (2, reader.classes, *size))
        assert images.abs().max() <= 1


def test_a_classifier_is_refused():
    with pytest.raises(UserError, match="use TaskAwareStage"):
        Retoucher(Classifier(2, "test_resnet"))
