import copy

import pytest
import torch
import torch.nn.functional as F
from lightning import Callback
from lightning.pytorch.plugins import MixedPrecision

from support import tiny


def gradients(module, loss):
    module.zero_grad()
    loss.backward()
    return {key: p.grad for key, p in module.cyclegan.named_parameters() if p.grad is not None}


def test_alpha_zero_gives_stage_bs_gradients():
    b, c, other = tiny.module("b"), tiny.module("c", alpha=0), tiny.module("c", alpha=0.1)
    of_b, of_c, of_other = (gradients(m, m.training_step(tiny.batch(), 0)) for m in (b, c, other))
    assert tiny.same(of_b, of_c)
    assert not tiny.same(of_b, of_other)


def test_each_loss_reaches_only_its_own_networks():
    module, batch = tiny.module("c"), tiny.batch()

    def reached(loss):
        return {key.partition(".")[0] for key in gradients(module, loss)}

    generators = module.generator_loss(module.translate(batch), batch["target"].labels)
    assert reached(generators) == {"to_source", "to_target"}
    discriminators = module.discriminator_loss(module.translate(batch))
    assert reached(discriminators) == {"source_discriminator", "target_discriminator"}


def test_without_a_cycle_term_the_other_half_rests_and_the_generator_learns_the_same():
    half, whole = (tiny.module("c", cycle_weight=weight) for weight in (0, 1e-30))
    ours, theirs = (gradients(m, m.training_step(tiny.batch(), 0)) for m in (half, whole))
    learning = {key for key, p in half.cyclegan.named_parameters() if p.requires_grad}
    assert ours.keys() == learning == {key for key in theirs if "target" not in key}
    torch.testing.assert_close(ours, {key: theirs[key] for key in ours})


def test_the_task_loss_reaches_the_generator_through_the_frozen_expert():
    module, batch = tiny.module("c", alpha=1), tiny.batch()
    task = module.to_source_loss(module.translate(batch).fake_source, batch["target"].labels)
    assert gradients(module, task)["to_source.layers.0.0.weight"].abs().sum() > 0
    assert all(parameter.grad is None for parameter in module.pipeline.network.parameters())


def test_one_joint_step_equals_cyclegans_alternating_steps():
    module = tiny.module("b", pool_size=0).double()
    gan = copy.deepcopy(module.cyclegan)
    g, f, d_s, d_t = gan.children()
    batch = {
        name: part._replace(images=part.images.double()) for name, part in tiny.batch().items()
    }
    source, target = 2 * batch["source"].images - 1, 2 * batch["target"].images - 1

    def adam(*networks):
        return torch.optim.Adam([p for n in networks for p in n.parameters()], 2e-4, (0.5, 0.999))

    def step(optimiser, loss):
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()

    def distance(scores, goal):
        return (scores - goal).square().mean()

    joint, generators, discriminators = adam(module.cyclegan), adam(g, f), adam(d_s, d_t)
    for _ in range(3):
        step(joint, module.training_step(batch, 0))

        fake_source, fake_target = g(target), f(source)
        adversarial = distance(d_s(fake_source), 1) + distance(d_t(fake_target), 1)
        cycle = F.l1_loss(f(fake_source), target) + F.l1_loss(g(fake_target), source)
        identity = F.l1_loss(g(source), source) + F.l1_loss(f(target), target)
        step(generators, adversarial + 10 * cycle + 5 * identity)
        on_real = distance(d_s(source), 1) + distance(d_t(target), 1)
        on_fake = distance(d_s(fake_source.detach()), 0) + distance(d_t(fake_target.detach()), 0)
        step(discriminators, (on_real + on_fake) / 2)

    torch.testing.assert_close(module.cyclegan.state_dict(), gan.state_dict(), atol=1e-6, rtol=0)


@pytest.mark.parametrize("stage", ["b", "c"])
def test_the_expert_stays_bit_identical_while_the_cyclegan_learns(stage, cache):
    module = tiny.module(stage)
    expert = module.pipeline.network
    before = {name: tiny.snapshot(net) for name, net in module.cyclegan.named_children()}
    expert_before = tiny.snapshot(expert)
    assert any("running_mean" in key for key in expert_before)

    tiny.trainer(3, val_check_interval=1).fit(module, tiny.data(cache))
    module.train()
    expert.train()
    module(torch.rand(2, 3, 32, 32))

    assert tiny.same(expert.state_dict(), expert_before)
    for name, network in module.cyclegan.named_children():
        assert not tiny.same(network.state_dict(), before[name])


def test_clipping_acts_on_true_gradients_under_a_loss_scale(cache):
    class Norms(Callback):
        def __init__(self):
            self.seen = []

        def on_train_batch_end(self, trainer, module, *_):
            grads = [p.grad for p in module.parameters() if p.grad is not None]
            self.seen.append(float(torch.nn.utils.get_total_norm(grads)))

    scaler = torch.amp.GradScaler("cpu", init_scale=64)
    norms, precision = Norms(), MixedPrecision("16-mixed", "cpu", scaler)
    trainer = tiny.trainer(2, gradient_clip_val=0.5, plugins=precision, callbacks=norms)
    trainer.fit(tiny.module("b"), tiny.data(cache, val=0))
    assert norms.seen == pytest.approx([0.5, 0.5], rel=1e-3)
