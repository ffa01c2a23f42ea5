import subprocess

from cuebridge.core.checkpoint import read_tensors
from support.commands import EXECUTABLE, LATEST

COMMAND = ["run", "smoke", "stage_c", "--stage_c.trainer.callbacks=[support.user_code.Mishap]"]


def test_a_nan_loss_stops_the_stage_and_keeps_the_last_good_state(monkeypatch, after_smoke):
    monkeypatch.setenv("MISHAP", "NaN 2")
    failed = subprocess.run(
        [EXECUTABLE, *COMMAND, "--resume_seconds=0"], capture_output=True, text=True
    )
    assert failed.returncode == 1
    assert "the loss is NaN or infinite at iteration 3" in failed.stderr
    kept = read_tensors(LATEST / "stage_c/running/resume.ckpt")
    assert kept["global_step"] == 2
    assert all(tensor.isfinite().all() for tensor in kept["state_dict"].values())
