import os
import subprocess
import sys
from importlib.util import find_spec

import pytest
import torch

from cuebridge.core.errors import UserError
from cuebridge.datamodules.cues.diffusion import Scheme, diffuse
from support.cues import plainly_diffused, rough_image

OTHER = Scheme(contrast=0.5, time_step=0.1, sigma=1, stencil=0.1)


@pytest.mark.parametrize("size", [(1, 1), (1, 9), (2, 3), (7, 1), (16, 16), (15, 31), (77, 47)])
@pytest.mark.parametrize("scheme", [Scheme(), OTHER])
def test_the_numba_kernel_equals_the_plain_statement(size, scheme):
    image = rough_image(*size)
    (fused,) = diffuse(image, [9], scheme)
    torch.testing.assert_close(fused, plainly_diffused(image, 9, scheme), atol=2e-3, rtol=0)


@pytest.mark.skipif(not find_spec("triton"), reason="Triton comes with CUDA builds of torch")
def test_the_triton_kernels_equal_the_plain_statement_in_tritons_interpreter():
    code = """
import torch
from cuebridge.datamodules.cues.diffusion import Scheme, gpu
from support.cues import plainly_diffused, rough_image
for size in [(1, 2), (5, 9)]:
    image, scheme = rough_image(*size), Scheme(stencil=0.3)
    fused, plain = gpu.GpuDiffusion(image, scheme).advance(2), plainly_diffused(image, 2, scheme)
    torch.testing.assert_close(fused, plain, atol=2e-3, rtol=0)
"""
    environment = os.environ | {"TRITON_INTERPRET": "1"}
    assert subprocess.run([sys.executable, "-c", code], env=environment).returncode == 0


def test_one_step_on_a_faint_spike_is_the_stencil_worked_out_by_hand():
    # So faint that D is the identity. E then gives the centre -8(1 - a), a neighbour 2(1 - 2a)
    # and a diagonal one 2a, each times the time step.
    image = torch.zeros(3, 9, 9)
    image[:, 4, 4] = 0.01
    centre, side, corner = 1 - 0.2 * 8 * 0.51, 0.2 * 2 * 0.02, 0.2 * 2 * 0.49
    expected = torch.tensor([[corner, side, corner], [side, centre, side], [corner, side, corner]])
    spread = 100 * plainly_diffused(image, 1, Scheme())[0, 3:6, 3:6]
    torch.testing.assert_close(spread, expected)


def test_texture_goes_and_the_edge_stays():
    image = rough_image(48, 60)
    (smooth,) = diffuse(image, [300], Scheme())
    assert smooth[:, 30:, 30:].std() < image[:, 30:, 30:].std() / 10
    assert (smooth[:, 5, 21] - smooth[:, 5, 18]).min() > 90


def test_snapshots_and_threads_change_nothing():
    image, threads = rough_image(100, 33), torch.get_num_threads()
    together = list(diffuse(image, [3, 4, 10], Scheme()))
    try:
        for count, steps, snapshot in zip((1, 3, 4), (3, 4, 10), together, strict=True):
            torch.set_num_threads(count)
            assert torch.equal(next(diffuse(image, [steps], Scheme())), snapshot)
            assert torch.get_num_threads() == count
    finally:
        torch.set_num_threads(threads)


@pytest.mark.parametrize(("stencil", "limit"), [(0.49, 0.25), (0.25, 0.25), (0, 0.125)])
def test_the_limit_on_the_time_step_is_where_the_diffusion_blows_up(stencil, limit):
    image, scheme = rough_image(32, 32), Scheme(1e6, 0.99 * limit, stencil=stencil)
    assert next(diffuse(image, [400], scheme)).max() < 120
    with pytest.raises(UserError, match="unstable"):
        Scheme(time_step=limit, stencil=stencil)
    object.__setattr__(scheme, "time_step", 1.02 * limit)
    assert next(diffuse(image, [400], scheme)).max() > 1000


@pytest.mark.parametrize(
    "setting",
    [
        {"stencil": 0.6},
        {"time_step": -0.1},
        {"time_step": float("nan")},
        {"contrast": 0},
        {"sigma": 0},
    ],
)
def test_other_bad_settings_are_refused_by_name(setting):
    with pytest.raises(UserError, match=next(iter(setting))):
        Scheme(**setting)
