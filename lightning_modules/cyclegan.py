"""Stage b: a CycleGAN learns to translate between unpaired source and target images."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ..core.batches import TrainingBatch, TrainingData
from ..core.errors import require
from ..core.geometry import Geometry
from ..core.labels import LabelSpace
from ..networks import CycleGAN, Network, Pipeline
from ..networks.pipeline import to_signed
from .fake_pool import FakePool
from .losses import discriminator_loss, least_squares
from .ranks import global_batch_norm
from .training import TrainingModule


class Translations(NamedTuple):
    """A batch of each domain and all that the generators make of it, in [-1, 1].

    Without a cycle term, there is only `fake_source`.
    """

    source: Tensor
    target: Tensor
    fake_source: Tensor
    fake_target: Tensor | None = None
    round_trips: Sequence[Tensor] = ()
    """Of `source` and `target`."""
    identities: Sequence[Tensor] = ()
    """`source` and `target`, each translated into its own domain."""


class CycleGANModule(TrainingModule):
    """CycleGAN on the `source` and `target` streams.

    CycleGAN's discriminators learn from fakes made before the generators' update, so the two
    updates do not depend on each other. They are therefore one backward pass and one Adam step.

    Args:
        cyclegan: The networks to train.
        expert: The frozen network that reads the translations. Here it only scores them.
        labels: The expert's classes.
        geometry: The target images' working resolution.
        learning_rate: Adam's rate for the first half of the run. It then falls linearly to 0.
        cycle_weight: Weight of the L1 distance between an image and its round trip. At 0 nothing
            ties the S→R half to the prediction, so that half is neither run nor trained.
        identity_weight: Weight of the L1 change that a generator makes to an image that is already
            in its output domain, as a share of `cycle_weight`.
        pool_size: Number of earlier fakes kept for each discriminator.
    """

    betas = (0.5, 0.999)

    def __init__(
        self,
        cyclegan: CycleGAN,
        expert: Network,
        labels: LabelSpace,
        geometry: Geometry,
        learning_rate: float = 2e-4,
        cycle_weight: float = 10.0,
        identity_weight: float = 0.5,
        pool_size: int = 50,
    ) -> None:
        pipeline = Pipeline(expert.freeze(), labels, geometry, cyclegan.to_source)
        super().__init__(pipeline, learning_rate)
        require(
            min(cycle_weight, identity_weight, pool_size) >= 0,
            "cycle_weight, identity_weight and pool_size must each be 0 or more.",
        )
        self.cyclegan = cyclegan
        self.cycle_weight, self.identity_weight = cycle_weight, identity_weight
        self.pools = {"source": FakePool(pool_size), "target": FakePool(pool_size)}
        for network in (cyclegan.to_target, cyclegan.target_discriminator):
            network.requires_grad_(cycle_weight > 0)

    def training_step(self, batch: TrainingBatch, batch_idx: int) -> Tensor:
        with global_batch_norm():
            images = self.translate(batch)
            generators = self.generator_loss(images, batch["target"].labels)
        discriminators = self.discriminator_loss(images)
        self.log_losses(loss=generators, discriminators=discriminators)
        return generators + discriminators

    def translate(self, batch: TrainingBatch) -> Translations:
        gan = self.cyclegan
        source, target = to_signed(batch["source"].images), to_signed(batch["target"].images)
        if not self.cycle_weight:
            return Translations(source, target, gan.to_source(target))
        own = bool(self.identity_weight)
        fake_source, *same_source = _together(gan.to_source, target, *[source] * own)
        fake_target, target_back, *same_target = _together(
            gan.to_target, source, fake_source, *[target] * own
        )
        round_trips = gan.to_source(fake_target), target_back
        return Translations(
            source, target, fake_source, fake_target, round_trips, same_source + same_target
        )

    def generator_loss(self, images: Translations, target_labels: Tensor) -> Tensor:
        to_source = self.to_source_loss(images.fake_source, target_labels)
        if images.fake_target is None:
            self.log_losses(to_source=to_source)
            return to_source
        judged = _held_fixed(self.cyclegan.target_discriminator, images.fake_target)
        to_target = least_squares(judged, 1)
        originals, nothing = (images.source, images.target), torch.zeros_like(to_target)
        cycle = sum(map(F.l1_loss, images.round_trips, originals, strict=True), nothing)
        identity = sum(map(F.l1_loss, images.identities, originals, strict=False), nothing)
        self.log_losses(to_source=to_source, to_target=to_target, cycle=cycle, identity=identity)
        return to_source + to_target + self.cycle_weight * (cycle + self.identity_weight * identity)

    def to_source_loss(self, fake_source: Tensor, target_labels: Tensor) -> Tensor:
        """The R→S adversarial term, the only one that stage c changes."""
        return least_squares(_held_fixed(self.cyclegan.source_discriminator, fake_source), 1)

    def discriminator_loss(self, images: Translations) -> Tensor:
        in_source = self.cyclegan.source_discriminator
        fake_source = self.pools["source"].exchange(images.fake_source, self.rng)
        loss = discriminator_loss(*_together(in_source, images.source, fake_source))
        if images.fake_target is None:
            return loss
        in_target = self.cyclegan.target_discriminator
        fake_target = self.pools["target"].exchange(images.fake_target, self.rng)
        return loss + discriminator_loss(*_together(in_target, images.target, fake_target))

    def decay(self, progress: float) -> float:
        return min(1, 2 * (1 - progress))

    def check(self, data: TrainingData) -> None:
        require(
            min(data.crop_size()) >= self.cyclegan.min_size,
            f"The CycleGAN needs crops of at least {self.cyclegan.min_size} pixels a side, but "
            f"they are {list(data.crop_size())}. Raise data.augmentation.crop, or lower the "
            "discriminator's depth.",
        )

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        super().on_save_checkpoint(checkpoint)
        checkpoint["fake_pools"] = {domain: pool.images for domain, pool in self.pools.items()}

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        for domain, images in checkpoint.get("fake_pools", {}).items():
            self.pools[domain].images = images
        if self.trainer.state.fn == "fit":
            # The expert is an input, not training state: a resume may be given another one.
            prefix = "pipeline.network."
            trained = {
                k: v for k, v in checkpoint["state_dict"].items() if not k.startswith(prefix)
            }
            checkpoint["state_dict"] = trained | self.pipeline.network.state_dict(prefix=prefix)


def _together(network: nn.Module, *batches: Tensor) -> list[Tensor]:
    """The network's answer to each batch, from one call unless it has batch norm."""
    if any(isinstance(layer, nn.BatchNorm2d) for layer in network.modules()):
        return [network(batch) for batch in batches]
    return list(network(torch.cat(batches)).chunk(len(batches)))


def _held_fixed(network: nn.Module, images: Tensor) -> Tensor:
    """Call a network so that gradients reach the images but not its weights."""
    weights = {name: weight.detach() for name, weight in network.named_parameters()}
    return torch.func.functional_call(network, weights, images)
