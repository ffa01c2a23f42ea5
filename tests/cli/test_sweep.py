import csv
import os
from pathlib import Path
from unittest import mock

import pytest
import wandb
from wandb.sdk.launch.sweeps.utils import create_sweep_command_args, load_sweep_config

from cuebridge.core.text import read_yaml, to_yaml
from cuebridge.stages.runner.settings import parse_overrides
from cuebridge.stages.runner.sweep import SHIPPED, Sweep
from support.commands import attempt, cuebridge, stages, trained
from support.offline_wandb import OFFLINE

ALPHA = "stage_c.model.alpha"
LOCAL = ["--local", "--recipe", "smoke"]


def own_sweep(**changes):
    Path("own.yaml").write_text(to_yaml(read_yaml(SHIPPED / "alpha.yaml") | changes))
    return "own.yaml"


def table(name):
    with Path("runs/sweeps", name, "latest/trials.csv").open() as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("name", ["alpha", "labels"])
def test_wandb_and_the_local_runner_read_a_shipped_file_alike(name):
    sweep = Sweep.load(name)
    assert load_sweep_config(str(SHIPPED / f"{name}.yaml")) == sweep.config
    for trial in [*sweep.trials(), {"a": None, "b": 1e-5, "c": False, "d": [1, 2], "e": "x y"}]:
        args = {key: {"value": value} for key, value in trial.items()}
        flags = create_sweep_command_args({"args": args})["args"]
        assert sweep.arguments(trial)[-len(flags) :] == flags
    assert parse_overrides(flags) == trial


@pytest.mark.usefixtures("after_smoke")
def test_a_local_sweep_skips_finished_trials_and_writes_its_table_and_figure():
    file = own_sweep(parameters={ALPHA: {"values": [0.1, 0.2]}})
    cuebridge("sweep", file, *LOCAL, "--count=1")
    assert "alpha=0.1 (finished)\ntrial2: " in cuebridge("sweep", file, *LOCAL, "--dry-run")
    printed = cuebridge("sweep", file, *LOCAL)
    folder = Path("runs/sweeps/own/latest")
    assert (trained(folder / "trial1"), trained(folder / "trial2")) == (set(), {"stage_c"})
    assert (printed.count("finished earlier"), printed.count("best")) == (1, 1)
    for row, alpha in zip(table("own"), ("0.1", "0.2"), strict=True):
        score = stages(folder / row["trial"])["stage_c"]["metrics"]["target/val/miou"]
        assert (row[ALPHA], float(row["objective"])) == (alpha, pytest.approx(score, rel=1e-5))
    assert (folder / f"{ALPHA}.png").exists()


@pytest.mark.usefixtures("after_smoke")
def test_the_sweep_over_labels_has_the_baselines_and_trains_the_oracle_once():
    cuebridge("sweep", "labels", *LOCAL, "--count=2")
    assert trained("runs/sweeps/labels/latest/trial2") == {
        "stage_c",
        "baseline_scratch",
        "baseline_finetune",
    }
    assert [row["labelled"] for row in table("labels")] == ["2", "4"]
    assert all(row["baseline_oracle/target/test/miou"] for row in table("labels"))
    assert Path("runs/sweeps/labels/latest/labelled.png").exists()


def test_random_trials_follow_their_distributions_and_a_longer_sweep_begins_alike():
    parameters = {
        "a": {"min": 0.0, "max": 1.0},
        "b": {"min": 1, "max": 3},
        "c": {"distribution": "log_uniform_values", "min": 1e-6, "max": 1},
        "d": {"parameters": {"e": {"values": ["x", "y"], "probabilities": [0, 1]}}},
    }
    sweep = Sweep.load(own_sweep(method="random", run_cap=400, parameters=parameters))
    trials = sweep.trials()
    assert trials[:3] == sweep.trials(3)
    assert sum(trial["a"] < 0.5 for trial in trials) == pytest.approx(200, abs=40)
    assert sum(trial["c"] < 1e-3 for trial in trials) == pytest.approx(200, abs=40)
    assert {(trial["b"], trial["d.e"]) for trial in trials} == {(1, "y"), (2, "y"), (3, "y")}


@pytest.mark.parametrize(
    ("changes", "overrides", "phrase"),
    [
        ({"metric": {"name": "stage_c/target/test/miou"}}, [], "chooses on validation"),
        ({"metric": {"name": "fusion/target/val/miou", "goal": "maximize"}}, [], "needs fusion"),
        ({"metric": {"name": "stage_c/target/val/mIoU", "goal": "maximize"}}, [], "mean 'miou'"),
        ({"metric": {"name": "stage_b/target/val/miou", "goal": "maximize"}}, [], "no bearing"),
        ({}, [f"--{ALPHA}", "0.3"], "cannot be given too"),
        ({"method": "bayes"}, [], "grid or random"),
        ({"method": "random"}, [], "run_cap"),
        ({"command": ["python", "train.py"]}, [], "cuebridge run RECIPE"),
        ({"parameters": {ALPHA: {"min": 0.0, "max": 1.0}}}, [], "A grid needs `values`"),
        ({"parameters": {"seed": {"min": 0, "max": 10**12}}}, [], "at most 1000"),
        ({"parameters": {ALPHA: {"values": [0.5, 7]}}}, [], "alpha=7: stage_c: alpha must be"),
        ({}, ["--datasets.target.val=0"], "no val labels"),
    ],
)
def test_a_faulty_sweep_is_refused_before_anything_trains(changes, overrides, phrase):
    outcome = attempt("sweep", own_sweep(**changes), *LOCAL, *overrides)
    assert outcome.code == 2
    assert phrase in outcome.error
    assert not Path("runs/.store").exists()


def test_without_local_the_amended_file_goes_to_wandb_and_an_agent_is_started():
    os.environ.update(OFFLINE)
    file = own_sweep(command=["uv", "run", "cuebridge", "run", "demo", "stage_c", "${args}"])
    command = ["sweep", file, "--recipe=smoke", "--seed=3", "--count=2"]
    try:
        assert "Add --local" in attempt(*command).error
    finally:
        wandb.teardown()
    with mock.patch.multiple(
        wandb, setup=mock.DEFAULT, sweep=mock.DEFAULT, agent=mock.DEFAULT
    ) as w:
        w["setup"]().settings.mode, w["sweep"].return_value = "online", "sweep1"
        cuebridge(*command)
        misspelt = own_sweep(method="bayes", parameters={f"{ALPHA}a": {"min": 0.0, "max": 1.0}})
        assert "Did you mean 'alpha'" in attempt("sweep", misspelt, "--recipe=smoke").error
    sent = w["sweep"].call_args.args[0]["command"]
    assert sent[3:] == ["run", "smoke", "stage_c", "--seed=3", "--wandb", "${args}"]
    w["agent"].assert_called_once_with("sweep1", project="cuebridge", count=2)
