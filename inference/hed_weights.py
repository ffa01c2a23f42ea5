"""Loading HED: one of our checkpoints, or the weights of `sniklaus/pytorch-hed`."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from torch import nn

from ..core.errors import UserError, require
from ..core.geometry import Geometry
from ..networks import EdgeDetector, Pipeline
from ..networks.hed import EDGE_LABELS
from .importing import read_state_dict
from .loading import load_pipeline

# The public network takes BGR from 0 to 255, less these means (here in RGB's order).
_CAFFE_MEAN = (122.67891434 / 255, 116.66876762 / 255, 104.00698793 / 255)
_CAFFE_STD = (1 / 255, 1 / 255, 1 / 255)
_STAGES = {"One": (0, 2), "Two": (1, 3), "Thr": (1, 3, 5), "Fou": (1, 3, 5), "Fiv": (1, 3, 5)}
_PUBLIC_CONVOLUTIONS = [
    *(f"Vgg{stage}.{index}" for stage, indices in _STAGES.items() for index in indices),
    *(f"Score{stage}" for stage in _STAGES),
    "Combine.0",
]


def locate_weights(source: str, folder: Path = Path()) -> Path:
    """A path, absolute or inside `folder`, or `hf://OWNER/REPOSITORY/FILE` once downloaded."""
    if not source.startswith("hf://"):
        return folder / Path(source).expanduser()
    from huggingface_hub import hf_hub_download

    address = re.fullmatch(r"hf://([^/]+/[^/]+)/(.+)", source)
    if address is None:
        raise UserError(f"Write {source} as hf://OWNER/REPOSITORY/FILE.")
    try:
        return Path(hf_hub_download(address[1], address[2]))
    except (OSError, ValueError) as error:
        reason = str(error).partition("\n")[0]
        raise UserError(f"Cannot download {source}: {reason} Give a local copy instead.") from error


def load_edge_detector(path: Path) -> Pipeline:
    weights = read_state_dict(path)
    is_ours = any(key.startswith("pipeline.") for key in weights)
    pipeline = load_pipeline(path) if is_ours else _from_public(weights, path)
    require(
        isinstance(pipeline.network, EdgeDetector),
        f"{path} holds no edge detector. Give the checkpoint of a `hed` stage.",
    )
    return pipeline


@torch.no_grad()
def _from_public(stored: Mapping[str, Any], path: Path) -> Pipeline:
    weights = {re.sub("^(module|net)", "", key): tensor for key, tensor in stored.items()}
    with torch.random.fork_rng(devices=[]):
        detector = EdgeDetector("vgg16", 5, False, _CAFFE_MEAN, _CAFFE_STD)
    layers = [layer for layer in detector.modules() if isinstance(layer, nn.Conv2d)]
    try:
        for layer, name in zip(layers, _PUBLIC_CONVOLUTIONS, strict=True):
            layer.load_state_dict({part: weights[f"{name}.{part}"] for part in ("weight", "bias")})
    except (KeyError, RuntimeError) as error:
        raise UserError(
            f"{path} does not hold HED's weights: nothing fits the layer {name}. Give "
            "network-bsds500.pytorch of sniklaus/pytorch-hed, or the checkpoint of a `hed` stage."
        ) from error
    layers[0].weight.copy_(layers[0].weight.flip(1))
    return Pipeline(detector, EDGE_LABELS, Geometry()).eval()
