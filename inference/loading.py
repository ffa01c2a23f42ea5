"""Networks from checkpoints. A stage's config names these functions as its `class_path`s."""

from os import PathLike
from pathlib import Path
from typing import Any

import torch

from ..core.checkpoint import Checkpoint, Spec
from ..core.errors import UserError, abridge, require
from ..networks import CycleGAN, Network, Pipeline, Translator
from ..networks.base import rebuild


def load_pipeline(checkpoint: str | PathLike[str], classes: list[str] | None = None) -> Pipeline:
    """Everything that a checkpoint needs to predict, in evaluation mode.

    Args:
        checkpoint: Any stage's checkpoint.
        classes: If given, the checkpoint must have these classes, in this order.
    """
    pipeline: Pipeline = _load(Path(checkpoint), "pipeline")
    if classes is not None and pipeline.labels.names != classes:
        raise UserError(
            f"{checkpoint} has the classes {abridge(pipeline.labels.names, 20)}, but the data has "
            f"{abridge(classes, 20)}. Use a checkpoint with these classes in this order, or set "
            "`classes` in the recipe to the checkpoint's and `rename` the datasets' classes to fit."
        )
    return pipeline


def load_network(checkpoint: str, classes: list[str]) -> Network:
    """The trained segmenter or classifier of a checkpoint.

    Args:
        checkpoint: Any stage's checkpoint.
        classes: The classes that it must have.
    """
    return load_pipeline(checkpoint, classes).network


def load_untrained(checkpoint: str) -> Network:
    """A checkpoint's segmenter or classifier as it was initialised, before any training.

    Args:
        checkpoint: Any stage's checkpoint.
    """
    return rebuild(network_spec(Path(checkpoint)), download=True)


def load_cyclegan(checkpoint: str) -> CycleGAN:
    """The generators and discriminators of a checkpoint.

    Args:
        checkpoint: A checkpoint of stage b or c.
    """
    return _load(Path(checkpoint), "cyclegan")


def load_generator(checkpoint: str) -> Translator:
    """The generator that translates images for a checkpoint's network.

    Args:
        checkpoint: A checkpoint of stage b or c.
    """
    generator = load_pipeline(checkpoint).generator
    if generator is None:
        raise UserError(f"{checkpoint} has no generator. Use a checkpoint of stage b or c.")
    return generator


def has_generator(checkpoint: Path) -> bool:
    return Checkpoint.read(checkpoint).networks["pipeline"]["init_args"]["generator"] is not None


def network_spec(checkpoint: Path) -> Spec:
    return Checkpoint.read(checkpoint).networks["pipeline"]["init_args"]["network"]


def _load(path: Path, name: str) -> Any:
    checkpoint = Checkpoint.read(path)
    require(
        name in checkpoint.networks,
        f"{path} holds no {name}. Use a checkpoint of a stage that trains one.",
    )
    # Loading one network must not shift the random initialisation of another.
    with torch.random.fork_rng(devices=[]):
        network = rebuild(checkpoint.networks[name])
    network.load_state_dict(checkpoint.weights_of(name))
    return network.eval()
