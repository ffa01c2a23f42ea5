"""The checkpoint format.

A checkpoint is a Lightning `.ckpt` of tensors and plain values. Beside `state_dict` it has a
`cuebridge` entry with the format number, a description from which each network can be rebuilt,
and a hash of both.
"""

import hashlib
import pickle
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from .digests import digest_of
from .errors import UserError, require
from .files import atomic_path

FORMAT = 1
_BEFORE_TORCH_1_6 = pickle.dumps(torch.serialization.MAGIC_NUMBER, protocol=2)

Spec = dict[str, Any]
"""How to rebuild an object, in LightningCLI's form: its `class_path` and `init_args`."""


@dataclass(frozen=True)
class Checkpoint:
    """Named networks. The weights of network `name` stand under `name.` in `state_dict`."""

    networks: Mapping[str, Spec]
    state_dict: Mapping[str, Tensor]

    def weights_of(self, name: str) -> dict[str, Tensor]:
        prefix = f"{name}."
        return {
            key.removeprefix(prefix): tensor
            for key, tensor in self.state_dict.items()
            if key.startswith(prefix)
        }

    def header(self) -> dict[str, Any]:
        return {"format": FORMAT, "networks": dict(self.networks), "sha256": self._digest()}

    def write(self, path: Path) -> None:
        """Write the weights alone, as a file that a Lightning Trainer can validate and test."""
        content = {
            "cuebridge": self.header(),
            "state_dict": {key: tensor.cpu() for key, tensor in self.state_dict.items()},
            "pytorch-lightning_version": "2.6.0",  # the layout that this file follows
        }
        # Given a path, torch would write the scratch name into the file.
        with atomic_path(path) as scratch, scratch.open("wb") as file:
            torch.save(content, file)

    @classmethod
    def read(cls, path: Path) -> Checkpoint:
        """Read and verify a checkpoint. No code in the file is run."""
        content = read_tensors(path)
        require(
            isinstance(content, dict) and "cuebridge" in content,
            f"{path} is not a cuebridge checkpoint. Wrap your own model with `cuebridge import`.",
        )
        header = content["cuebridge"]
        require(
            header["format"] <= FORMAT,
            f"{path} has format {header['format']}, and this version reads up to {FORMAT}. "
            "Upgrade cuebridge.",
        )
        checkpoint = cls(header["networks"], content["state_dict"])
        require(
            checkpoint._digest() == header["sha256"],
            f"{path} was altered after it was written. Restore it from a copy, or train it again.",
        )
        return checkpoint

    def _digest(self) -> str:
        digest = hashlib.sha256(digest_of(self.networks).encode())
        for key, tensor in sorted(self.state_dict.items()):
            digest.update(key.encode())
            digest.update(
                tensor.detach().cpu().contiguous().view(-1).view(torch.uint8).numpy().data
            )
        return digest.hexdigest()


def is_intact(path: Path) -> bool:
    """Whether each part of a file that `torch.save` wrote has its checksum, which torch ignores."""
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.testzip() is None
    except Exception:  # damage can fail anywhere in the reader
        return False


def read_tensors(path: Path) -> Any:
    """`torch.load`, restricted to tensors and plain values."""
    require(not path.is_dir(), f"{path} is a folder. Name a checkpoint, such as its model.ckpt.")
    require(path.is_file(), f"There is no file at {path}. Check the path.")
    with path.open("rb") as file:
        require(
            file.read(len(_BEFORE_TORCH_1_6)) != _BEFORE_TORCH_1_6,
            f"{path} has the format of PyTorch before 1.6, which cannot be read without letting it "
            "run code. If you trust it, convert it in Python: "
            "torch.save(torch.load(OLD, 'cpu', weights_only=False), NEW)",
        )
    try:
        return torch.load(path, map_location="cpu", weights_only=True)
    except Exception as error:  # a damaged file can fail anywhere in the unpickler
        raise UserError(
            f"Cannot read {path}: it is damaged, or holds more than tensors and plain values. "
            "Restore it from a copy, or save only the model's state_dict()."
        ) from error
