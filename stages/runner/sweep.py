"""A W&B sweep file, and the trials that it stands for."""

import itertools
import math
import os
import random
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...core.errors import UserError, require, suggest
from ...core.text import read_yaml
from .objective import OBJECTIVE
from .settings import Settings, shipped_or_own

SHIPPED = Path(__file__).parents[1] / "sweeps"
MOST_TRIALS = 1000

_ARGS = "${args}"
_RANGES = ("int_uniform", "uniform", "log_uniform_values")

Trial = dict[str, Any]
"""A value for each swept setting, by its dotted name."""


@dataclass
class Sweep:
    name: str
    config: Settings
    """The file's content, which W&B takes as it is."""

    @classmethod
    def load(cls, name: str) -> Sweep:
        path = shipped_or_own(name, SHIPPED, "sweep")
        config = read_yaml(path)
        for key, kind in (("parameters", dict), ("metric", dict), ("command", list)):
            require(
                isinstance(config, dict) and isinstance(config.get(key), kind) and config[key],
                f"{path} needs `{key}`, as {SHIPPED / 'alpha.yaml'} has it.",
            )
        command = config["command"] = [str(word) for word in config["command"]]
        require(
            _recipe_place(command) < len(command) - 1 and command[-1] == _ARGS,
            f"{path}: the command must be `cuebridge run RECIPE ...`, and end with {_ARGS}.",
        )
        sweep = cls(path.stem, config)
        require(
            sweep.metric == OBJECTIVE or sweep.metric.split("/")[2:3] == ["val"],
            f"{path}: a sweep chooses on validation, but its metric is {sweep.metric!r}. Name "
            f"`{OBJECTIVE}`, or a score such as stage_c/target/val/miou.",
        )
        goal = config["metric"].get("goal")
        require(
            goal in ("maximize", "minimize"), f"{path}: set metric.goal to maximize or minimize."
        )
        return sweep

    @property
    def metric(self) -> str:
        return str(self.config["metric"].get("name"))

    @property
    def maximises(self) -> bool:
        return self.config["metric"]["goal"] == "maximize"

    @property
    def parameters(self) -> dict[str, Settings]:
        return dict(_flattened(self.config["parameters"]))

    def example(self) -> Trial:
        """A trial to check, for any method. A parameter with no value to hand is left out."""
        firsts = {
            name: _listed(name, spec) or [spec[key] for key in ("min", "mu") if key in spec]
            for name, spec in self.parameters.items()
            if spec.get("distribution") != "log_uniform"  # its bounds are exponents
        }
        return {name: values[0] for name, values in firsts.items() if values}

    def amend(self, recipe: str | None, arguments: list[str]) -> None:
        """Give every trial another recipe and further arguments. The swept values stay last."""
        command = self.config["command"]
        if recipe:
            command[_recipe_place(command)] = recipe
        fixed = {word.removeprefix("--").partition("=")[0] for word in arguments}
        for name in fixed & set(self.parameters):
            raise UserError(f"The sweep varies {name}, so --{name} cannot be given too.")
        command[-1:] = [*arguments, _ARGS]

    def arguments(self, trial: Trial) -> list[str]:
        """What an agent would pass to `cuebridge run`."""
        command = self.config["command"]
        fixed = [
            re.sub(r"\$\{envvar:(\w*)\}", lambda name: os.environ.get(name[1], name[1]), word)
            for word in command[_recipe_place(command) : -1]
        ]
        return [*fixed, *(f"--{name}={value}" for name, value in trial.items())]

    def trials(self, count: int | None = None) -> list[Trial]:
        """The same ones every time, so that a sweep can be taken up again or made longer."""
        method, parameters = self.config.get("method"), self.parameters
        count = self.config.get("run_cap") if count is None else count
        require(
            count is None or (isinstance(count, int) and count >= 1),
            f"The number of trials must be 1 or more, not {count}.",
        )
        trials: Iterator[Trial]
        if method == "grid":
            grid = itertools.product(*(_steps(name, spec) for name, spec in parameters.items()))
            trials = (dict(zip(parameters, values, strict=True)) for values in grid)
        elif method == "random":
            require(count is not None, "A random sweep has no end. Set run_cap, or give --count.")
            rng = random.Random(0)
            trials = (
                {name: _draw(name, spec, rng) for name, spec in parameters.items()}
                for _ in itertools.count()
            )
        else:
            raise UserError(f"Without a server, the method must be grid or random, not {method}.")
        taken = list(itertools.islice(trials, min(count or MOST_TRIALS + 1, MOST_TRIALS + 1)))
        require(len(taken) <= MOST_TRIALS, f"A local sweep takes at most {MOST_TRIALS} trials.")
        return taken


def _recipe_place(command: list[str]) -> int:
    """After the last `run`, since a launcher such as `uv run` may come first."""
    return max((i + 1 for i, word in enumerate(command) if word == "run"), default=len(command))


def _flattened(parameters: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Settings]]:
    for name, spec in parameters.items():
        require(isinstance(spec, dict), f"Give {prefix}{name} `values`, or `min` and `max`.")
        if isinstance(spec.get("parameters"), dict):
            yield from _flattened(spec["parameters"], f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", spec


def _listed(name: str, spec: Settings) -> list[Any] | None:
    if "value" in spec:
        return [spec["value"]]
    values = spec.get("values")
    require(
        values is None or (isinstance(values, list) and values != []), f"{name} lists no values."
    )
    return values


def _range(name: str, spec: Settings) -> tuple[str, Any, Any]:
    low, high = spec.get("min"), spec.get("max")
    are_whole = isinstance(low, int) and isinstance(high, int)
    distribution = spec.get("distribution", "int_uniform" if are_whole else "uniform")
    require(
        distribution in _RANGES,
        f"Without a server, {name} cannot be {distribution}. {suggest(str(distribution), _RANGES)}",
    )
    require(
        isinstance(low, int | float)
        and isinstance(high, int | float)
        and low <= high
        and (are_whole or distribution != "int_uniform")
        and (low > 0 or distribution != "log_uniform_values"),
        f"Give {name} `values`, or a `min` and a `max` that suit {distribution}.",
    )
    return distribution, low, high


def _steps(name: str, spec: Settings) -> list[Any]:
    if values := _listed(name, spec):
        return values
    distribution, low, high = _range(name, spec)
    require(distribution == "int_uniform", f"A grid needs `values` for {name}, or whole numbers.")
    return list(range(low, high + 1)[: MOST_TRIALS + 1])


def _draw(name: str, spec: Settings, rng: random.Random) -> Any:
    if values := _listed(name, spec):
        try:
            return rng.choices(values, spec.get("probabilities"))[0]
        except (TypeError, ValueError) as error:
            raise UserError(f"{name} needs one probability for each value.") from error
    distribution, low, high = _range(name, spec)
    if distribution == "int_uniform":
        return rng.randint(low, high)
    if distribution == "uniform":
        return rng.uniform(low, high)
    return math.exp(rng.uniform(math.log(low), math.log(high)))
