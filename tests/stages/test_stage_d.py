from pathlib import Path

import pytest

from support.commands import LATEST, attempt, cuebridge, logged, stages, weights
from support.tiny import same

pytestmark = pytest.mark.usefixtures("after_smoke")


def test_with_no_labels_it_opens_no_training_mask_of_the_target():
    for mask in Path("runs/.cache/world").glob("camera-*/masks/train*"):
        mask.write_text("opening this file is an error")
    cuebridge("run", "smoke", "stage_d", "--labelled=0")
    assert "target/test/miou" in stages()["stage_d"]["metrics"]
    assert logged(LATEST / "stage_d", "train/unlabelled")
    assert "train/labelled" not in (LATEST / "stage_d/metrics.csv").read_text()


def test_two_ranks_take_the_steps_that_one_does(smoke_run):
    expert = f"--stage_a.checkpoint={smoke_run}/stage_a/model.ckpt"
    cuebridge("run", "smoke", "stage_d", expert, "--trainer.devices=2", "--store=two")
    two, one = (logged(run / "stage_d", "train/loss") for run in (LATEST, smoke_run))
    assert two == pytest.approx(one, rel=0.01)


def test_it_can_be_the_learner_of_an_active_loop():
    active = "--active={learner: stage_d, start: stage_a, episodes: 1, length: 1}"
    cuebridge("run", "smoke", "active", active)
    episode = (LATEST / "active/diverse/episode1/seed0").resolve()
    labelled = (episode / "labelled.txt").read_text().split()
    cuebridge("run", "smoke", "stage_d", f"--labelled={labelled}", "--store=other")
    assert same(weights(LATEST / "stage_d"), weights(episode))


@pytest.mark.parametrize("reader", ["stage_c", "active"])
def test_the_plan_refuses_a_reader_that_will_have_a_generator(reader):
    outcome = attempt("run", "smoke", "retouch", f"--retouch.reader={reader}", "--dry-run")
    assert outcome.code == 2
    assert f"{reader} has a generator of its own" in outcome.error
