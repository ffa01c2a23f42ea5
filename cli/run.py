"""`cuebridge run`."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from .console import make_console
from .options import RUNS, add_allow_class, add_cache_dir, add_store, user_path
from .slurm import requeueing

if TYPE_CHECKING:
    from rich.console import Console

    from ..stages.runner.run import Run

_WAITING_FOR_LABELS = 3


def main(command: str, arguments: list[str]) -> None:
    with requeueing():
        _run(*parse(arguments))


def parse(arguments: list[str]) -> tuple[Namespace, list[str]]:
    """The options, and the overrides."""
    parser = _parser()
    known, overrides = split_arguments(arguments, parser)
    return parser.parse_intermixed_args(known), overrides


def _parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="cuebridge run",
        description="Run a recipe's stages and all that they need, reusing what is finished.",
        epilog="Any setting of the recipe can be overridden: --stage_c.model.alpha=0.5 for one "
        "stage, --trainer.devices=2 or --seed=1 for all.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("recipe", metavar="RECIPE", help="a shipped recipe, such as demo, or a YAML file")
    add("stages", metavar="STAGE", nargs="*", default=[], help="stages or groups (default: all)")
    for option, default, meaning in (
        ("--data-root", Path("data"), "holds the datasets by folder name"),
        ("--out", None, "this run's folder (default: a new one under runs/RECIPE/)"),
    ):
        shown = " (default: %(default)s)" if default else ""
        add(option, metavar="DIR", type=user_path, default=default, help=meaning + shown)
    add_store(parser)
    add_cache_dir(parser)
    add(
        "--config",
        metavar="FILE",
        type=user_path,
        action="append",
        default=[],
        help="YAML overrides",
    )
    add("--dry-run", action="store_true", help="check everything and print the plan")
    add("--wandb", action="store_true", help="log every stage to Weights & Biases")
    add_allow_class(parser)
    return parser


def split_arguments(arguments: list[str], parser: ArgumentParser) -> tuple[list[str], list[str]]:
    """Take out each unknown option and its value, which argparse would read as a stage."""
    known, overrides, words = [], [], iter(arguments)
    for word in words:
        option, equals, _ = word.partition("=")
        if word.startswith("--") and option not in parser._option_string_actions:
            overrides += [word] if equals else [word, next(words, "")]
        else:
            known.append(word)
    return known, overrides


def checked(options: Namespace, overrides: list[str]) -> Run:
    from ..networks.base import allow_classes
    from ..stages.process import quieten_lightning
    from ..stages.runner.recipe import Recipe
    from ..stages.runner.run import Run
    from ..stages.runner.settings import parse_overrides
    from ..stages.runner.store import Store

    quieten_lightning()
    allow_classes(options.allow_class)
    recipe = Recipe.load(
        options.recipe,
        options.config,
        parse_overrides(overrides),
        options.data_root,
        options.cache_dir,
    )
    store = Store(options.store.absolute(), recipe.cache_dir)
    return Run(recipe, options.stages, store, options.out, RUNS)


def _run(options: Namespace, overrides: list[str]) -> None:
    from ..reports.summary import outlier_table, summary_table
    from .plan_tables import data_table, disk_forecast, plan_table

    console = make_console()
    with console.status("Checking settings and data"):
        run = checked(options, overrides)
    if run.recipe.layouts:
        console.print(data_table(run.recipe))
    console.print(plan_table(run.plan, run.store))
    if options.dry_run:
        console.out(disk_forecast(run.plan, run.store))
        return

    folder = run.open_folder()
    console.out(f"Writing to {folder.path}")
    with waiting_for_labels(console):
        verdict = run.execute(folder, console.out, wandb=options.wandb)
    console.print(summary_table(folder.stages, run.recipe.layouts))
    if outliers := outlier_table(folder.stages):
        console.print(outliers)
    for entry in folder.stages.values():
        for finding in entry.get("findings", []):
            console.out(finding)
    console.out(verdict.headline, verdict.reason)
    console.out(f"report.html, checkpoints, logs and pictures are in {folder.path}")


@contextmanager
def waiting_for_labels(console: Console) -> Iterator[None]:
    from ..stages.runner.contract import WaitingForLabels

    try:
        yield
    except WaitingForLabels as wait:
        console.out(f"Waiting for labels. {wait}")
        raise SystemExit(_WAITING_FOR_LABELS) from None
