import os
import signal
from pathlib import Path

import pytest
import torch
from lightning import Callback

from cuebridge.callbacks import (
    CSVLog,
    FinalCheckpoint,
    ResumeCheckpoint,
    SamplePanels,
    StopOnDivergence,
)
from cuebridge.core.errors import ExplainedError
from support import tiny
from support.commands import logged, weights
from support.outliers import outlier_data


class Watcher(Callback):
    def __init__(self, stop_at=None):
        self.stop_at, self.batches = stop_at, []

    def on_train_batch_end(self, trainer, module, outputs, batch, batch_idx):
        self.batches.append(batch["pasted" if "pasted" in batch else "target"].images)
        if batch_idx + 1 == self.stop_at:
            os.kill(os.getpid(), signal.SIGTERM)


def fit(stage, folder, cache, *callbacks, workers=0, judge=None, **settings):
    folder = Path(folder)
    resume = folder / "resume.ckpt"
    data = (outlier_data if stage == "outlier" else tiny.data)(cache, workers=workers)
    callbacks = [
        SamplePanels(folder, data.domain),
        *callbacks,
        StopOnDivergence(resume),
        FinalCheckpoint(folder / "model.ckpt", judge),
        ResumeCheckpoint(resume, every_seconds=1000),
    ]
    logs = {"logger": CSVLog(folder), "log_every_n_steps": 1, "val_check_interval": 2}
    module = tiny.module(stage, network=tiny.segmenter("fpn"), **settings)  # FPN has dropout
    tiny.trainer(8, callbacks=callbacks, **logs).fit(
        module, data, ckpt_path=resume if resume.exists() else None, weights_only=True
    )


@pytest.mark.parametrize(
    ("stage", "workers", "stop_at"),
    [("a", 0, 3), ("b", 2, 3), ("c", 0, 4), ("a", 2, 6), ("d", 0, 3), ("outlier", 2, 3)],
)
def test_a_resumed_run_equals_an_uninterrupted_one(stage, workers, stop_at, cache):
    whole, first, rest = Watcher(), Watcher(stop_at), Watcher()
    fit(stage, "whole", cache, whole)
    with pytest.raises(SystemExit, match="143"):
        fit(stage, "parts", cache, first, workers=workers)
    assert not Path("parts/model.ckpt").exists()
    fit(stage, "parts", cache, rest, workers=workers)

    assert (len(first.batches), len(rest.batches)) == (stop_at, 8 - stop_at)
    assert torch.equal(torch.stack(first.batches + rest.batches), torch.stack(whole.batches))
    assert tiny.same(weights("parts"), weights("whole"))
    assert list(logged("whole", "train/loss")) == [1, 2, 3, 4, 5, 6, 7, 8]
    for column in ("train/loss", "train/learning_rate", "target/val/miou"):
        assert logged("parts", column) == logged("whole", column)


def test_a_run_resumed_at_its_very_end_keeps_its_weights_and_its_log(cache):
    fit("b", "run", cache)
    before, rest = (weights("run"), logged("run", "train/loss")), Watcher()
    Path("run/model.ckpt").unlink()
    fit("b", "run", cache, rest)
    assert rest.batches == []
    assert tiny.same(weights("run"), before[0])
    assert logged("run", "train/loss") == before[1]


class WorseningScores(Callback):
    """Makes iteration 4 the best, and keeps its weights."""

    def on_validation_end(self, trainer, module):
        module.scores["target/val/miou"] = 1 - abs(trainer.global_step - 4) / 10
        if trainer.global_step == 4:
            self.best = tiny.snapshot(module)


@pytest.mark.parametrize("stage", ["a", "c"])
def test_the_last_weights_are_kept_although_validation_got_worse(stage, cache):
    fit(stage, "run", cache, WorseningScores())
    resume = torch.load("run/resume.ckpt", weights_only=True)
    assert resume["global_step"] == 8
    assert tiny.same(weights("run"), resume["state_dict"])


def test_the_best_weights_are_kept_on_request_and_across_a_resume(cache):
    scores = WorseningScores()
    with pytest.raises(SystemExit):
        fit("c", "run", cache, scores, Watcher(stop_at=4), judge="target/val")
    fit("c", "run", cache, scores, judge="target/val")
    assert tiny.same(weights("run"), scores.best)


def test_diverged_weights_are_never_saved(cache):
    class Poison(Callback):
        def on_train_batch_end(self, trainer, module, outputs, batch, batch_idx):
            if trainer.global_step == 8:  # no loss follows that could show it
                next(module.parameters()).data.fill_(float("nan"))

    with pytest.raises(ExplainedError, match="a weight is NaN or infinite at iteration 8"):
        fit("a", "run", cache, Poison())
    assert not list(Path("run").glob("*.ckpt"))
