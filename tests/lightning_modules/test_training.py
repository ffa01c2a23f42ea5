import pytest
from lightning import Callback

from cuebridge.core.errors import UserError
from support import tiny


class Rates(Callback):
    def __init__(self):
        self.seen = []

    def on_before_optimizer_step(self, trainer, module, optimizer):
        self.seen.append(optimizer.param_groups[0]["lr"])


@pytest.mark.parametrize("stage", tiny.STAGES)
def test_seven_iterations_are_seven_steps_on_the_papers_schedule(stage, cache):
    rates = Rates()
    tiny.trainer(7, callbacks=rates).fit(tiny.module(stage, learning_rate=0.07), tiny.data(cache))
    if stage in ("a", "d"):
        assert rates.seen == pytest.approx([0.07 * (1 - index / 7) ** 0.9 for index in range(7)])
    elif stage == "retouch":
        assert rates.seen == pytest.approx([0.07, 0.06, 0.05, 0.04, 0.03, 0.02, 0.01])
    else:
        assert rates.seen == pytest.approx([0.07, 0.07, 0.07, 0.07, 0.06, 0.04, 0.02])


def test_accumulated_batches_count_as_one_iteration(cache):
    trainer = tiny.trainer(3, accumulate_grad_batches=2)
    trainer.fit(tiny.module("c"), tiny.data(cache))
    assert (trainer.global_step, trainer.fit_loop.total_batch_idx + 1) == (3, 6)


def test_a_network_loaded_in_evaluation_mode_trains_in_training_mode(cache):
    network = tiny.segmenter().eval()
    before = tiny.snapshot(network)
    tiny.trainer(1).fit(tiny.module("a", network=network), tiny.data(cache))
    statistics = [key for key in before if key.endswith("running_mean")]
    assert not any(network.state_dict()[key].equal(before[key]) for key in statistics)


@pytest.mark.parametrize("images", [1, 5])
def test_deeplab_trains_when_the_images_do_not_fill_the_last_batch(images, cache):
    trainer = tiny.trainer(4)
    module = tiny.module("a", network=tiny.segmenter("deeplabv3"))
    trainer.fit(module, tiny.data(cache, train=images))
    assert trainer.global_step == 4


def test_deeplab_refuses_a_batch_of_one(cache):
    module = tiny.module("a", network=tiny.segmenter("deeplabv3"))
    with pytest.raises(UserError, match="batch_size is 1"):
        tiny.trainer(1).fit(module, tiny.data(cache, batch_size=1))


def test_layers_that_an_encoder_never_calls_are_frozen(cache):
    module = tiny.module("a", network=tiny.segmenter(encoder="efficientnet-b0"))
    module.prepare(tiny.data(cache))
    module.train().training_step(tiny.batch(), 0).backward()
    assert sum(not parameter.requires_grad for parameter in module.parameters()) == 3
    assert all(p.grad is not None for p in module.parameters() if p.requires_grad)


@pytest.mark.parametrize("stage", tiny.STAGES)
def test_every_stage_trains_in_bfloat16(stage, cache):
    module = tiny.module(stage)
    before = tiny.snapshot(module)
    tiny.trainer(3, precision="bf16-mixed").fit(module, tiny.data(cache))
    assert not tiny.same(module.state_dict(), before)
    assert all(tensor.isfinite().all() for tensor in module.state_dict().values())
