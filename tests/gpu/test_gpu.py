"""What only a CUDA GPU can show. `make gpu` runs these, and `make test` does not."""

import copy
import json
from pathlib import Path

import pytest
import torch

from cuebridge.datamodules.cues.diffusion import Scheme, diffuse
from cuebridge.inference import Predictor
from cuebridge.networks import Generator
from support.commands import LATEST, cuebridge, logged, stages
from support.cues import plainly_diffused, rough_image
from support.tiny import write_streets


@pytest.mark.parametrize("size", [(1, 1), (2, 3), (7, 1), (64, 64), (77, 131)])
def test_the_triton_kernels_equal_the_plain_statement(size):
    image, snapshots = rough_image(*size), [1, 2, 70, 141]
    for steps, fused in zip(snapshots, diffuse(image.cuda(), snapshots, Scheme()), strict=True):
        plain = plainly_diffused(image, steps, Scheme())
        torch.testing.assert_close(fused.cpu(), plain, atol=0.01, rtol=0)


def test_the_generators_gradient_is_right_for_one_channels_last_image():
    torch.manual_seed(0)
    exact, image = Generator(8, 2).double(), torch.rand(1, 3, 32, 32)
    fast = copy.deepcopy(exact).float().to("cuda", memory_format=torch.channels_last)
    exact(image.double()).square().sum().backward()
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        fast(image.cuda()).square().sum().backward()
    for ours, theirs in zip(fast.parameters(), exact.parameters(), strict=True):
        assert (ours.grad.cpu() - theirs.grad).norm() < 1e-3 * theirs.grad.norm()


@pytest.mark.parametrize("precision", ["32-true", "auto", "16-mixed"])
def test_every_stage_runs(precision):
    on_gpu = ["--trainer.accelerator=gpu", f"--trainer.precision={precision}"]
    cuebridge("run", "smoke", *on_gpu, "--data.workers=0", "--stage_a.data.workers=null")
    scored = [name for name, entry in stages().items() if "checkpoint" in entry]
    assert {"stage_c", "stage_d", "hed", "cues/RGB/seed0", "fusion", "outlier"} <= set(scored)
    for name in set(scored) - {"active"}:  # which hands on an episode's model
        assert stages()[name]["metrics"]
        assert all(0 < loss < 100 for loss in logged(LATEST / name, "train/loss").values())


def test_compiled_stages_run():
    compiled = ["--trainer.callbacks=[{class_path: Compile}]", "--trainer.precision=auto"]
    cuebridge("run", "smoke", "stage_c", "--trainer.accelerator=gpu", *compiled)
    assert all(0 < loss < 100 for loss in logged(LATEST / "stage_c", "train/loss").values())


def test_a_gpu_predicts_what_a_cpu_does(smoke_run):
    image = rough_image(90, 131).byte().permute(1, 2, 0).numpy()
    for stage, extra in (("stage_c", "translation"), ("fusion", "fusion"), ("outlier", "outlier")):
        on_cpu, on_gpu = (
            Predictor(smoke_run / stage / "model.ckpt", accelerator=device)(
                image, ["confidence", "overlay", extra]
            )
            for device in ("cpu", "gpu")
        )
        assert on_gpu.confidence == pytest.approx(on_cpu.confidence, abs=0.02)


def test_an_audit_finds_on_a_gpu_what_it_finds_on_a_cpu():
    write_streets(Path("data"))
    target = "--datasets.target={class_path: CamVid, root: camvid}"
    quick = ["--cues.cues=[RGB]", "--trainer.max_steps=30", "--data.workers=0"]
    cuebridge("run", "smoke", "cues", "hed", target, *quick)
    command = ["audit", LATEST / "cues/RGB/seed0/model.ckpt", "--format=camvid", "--json"]
    command += ["--root=data/camvid", "--hed", LATEST / "hed/model.ckpt"]
    on_cpu, on_gpu = (
        json.loads(cuebridge(*command, f"--accelerator={device}", f"--cache-dir={device}"))
        for device in ("cpu", "gpu")
    )
    for cue, scores in on_cpu["cues"].items():
        assert on_gpu["cues"][cue]["accuracy"] == pytest.approx(scores["accuracy"], abs=0.02)
