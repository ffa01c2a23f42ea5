"""Each fault exits with 2 before any training, and the message names the cause and a remedy."""

from pathlib import Path

import numpy as np
import pytest

from support.commands import TINY, attempt
from support.tiny import save_image, write_streets


def assert_refused(arguments, *phrases):
    outcome = attempt("run", *arguments)
    assert outcome.code == 2
    for phrase in phrases:
        assert phrase in outcome.error
    assert len(outcome.error) < 500
    assert not Path("runs/.store").exists()
    assert not list(Path("runs").glob("*/latest"))


@pytest.mark.parametrize(
    ("arguments", "phrases"),
    [
        ("smok", ["'smok'", "'smoke'?"]),
        ("smoke stage-c", ["'stage-c'", "'stage_c'?"]),
        ("carla-camvid --data-root nowhere", ["nowhere/camvid", "--data-root"]),
        ("smoke --config nothing.yaml", ["nothing.yaml"]),
        ("smoke --stage_c.model.alpah=0.5", ["model.alpah", "'alpha'?"]),
        ("smoke stage_a --stage_c.model.alpah=0.5", ["model.alpah", "'alpha'?"]),
        ("smoke --stage_c.modle.alpha=0.5", ["stage_c.modle", "'model'?"]),
        ("smoke --stagec.model.alpha=0.5", ["stagec", "'stage_c'?"]),
        ("smoke --trainer.device=2", ["trainer.device", "'devices'?"]),
        ("smoke --data.augmentation.flipp=true", ["augmentation.flipp", "'flip'?"]),
        ("smoke --datasets.target.lok=camera", ["datasets.target.lok", "'look'?"]),
        ("smoke --stage_a.model.network.encoder=resnet81", ["'resnet81'", "Did you mean"]),
        ("smoke --stage_a.model.network.options.dept=3", ["dept"]),
        ("smoke --stage_c.class_path=TaskAware", ["'TaskAware'", "'TaskAwareStage'?"]),
        ("smoke --datasets.source.class_path=idda", ["'idda'", "'IDDA'?"]),
        ("smoke --stage_c.model.alpha=1.5", ["stage_c", "alpha", "from 0 to 1"]),
        ("smoke --stage_c.model.alpha=-0.1", ["alpha", "from 0 to 1"]),
        ("smoke --stage_c.model.alpha=.nan", ["alpha", "from 0 to 1"]),
        ("smoke --stage_c.model.alpha=high", ["model.alpha", "float", "high"]),
        ("smoke --stage_c.model.alpha", ["--key.subkey=value"]),
        ("smoke --stage_c.model=3", ["stage_c.model"]),
        ("smoke --labelled=9", ["labelled is 9", "only 8", "Lower it"]),
        ("smoke --labelled=0", ["stage_c", "labelled is 0"]),
        ("smoke --labelled=-1", ["labelled", "0 or more"]),
        ("smoke --stage_d.model.momentum=1", ["stage_d", "momentum", "below 1"]),
        ("smoke --labelled=0.05", ["labelled", "0.05"]),
        ("smoke --labelled=[nobody]", ["nobody"]),
        ("smoke --seed=-1", ["seed"]),
        ("smoke --classes=[road,river]", ["river", "rename"]),
        ("smoke --trainer.max_steps=0", ["max_steps"]),
        ("smoke --trainer.max_epochs=3", ["max_epochs", "max_steps"]),
        ("smoke --trainer.devices=3", ["batch_size is 2", "multiple of 3"]),
        ("smoke --trainer.num_nodes=2", ["srun"]),
        ("smoke --trainer.accelerator=abacus", ["abacus"]),
        ("smoke --trainer.strategy=dpp", ["dpp"]),
        ("smoke --trainer.precision=17", ["trainer.precision", "17"]),
        ("smoke --trainer.precision=bf16-true", ["bf16-mixed"]),
        ("smoke --stage_c.trainer.gradient_clip_algorithm=max", ["stage_c", "max"]),
        ("smoke --trainer.accumulate_grad_batches=0", ["accumulate_grad_batches"]),
        ("smoke --data.augmentation.crop=[64,64]", ["fits in no source image", "[32, 48]"]),
        ("smoke --stage_b.data.augmentation.crop=[8,8]", ["stage_b", "at least 12"]),
        ("smoke --stage_c.data.streams={}", ["data.streams", "top level"]),
        ("smoke --stage_c.keep=best --datasets.target.val=0", ["keep: best", "keep: last"]),
        ("smoke --stage_c.expert=stage_z", ["stage_z"]),
        ("smoke --retouch.reader=stage_c", ["stage_c has a generator of its own"]),
        ("smoke --stage_a.checkpoint=missing.ckpt", ["missing.ckpt"]),
    ],
)
def test_a_faulty_command(arguments, phrases):
    assert_refused(arguments.split(), *phrases)


@pytest.mark.parametrize(
    ("text", "phrase"),
    [("seed: 1\nseed: 2", "line 2"), ("seed: [1", "not valid YAML"), ("- 1", "key: value")],
)
def test_a_faulty_file(text, phrase):
    Path("mine.yaml").write_text(text)
    assert_refused(["smoke", "--config", "mine.yaml"], "mine.yaml", phrase)


def test_a_checkpoint_with_other_classes(smoke_run):
    write_streets(Path("data"))
    given = f"--stage_a.checkpoint={smoke_run}/stage_a/model.ckpt"
    outcome = attempt("run", "carla-camvid", *TINY, given)
    assert outcome.code == 2
    assert all(word in outcome.error for word in ("model.ckpt", "sidewalk", "pavement", "rename"))
    assert not Path("runs/.store").exists()


@pytest.mark.parametrize(("stage", "given"), [("stage_a", "stage_c"), ("stage_b", "stage_a")])
def test_a_checkpoint_of_another_kind(stage, given, smoke_run):
    assert_refused(["smoke", f"--{stage}.checkpoint={smoke_run / given}/model.ckpt"], "generator")


def test_a_faulty_mask_that_only_the_last_step_would_read():
    write_streets(Path("data"))
    save_image(Path("data/camvid/testannot/test1.png"), np.full((36, 48), 77, np.uint8))
    assert_refused(["carla-camvid", *TINY], "test1.png", "77")


def test_an_out_folder_that_holds_other_files():
    Path("mine").mkdir()
    Path("mine/results.json").write_text("{}")
    assert_refused(["smoke", "--out", "mine"], "mine", "--out")
    assert Path("mine/results.json").read_text() == "{}"
