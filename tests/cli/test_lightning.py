import json
import shutil
from pathlib import Path

import pytest

from support.commands import attempt, contents, cuebridge, logged, stages, weights
from support.tiny import same


def written(*arguments):
    printed = cuebridge(*arguments)
    return Path(printed.partition("Writing to ")[2].splitlines()[0])


def alpha_in_the_loss(folder):
    mixed, adversarial, task = (
        logged(folder, f"train/{t}") for t in ("to_source", "adversarial", "task")
    )
    return {i: round((mixed[i] - adversarial[i]) / (task[i] - adversarial[i]), 3) for i in mixed}


@pytest.mark.parametrize("stage", ["stage_a", "stage_c", "stage_d", "baseline_scratch"])
def test_fit_on_a_saved_config_gives_the_stages_weights(stage, smoke_run):
    folder = written("fit", "--config", smoke_run / stage / "config.yaml")
    assert same(weights(folder), weights(smoke_run / stage))


@pytest.mark.parametrize(("command", "split"), [("validate", "val"), ("test", "test")])
@pytest.mark.parametrize("stage", ["stage_b", "stage_c"])
def test_scoring_a_saved_config_gives_the_runs_numbers(command, split, stage, smoke_run):
    folder = written(command, "--config", smoke_run / stage / "config.yaml")
    recorded = stages(smoke_run)[stage]["metrics"]
    expected = {key: value for key, value in recorded.items() if f"/{split}/" in key}
    assert json.loads((folder / "scores.json").read_text())["metrics"] == expected


def test_overrides_resumes_and_repeats_each_get_a_folder_and_their_own_alpha(smoke_run):
    Path("mine.yaml").write_text("model: {init_args: {alpha: 0.2}}\ntrainer: {max_steps: 2}")
    first = written("fit", "--config", smoke_run / "stage_c/config.yaml", "--config", "mine.yaml")
    before = contents(first)
    again = ["fit", "--config", first / "config.yaml"]
    second = written(*again)
    resume = [f"--ckpt_path={first}/resume.ckpt", "--trainer.max_steps=4", "--model.alpha=0.9"]
    resumed = written(*again, *resume)
    written("validate", "--config", resumed / "config.yaml")

    assert alpha_in_the_loss(first) == alpha_in_the_loss(second) == {1: 0.2, 2: 0.2}
    assert alpha_in_the_loss(resumed) == {3: 0.9, 4: 0.9}
    assert contents(first) == before


def test_untrained_weights_are_never_scored(smoke_run):
    shutil.copy(smoke_run / "stage_a/config.yaml", "config.yaml")
    outcome = attempt("validate", "--config", "config.yaml")
    assert outcome.code == 2
    assert "--ckpt_path" in outcome.error


def test_weights_are_never_scored_with_another_normalisation(smoke_run):
    config = smoke_run / "stage_a/config.yaml"
    outcome = attempt("validate", "--config", config, "--model.network.mean=[0, 0, 0]")
    assert outcome.code == 2
    assert "normalisation" in outcome.error


@pytest.mark.parametrize(
    ("command", "flag", "phrase"),
    [
        ("fit", "--model.alpha=2", "from 0 to 1"),
        ("fit", "--model.alpah=0.5", "alpah"),
        ("fit", "--ckpt_path={run}/stage_c/model.ckpt", "resume.ckpt"),
        ("fit", "--ckpt_path={run}/stage_c/config.yaml", "is damaged"),
        ("fit", "--model.geometry.resize=16", "Change both"),
        ("test", "--ckpt_path={run}/stage_a/model.ckpt", "other classes or networks"),
    ],
)
def test_bad_input_exits_with_two(command, flag, phrase, smoke_run):
    config = smoke_run / "stage_c/config.yaml"
    outcome = attempt(command, "--config", config, flag.format(run=smoke_run))
    assert outcome.code == 2
    assert phrase in outcome.error
    assert len(outcome.error.splitlines()) == 1
    assert not Path("runs").exists()
