import math

import numpy as np
import pytest
import torch

from cuebridge.core.batches import PoolBatch
from cuebridge.core.errors import UserError
from cuebridge.core.geometry import Geometry
from cuebridge.lightning_modules import (
    Diverse,
    Entropy,
    LeastConfidence,
    Margin,
    Pool,
    QueryModule,
)
from cuebridge.lightning_modules.query import Ratings
from cuebridge.networks import Pipeline
from support import tiny


def pool(features, scores=None, labelled=()):
    features = np.array(features, float).reshape(-1, 1)
    scores = np.ones(len(features)) if scores is None else np.array(scores, float)
    return Pool(scores, features, np.array(labelled, float).reshape(-1, 1))


@pytest.mark.parametrize(
    ("strategy", "expected"),
    [
        (LeastConfidence(), [0.5, 0.55, 0]),
        (Margin(), [1, 0.85, 0]),
        (Entropy(), [math.log(2), -sum(p * math.log(p) for p in (0.45, 0.3, 0.25)), 0]),
    ],
)
def test_uncertainty_follows_its_formula(strategy, expected):
    probabilities = torch.tensor([[0.5, 0.5, 0], [0.25, 0.45, 0.3], [0, 0, 1]])[..., None, None]
    assert strategy.uncertainty(probabilities).flatten().tolist() == pytest.approx(expected)


def test_the_most_uncertain_are_chosen_and_the_pools_order_breaks_ties():
    assert Entropy().choose(pool(range(5), [1, 3, 2, 3, 2]), 3, None) == [1, 3, 2]


@pytest.mark.parametrize("seed", range(5))
def test_diverse_takes_one_frame_of_each_drive_where_entropy_takes_neighbours(seed):
    drives = np.repeat([0, 100, 200], 20)
    frames = pool(drives + np.tile(np.arange(20) / 20, 3), np.where(drives == 0, 1, 0.8))
    assert set(drives[Entropy().choose(frames, 3, None)]) == {0}
    assert set(drives[Diverse().choose(frames, 3, np.random.default_rng(seed))]) == {0, 100, 200}


def test_diverse_avoids_what_is_labelled_and_leans_to_what_is_uncertain():
    rng = np.random.default_rng(0)
    assert Diverse().choose(pool([0, 0.1, 0.2, 50], labelled=[0.1]), 1, rng) == [3]
    assert Diverse().choose(pool([0, 1, 2, 3, 4]), 1, rng) == [2]
    assert Diverse().choose(pool([0, 1, 2, 3, 4], [0, 0, 0, 0.1, 1]), 1, rng) == [4]


def test_diverse_fills_its_query_from_equal_images_that_the_model_is_sure_of():
    copies = pool([1, 1, 1], [0, 0, 0], labelled=[1])
    assert sorted(Diverse().choose(copies, 3, np.random.default_rng(0))) == [0, 1, 2]


def test_balancing_prefers_doubt_about_a_rare_class():
    shares = torch.tensor([[1, 0, 0], [0.9, 0.1, 0], [1, 0, 0]])
    ratings = Ratings(torch.tensor([[0.5, 0, 0], [0.1, 0.1, 0], [0, 0, 0]]), shares, None)
    assert ratings.scores(balanced=False).tolist() == pytest.approx([0.5, 0.2, 0])
    expected = [0.5 / (2.9 / 3) / 2, (0.1 / (2.9 / 3) + 0.1 / (0.1 / 3)) / 2, 0]
    assert ratings.scores(balanced=True).tolist() == pytest.approx(expected)


@torch.no_grad()
def test_an_images_score_is_the_mean_over_its_pixels_and_rows_follow_the_pool():
    pipeline = Pipeline(tiny.segmenter(), tiny.LABELS, Geometry()).eval()
    module, images = QueryModule(pipeline, Entropy()), torch.rand(3, 1, 3, 33, 41)
    for position in (2, 0, 1, 0):
        module.predict_step(PoolBatch(images[position], torch.ones(33, 41) > 0, position), 0)
    logits = pipeline(images[:, 0]).movedim(1, -1)
    expected = torch.distributions.Categorical(logits=logits).entropy().mean((1, 2))
    ratings = module.gather()
    torch.testing.assert_close(ratings.scores(balanced=False).float(), expected)
    assert ratings.shares.sum(1).tolist() == pytest.approx([1, 1, 1])


def test_a_strategy_that_gives_nan_is_named():
    class Broken(Entropy):
        def uncertainty(self, probabilities):
            return probabilities[:, 0] * math.nan

    module = QueryModule(Pipeline(tiny.segmenter(), tiny.LABELS, Geometry()).eval(), Broken())
    with pytest.raises(UserError, match=r"Broken\.uncertainty must give finite"):
        module.predict_step(PoolBatch(torch.rand(1, 3, 32, 32), torch.ones(32, 32) > 0, 0), 0)
