"""The body of a rank in the test of the global batch."""

import warnings
from pathlib import Path

import torch
import torch.distributed as dist

from cuebridge.core.batches import Examples
from cuebridge.core.labels import IGNORE
from cuebridge.lightning_modules.ranks import mean_over_ranks
from support import tiny


def halves_against_the_whole(stage, rank):
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    # In float64, where rounding is too small to flip a ReLU.
    batch = {name: Examples(x.double(), y) for name, (x, y) in tiny.batch(4).items()}
    for examples in batch.values():
        examples.labels[:2] = IGNORE
    whole = _gradients_and_buffers(stage, batch)

    rendezvous = Path("rendezvous").absolute().as_uri()
    dist.init_process_group("gloo", rendezvous, rank=rank, world_size=2)
    half = {name: Examples(*(t.chunk(2)[rank] for t in parts)) for name, parts in batch.items()}
    torch.save([whole, _gradients_and_buffers(stage, half)], f"rank{rank}.pt")
    dist.destroy_process_group()


def _gradients_and_buffers(stage, batch):
    # This encoder keeps its activations inside its batch-norm layers.
    network = tiny.segmenter(encoder="tu-test_efficientnet")
    stage, _, norm = stage.partition("/")
    module = tiny.module(stage, network, norm or "instance").double().train()
    module.training_step(batch, 0).backward()
    parameters = [(key, p) for key, p in module.named_parameters() if p.grad is not None]
    return {key: mean_over_ranks(p.grad) for key, p in parameters} | dict(module.named_buffers())
