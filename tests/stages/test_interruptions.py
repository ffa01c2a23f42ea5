import os
import signal
from pathlib import Path

import pytest

from cuebridge.core.checkpoint import read_tensors
from cuebridge.stages.runner import launch
from support.commands import (
    LATEST,
    MISHAP_RUN,
    attempt,
    cuebridge,
    is_unlocked,
    logged,
    stages,
    wait_until,
    weights,
)
from support.tiny import same

pytestmark = pytest.mark.usefixtures("after_smoke")
ITERATIONS = Path("iterations.txt")


@pytest.mark.parametrize(
    ("mishap", "settings", "code", "iterations"),
    [
        ("SIGTERM 1", [], 143, "0 1 2 3"),
        ("SIGKILL 2", ["--resume_seconds=0"], 1, "0 1 2 2 3"),
        ("raise 2", [], 1, "0 1 2 0 1 2 3"),
    ],
)
def test_a_stopped_stage_keeps_finished_work_and_then_ends_as_if_never_stopped(
    mishap, settings, code, iterations, monkeypatch, smoke_run
):
    monkeypatch.setenv("MISHAP", mishap)
    outcome = attempt(*MISHAP_RUN, *settings)
    assert outcome.code == code
    assert "stage_c" in outcome.error
    assert stages().keys() & {"stage_a", "stage_b", "stage_c"} == {"stage_a", "stage_b"}

    monkeypatch.delenv("MISHAP")
    cuebridge(*MISHAP_RUN, *settings)
    assert ITERATIONS.read_text().split() == iterations.split()
    assert same(weights(LATEST / "stage_c"), weights(smoke_run / "stage_c"))
    assert logged(LATEST / "stage_c", "train/loss") == logged(smoke_run / "stage_c", "train/loss")


@pytest.mark.parametrize(("mishap", "code"), [("SIGTERM 1", 143), ("raise 2", 1)])
def test_a_run_that_one_of_two_ranks_stopped_goes_on_with_one(mishap, code, monkeypatch):
    monkeypatch.setenv("MISHAP", mishap)
    assert attempt(*MISHAP_RUN, "--trainer.devices=2", "--resume_seconds=0").code == code
    monkeypatch.delenv("MISHAP")
    ITERATIONS.unlink()
    assert "resume" in cuebridge(*MISHAP_RUN)
    assert ITERATIONS.read_text().split() == ["2", "3"]


def test_stage_b_resumes_under_another_expert(monkeypatch, smoke_run):
    command = ["run", "smoke", "stage_b", "--stage_b.trainer.logger=support.user_code.StoppingLog"]
    command += ["--stage_b.trainer.log_every_n_steps=1", "--store=empty"]
    monkeypatch.setenv("MISHAP", "SIGTERM")
    assert attempt(*command).code == 143
    monkeypatch.delenv("MISHAP")
    assert "resume" in cuebridge(*command, "--stage_a.model.network.architecture=unetplusplus")
    resumed, whole = (
        {key: value for key, value in weights(run / "stage_b").items() if "cyclegan" in key}
        for run in (LATEST, smoke_run)
    )
    assert same(resumed, whole)


def test_a_rank_that_hangs_is_killed_after_the_deadline(monkeypatch):
    monkeypatch.setattr(launch, "_GRACE_SECONDS", 1)
    monkeypatch.setenv("MISHAP", "hang 1")
    monkeypatch.setenv("RUNNER", str(os.getpid()))
    assert attempt(*MISHAP_RUN, "--trainer.devices=2").code == 143
    (partial,) = Path("runs/.store/partial").iterdir()
    wait_until(lambda: is_unlocked(Path("runs/.store/locks", partial.stem)))


def test_slurms_warning_saves_and_requeues(monkeypatch, tmp_path):
    (tmp_path / "scontrol").write_text('#!/bin/sh\necho "$@" > asked.txt\n')
    (tmp_path / "scontrol").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setenv("SLURM_JOB_ID", "1234")
    monkeypatch.setenv("MISHAP", "SIGUSR1 1")
    assert attempt(*MISHAP_RUN).code == 128 + signal.SIGUSR1
    assert Path("asked.txt").read_text() == "requeue 1234\n"
    assert read_tensors(LATEST / "stage_c/running/resume.ckpt")["global_step"] == 2
