"""Many runners on one store, and one stage on several nodes."""

import json
import os
import socket
import subprocess
from pathlib import Path

import pytest

from support.commands import EXECUTABLE, logged, trained

TORCHRUN = Path(EXECUTABLE).with_name("torchrun")
ONE_OF_EACH_MODULE = [
    "stage_c",
    "stage_a",
    "stage_b",
    "retouch",
    "stage_d",
    "hed",
    "cues/RGB/seed0",
    "fusion",
    "ladder",
    "outlier",
]


def together(commands):
    processes = [subprocess.Popen(command) for command in commands]
    try:
        assert [process.wait(900) for process in processes] == [0] * len(processes)
    finally:
        for process in processes:
            process.terminate()


def test_eight_runners_on_one_store_train_each_shared_stage_once():
    command = [EXECUTABLE, "run", "smoke", "stage_c"]
    together([*command, f"--out={n}", f"--stage_c.model.alpha=0.{1 + n % 2}"] for n in range(8))
    made = sorted(name for n in range(8) for name in trained(str(n)))
    assert made == ["stage_a", "stage_b", "stage_c", "stage_c"]
    assert all(Path(f"{n}/stage_a/model.ckpt").samefile("0/stage_a/model.ckpt") for n in range(8))


def on_two_nodes(*arguments):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        place = ["--nnodes=2", "--master-addr=127.0.0.1", f"--master-port={probe.getsockname()[1]}"]
    command = ["--no-python", EXECUTABLE, *arguments, "--trainer.num_nodes=2"]
    together([TORCHRUN, *place, f"--node-rank={node}", *command] for node in range(2))


@pytest.mark.parametrize("stage", ONE_OF_EACH_MODULE[: 1 + int(os.environ["MOMENTS"]) // 10])
def test_two_torchrun_nodes_train_and_score_as_one_rank_does(stage, smoke_run):
    alone = smoke_run / stage
    on_two_nodes("fit", "--config", alone / "config.yaml")
    (fitted,) = Path("runs/fit").iterdir()
    assert (fitted / "model.ckpt").exists()
    assert logged(fitted, "train/loss") == pytest.approx(logged(alone, "train/loss"), rel=0.02)

    on_two_nodes("test", "--config", alone / "score.yaml")
    (scores,) = Path("runs/test").glob("*/scores.json")
    ours, theirs = (json.loads(path.read_text()) for path in (scores, alone / "scores.json"))
    assert ours["metrics"] == pytest.approx(theirs["metrics"])
