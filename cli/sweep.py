"""`cuebridge sweep`."""

import os
import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import TYPE_CHECKING

from ..core.errors import UserError, require, suggest
from ..core.files import fresh_folder
from . import run as run_command
from .console import make_console
from .options import RUNS, user_path
from .slurm import requeueing

if TYPE_CHECKING:
    from ..stages.runner.run import Run
    from ..stages.runner.sweep import Sweep, Trial


def main(command: str, arguments: list[str]) -> None:
    parser = _parser()
    known, for_every_trial = run_command.split_arguments(arguments, parser)
    options = parser.parse_args(known)

    from ..stages.runner.sweep import Sweep

    sweep = Sweep.load(options.file)
    sweep.amend(options.recipe, for_every_trial)
    if options.local:
        with requeueing():
            _run_here(sweep, options.count, options.out, options.wandb, options.dry_run)
    else:
        require(not options.out, "--out is for --local. An agent's trials go under runs/RECIPE/.")
        _run_with_agent(sweep, options.count, options.dry_run)


def _parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="cuebridge sweep",
        description="Run a W&B sweep file: on W&B's server with an agent, or with --local here.",
        epilog="Any other option or override of `cuebridge run` goes to every trial.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("file", metavar="FILE", help="a shipped sweep, alpha or labels, or a YAML file")
    add("--local", action="store_true", help="no server and no account; grid and random only")
    add("--recipe", help="run this recipe in place of the file's")
    add("--count", metavar="N", type=int, help="the number of trials (default: all, or run_cap)")
    add("--out", metavar="DIR", type=user_path, help="default: a new folder under runs/sweeps/")
    add("--wandb", action="store_true", help="log local trials to W&B too")
    add("--dry-run", action="store_true", help="check the trials and list them")
    return parser


def _run_here(sweep: Sweep, count: int | None, out: Path | None, wandb: bool, dry: bool) -> None:
    from ..reports.sweep import Outcome, headline_scores, trial_table, write_sweep
    from ..stages.runner.objective import score_name

    console, trials = make_console(), sweep.trials(count)
    names = [f"trial{number}" for number in range(1, len(trials) + 1)]
    require(
        not out or not out.exists() or (out / "trial1").is_dir() or not any(out.iterdir()),
        f"{out} is in use for something else. Give --out a new or empty folder.",
    )
    runs = []
    for name, trial in zip(names, trials, strict=True):
        with console.status(f"Checking {name}"):
            runs.append(_checked(sweep, trial, out and out / name))
    if dry:
        for name, trial, run in zip(names, trials, runs, strict=True):
            console.out(f"{name}: {_flags(trial)}{' (finished)' if run.is_finished else ''}")
        return

    out, outcomes = out or fresh_folder(RUNS / "sweeps" / sweep.name), []
    console.out(f"Writing to {out}")
    for name, trial, run in zip(names, trials, runs, strict=True):
        console.out(f"{name} of {len(trials)}: {_flags(trial)}")
        folder = run.open_folder(out / name)
        with run_command.waiting_for_labels(console):
            run.execute(folder, console.out, wandb=wandb)
        metric = run.recipe.labels.headline_metric
        shown = {
            visit.name: folder.stages[visit.name] for visit in run.plan if "/" not in visit.name
        }
        reused = all(entry["reused"] for entry in shown.values())
        key, scores = score_name(run.recipe, run.wanted, sweep.metric), folder.scores()
        require(key in scores, f"{name} has no score {key}. {suggest(key, scores)}")
        outcomes.append(Outcome(name, trial, scores[key], headline_scores(shown, metric), reused))
        write_sweep(outcomes, metric, out)
    best = (max if sweep.maximises else min)(outcomes, key=lambda outcome: outcome.objective)
    console.print(trial_table(outcomes, key, best))
    console.out(f"The table, the figures and each trial's run are in {out}")


def _run_with_agent(sweep: Sweep, count: int | None, dry: bool) -> None:
    import wandb

    from ..core.text import to_yaml

    require(
        wandb.setup().settings.mode == "online",
        "A W&B agent cannot work offline, since the server hands out its trials. Add --local.",
    )
    if "--wandb" not in sweep.config["command"]:
        sweep.amend(None, ["--wandb"])
    _checked(sweep, sweep.example(), None)
    if dry:
        print(to_yaml(sweep.config), end="")
        return
    try:
        project = sweep.config.get("project") or os.environ.get("WANDB_PROJECT", "cuebridge")
        sweep_id = wandb.sweep(sweep.config, project=project)
    except wandb.Error as error:
        raise UserError(f"W&B refuses: {error} Run `wandb login`, or add --local.") from error
    # The agent looks for `cuebridge` on the path, and this environment may not be activated.
    os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    wandb.agent(sweep_id, project=project, count=count)


def _checked(sweep: Sweep, trial: Trial, out: Path | None) -> Run:
    from ..stages.runner.objective import check_objective

    options, overrides = run_command.parse(sweep.arguments(trial))
    require(not options.out, "Trials cannot share one --out. Take it out of the sweep's command.")
    options.out = out
    try:
        run = run_command.checked(options, overrides)
        check_objective(run.recipe, run.wanted, run.plan, sweep.metric, sweep.parameters)
    except UserError as error:
        raise UserError(f"{_flags(trial)}: {error}".removeprefix(": ")) from error
    return run


def _flags(trial: Trial) -> str:
    return " ".join(f"{name}={value}" for name, value in trial.items())
