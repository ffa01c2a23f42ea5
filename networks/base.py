"""Networks that can be rebuilt from the description in a checkpoint."""

import dataclasses
import functools
import inspect
import os
import pkgutil
from collections.abc import Iterable, Mapping
from typing import Any, Self

from torch import nn

from ..core.checkpoint import Checkpoint, Spec
from ..core.errors import UserError, require
from ..core.geometry import Geometry
from ..core.labels import LabelSpace

# In the environment, so that every rank and every later process inherits the permission.
_ALLOWED = "CUEBRIDGE_ALLOW_CLASS"
_RECORDS = {"LabelSpace": LabelSpace, "Geometry": Geometry}


class Rebuildable(nn.Module):
    """A module that remembers its constructor's arguments."""

    init_args: dict[str, Any]

    def __init_subclass__(cls) -> None:
        constructor = cls.__init__

        @functools.wraps(constructor)
        def remembering(self: Rebuildable, *args: Any, **kwargs: Any) -> None:
            constructor(self, *args, **kwargs)
            arguments = inspect.signature(constructor).bind(self, *args, **kwargs)
            arguments.apply_defaults()
            self.init_args = dict(list(arguments.arguments.items())[1:])

        cls.__init__ = remembering  # type: ignore[assignment, method-assign]

    def spec(self) -> Spec:
        return _describe(self)


class Freezable(Rebuildable):
    frozen = False

    def freeze(self) -> Self:
        """Fix weights and batch-norm statistics for good. Gradients still reach the input."""
        self.frozen = True
        return self.requires_grad_(False).eval()

    def train(self, mode: bool = True) -> Self:
        return super().train(mode and not self.frozen)


def checkpoint_of(networks: Mapping[str, Rebuildable]) -> Checkpoint:
    specs = {name: network.spec() for name, network in networks.items()}
    return Checkpoint(specs, nn.ModuleDict(networks).state_dict())


def rebuild(spec: Spec, *, download: bool = False) -> Any:
    """Build an untrained network. Pretrained weights are fetched only if `download` is set."""
    arguments = _rebuild_within(spec["init_args"], download)
    cls = _resolve(spec["class_path"])
    if download or not arguments.get("pretrained"):
        return cls(**arguments)
    network = cls(**arguments | {"pretrained": False})
    network.init_args = arguments
    return network


def _rebuild_within(value: Any, download: bool) -> Any:
    if _is_spec(value):
        return rebuild(value, download=download)
    if isinstance(value, dict):
        return {name: _rebuild_within(item, download) for name, item in value.items()}
    return value


def allow_classes(class_paths: Iterable[str]) -> None:
    """Let checkpoints name these classes of the user's."""
    os.environ[_ALLOWED] = ",".join(sorted({*_allowed(), *class_paths} - {""}))


def import_allowed(class_path: str) -> Any:
    """Import a user's class. Importing runs code, so a checkpoint's word is not enough."""
    require(
        class_path in _allowed(),
        f"The network is built by {class_path}, which is not part of cuebridge. "
        f"If you trust that code, add --allow-class {class_path}",
    )
    try:
        return pkgutil.resolve_name(class_path)
    except (ImportError, AttributeError, ValueError) as error:
        raise UserError(
            f"Cannot import {class_path}: {error}. Write it as module.Class, with the module "
            "installed or in the current folder."
        ) from error


def _allowed() -> list[str]:
    return os.environ.get(_ALLOWED, "").split(",")


def _resolve(class_path: str) -> Any:
    from .. import networks

    package, _, name = class_path.rpartition(".")
    if class_path in _RECORDS:
        return _RECORDS[class_path]
    if package == networks.__name__ and isinstance(ours := vars(networks).get(name), type):
        return ours
    return import_allowed(class_path)


def _describe(value: Any) -> Any:
    cls = type(value)
    if cls in _RECORDS.values():
        return {"class_path": cls.__name__, "init_args": dataclasses.asdict(value)}
    if isinstance(value, dict):
        return {name: _describe(item) for name, item in value.items()}
    if not isinstance(value, Rebuildable):
        return value
    # Our own networks go by their public name, so that files can move without breaking checkpoints.
    module = __package__ if cls.__module__.startswith(f"{__package__}.") else cls.__module__
    return {"class_path": f"{module}.{cls.__qualname__}", "init_args": _describe(value.init_args)}


def _is_spec(value: Any) -> bool:
    return isinstance(value, dict) and value.keys() == {"class_path", "init_args"}
