"""Turning a user's own trained model into a checkpoint."""

from collections.abc import Mapping
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor

from ..core.checkpoint import read_tensors
from ..core.errors import UserError, abridge, require
from ..core.geometry import Geometry
from ..core.labels import LabelSpace
from ..networks import ImportedNetwork, Pipeline
from ..networks.base import checkpoint_of

_PROBE_SIZE = 224


def import_model(
    network: ImportedNetwork, weights: Path, labels: LabelSpace, geometry: Geometry, out: Path
) -> None:
    """Load the weights into the network, try it on an image, and write a checkpoint."""
    require(not out.exists(), f"{out} exists. Choose another name, or delete it.")
    _load_weights(network, weights)
    _check_output(network.eval(), geometry)
    checkpoint_of({"pipeline": Pipeline(network, labels, geometry)}).write(out)


def _load_weights(network: ImportedNetwork, path: Path) -> None:
    weights, wanted = read_state_dict(path), network.model.state_dict()
    # DataParallel and LightningModules put the model's keys under a prefix such as `module.`.
    first = next(iter(wanted), "")
    prefixes = [key.removesuffix(first) for key in weights if f".{key}".endswith(f".{first}")]
    whole = [prefix for prefix in prefixes if all(prefix + key in weights for key in wanted)]
    require(
        len(whole) <= 1,
        f"{path} holds the model more than once, under {abridge(whole)}. Save the one you want.",
    )
    prefix = next(iter(whole or prefixes), "")
    try:
        network.model.load_state_dict(
            {key.removeprefix(prefix): weights[key] for key in weights if key.startswith(prefix)}
        )
    except RuntimeError as error:
        problems = " ".join(line.strip()[:200] for line in str(error).splitlines()[1:4])
        raise UserError(
            f"{path} does not fit the model. {problems} Check the class and its --arg values."
        ) from error


def read_state_dict(path: Path) -> Mapping[str, Tensor]:
    if path.suffix == ".safetensors":
        try:
            return safetensors.torch.load_file(path)
        except (OSError, safetensors.SafetensorError) as error:
            raise UserError(f"Cannot read {path}: {error}") from error
    content = read_tensors(path)
    require(isinstance(content, Mapping), f"{path} holds no state_dict. Save model.state_dict().")
    for key in ("state_dict", "model_state_dict", "model"):
        if isinstance(content.get(key), Mapping):
            return content[key]
    return content


@torch.no_grad()
def _check_output(network: ImportedNetwork, geometry: Geometry) -> None:
    images = torch.rand(2, 3, *geometry.working_size(_PROBE_SIZE, _PROBE_SIZE))
    try:
        logits = network(images)
    except Exception as error:  # whatever the user's code raises
        raise UserError(
            f"The model fails on images of shape {tuple(images.shape)}: {error} "
            "Check --task, --resize and --stride."
        ) from error
    require(
        logits.ndim == (4 if network.task == "segmentation" else 2),
        f"The model's output has shape {tuple(logits.shape)}, which is not {network.task}. "
        "Check --task.",
    )
    require(
        logits.shape[1] == network.classes,
        f"The model has {logits.shape[1]} outputs, but {network.classes} classes are named. "
        "Give --classes one name per output, in order.",
    )
