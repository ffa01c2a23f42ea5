import numpy as np
import pytest
import torch
from sklearn import metrics

from cuebridge.core.errors import UserError
from cuebridge.core.labels import IGNORE, INLIER, OUTLIER
from cuebridge.lightning_modules.metrics import Ranking, ScoreHistograms

SCALES = {
    "logits": lambda raw: 3 * raw,
    "large logits": lambda raw: 25 + raw,
    "huge and negative": lambda raw: 1e3 * raw - 2e4,
    "probabilities": lambda raw: (2 * raw - 8).sigmoid(),
    "a narrow spread": lambda raw: raw / 1000 - 2.36,
    "ties": lambda raw: raw.round(),
}


def ranking(*batches):
    histograms = ScoreHistograms()
    for scores, labels in batches:
        histograms.update([torch.as_tensor(scores)], torch.as_tensor(labels, dtype=torch.uint8))
    return Ranking(histograms.compute()[0])


def pixels(scale, count=300_000):
    generator = torch.Generator().manual_seed(0)
    is_outlier = torch.rand(count, generator=generator) < 0.003
    raw = torch.randn(count, generator=generator) + 3 * is_outlier
    return SCALES[scale](raw), torch.where(is_outlier, OUTLIER, INLIER)


@pytest.mark.parametrize("scale", SCALES)
def test_the_metrics_are_scikit_learns(scale):
    scores, labels = pixels(scale)
    truth = labels == OUTLIER
    false_rate, true_rate, _ = metrics.roc_curve(truth, scores, drop_intermediate=False)
    expected = {
        "ap": metrics.average_precision_score(truth, scores),
        "fpr95": false_rate[np.argmax(true_rate >= 0.95)],
        "auroc": metrics.roc_auc_score(truth, scores),
    }
    assert 0.1 < expected["ap"] < 0.9
    assert ranking((scores, labels)).metrics() == pytest.approx(expected, abs=0.001)


def test_neither_the_split_into_batches_nor_void_pixels_matter():
    scores, labels = pixels("logits", 20_000)
    parts = list(zip(scores.tensor_split([1, 700]), labels.tensor_split([1, 700]), strict=True))
    void = torch.linspace(-50, 50, 999), [IGNORE] * 999
    assert ranking(*parts, void).metrics() == ranking((scores, labels)).metrics()


def test_ranks_with_other_ranges_or_no_pixel_give_what_one_does():
    scores, labels = pixels("logits", 20_000)
    scores, order = scores.sort()
    labels = labels[order].byte()
    shares = [slice(10), slice(10, None), slice(0)]
    ranks = [ScoreHistograms() for _ in shares]
    for histograms, share in zip(ranks, shares, strict=True):
        histograms.update([scores[share]], labels[share])
    states = iter([[r.counts for r in ranks], [r.spans for r in ranks]])
    ranks[0].sync(lambda *_, **__: next(states), distributed_available=lambda: True)
    merged = ScoreHistograms.compute(ranks[0])
    assert Ranking(merged[0]).metrics() == ranking((scores, labels)).metrics()


def test_pixels_are_pooled_although_each_image_is_ranked_perfectly():
    first, second = ([1.0, 2.0], [0, OUTLIER]), ([3.0, 4.0], [7, OUTLIER])
    assert ranking(first).metrics()["ap"] == ranking(second).metrics()["ap"] == 1
    pooled = ranking(first, second)
    assert pooled.metrics() == pytest.approx({"ap": 5 / 6, "fpr95": 0.5, "auroc": 0.75})
    assert pooled.curve(2) == pytest.approx([1, 2 / 3])


def test_the_state_does_not_grow():
    histograms = ScoreHistograms()
    sizes = [state.shape for state in histograms.metric_state.values()]
    scores, labels = pixels("logits")
    histograms.update([scores], labels)
    assert [state.shape for state in histograms.metric_state.values()] == sizes
    assert histograms.compute()[0, 1:].sum() == len(scores)


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize("rate", [0.001, 0.05, 0.7])
def test_a_threshold_flags_no_more_inliers_than_asked_and_hardly_fewer(scale, rate):
    scores, labels = pixels(scale)
    inliers = scores[labels == INLIER]
    flagged = (inliers > ranking((scores, labels)).threshold(rate)).double().mean()
    assert flagged <= rate
    if scale != "ties":
        assert flagged > 0.97 * rate


def test_without_an_outlier_there_is_a_message_and_no_nan():
    with pytest.raises(UserError, match="2 inliers and 0 outliers"):
        ranking(([0.0, 1.0, 2.0], [0, INLIER, IGNORE])).metrics()
