import colorsys

import numpy as np
import pytest
import torch
from PIL import Image

from cuebridge.core.views import show_view, to_view

BYTES = np.random.default_rng(0).integers(256, size=(9, 11, 3), dtype=np.uint8)
BYTES[0, :5] = [[0, 0, 0], [255, 255, 255], [90, 90, 90], [200, 200, 10], [200, 10, 11]]
IMAGE = torch.from_numpy(BYTES).permute(2, 0, 1) / 255


def test_grey_is_pillows_luma():
    expected = np.array(Image.fromarray(BYTES).convert("L"))
    assert np.abs(to_view(IMAGE, "grey")[0].numpy() * 255 - expected).max() < 0.51


def test_hs_is_hsv_without_the_value():
    expected = [colorsys.rgb_to_hsv(*pixel)[:2] for pixel in BYTES.reshape(-1, 3) / 255]
    np.testing.assert_allclose(to_view(IMAGE, "hs").flatten(1).T, expected, atol=1e-5)


@pytest.mark.parametrize("view", ["rgb", "grey", "hs"])
def test_a_view_shown_as_rgb_still_holds_that_view(view):
    torch.testing.assert_close(to_view(show_view(IMAGE, view), view), to_view(IMAGE, view))


def test_a_view_shown_as_rgb_holds_nothing_else():
    assert show_view(IMAGE, "hs").amax(0).unique().tolist() == [0.5]
    assert to_view(show_view(IMAGE, "grey"), "hs").unique().tolist() == [0]
