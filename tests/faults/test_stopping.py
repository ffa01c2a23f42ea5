import os
import signal
import subprocess
from pathlib import Path

import pytest

from cuebridge.core.checkpoint import read_tensors
from support.commands import EXECUTABLE, LATEST, MISHAP_RUN, is_unlocked, wait_until

pytestmark = pytest.mark.usefixtures("after_smoke")
ITERATIONS = Path("iterations.txt")


@pytest.mark.parametrize(
    ("send", "number", "code"),
    [
        (os.killpg, signal.SIGINT, 130),
        (os.kill, signal.SIGTERM, 143),
        (os.killpg, signal.SIGTERM, 143),
        (os.kill, signal.SIGKILL, -9),
    ],
)
def test_a_signal_to_the_runner_or_its_whole_job_ends_the_ranks(send, number, code, monkeypatch):
    monkeypatch.setenv("SLOW_STEP", "2")
    endless = [EXECUTABLE, *MISHAP_RUN, "--stage_c.trainer.max_steps=100000", "--trainer.devices=2"]
    with subprocess.Popen([*endless, "--data.workers=1"], start_new_session=True) as runner:
        try:
            wait_until(lambda: ITERATIONS.exists() and len(ITERATIONS.read_text().split()) >= 2)
            (partial,) = Path("runs/.store/partial").iterdir()
            lock = Path("runs/.store/locks", partial.stem)
            assert not is_unlocked(lock)
            send(runner.pid, number)
            assert runner.wait(120) == code
            wait_until(lambda: is_unlocked(lock))  # every rank holds it while it lives
        finally:
            runner.kill()
    assert (partial / "resume.ckpt").exists() == (number != signal.SIGKILL)


def test_a_nan_loss_stops_the_stage_and_keeps_the_last_good_state(monkeypatch):
    monkeypatch.setenv("MISHAP", "NaN 2")
    failed = subprocess.run(
        [EXECUTABLE, *MISHAP_RUN, "--resume_seconds=0"], capture_output=True, text=True
    )
    assert failed.returncode == 1
    assert "the loss is NaN or infinite at iteration 3" in failed.stderr
    kept = read_tensors(LATEST / "stage_c/running/resume.ckpt")
    assert kept["global_step"] == 2
    assert all(tensor.isfinite().all() for tensor in kept["state_dict"].values())
