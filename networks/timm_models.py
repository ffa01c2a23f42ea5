"""Building timm's models, with their failures explained."""

from collections.abc import Iterator
from contextlib import contextmanager

import timm

from ..core.errors import UserError, suggest


@contextmanager
def building(name: str, what: str, remedy: str) -> Iterator[None]:
    """Within this block, `what` is built from the model `name`."""
    if ":" in name or not timm.is_model(name):
        raise UserError(f"timm has no model {name!r}. {suggest(name, timm.list_models())}")
    try:
        yield
    except (AssertionError, IndexError, OSError, RuntimeError, TypeError, ValueError) as error:
        raise UserError(f"Cannot {what}: {error}. Check {remedy}.") from error
