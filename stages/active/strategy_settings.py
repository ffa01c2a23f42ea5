"""From what a recipe writes for a strategy to the strategy itself."""

import re
from typing import NamedTuple

from ...core.errors import suggest
from ...lightning_modules import Strategy
from ..runner.class_paths import instantiate
from ..runner.settings import SettingError, Settings, merge

_SHIPPED = {
    "random": "Random",
    "least_confidence": "LeastConfidence",
    "margin": "Margin",
    "entropy": "Entropy",
    "diverse": "Diverse",
}


class NamedStrategy(NamedTuple):
    name: str
    settings: Settings
    instance: Strategy


def strategy_of(entry: str | Settings) -> NamedStrategy:
    """An entry is a shipped name, a class path, or a `class_path` with arguments."""
    if isinstance(entry, str):
        if entry not in _SHIPPED and "." not in entry:
            raise SettingError(f"There is no strategy {entry!r}. {suggest(entry, _SHIPPED)}")
        entry = {"class_path": _SHIPPED.get(entry, entry)}
    settings = merge(entry)
    instance = instantiate(Strategy, settings, "strategy")
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", type(instance).__name__).lower()
    return NamedStrategy(name, settings, instance)
