import pytest
import torch

from cuebridge.core.views import CHANNELS, show_view, to_view
from cuebridge.datamodules.cues.shuffling import shuffle_pixels
from cuebridge.networks import LateFusion, PixelNetwork, Segmenter
from cuebridge.networks.tiling import slide

IMAGES = torch.rand(2, 3, 41, 67, generator=torch.Generator().manual_seed(0))


def expert(view, architecture="deeplabv3", encoder="resnet18", **settings):
    torch.manual_seed(0)
    return Segmenter(4, architecture, encoder, mean=None, std=None, view=view, **settings).eval()


@pytest.mark.parametrize("view", CHANNELS)
def test_a_colour_experts_output_commutes_with_any_shuffle_of_the_pixels(view):
    network = PixelNetwork(4, view=view).eval()
    shuffled, expected = shuffle_pixels(IMAGES, network(IMAGES))
    assert not torch.allclose(expected, network(IMAGES))
    torch.testing.assert_close(network(shuffled), expected)


@pytest.mark.parametrize("view", ["grey", "hs"])
@pytest.mark.parametrize("form", [("deeplabv3", "resnet18"), ("segformer", "mit_b1")])
def test_an_expert_sees_its_view_and_nothing_else(view, form):
    network = expert(view, *form)
    logits = network(IMAGES)
    assert logits.shape == (2, 4, 41, 67)
    torch.testing.assert_close(network(show_view(IMAGES, view)), logits, atol=1e-3, rtol=1e-3)
    assert not torch.allclose(network(IMAGES.flip(1)), logits, atol=1e-3)


def test_an_expert_normalises_by_its_own_images_and_keeps_that_with_its_weights():
    network, loaded = PixelNetwork(4, view="hs"), PixelNetwork(4, view="hs")
    network.measure(IMAGES)
    loaded.load_state_dict(network.state_dict())
    loaded.measure(IMAGES / 2 + 0.5)  # as fine-tuning would ask
    deviation, mean = torch.std_mean(to_view(IMAGES, "hs"), (0, 2, 3), correction=0)
    torch.testing.assert_close(loaded.mean.flatten(), mean)
    torch.testing.assert_close(loaded.std.flatten(), deviation)


def test_grey_images_give_a_hue_expert_finite_logits():
    network, grey = PixelNetwork(4, view="hs"), show_view(IMAGES, "grey")
    network.measure(grey)
    assert network(grey).isfinite().all()


@pytest.mark.parametrize(("window", "stride"), [(16, 12), (16, 16), (50, 7), (99, 64)])
def test_sliding_windows_cover_every_pixel_evenly(window, stride):
    torch.testing.assert_close(slide(lambda tile: tile, IMAGES, window, stride), IMAGES)


def test_a_segmenter_with_a_window_averages_where_they_overlap():
    image, whole = IMAGES[..., :32, :56], expert("rgb")
    left, right = whole(image[..., :32]), whole(image[..., 24:])
    overlap = (left[..., 24:] + right[..., :8]) / 2
    expected = torch.cat([left[..., :24], overlap, right[..., 8:]], dim=3)
    torch.testing.assert_close(expert("rgb", window=(32, 24))(image), expected)


@pytest.mark.parametrize("training", [False, True])
def test_fusion_weights_sum_to_one_and_start_equal(training):
    experts = {view: PixelNetwork(4, view=view) for view in CHANNELS}
    weights = LateFusion(experts).train(training).opinions(IMAGES).weights.exp()
    assert weights.shape == (2, 3, 41, 67)
    torch.testing.assert_close(weights.sum(1), torch.ones(2, 41, 67))
    assert (weights - 1 / 3).abs().max() < 0.02


def test_the_fusion_is_the_weighted_mean_of_each_experts_softmax_on_its_own_view():
    grey, hs = PixelNetwork(4, view="grey"), PixelNetwork(4, view="hs")
    fusion = LateFusion({"V": grey, "HS": hs}).eval()
    fusion.gate[-1][-1].bias.data = torch.tensor([1.0, 3.0]).log()
    expected = 0.25 * grey(IMAGES).softmax(1) + 0.75 * hs(IMAGES).softmax(1)
    torch.testing.assert_close(fusion(IMAGES).exp(), expected)
