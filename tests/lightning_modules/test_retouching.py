import pytest
import torch

from cuebridge.core.errors import UserError
from cuebridge.networks import Classifier, Ladder, Retoucher
from support import tiny


def test_the_retoucher_learns_through_an_expert_that_stays_as_it_is(cache):
    module = tiny.module("retouch", reader_weight=0)
    expert, retoucher = module.pipeline.network, module.pipeline.generator
    parts = expert, retoucher.reader.model.encoder, retoucher.brush
    before = [tiny.snapshot(part) for part in parts]
    first_kernel = next(retoucher.reader.parameters()).clone()
    tiny.trainer(2).fit(module, tiny.data(cache))
    assert [*map(tiny.same, before, map(tiny.snapshot, parts), strict=True)] == [True, False, False]
    assert not torch.equal(first_kernel, next(retoucher.reader.parameters()))


@pytest.mark.parametrize("size", [(32, 32), (37, 50)])
def test_an_image_keeps_its_size_and_range(size):
    for reader in (tiny.segmenter(), Ladder(3, "test_resnet", pretrained=False)):
        images, logits = Retoucher(reader).retouch(torch.rand(2, 3, *size) * 2 - 1)
        assert (images.shape, logits.shape) == ((2, 3, *size), (2, reader.classes, *size))
        assert images.abs().max() <= 1


def test_a_classifier_is_refused():
    with pytest.raises(UserError, match="use TaskAwareStage"):
        Retoucher(Classifier(2, "test_resnet"))
