import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from support.commands import EXECUTABLE, LATEST, cuebridge, logged, trained
from support.tiny import same

REPORT = "--trainer.callbacks=[support.user_code.RankReport]"
ONE_TASK_JOB = {
    "SLURM_JOB_ID": "1234",
    "SLURM_JOB_NAME": "cuebridge",
    "SLURM_NTASKS": "1",
    "SLURM_NNODES": "1",
    "SLURM_NODELIST": "127.0.0.1",
    "SLURM_PROCID": "0",
    "SLURM_LOCALID": "0",
    "SLURM_NODEID": "0",
}
# Starts the tasks of `srun` on this machine, with the variables that SLURM gives them.
SRUN = f"""#!{sys.executable}
import os, socket, subprocess, sys
options = dict(word[2:].split("=") for word in sys.argv[1:5])
tasks, per_node = int(options["ntasks"]), int(options["ntasks-per-node"])
with socket.create_server(("127.0.0.1", 0)) as probe:
    port = probe.getsockname()[1]
def start(task):
    step = dict(NTASKS=tasks, STEP_NUM_TASKS=tasks, NTASKS_PER_NODE=per_node, PROCID=task,
                NNODES=options["nodes"], NODEID=task // per_node, LOCALID=task % per_node)
    step = {{"SLURM_" + key: str(value) for key, value in step.items()}}
    return subprocess.Popen(sys.argv[5:], env=os.environ | step | dict(MASTER_PORT=str(port)))
sys.exit(max(process.wait() for process in [start(task) for task in range(tasks)]))
"""


@pytest.fixture(autouse=True)
def _inside_slurm():
    os.environ.update(ONE_TASK_JOB)


def report(module, rank, ranks):
    return torch.load(f"reports/{module}-{rank}of{ranks}.pt")


def assert_two_ranks_agree(module):
    assert same(report(module, 0, 2)["weights"], report(module, 1, 2)["weights"])


def test_two_ranks_end_equal_and_compute_what_one_does():
    cuebridge("run", "smoke", "stage_c", REPORT, "--out=one", "--store=store1")
    cuebridge("run", "smoke", "stage_c", REPORT, "--out=two", "--trainer.devices=2")
    assert trained("two") == {"stage_a", "stage_b", "stage_c"}
    for module in ("SupervisedModule", "CycleGANModule", "TaskAwareModule"):
        assert_two_ranks_agree(module)
    for module in ("SupervisedModule", "CycleGANModule"):
        one, two = report(module, 0, 1)["gradients"], report(module, 1, 2)["gradients"]
        torch.testing.assert_close(two, one, atol=1e-3, rtol=1e-2)
    for stage in ("stage_a", "stage_b", "stage_c"):
        one, two = (logged(f"{run}/{stage}", "train/loss") for run in ("one", "two"))
        assert two == pytest.approx(one, rel=0.01)


@pytest.mark.parametrize("images", [5, 1])
def test_two_ranks_give_the_confusion_matrix_of_one(images, smoke_run):
    given = [
        f"--stage_c.checkpoint={smoke_run}/stage_c/model.ckpt",
        f"--datasets.target.test={images}",
    ]
    confusions = []
    for ranks in (1, 2):
        cuebridge(
            "run", "smoke", "stage_c", *given, f"--trainer.devices={ranks}", f"--store={ranks}"
        )
        confusions.append(json.loads((LATEST / "stage_c/scores.json").read_text())["confusion"])
    assert confusions[0] == confusions[1]
    assert torch.tensor(confusions[1]["target/test"]).sum() == images * 32 * 48


def test_fit_starts_its_own_ranks_and_writes_one_folder(smoke_run):
    config = smoke_run / "stage_c/config.yaml"
    command = [EXECUTABLE, "fit", "--config", config, REPORT, "--trainer.devices=2"]
    subprocess.run([*command, "--trainer.strategy=ddp"], check=True, timeout=300)
    assert_two_ranks_agree("TaskAwareModule")
    (folder,) = Path("runs/fit").iterdir()
    assert (folder / "model.ckpt").exists()


@pytest.mark.long
def test_several_nodes_are_reached_through_srun(monkeypatch, tmp_path):
    (tmp_path / "srun").write_text(SRUN)
    (tmp_path / "srun").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    cuebridge("run", "smoke", "stage_a", REPORT, "--trainer.num_nodes=2")
    assert_two_ranks_agree("SupervisedModule")
